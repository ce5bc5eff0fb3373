import { Store, type Entry, type Indexer } from '../store/index.js';
import type { Segment } from './cache.js';
import type { CacheKey, Region } from './key.js';

/** Entries by their whole key, in a store for each cluster. */
export class Stores<T> {
  readonly #stores = new Map<string | undefined, Store<T>>();
  readonly #indexers: Iterable<Indexer<T>>;

  /** Each new store gets the indexes that are in `indexers` at that time. */
  constructor(indexers: Iterable<Indexer<T>> = []) {
    this.#indexers = indexers;
  }

  segments({ cluster }: Region): Segment<T>[] {
    if (cluster === undefined) return Array.from(this.#stores, ([each, store]) => ({ cluster: each, store }));
    const store = this.#stores.get(cluster);
    return store ? [{ cluster, store }] : [];
  }

  entry(key: CacheKey): Entry<T> | undefined {
    return this.#stores.get(key.cluster)?.entry(key);
  }

  put(cluster: string | undefined, entry: Entry<T>): void {
    let store = this.#stores.get(cluster);
    if (!store) {
      this.#stores.set(cluster, (store = new Store<T>()));
      for (const indexer of this.#indexers) store.addIndex(indexer);
    }
    store.put(entry);
  }

  remove(key: CacheKey): void {
    const store = this.#stores.get(key.cluster);
    if (store?.remove(key) && store.count(undefined) === 0) this.#stores.delete(key.cluster);
  }
}
