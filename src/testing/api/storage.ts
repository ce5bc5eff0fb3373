import type { JsonObject } from '../../base/formats/index.js';
import { keyOf, resourceName, type ObjectMeta, type ObjectName, type Resource } from '../../objects/resources/index.js';
import { isKind, type Kind } from './kinds.js';
import { expired } from './status.js';

/** An object in the server's hands. One that has been stored is never changed. */
export interface Stored extends JsonObject {
  readonly metadata: ObjectMeta;
}

/** One write. A creation has no `before`, and a removal no `after`. */
export interface StorageChange {
  readonly revision: number;
  readonly resource: Resource;
  readonly before: Stored | undefined;
  readonly after: Stored | undefined;
}

/** History is compacted to this many changes whenever it has twice as many. */
const KEPT_CHANGES = 10_000;

/** The object with some of its metadata replaced. */
export function withMetadata(object: Stored, metadata: Partial<ObjectMeta>): Stored {
  return { ...object, metadata: { ...object.metadata, ...metadata } };
}

/** What etcd is to a real server: the objects, one counter of revisions, and recent history. */
export class Storage {
  readonly #collections = new Map<string, Map<string, Stored>>();
  readonly #subscribers = new Set<(change: StorageChange) => void>();
  /** The last write to each object that has owners, by its uid. */
  readonly #owned = new Map<string | undefined, { kind: Kind; object: Stored }>();
  #history: StorageChange[] = [];
  #revision = 1;
  #compacted = 1;

  /** The revision of the last write. */
  get revision(): number {
    return this.#revision;
  }

  get(resource: Resource, name: ObjectName): Stored | undefined {
    return this.#collection(resource).get(keyOf(name));
  }

  /** The objects as they were at `revision`, in the order of their keys. */
  list(resource: Resource, revision = this.#revision): Stored[] {
    const objects = new Map(this.#collection(resource));
    for (const { before, after } of this.changesAfter(resource, revision).reverse()) {
      if (before) objects.set(keyOf(before.metadata), before);
      else if (after) objects.delete(keyOf(after.metadata));
    }
    return [...objects].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, object]) => object);
  }

  /** The objects that name `owner` among their owners. */
  dependentsOf(owner: Stored): { kind: Kind; object: Stored }[] {
    return [...this.#owned.values()].filter(({ object }) =>
      object.metadata.ownerReferences?.some(({ uid }) => uid === owner.metadata.uid),
    );
  }

  /** The writes since `revision`. Throws a 410 if they have been compacted. */
  changesAfter(resource: Resource, revision: number): StorageChange[] {
    if (revision < this.#compacted) throw expired(revision, this.#compacted);
    return this.#history.slice(revision - this.#compacted).filter((change) => isKind(change.resource, resource));
  }

  /** Stores the object at a new revision, and returns it as stored. */
  put(resource: Resource, object: Stored): Stored {
    const before = this.get(resource, object.metadata);
    const after = withMetadata(object, { resourceVersion: String(this.#revision + 1) });
    this.#collection(resource).set(keyOf(after.metadata), after);
    this.#record(resource, before, after);
    return after;
  }

  remove(resource: Resource, name: ObjectName): void {
    const before = this.get(resource, name);
    this.#collection(resource).delete(keyOf(name));
    this.#record(resource, before, undefined);
  }

  /** Forgets all history. It takes a revision of its own, so that no version given out so far can be resumed from. */
  compact(): void {
    this.#history = [];
    this.#compacted = ++this.#revision;
  }

  /** Calls `subscriber` after each write. It must not write in that call. Returns the function that unsubscribes. */
  subscribe(subscriber: (change: StorageChange) => void): () => void {
    this.#subscribers.add(subscriber);
    return () => void this.#subscribers.delete(subscriber);
  }

  #record(resource: Resource, before: Stored | undefined, after: Stored | undefined): void {
    this.#owned.delete(before?.metadata.uid);
    if (after?.metadata.ownerReferences) this.#owned.set(after.metadata.uid, { kind: resource, object: after });
    const change = { revision: ++this.#revision, resource, before, after };
    if (this.#history.push(change) === 2 * KEPT_CHANGES) {
      this.#history = this.#history.slice(KEPT_CHANGES);
      this.#compacted += KEPT_CHANGES;
    }
    for (const subscriber of this.#subscribers) subscriber(change);
  }

  #collection(resource: Resource): Map<string, Stored> {
    const collection = this.#collections.get(resourceName(resource)) ?? new Map<string, Stored>();
    this.#collections.set(resourceName(resource), collection);
    return collection;
  }
}
