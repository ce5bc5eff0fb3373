import { randomInt, randomUUID } from 'node:crypto';
import { copyJson, equalJson } from '../../base/formats/index.js';
import {
  CustomResourceDefinitions,
  Deployments,
  Leases,
  Namespaces,
  Pods,
  type ObjectMeta,
  type ObjectName,
} from '../../objects/resources/index.js';
import { formatTimestamp, type Clock } from '../../base/time/index.js';
import { trackFields, type Writer } from '../patch/managers.js';
import { withSchemaDefaults } from '../schema/coerce.js';
import { schemaCauses } from '../schema/validate.js';
import { Collector } from './collector.js';
import { asServed, checkSchemas, kindsOf } from './crds.js';
import { withDefaults } from './defaults.js';
import { isReleased, markDeleted, type Deletion } from './deletion.js';
import { BUILT_IN_KINDS, isKind, type Kind } from './kinds.js';
import {
  alreadyExists,
  conflict,
  Failure,
  forbidden,
  invalid,
  invalidFields,
  notFound,
  unimplemented,
} from './status.js';
import { Storage, withMetadata, type Stored } from './storage.js';
import { validate } from './validate.js';

/** Who writes, and how. */
export interface Write extends Writer {
  readonly dryRun?: boolean;
  /** The time that `managedFields` gives for it. Default: now. */
  readonly time?: string;
}

const MODIFIED = 'the object has been modified; please apply your changes to the latest version and try again';
/** Without vowels, as upstream, so that a generated name spells no word. */
const NAME_LETTERS = 'bcdfghjklmnpqrstvwxz2456789';

/** The life of objects: the rules between a request to write and the storage. */
export class Registry {
  readonly storage = new Storage();
  readonly #collector = new Collector(this);
  readonly #clock: Clock;
  readonly #appliesSchemas: boolean;

  constructor(clock: Clock, { schemas }: { readonly schemas: boolean }) {
    this.#clock = clock;
    this.#appliesSchemas = schemas;
  }

  /** The kinds that are served now. */
  get kinds(): Kind[] {
    const custom = this.storage.list(CustomResourceDefinitions).flatMap(kindsOf);
    return [
      ...BUILT_IN_KINDS,
      ...custom.map((kind) => (this.#appliesSchemas ? kind : { ...kind, schemas: undefined })),
    ];
  }

  /** The time, to the second, as objects state it. */
  timestamp(laterMs = 0): string {
    return formatTimestamp(new Date(this.#clock.date().getTime() + laterMs));
  }

  get(kind: Kind, name: ObjectName): Stored {
    const object = this.storage.get(kind, name);
    if (!object) throw notFound(kind, name.name);
    return asServed(kind, object);
  }

  create(kind: Kind, object: Stored, write: Write): Stored {
    const { namespace, generateName, resourceVersion } = object.metadata;
    if (kind.namespaced && this.get(Namespaces, { name: namespace ?? '' }).metadata.deletionTimestamp) {
      throw namespaceTerminating(kind, object);
    }
    const suffix = (): string => Array.from({ length: 5 }, () => NAME_LETTERS[randomInt(NAME_LETTERS.length)]).join('');
    const name = object.metadata.name || (generateName ? generateName.slice(0, 58) + suffix() : '');
    const owned = { name, uid: randomUUID(), creationTimestamp: this.timestamp() };
    const fresh = withServerFields(object, { ...owned, generation: kind.hasGeneration ? 1 : undefined });

    const wanted = kind.hasStatus ? { ...fresh, status: kind.initialStatus } : fresh;
    const created = asServed(kind, this.#admit(kind, wanted, undefined, write));
    if (resourceVersion) throw new Failure(500, 'resourceVersion should not be set on objects to be created');
    if (this.storage.get(kind, created.metadata)) throw alreadyExists(kind, name);
    return write.dryRun ? created : this.#put(kind, created);
  }

  update(kind: Kind, object: Stored, write: Write): Stored {
    const before = this.get(kind, object.metadata);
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
    const admitted = this.#admit(kind, wanted, before, write);
    let after = asServed(kind, admitted);
    if (
      kind.hasGeneration &&
      write.subresource !== 'status' &&
      !equalJson(specOf(kind, admitted), specOf(kind, before))
    ) {
      after = withMetadata(after, { generation: (before.metadata.generation ?? 0) + 1 });
    }
    if (equalJson(after, before)) return before;
    if (write.dryRun) return after;
    if (!isReleased(kind, after)) return this.#put(kind, after);
    this.#remove(kind, before);
    return after;
  }

  /** Stores an object that has lost a finalizer or an owner, or removes it if nothing holds it back. */
  release(kind: Kind, object: Stored): void {
    if (isReleased(kind, object)) this.#remove(kind, object);
    else {
      const writer = { manager: 'kube-controller-manager' };
      this.#put(
        kind,
        copyJson(trackFields(kind, object, this.storage.get(kind, object.metadata), writer, this.timestamp())),
      );
    }
  }

  /** Deletes an object, or marks it if something holds it back. `isGone` tells which. */
  delete(kind: Kind, name: ObjectName, deletion: Deletion = {}): { object: Stored; isGone: boolean } {
    const before = this.get(kind, name);
    checkPreconditions(kind, before, deletion.preconditions ?? {});
    const marked = copyJson(markDeleted(kind, before, deletion, (laterMs) => this.timestamp(laterMs)));
    if (equalJson(marked, before)) return { object: before, isGone: false };
    const isGone = isReleased(kind, marked);
    // A pod is marked first even if it goes at once, so a watch sees two events.
    const isMarked = !isGone || isKind(kind, Pods);
    if (deletion.dryRun) return { object: isMarked ? marked : before, isGone };
    const last = isMarked ? this.storage.put(kind, marked) : before;
    const object = isGone ? this.#remove(kind, last) : last;
    this.#collector.run();
    return { object, isGone };
  }

  #admit(kind: Kind, object: Stored, before: Stored | undefined, write: Write): Stored {
    const now = this.timestamp();
    const tracked = trackFields(kind, withDefaults(kind, object, before, now), before, write, write.time ?? now);
    // An apply gets its defaults only now, so that they conflict with nobody.
    const admitted = copyJson(withSchemaDefaults(write.apply && kind.schemas?.served, tracked));
    validate(kind, admitted, before);
    if (this.#appliesSchemas && isKind(kind, CustomResourceDefinitions)) checkSchemas(admitted);
    const causes = kind.schemas
      ? schemaCauses(kind.schemas.served, admitted, before, write.subresource === 'status')
      : [];
    if (causes.length > 0)
      throw invalidFields({ group: kind.group, kind: kind.kind, name: object.metadata.name }, causes);
    return admitted;
  }

  #put(kind: Kind, object: Stored): Stored {
    const stored = this.storage.put(kind, object);
    this.#collector.run();
    return stored;
  }

  /** Removes an object, and returns it at the version of its removal. */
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
    this.#collector.run();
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

function namespaceTerminating(kind: Kind, { metadata: { name, generateName, namespace = '' } }: Stored): Failure {
  const problem = `unable to create new content in namespace ${namespace} because it is being terminated`;
  const cause = { reason: 'NamespaceTerminating', message: `namespace ${namespace} is being terminated` };
  return forbidden(kind, name || (generateName ?? ''), problem, [{ ...cause, field: 'metadata.namespace' }]);
}

function checkPreconditions(kind: Kind, { metadata }: Stored, expected: NonNullable<Deletion['preconditions']>): void {
  for (const field of ['uid', 'resourceVersion'] as const) {
    if (!expected[field] || expected[field] === metadata[field]) continue;
    const problem = `${field} in precondition: ${expected[field]}, ${field} in object meta: ${metadata[field] ?? ''}`;
    throw conflict(kind, metadata.name, `Precondition failed: ${problem}`);
  }
}
