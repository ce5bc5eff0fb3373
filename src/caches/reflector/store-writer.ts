import { collectionError, type Collection } from '../../client/cluster/index.js';
import type { KubeError } from '../../base/errors/index.js';
import { equalJson, isObject, isSameValue } from '../../base/formats/index.js';
import { compareVersions, keyOf, type KubeObject, type ObjectMeta } from '../../objects/resources/index.js';
import type { Delta, Entry, Identity, Store } from '../store/index.js';
import type { EntryMaker } from './shape.js';

/** A list that is still arriving. The store knows nothing of it until it is committed. */
export interface Staging<T> {
  /** Takes in an object of the list, or a change to one. */
  apply(type: 'ADDED' | 'MODIFIED' | 'DELETED', object: unknown, isShared?: boolean): void;
  /** Makes the store equal to the list, at once, and returns what differed. That can be read more than once. */
  commit(): Iterable<Delta<T>>;
}

/** Writes what the server sends to a store, and works out the true history of each key. */
export class StoreWriter<T> {
  readonly #store: Store<T>;
  readonly #collection: Collection;
  readonly #entryMaker: EntryMaker<T>;
  readonly #onError: (error: KubeError) => void;

  constructor(store: Store<T>, collection: Collection, entryMaker: EntryMaker<T>, onError: (error: KubeError) => void) {
    this.#store = store;
    this.#collection = collection;
    this.#entryMaker = entryMaker;
    this.#onError = onError;
  }

  /** Applies one event of a watch. Throws `REWOUND` for an event that is older than the cache. */
  apply(type: 'ADDED' | 'MODIFIED' | 'DELETED', object: unknown, isShared = false): Delta<T>[] {
    if (!this.#isUsable(object)) return [];
    const { metadata } = object;
    const cached = this.#store.entry(metadata);
    if (compareVersions(metadata.resourceVersion, cached?.identity.resourceVersion) < 0) {
      throw collectionError(
        'REWOUND',
        'watch',
        this.#collection,
        `the server went back to an older ${keyOf(metadata)}`,
      );
    }
    if (type === 'DELETED') {
      if (!cached) return [];
      const last = cached.identity.uid === metadata.uid ? this.#entryMaker.make(object, isShared, cached) : undefined;
      this.#store.remove(cached.identity);
      const final = last?.failure ? undefined : last;
      return [{ previous: cached, next: undefined, departure: final ? 'deleted' : 'inferred', final }];
    }
    const entry = this.#entryFor(object, isShared, cached);
    if (entry) this.#store.put(entry);
    else if (cached) this.#store.remove(cached.identity);
    return history(cached, entry);
  }

  /**
   * Begins a list. Streaming and paged lists both go this way. The new content, its indexes and its differences are
   * all worked out as the objects arrive, which leaves little for the commit.
   */
  stage(): Staging<T> {
    const { namespace } = this.#collection;
    const store = this.#store;
    const staged = store.emptyCopy();
    /** The staged entries that differ from the store, each with the cached entry that it replaces. */
    const changed = new Map<Entry<T>, Entry<T> | undefined>();
    return {
      apply: (type, object, isShared = false) => {
        if (!this.#isUsable(object)) return;
        const { metadata } = object;
        const earlier = staged.entry(metadata);
        if (earlier) changed.delete(earlier);
        const cached = store.entry(metadata);
        const entry = type === 'DELETED' ? undefined : this.#entryFor(object, isShared, cached);
        if (entry) {
          if (entry !== cached) changed.set(entry, cached);
          staged.put(entry);
        } else if (earlier) {
          staged.remove(earlier.identity);
        }
      },
      commit: () => {
        const gone = store.entries(namespace).filter(({ identity }) => !staged.entry(identity));
        store.replace(namespace, staged);
        // Made as they are read, which for a large list is spread over many turns.
        return {
          *[Symbol.iterator]() {
            for (const cached of gone) yield* history(cached, undefined);
            for (const [entry, cached] of changed) yield* history(cached, entry);
          },
        };
      },
    };
  }

  /** The cached object that changed last. */
  newest(): Identity | undefined {
    let newest: Identity | undefined;
    for (const { identity } of this.#store.entries(this.#collection.namespace)) {
      if (!newest || compareVersions(identity.resourceVersion, newest.resourceVersion) > 0) newest = identity;
    }
    return newest;
  }

  /**
   * The entry for an object: the cached one itself if nothing has changed, so a relist never holds two copies.
   * An equal version does not prove that. A new default in a CRD, a conversion webhook or an upgrade changes what the
   * server sends for an old version, and a restored etcd uses versions again.
   */
  #entryFor(object: KubeObject, isShared: boolean, cached: Entry<T> | undefined): Entry<T> | undefined {
    const entry = this.#entryMaker.make(object, isShared, cached);
    return entry && cached && isSameEntry(entry, cached) ? cached : entry;
  }

  /** An object without a proper key cannot be cached. It is reported, and must not hold up the others. */
  #isUsable(object: unknown): object is KubeObject {
    const metadata = isObject(object) && isObject(object.metadata) ? object.metadata : {};
    const { name, namespace = '' } = metadata as Record<keyof ObjectMeta, unknown>;
    const isInScope = typeof namespace === 'string' && namespace === (this.#collection.namespace ?? namespace);
    if (typeof name === 'string' && name !== '' && isInScope) return true;
    const problem = 'skipped an object that has no name, or is not in the namespace';
    this.#onError(collectionError('BAD_OBJECT', 'watch', this.#collection, problem));
    return false;
  }
}

/** What takes one key from `previous` to `next`. A name that returns with a new uid is a delete and then an add. */
function history<T>(previous: Entry<T> | undefined, next: Entry<T> | undefined): Delta<T>[] {
  if (previous === next) return [];
  if (next && (!previous || previous.identity.uid === next.identity.uid)) return [{ previous, next }];
  const gone: Delta<T>[] = previous ? [{ previous, next: undefined, departure: 'inferred' }] : [];
  return next ? [...gone, { previous: undefined, next }] : gone;
}

/** Parts that the two entries share are not looked into, so an unchanged object costs little. */
function isSameEntry<T>(a: Entry<T>, b: Entry<T>): boolean {
  if (a.failure || b.failure) return false;
  const isSameVersion = a.identity.uid === b.identity.uid && a.identity.resourceVersion === b.identity.resourceVersion;
  return isSameVersion && equalJson(a.identity, b.identity) && equalJson(a.object, b.object, isSameValue);
}
