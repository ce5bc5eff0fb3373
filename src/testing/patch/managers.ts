import { equalJson, type JsonObject } from '../../formats/index.js';
import type { ObjectMeta } from '../../resources/index.js';
import type { Kind } from '../api/kinds.js';
import { Failure } from '../api/status.js';
import { withMetadata, type Stored } from '../api/storage.js';
import { describePath, fromFields, fromFieldsV1, itemKeyedBy, toFields, toFieldsV1, type Fields } from './fields.js';

/** A field manager at work. */
export interface Writer {
  readonly manager: string;
  readonly subresource?: string | undefined;
  /** For server-side apply: the manager's whole intent, and whether it takes fields from others. */
  readonly apply?: { readonly intent: Stored; readonly force: boolean };
}

type Entry = NonNullable<ObjectMeta['managedFields']>[number];

const operationOf = (writer: Writer): string => (writer.apply ? 'Apply' : 'Update');
const pathsOf = (entry: Entry | undefined): string[] => (entry?.fieldsV1 ? fromFieldsV1(entry.fieldsV1) : []);
const isOf = (entry: Entry, writer: Writer): boolean =>
  entry.manager === writer.manager &&
  entry.operation === operationOf(writer) &&
  entry.subresource === writer.subresource;

/** The fields that a write through `subresource` can own. */
function ownable(kind: Kind, object: Stored, subresource: string | undefined): Fields {
  const { kind: _kind, apiVersion: _apiVersion, metadata, status, ...rest } = object;
  const { labels, annotations, finalizers, ownerReferences, generateName } = metadata;
  const main = { ...rest, metadata: { labels, annotations, finalizers, ownerReferences, generateName } };
  const fields = toFields(kind, subresource ? { status } : kind.hasStatus ? main : { ...main, status });
  for (const container of ['[]', '["f:metadata"]']) fields.delete(container);
  return fields;
}

/** Merges an apply into the live object. What the manager applied before and now leaves out goes, unless shared. */
export function mergeIntent(kind: Kind, live: Stored, intent: Stored, writer: Writer): JsonObject {
  const entries = live.metadata.managedFields ?? [];
  const intended = ownable(kind, intent, writer.subresource);
  const kept = [...intended.keys(), ...entries.filter((entry) => !isOf(entry, writer)).flatMap(pathsOf)];
  const isKept = (path: string): boolean => {
    const item = itemKeyedBy(path);
    return item ? kept.some((other) => other.startsWith(item)) : kept.includes(path);
  };

  const fields = toFields(kind, live);
  for (const path of pathsOf(entries.find((entry) => isOf(entry, writer)))) if (!isKept(path)) fields.delete(path);
  const { uid, resourceVersion } = intent.metadata;
  const preconditions = uid || resourceVersion ? toFields(kind, { metadata: { uid, resourceVersion } }) : [];
  return fromFields(fields, new Map([...intended, ...preconditions]));
}

/** Returns `after` with its `managedFields`. Throws if an apply would change another manager's field unforced. */
export function trackFields(
  kind: Kind,
  after: Stored,
  before: Stored | undefined,
  writer: Writer,
  now: string,
): Stored {
  const { manager, subresource, apply } = writer;
  const old: Fields = before ? ownable(kind, before, subresource) : new Map<string, unknown>();
  const current = ownable(kind, after, subresource);
  const paths = [...old.keys(), ...current.keys()];
  // An empty object that gains a field, or loses its last one, is still the same object.
  const valueAt = (fields: Fields, path: string): unknown => (fields.has(path) ? fields.get(path) : {});
  const changed = new Set(paths.filter((path) => !equalJson(valueAt(old, path), valueAt(current, path))));

  const entries = before?.metadata.managedFields ?? [];
  const previous = entries.find((entry) => isOf(entry, writer));
  const others = entries.filter((entry) => entry !== previous);
  if (apply && !apply.force) refuseConflicts(others, changed);

  const mine = apply
    ? [...ownable(kind, apply.intent, subresource).keys()]
    : [...pathsOf(previous), ...changed].filter((path) => current.has(path));
  const fieldsV1 = toFieldsV1(mine);
  const entry =
    previous && changed.size === 0 && equalJson(previous.fieldsV1, fieldsV1)
      ? previous
      : { manager, operation: operationOf(writer), apiVersion: kind.apiVersion, time: now, fieldsType: 'FieldsV1' };
  const managedFields = (previous ? entries : [...entries, entry])
    .map((other) =>
      others.includes(other)
        ? { ...other, fieldsV1: toFieldsV1(pathsOf(other).filter((path) => !changed.has(path))) }
        : { ...entry, fieldsV1, subresource },
    )
    .filter((other) => Object.keys(other.fieldsV1).length > 0);
  return withMetadata(after, { managedFields: managedFields.length > 0 ? managedFields : undefined });
}

function refuseConflicts(others: readonly Entry[], changed: ReadonlySet<string>): void {
  const causes = others.flatMap((entry) =>
    pathsOf(entry)
      .filter((path) => changed.has(path))
      .map((path) => ({
        reason: 'FieldManagerConflict',
        message: `conflict with ${JSON.stringify(entry.manager)}`,
        field: describePath(path),
      })),
  );
  if (causes.length === 0) return;
  const count = causes.length === 1 ? '1 conflict' : `${causes.length} conflicts`;
  const list = causes.map(({ message, field }) => `${message}: ${field}`).join(', ');
  throw new Failure(409, `Apply failed with ${count}: ${list}`, { causes });
}
