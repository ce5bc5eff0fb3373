import { randomInt, randomUUID } from 'node:crypto';
import { equalJson, stringifyJson, type JsonObject } from '../../formats/index.js';
import {
  CustomResourceDefinitions,
  Deployments,
  Leases,
  Namespaces,
  Pods,
  type ObjectMeta,
  type ObjectName,
} from '../../resources/index.js';
import { formatTimestamp, type Clock } from '../../time/index.js';
import { trackFields, type Writer } from '../patch/managers.js';
import { kindsOf } from './crds.js';
import { withDefaults } from './defaults.js';
import { BUILT_IN_KINDS, isKind, type Kind } from './kinds.js';
import { alreadyExists, conflict, Failure, invalid, notFound, unimplemented } from './status.js';
import { Storage, withMetadata, type Stored } from './storage.js';
import { validate } from './validate.js';

/** Who writes, and how. */
export interface Write extends Writer {
  readonly dryRun?: boolean;
}

/** The body of a deletion. */
export interface Deletion {
  readonly dryRun?: boolean;
  readonly gracePeriodSeconds?: number | undefined;
  readonly preconditions?: { readonly uid?: string; readonly resourceVersion?: string } | undefined;
}

const MODIFIED = 'the object has been modified; please apply your changes to the latest version and try again';
/** Without vowels, as upstream, so that a generated name spells no word. */
const NAME_LETTERS = 'bcdfghjklmnpqrstvwxz2456789';

/** The life of objects: the rules between a request to write and the storage. */
export class Registry {
  readonly storage = new Storage();
  readonly #clock: Clock;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  /** The kinds that are served now. */
  get kinds(): Kind[] {
    return [...BUILT_IN_KINDS, ...this.storage.list(CustomResourceDefinitions).flatMap(kindsOf)];
  }

  /** The time, to the second, as objects state it. */
  timestamp(laterMs = 0): string {
    return formatTimestamp(new Date(this.#clock.date().getTime() + laterMs));
  }

  get(kind: Kind, name: ObjectName): Stored {
    const object = this.storage.get(kind, name);
    if (!object) throw notFound(kind, name.name);
    return object;
  }

  create(kind: Kind, object: Stored, write: Write): Stored {
    const { namespace, generateName, resourceVersion } = object.metadata;
    if (kind.namespaced) this.get(Namespaces, { name: namespace ?? '' });
    const suffix = (): string => Array.from({ length: 5 }, () => NAME_LETTERS[randomInt(NAME_LETTERS.length)]).join('');
    const name = object.metadata.name || (generateName ? generateName.slice(0, 58) + suffix() : '');
    const owned = { name, uid: randomUUID(), creationTimestamp: this.timestamp() };
    const fresh = withServerFields(object, { ...owned, generation: kind.hasGeneration ? 1 : undefined });

    const created = this.#admit(
      kind,
      kind.hasStatus ? { ...fresh, status: kind.initialStatus } : fresh,
      undefined,
      write,
    );
    if (resourceVersion) throw new Failure(500, 'resourceVersion should not be set on objects to be created');
    if (this.storage.get(kind, created.metadata)) throw alreadyExists(kind, name);
    return write.dryRun ? created : this.storage.put(kind, created);
  }

  update(kind: Kind, object: Stored, write: Write): Stored {
    const before = { ...this.get(kind, object.metadata), apiVersion: kind.apiVersion } as Stored;
    const { name, uid, resourceVersion } = object.metadata;
    checkPreconditions(kind, before, { uid });
    if (resourceVersion && resourceVersion !== before.metadata.resourceVersion) throw conflict(kind, name, MODIFIED);
    if (!resourceVersion && (kind.isCustom || isKind(kind, Leases) || isKind(kind, CustomResourceDefinitions))) {
      throw invalid(
        { kind: kind.kind, name },
        'metadata.resourceVersion',
        'Invalid',
        'must be specified for an update',
      );
    }

    const wanted =
      write.subresource === 'status'
        ? withStatusOf(kind, before, object)
        : { ...withServerFields(object, before.metadata), ...(kind.hasStatus && { status: before.status }) };
    let after = this.#admit(kind, wanted, before, write);
    if (equalJson(after, before)) return before;
    if (kind.hasGeneration && !write.subresource && !equalJson(specOf(kind, after), specOf(kind, before))) {
      after = withMetadata(after, { generation: (before.metadata.generation ?? 0) + 1 });
    }
    if (write.dryRun) return after;
    if (!isReleased(after)) return this.storage.put(kind, after);
    this.#remove(kind, before);
    return after;
  }

  /** Deletes an object, or marks it if something holds it back. `isGone` tells which. */
  delete(kind: Kind, name: ObjectName, deletion: Deletion = {}): { object: Stored; isGone: boolean } {
    const before = this.get(kind, name);
    checkPreconditions(kind, before, deletion.preconditions ?? {});
    if (isKind(kind, Namespaces)) throw unimplemented('the deletion of namespaces');

    const { deletionTimestamp, deletionGracePeriodSeconds = Infinity, generation } = before.metadata;
    const graceSeconds = isKind(kind, Pods) ? gracePeriodOf(before, deletion) : 0;
    if (graceSeconds >= deletionGracePeriodSeconds) return { object: before, isGone: false };
    const marked = withMetadata(before, {
      deletionTimestamp: this.timestamp(graceSeconds * 1000),
      deletionGracePeriodSeconds: graceSeconds,
      ...(generation && !deletionTimestamp && { generation: generation + 1 }),
    });
    const isGone = isReleased(marked);
    // A pod is marked first even if it goes at once, so a watch sees two events.
    const isMarked = !isGone || isKind(kind, Pods);
    if (deletion.dryRun) return { object: isMarked ? marked : before, isGone };
    const last = isMarked ? this.storage.put(kind, marked) : before;
    return { object: isGone ? this.#remove(kind, last) : last, isGone };
  }

  #admit(kind: Kind, object: Stored, before: Stored | undefined, write: Write): Stored {
    const now = this.timestamp();
    const defaulted = withDefaults(kind, object, now);
    validate(kind, defaulted, before);
    const tracked = trackFields(kind, defaulted, before, write, now);
    // The round trip drops undefined fields, so that objects compare as their JSON does.
    return JSON.parse(stringifyJson(tracked)) as Stored;
  }

  /** Removes an object, and does the garbage collector's work at once. Returns it at the version of its removal. */
  #remove(kind: Kind, object: Stored): Stored {
    const [defined] = isKind(kind, CustomResourceDefinitions) ? kindsOf(object) : [];
    if (defined) {
      const instances = this.storage.list(defined);
      if (instances.some(({ metadata }) => metadata.finalizers)) {
        throw unimplemented('the deletion of a CRD whose objects have finalizers');
      }
      for (const instance of instances)
        if (this.storage.get(defined, instance.metadata)) this.#remove(defined, instance);
    }
    this.storage.remove(kind, object.metadata);
    const removed = withMetadata(object, { resourceVersion: String(this.storage.revision) });

    for (const { resource, name } of this.storage.dependentsOf(object)) {
      const dependent = this.storage.get(resource, name);
      if (!dependent) continue;
      const ownerReferences = dependent.metadata.ownerReferences?.filter(({ uid }) => uid !== object.metadata.uid);
      if (ownerReferences?.length) this.storage.put(resource, withMetadata(dependent, { ownerReferences }));
      else if (!isKind(resource, Namespaces)) this.delete(resource, name);
    }
    return removed;
  }
}

/** The object, with the metadata that only the server writes taken from `source`. */
function withServerFields(object: Stored, source: ObjectMeta): Stored {
  const { name, uid, resourceVersion, generation, creationTimestamp, deletionTimestamp } = source;
  const deletion = { deletionTimestamp, deletionGracePeriodSeconds: source.deletionGracePeriodSeconds };
  return withMetadata(object, { name, uid, resourceVersion, generation, creationTimestamp, ...deletion });
}

/** What a write to the status subresource leaves. For a built-in kind, it also writes most metadata. */
function withStatusOf(kind: Kind, before: Stored, { metadata, status }: Stored): Stored {
  if (kind.isCustom) return { ...before, status };
  const { labels } = isKind(kind, Deployments) ? before.metadata : metadata;
  return {
    ...withMetadata(before, { labels, annotations: metadata.annotations, finalizers: metadata.finalizers }),
    status,
  };
}

/** The part of an object whose changes `generation` counts. A Deployment's annotations are copied to its ReplicaSets. */
function specOf(kind: Kind, { metadata, status, ...rest }: Stored): unknown {
  return [rest, kind.hasStatus || status, isKind(kind, Deployments) && metadata.annotations];
}

function isReleased({ metadata }: Stored): boolean {
  return metadata.deletionGracePeriodSeconds === 0 && !metadata.finalizers;
}

/** Only a pod that a kubelet may be running is given time to stop. */
function gracePeriodOf(pod: Stored, { gracePeriodSeconds }: Deletion): number {
  const { nodeName, terminationGracePeriodSeconds = 30 } = (pod.spec ?? {}) as JsonObject;
  const { phase } = (pod.status ?? {}) as JsonObject;
  if (!nodeName || phase === 'Succeeded' || phase === 'Failed') return 0;
  return gracePeriodSeconds ?? Number(terminationGracePeriodSeconds);
}

function checkPreconditions(kind: Kind, { metadata }: Stored, expected: NonNullable<Deletion['preconditions']>): void {
  for (const field of ['uid', 'resourceVersion'] as const) {
    if (!expected[field] || expected[field] === metadata[field]) continue;
    const problem = `${field} in precondition: ${expected[field]}, ${field} in object meta: ${metadata[field] ?? ''}`;
    throw conflict(kind, metadata.name, `Precondition failed: ${problem}`);
  }
}
