import { isDeepStrictEqual } from 'node:util';
import type { CacheDelta, CacheKey, Region, Segment } from '../cache/index.js';
import { Store, type Entry, type Indexer } from '../store/index.js';

/** A key that is to be computed again. If its input has left the source, it says how. */
export interface DirtyKey extends CacheKey {
  readonly departure?: 'inferred' | 'detached' | undefined;
}

/** The objects of a derived cache, in a store for each cluster. */
export class Outputs<T> {
  readonly #stores = new Map<string | undefined, Store<T>>();
  readonly #indexers: ReadonlySet<Indexer<T>>;

  constructor(indexers: ReadonlySet<Indexer<T>>) {
    this.#indexers = indexers;
  }

  segments({ cluster }: Region): Segment<T>[] {
    if (cluster === undefined) return Array.from(this.#stores, ([each, store]) => ({ cluster: each, store }));
    const store = this.#stores.get(cluster);
    return store ? [{ cluster, store }] : [];
  }

  /** Sets or removes the output of one key, and returns what that changed. */
  write(key: DirtyKey, next: Entry<T> | undefined): CacheDelta<T>[] {
    const { cluster, departure } = key;
    const store = this.#stores.get(cluster) ?? this.#addStore(cluster);
    const deltas: CacheDelta<T>[] = [];
    let previous = store.entry(key);
    // An input that returns with a new uid is a delete and then an add, here as in its own cache.
    if (previous && (!next || previous.identity.uid !== next.identity.uid)) {
      const final = departure ? undefined : previous;
      deltas.push({ cluster, previous, next: undefined, final, detached: departure === 'detached' || undefined });
      store.remove(key);
      previous = undefined;
    }
    const isEqual = previous !== undefined && previous.object === next?.object;
    if (next && !(isEqual && isDeepStrictEqual(previous?.identity.labels, next.identity.labels))) {
      deltas.push({ cluster, previous, next, silent: isEqual || undefined });
      store.put(next);
    }
    if (store.size === 0) this.#stores.delete(cluster);
    return deltas;
  }

  #addStore(cluster: string | undefined): Store<T> {
    const store = new Store<T>();
    for (const indexer of this.#indexers) store.addIndex(indexer);
    this.#stores.set(cluster, store);
    return store;
  }
}
