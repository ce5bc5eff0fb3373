import { equalJson, isObject, type JsonObject } from '../../formats/index.js';
import { parseYaml } from '../../formats/yaml.js';
import { Leases } from '../../resources/index.js';
import { jsonPatch } from '../patch/json-patch.js';
import { mergeIntent } from '../patch/managers.js';
import { mergePatch, strategicMergePatch } from '../patch/merge-patch.js';
import { isKind, type Kind } from './kinds.js';
import type { Deletion, Registry, Write } from './registry.js';
import { isTrue, numberIn, type TestRequest } from './request.js';
import { detailsOf, Failure, invalid, unimplemented } from './status.js';
import { withMetadata, type Stored } from './storage.js';
import { decode } from './validate.js';

/** A request to write. */
interface WriteCall extends TestRequest {
  readonly kind: Kind;
  readonly contentType: string;
  readonly userAgent: string;
  readonly body: string;
}

/** The answer to one. */
export interface Answer {
  readonly statusCode: number;
  readonly object: JsonObject;
  /** What an apply asked for. */
  readonly intent?: Stored;
}

/** What a create, update or patch has done. */
export interface CompletedWrite {
  readonly kind: Kind;
  readonly before: Stored | undefined;
  readonly after: Stored;
  /** What an apply asked for. */
  readonly intent: Stored | undefined;
}

/** The content type of server-side apply. */
export const APPLY = 'application/apply-patch+yaml';
const STRATEGIC = 'application/strategic-merge-patch+json';
const PATCHES = new Map([
  ['application/merge-patch+json', mergePatch],
  ['application/json-patch+json', jsonPatch],
  [STRATEGIC, strategicMergePatch],
]);

/** Carries out a create, update, patch or delete. */
export function serveWrite(registry: Registry, call: WriteCall): Answer {
  const { verb, kind, name, namespace, subresource, query } = call;
  if (verb === 'deletecollection') throw unimplemented('the deletion of collections');
  if (
    (verb === 'create') !== (name === undefined) ||
    (kind.namespaced && !namespace) ||
    (subresource && verb === 'delete')
  ) {
    throw new Failure(405, 'the server does not allow this method on the requested resource');
  }
  if (query.dryRun !== undefined && query.dryRun !== 'All') {
    throw invalid({ kind: 'WriteOptions' }, 'dryRun', 'Invalid', 'must be "All"');
  }
  const manager = query.fieldManager || call.userAgent.replace(/\/.*/, '') || 'unknown';
  const write = { manager, subresource, dryRun: query.dryRun !== undefined };

  if (name === undefined) return created(registry.create(kind, objectIn(call, readJson(call)), write));
  if (verb === 'delete') return remove(registry, call, name);
  const live = registry.storage.get(kind, { name, namespace });
  if (verb === 'update') {
    const object = objectIn(call, readJson(call));
    if (live || !isKind(kind, Leases)) return ok(registry.update(kind, object, write));
    return created(registry.create(kind, withMetadata(object, { resourceVersion: undefined }), write));
  }
  if (call.contentType === APPLY) return apply(registry, call, live, write);

  const patch = kind.isCustom && call.contentType === STRATEGIC ? undefined : PATCHES.get(call.contentType);
  if (!patch) throw unsupportedType(call);
  if (query.force !== undefined) {
    throw invalid({ kind: 'PatchOptions' }, 'force', 'Forbidden', 'may not be specified for non-apply patch');
  }
  const target = { ...registry.get(kind, { name, namespace }), apiVersion: kind.apiVersion };
  return storePatched(registry, call, patch(target, parse(call.body)), write);
}

const ok = (object: JsonObject): Answer => ({ statusCode: 200, object });
const created = (object: JsonObject): Answer => ({ statusCode: 201, object });

function apply(registry: Registry, call: WriteCall, live: Stored | undefined, write: Write): Answer {
  const { kind, query } = call;
  if (!query.fieldManager) {
    throw invalid({ kind: 'PatchOptions' }, 'fieldManager', 'Required', 'is required for apply patch');
  }
  const [{ value: body } = {}] = parseYaml(call.body, unparsable);
  if (!isObject(body) || !body.kind || !body.apiVersion) throw new Failure(400, 'apply needs a kind and an apiVersion');
  const intent = objectIn(call, body);
  if (intent.metadata.managedFields) throw new Failure(400, 'metadata.managedFields must be nil');

  const applying = { ...write, apply: { intent, force: isTrue(query.force) } };
  if (!live && !call.subresource && !intent.metadata.uid) {
    return created(registry.create(kind, withMetadata(intent, { resourceVersion: undefined }), applying));
  }
  if (!live && !call.subresource) throw new Failure(409, 'uid mismatch: the object to apply to no longer exists');
  const merged = mergeIntent(kind, registry.get(kind, intent.metadata), intent, applying);
  return { ...storePatched(registry, call, { ...merged, apiVersion: kind.apiVersion }, applying), intent };
}

/** In a patch a uid is no precondition but an immutable field, and a custom object's status takes no metadata at all. */
function storePatched(registry: Registry, call: WriteCall, patched: unknown, write: Write): Answer {
  const { kind, subresource } = call;
  const object = objectIn(call, patched);
  const { name, uid } = registry.get(kind, object.metadata).metadata;
  if ((object.metadata.uid ?? uid) !== uid && !(kind.isCustom && subresource)) {
    throw invalid({ kind: kind.kind, name }, 'metadata.uid', 'Invalid', 'field is immutable');
  }
  return ok(registry.update(kind, withMetadata(object, { uid }), write));
}

function remove(registry: Registry, call: WriteCall, name: string): Answer {
  const { kind, namespace, query } = call;
  const options: JsonObject = { ...query, ...(call.body ? (readJson(call) as JsonObject) : {}) };
  if ((options.propagationPolicy ?? 'Background') !== 'Background' || options.orphanDependents) {
    throw unimplemented('any propagationPolicy but Background');
  }
  if (kind.orphansByDefault && !options.propagationPolicy) {
    const dependents = registry.storage.dependentsOf(registry.get(kind, { name, namespace }));
    if (dependents.length > 0) throw unimplemented(`orphaning, the default propagationPolicy of ${kind.plural}`);
  }
  const grace = options.gracePeriodSeconds as number | string | undefined;
  const { object, isGone } = registry.delete(
    kind,
    { name, namespace },
    {
      dryRun: Boolean((options.dryRun as string | string[] | undefined)?.length),
      gracePeriodSeconds:
        grace === undefined ? grace : numberIn({ gracePeriodSeconds: String(grace) }, 'gracePeriodSeconds'),
      preconditions: options.preconditions as Deletion['preconditions'],
    },
  );
  if (!isGone || kind.returnsDeleted) return ok(object);
  const details = { ...detailsOf(kind, name), uid: object.metadata.uid };
  return ok({ kind: 'Status', apiVersion: 'v1', metadata: {}, status: 'Success', details });
}

/** The object in a body, which must be the one that the URL names. */
function objectIn({ kind, name, namespace }: WriteCall, body: unknown): Stored {
  const object = decode(kind, body);
  if (name !== undefined && object.metadata.name !== name) {
    throw new Failure(
      400,
      `the name of the object (${object.metadata.name}) does not match the name on the URL (${name})`,
    );
  }
  if (namespace && (object.metadata.namespace ?? namespace) !== namespace) {
    throw new Failure(400, 'the namespace of the provided object does not match the namespace sent on the request');
  }
  if (equalJson(object.metadata.managedFields, [{}])) throw unimplemented('the clearing of managedFields');
  return withMetadata(object, { namespace });
}

function readJson(call: WriteCall): unknown {
  if (call.contentType !== '' && call.contentType !== 'application/json') throw unsupportedType(call);
  return parse(call.body);
}

const unparsable = (): Failure => new Failure(400, 'the body of the request cannot be parsed');

function parse(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    // The parser's message may quote a Secret.
    throw unparsable();
  }
}

function unsupportedType({ contentType, verb, kind }: WriteCall): Failure {
  return new Failure(
    415,
    `The test server cannot ${verb} ${kind.plural} with a body in ${JSON.stringify(contentType)}`,
  );
}
