// The two controllers without which a deletion would never finish: the garbage collector and the namespace controller.
// A real cluster runs them a moment after a write. Here they have done their work by the time that it is answered.
import { Namespaces, resourceName, type ObjectName } from '../../objects/resources/index.js';
import { isKind, type Kind } from './kinds.js';
import { withMetadata, type Storage, type Stored } from './storage.js';

/** What becomes of an object's dependents when it is deleted. */
export type Propagation = 'Background' | 'Foreground' | 'Orphan';

/** The finalizers with which an object asks for the collector. */
export const POLICY_FINALIZERS = { Foreground: 'foregroundDeletion', Orphan: 'orphan' } as const;

/** What the collector needs of the registry. */
interface CollectorHost {
  readonly storage: Storage;
  readonly kinds: readonly Kind[];
  delete(kind: Kind, name: ObjectName, options: { propagationPolicy: Propagation }): unknown;
  /** Stores an object that has lost a finalizer or an owner, or removes it if nothing holds it back. */
  release(kind: Kind, object: Stored): void;
}

interface Entry {
  readonly kind: Kind;
  readonly object: Stored;
}

const blocks = (owner: Stored, { metadata }: Stored): boolean =>
  metadata.ownerReferences?.some(({ uid, blockOwnerDeletion }) => uid === owner.metadata.uid && blockOwnerDeletion) ??
  false;

/** Follows the storage, and finishes the deletions that it sees begin. */
export class Collector {
  readonly #host: CollectorHost;
  /** The objects that have gone since the last run. */
  readonly #removed: Stored[] = [];
  /** The uids of all that have ever gone. */
  readonly #gone = new Set<string | undefined>();
  /** The objects that are being deleted, by uid. */
  readonly #terminating = new Map<string | undefined, Entry>();
  #isRunning = false;

  constructor(host: CollectorHost) {
    this.#host = host;
    host.storage.subscribe(({ resource, before, after }) => {
      this.#terminating.delete(before?.metadata.uid);
      if (after?.metadata.deletionTimestamp)
        this.#terminating.set(after.metadata.uid, { kind: resource, object: after });
      if (before && !after) {
        this.#removed.push(before);
        this.#gone.add(before.metadata.uid);
      }
      // A controller with a stale cache can make a child for an owner that has just gone.
      for (const { name, uid } of after?.metadata.ownerReferences ?? []) {
        if (this.#gone.has(uid)) this.#removed.push({ metadata: { name, uid } });
      }
    });
  }

  /** Works until nothing more can be done. Its own writes do not start it again. */
  run(): void {
    if (this.#isRunning) return;
    this.#isRunning = true;
    try {
      for (let revision; revision !== this.#host.storage.revision;) {
        revision = this.#host.storage.revision;
        for (const owner of this.#removed.splice(0)) this.#deleteDependents(owner, 'Background');
        for (const uid of [...this.#terminating.keys()]) this.#finalize(this.#terminating.get(uid));
      }
    } finally {
      this.#isRunning = false;
    }
  }

  #finalize(entry: Entry | undefined): void {
    if (!entry) return;
    const { kind, object } = entry;
    const { storage } = this.#host;
    const { finalizers = [] } = object.metadata;
    if (finalizers.includes(POLICY_FINALIZERS.Orphan)) {
      for (const dependent of storage.dependentsOf(object)) this.#disown(dependent, object);
      this.#dropFinalizer(entry, POLICY_FINALIZERS.Orphan);
    } else if (finalizers.includes(POLICY_FINALIZERS.Foreground)) {
      this.#deleteDependents(object, 'Foreground');
      const isBlocked = storage.dependentsOf(object).some((dependent) => blocks(object, dependent.object));
      if (!isBlocked) this.#dropFinalizer(entry, POLICY_FINALIZERS.Foreground);
    } else if (isKind(kind, Namespaces) && isHeldForContent(object)) {
      for (const content of this.#contentsOf(object)) this.#delete(content, 'Background');
      const current = storage.get(kind, object.metadata);
      if (current && this.#contentsOf(object).length === 0) this.#host.release(kind, { ...current, spec: {} });
    }
  }

  /** A dependent that has another owner only loses this one. */
  #deleteDependents(owner: Stored, policy: Propagation): void {
    const { storage } = this.#host;
    for (const dependent of storage.dependentsOf(owner)) {
      const { ownerReferences = [], deletionTimestamp, finalizers } = dependent.object.metadata;
      if (deletionTimestamp) continue;
      if (ownerReferences.length > 1) this.#disown(dependent, owner);
      else if (policy === 'Foreground' && storage.dependentsOf(dependent.object).length > 0)
        this.#delete(dependent, policy);
      else this.#delete(dependent, policyIn(finalizers) ?? 'Background');
    }
  }

  #delete({ kind, object }: Entry, propagationPolicy: Propagation): void {
    const current = this.#host.storage.get(kind, object.metadata);
    if (current && !current.metadata.deletionTimestamp) this.#host.delete(kind, object.metadata, { propagationPolicy });
  }

  #disown({ kind, object }: Entry, owner: Stored): void {
    const others = object.metadata.ownerReferences?.filter(({ uid }) => uid !== owner.metadata.uid);
    this.#host.release(kind, withMetadata(object, { ownerReferences: others?.length ? others : undefined }));
  }

  #dropFinalizer({ kind, object }: Entry, finalizer: string): void {
    const current = this.#host.storage.get(kind, object.metadata);
    const others = current?.metadata.finalizers?.filter((other) => other !== finalizer);
    if (current) this.#host.release(kind, withMetadata(current, { finalizers: others?.length ? others : undefined }));
  }

  #contentsOf({ metadata: { name } }: Stored): Entry[] {
    const { kinds, storage } = this.#host;
    const oneVersionEach = new Map(kinds.map((kind) => [resourceName(kind), kind])).values();
    return [...oneVersionEach].flatMap((kind) =>
      storage.list(kind).flatMap((object) => (object.metadata.namespace === name ? [{ kind, object }] : [])),
    );
  }
}

/** The policy that an object's own finalizers ask for. */
export function policyIn(finalizers: readonly string[] = []): Propagation | undefined {
  return (['Orphan', 'Foreground'] as const).find((policy) => finalizers.includes(POLICY_FINALIZERS[policy]));
}

/** Whether a namespace still waits to be emptied. It has a finalizer for that in its `spec`. */
export function isHeldForContent(namespace: Stored): boolean {
  return (namespace.spec as { finalizers?: string[] } | undefined)?.finalizers !== undefined;
}
