// Keeps `metadata.managedFields`: who owns which field, and whether an apply may change it.
import { equalJson, type JsonObject } from '../../base/formats/index.js';
import type { ObjectMeta } from '../../objects/resources/index.js';
import type { Kind } from '../api/kinds.js';
import { Failure } from '../api/status.js';
import { withMetadata, type Stored } from '../api/storage.js';
import { byPath, describePath, fromFieldsV1, toFields, toFieldsV1, type Field } from './fields.js';

/** A field manager at work. */
export interface Writer {
  readonly manager: string;
  readonly subresource?: string | undefined;
  /** For server-side apply: the manager's whole intent, and whether it takes fields from others. */
  readonly apply?: { readonly intent: Stored; readonly force: boolean };
}

type Entry = NonNullable<ObjectMeta['managedFields']>[number];

const operationOf = (writer: Writer): string => (writer.apply ? 'Apply' : 'Update');

/** The paths that a manager owns. */
export const pathsOf = (entry: Entry | undefined): string[] => (entry?.fieldsV1 ? fromFieldsV1(entry.fieldsV1) : []);

/** Whether an entry is that of the writer. */
export const isOf = (entry: Entry, writer: Writer): boolean =>
  entry.manager === writer.manager &&
  entry.operation === operationOf(writer) &&
  entry.subresource === writer.subresource;

/** The part of an object that a write through `subresource` can own. */
export function ownablePart(kind: Kind, object: Stored, subresource: string | undefined): JsonObject {
  const { kind: _kind, apiVersion: _apiVersion, metadata, status, ...rest } = object;
  const { labels, annotations, finalizers, ownerReferences, generateName } = metadata;
  const main = { ...rest, metadata: { labels, annotations, finalizers, ownerReferences, generateName } };
  return subresource === 'status' ? { status } : kind.hasStatus ? main : { ...main, status };
}

function ownableFields(kind: Kind, object: Stored | undefined, subresource: string | undefined): Map<string, Field> {
  const fields = byPath(toFields(kind, object ? ownablePart(kind, object, subresource) : {}));
  fields.delete('["f:metadata"]');
  return fields;
}

/** The paths that an apply owns. Of a declared object, set or keyed list it owns only the content, if there is any. */
export function appliedPaths(kind: Kind, intent: Stored, subresource: string | undefined): string[] {
  const fields = [...ownableFields(kind, intent, subresource)];
  const isOwned = ({ isDeclared, children, value }: Field): boolean =>
    !isDeclared || !children || (children.size === 0 && !Array.isArray(value));
  return fields.filter(([, field]) => isOwned(field)).map(([path]) => path);
}

/** The managers of an object. If it has none, an apply finds all its fields in the hands of a stand-in. */
export function entriesOf(kind: Kind, object: Stored | undefined, writer: Writer): readonly Entry[] {
  if (!object || !writer.apply) return object?.metadata.managedFields ?? [];
  const fieldsV1 = (): JsonObject => toFieldsV1([...ownableFields(kind, object, undefined).keys()]);
  const standIn = {
    manager: 'before-first-apply',
    operation: 'Update',
    apiVersion: kind.apiVersion,
    fieldsType: 'FieldsV1',
  };
  return object.metadata.managedFields ?? [{ ...standIn, fieldsV1: fieldsV1() }];
}

/** An object or a keyed list stays the same field when its children change. */
function isSame(old: Field | undefined, current: Field | undefined): boolean {
  if (!old || !current) return false;
  const canHoldChildren = ({ value, children }: Field): boolean => children !== undefined || value === null;
  const hasChildren = Boolean(old.children?.size) || Boolean(current.children?.size);
  return hasChildren ? canHoldChildren(old) && canHoldChildren(current) : equalJson(old.value, current.value);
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
  // An object that has no managers gets its first with an apply.
  if (before && !before.metadata.managedFields && !apply) return withMetadata(after, { managedFields: undefined });
  const old = ownableFields(kind, before, subresource);
  const current = ownableFields(kind, after, subresource);
  const changed = new Set(
    [...old.keys(), ...current.keys()].filter((path) => !isSame(old.get(path), current.get(path))),
  );
  const written = [...changed].filter((path) => current.has(path));

  // Any write but an apply or one to a subresource may state the entries itself.
  const stated = before && !apply && !subresource ? after.metadata.managedFields : undefined;
  const entries = stated?.length ? stated : entriesOf(kind, before, writer);
  const previous = entries.find((entry) => isOf(entry, writer));
  const others = entries.filter((entry) => entry !== previous);
  if (apply && !apply.force) refuseConflicts(others, new Set(written));

  const mine = apply
    ? appliedPaths(kind, apply.intent, subresource)
    : [...pathsOf(previous).filter((path) => current.has(path)), ...written];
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
