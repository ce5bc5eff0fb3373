import { equalJson, isObject, type JsonObject } from '../../base/formats/index.js';
import { parseYaml } from '../../base/formats/yaml.js';
import { Leases, Namespaces } from '../../objects/resources/index.js';
import { mergeIntent } from '../patch/apply.js';
import { jsonPatch } from '../patch/json-patch.js';
import { mergePatch } from '../patch/merge-patch.js';
import { strategicMergePatch } from '../patch/strategic-patch.js';
import { prune, withSchemaDefaults } from '../schema/coerce.js';
import { checkMergeable } from '../schema/intent.js';
import { readDeletion, type Deletion } from './deletion.js';
import { isKind, type Kind } from './kinds.js';
import type { Registry, Write } from './registry.js';
import { isTrue, type TestRequest } from './request.js';
import { requireReplicas, SCALE, scaleOf, withScale } from './scale.js';
import { detailsOf, Failure, invalid, unimplemented } from './status.js';
import { withMetadata, type Stored } from './storage.js';
import { decode } from './validate.js';
import type { View } from './view.js';

/** A request to write. */
interface WriteCall extends TestRequest {
  readonly kind: Kind;
  readonly contentType: string;
  readonly userAgent: string;
  readonly body: string;
  readonly view: View;
  /** Adds a `Warning` header to the answer. */
  readonly warn: (text: string) => void;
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
  if (
    (verb === 'create' || verb === 'deletecollection') !== (name === undefined) ||
    (verb === 'deletecollection' && isKind(kind, Namespaces)) ||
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

  if (verb === 'deletecollection') return removeAll(registry, call);
  if (name === undefined) return created(registry.create(kind, objectIn(call, readJson(call)), write));
  if (verb === 'delete') return remove(registry, call, name);
  if (subresource === 'scale') return rescale(registry, call, registry.get(kind, { name, namespace }), write);
  const live = registry.storage.get(kind, { name, namespace });
  if (verb === 'update') {
    const object = objectIn(call, readJson(call));
    if (live || !isKind(kind, Leases)) return ok(registry.update(kind, object, write));
    return created(registry.create(kind, withMetadata(object, { resourceVersion: undefined }), write));
  }
  if (call.contentType === APPLY) return apply(registry, call, live, write);
  return storePatched(
    registry,
    call,
    patched(call, () => registry.get(kind, { name, namespace })),
    write,
  );
}

/** Applies any patch but an apply. */
function patched(call: WriteCall, target: () => Stored): unknown {
  const patch = call.kind.isCustom && call.contentType === STRATEGIC ? undefined : PATCHES.get(call.contentType);
  if (!patch) throw unsupportedType(call);
  if (call.query.force !== undefined) {
    throw invalid({ kind: 'PatchOptions' }, 'force', 'Forbidden', 'may not be specified for non-apply patch');
  }
  return patch(target(), parse(call.body));
}

const ok = (object: JsonObject): Answer => ({ statusCode: 200, object });
const created = (object: JsonObject): Answer => ({ statusCode: 201, object });

/** The body of an apply. It has no defaults, since the manager owns only what it has stated. */
function intentIn(call: WriteCall): Stored {
  if (!call.query.fieldManager) {
    throw invalid({ kind: 'PatchOptions' }, 'fieldManager', 'Required', 'is required for apply patch');
  }
  const [{ value: body } = {}] = parseYaml(call.body, unparsable);
  if (!isObject(body) || !body.kind || !body.apiVersion) throw new Failure(400, 'apply needs a kind and an apiVersion');
  const intent = decodeFor(call, body);
  if (intent.metadata.managedFields) throw new Failure(400, 'metadata.managedFields must be nil');
  if (call.kind.schemas) checkMergeable(call.kind.schemas.served, intent, 'patch');
  return intent;
}

function apply(registry: Registry, call: WriteCall, live: Stored | undefined, write: Write): Answer {
  const { kind, query } = call;
  const intent = intentIn(call);
  const applying = { ...write, apply: { intent, force: isTrue(query.force) } };
  if (!live && !call.subresource && !intent.metadata.uid) {
    return created(registry.create(kind, withMetadata(intent, { resourceVersion: undefined }), applying));
  }
  if (!live && !call.subresource) throw new Failure(409, 'uid mismatch: the object to apply to no longer exists');
  const current = registry.get(kind, intent.metadata);
  if (kind.schemas) checkMergeable(kind.schemas.served, current, 'live');
  const merged = mergeIntent(kind, current, intent, applying);
  return { ...storePatched(registry, call, { ...merged, apiVersion: kind.apiVersion }, applying), intent };
}

/** In a patch a uid is no precondition but an immutable field, and a custom object's status takes no metadata at all. */
function storePatched(registry: Registry, call: WriteCall, result: unknown, write: Write): Answer {
  const { kind, subresource } = call;
  // The result of an apply is validated as it is, and pruned only when it is stored.
  const object = write.apply ? decodeFor(call, result) : objectIn(call, result);
  const { name, uid } = registry.get(kind, object.metadata).metadata;
  if ((object.metadata.uid ?? uid) !== uid && !(kind.isCustom && subresource)) {
    throw invalid({ kind: kind.kind, name }, 'metadata.uid', 'Invalid', 'field is immutable');
  }
  return ok(registry.update(kind, withMetadata(object, { uid }), write));
}

/** Writes the replicas through the `scale` subresource. */
function rescale(registry: Registry, call: WriteCall, live: Stored, write: Write): Answer {
  const { kind, verb, contentType, query } = call;
  const asScale = { ...call, kind: { ...SCALE, isCustom: kind.isCustom && verb === 'patch' && contentType !== APPLY } };
  const isApply = verb === 'patch' && contentType === APPLY;
  const sent = (): unknown => (verb === 'update' ? readJson(call) : patched(asScale, () => scaleOf(kind, live)));
  const scale = isApply ? intentIn(asScale) : decodeFor(asScale, sent());
  if (verb === 'patch' && (scale.spec as JsonObject | undefined)?.replicas === undefined) requireReplicas(kind, live);

  const { uid = live.metadata.uid, resourceVersion = live.metadata.resourceVersion } = scale.metadata;
  const scaled = withMetadata(withScale(kind, live, scale), { uid, resourceVersion });
  const intent = withScale(kind, { metadata: scale.metadata }, scale);
  const writer = isApply ? { ...write, apply: { intent, force: isTrue(query.force) } } : write;
  return ok(scaleOf(kind, registry.update(kind, objectIn(call, scaled), writer)));
}

const deletionIn = (call: WriteCall): Deletion =>
  readDeletion({ ...call.query, ...(call.body ? (readJson(call) as JsonObject) : {}) });

/** Deletes what the selectors match, and answers with the list of it. */
function removeAll(registry: Registry, call: WriteCall): Answer {
  const { kind, view } = call;
  const { storage } = registry;
  const deletion = deletionIn(call);
  const [objects, resourceVersion] = [storage.list(kind).filter(view.matches), String(storage.revision)];
  for (const { metadata } of objects) if (storage.get(kind, metadata)) registry.delete(kind, metadata, deletion);
  return ok(view.list(objects, { resourceVersion }));
}

function remove(registry: Registry, call: WriteCall, name: string): Answer {
  const { kind, namespace } = call;
  const { object, isGone } = registry.delete(kind, { name, namespace }, deletionIn(call));
  if (!isGone || kind.returnsDeleted) return ok(object);
  const details = { ...detailsOf(kind, name), uid: object.metadata.uid };
  return ok({ kind: 'Status', apiVersion: 'v1', metadata: {}, status: 'Success', details });
}

/** The object in a body, pruned and defaulted by its schema. */
function objectIn(call: WriteCall, body: unknown): Stored {
  const { kind, verb, query } = call;
  const object = decodeFor(call, body);
  if (!kind.schemas) return object;
  const unknown: string[] = [];
  const pruned = prune(kind.schemas.served, object, (path) => unknown.push(`unknown field ${JSON.stringify(path)}`));
  if (query.fieldValidation === 'Strict' && unknown.length > 0) {
    throw new Failure(verb === 'patch' ? 422 : 400, `strict decoding error: ${unknown.sort().join(', ')}`);
  }
  if (query.fieldValidation !== 'Ignore') unknown.sort().forEach(call.warn);
  return withSchemaDefaults(kind.schemas.served, pruned);
}

/** The object in a body, which must be the one that the URL names. */
function decodeFor({ kind, name, namespace }: WriteCall, body: unknown): Stored {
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
