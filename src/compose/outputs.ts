import type { CacheDelta, CacheKey, Region, Segment } from '../cache/index.js';
import { isPlain, isSameInstance, type JsonObject } from '../formats/index.js';
import { Store, type Entry, type Indexer } from '../store/index.js';

/** How an object has left its cache, other than by a deletion that was seen. */
export type Departure = 'inferred' | 'detached' | 'failed';

/** How the object of a delta has left its cache. Undefined if it has not, or if its deletion was seen. */
export function departureIn(delta: CacheDelta<unknown>): Departure | undefined {
  if (delta.next || delta.final) return undefined;
  if (delta.detached) return 'detached';
  return delta.failed ? 'failed' : 'inferred';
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
  write(key: CacheKey, next: Entry<T> | undefined, departure: Departure | undefined): CacheDelta<T>[] {
    const { cluster } = key;
    const store = this.#stores.get(cluster) ?? this.#addStore(cluster);
    const deltas: CacheDelta<T>[] = [];
    let previous = store.entry(key);
    // An input that returns with a new uid is a delete and then an add, here as in its own cache.
    if (previous && (!next || previous.identity.uid !== next.identity.uid)) {
      const final = departure ? undefined : previous;
      const detached = departure === 'detached' || undefined;
      deltas.push({ cluster, previous, next: undefined, final, detached, failed: departure === 'failed' || undefined });
      store.remove(key);
      previous = undefined;
    }
    const isSame = previous !== undefined && previous.object === next?.object;
    if (next && !(isSame && isEqual(previous?.identity.labels, next.identity.labels))) {
      deltas.push({ cluster, previous, next, silent: isSame || undefined });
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

/** Whether two outputs are equal. Unlike `equalJson` it recurses, so an output that contains itself is an error and no hang. */
export function isEqual(a: unknown, b: unknown): boolean {
  if (Object.is(a, b)) return true;
  if (!isPlain(a) || !isPlain(b)) return isSameInstance(a, b);
  if (Array.isArray(a) || Array.isArray(b)) {
    return (
      Array.isArray(a) && Array.isArray(b) && a.length === b.length && a.every((part, index) => isEqual(part, b[index]))
    );
  }
  const keys = Object.keys(a);
  return (
    keys.length === Object.keys(b).length &&
    keys.every((key) => Object.hasOwn(b, key) && isEqual((a as JsonObject)[key], (b as JsonObject)[key]))
  );
}
