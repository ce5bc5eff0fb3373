import { isDeepStrictEqual } from 'node:util';
import { collectionError, type Collection } from '../cluster/index.js';
import type { KubeError } from '../errors/index.js';
import { equalJson, isObject } from '../formats/index.js';
import { compareVersions, keyOf, type KubeObject, type ObjectMeta } from '../resources/index.js';
import type { Entry, Identity, Store } from '../store/index.js';
import type { Change } from './events.js';
import type { EntryMaker } from './shape.js';

/** A list that is still arriving. The store knows nothing of it until it is committed. */
export interface Staging<T> {
  /** Takes in an object of the list, or a change to one. */
  apply(type: 'ADDED' | 'MODIFIED' | 'DELETED', object: unknown, isShared?: boolean): void;
  /** Makes the store equal to the list, in one turn, and returns what differed. */
  commit(): Change<T>[];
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
  apply(type: 'ADDED' | 'MODIFIED' | 'DELETED', object: unknown, isShared = false): Change<T>[] {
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
    if (type !== 'DELETED') return this.#write(cached, this.#entryFor(object, isShared, cached));
    if (!cached) return [];
    return this.#write(
      cached,
      undefined,
      cached.identity.uid === metadata.uid ? this.#entryMaker.make(object, isShared, cached) : undefined,
    );
  }

  /** Begins a list. Streaming and paged lists both go this way. */
  stage(): Staging<T> {
    const staged = new Map<string, Entry<T>>();
    return {
      apply: (type, object, isShared = false) => {
        if (!this.#isUsable(object)) return;
        const key = keyOf(object.metadata);
        const entry = type !== 'DELETED' && this.#entryFor(object, isShared, this.#store.entry(object.metadata));
        if (entry) staged.set(key, entry);
        else staged.delete(key);
      },
      commit: () => {
        const changes: Change<T>[] = [];
        for (const cached of this.#store.entries(this.#collection.namespace)) {
          if (!staged.has(keyOf(cached.identity))) changes.push(...this.#write(cached, undefined));
        }
        for (const entry of staged.values()) changes.push(...this.#write(this.#store.entry(entry.identity), entry));
        staged.clear();
        return changes;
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

  /** Takes one key from `cached` to `next`. `final` is the last state of a deleted object, if the server sent it. */
  #write(cached: Entry<T> | undefined, next: Entry<T> | undefined, final?: Entry<T>): Change<T>[] {
    const identity = (next ?? cached)?.identity;
    if (!identity || cached === next) return [];
    if (next) this.#store.put(next);
    else this.#store.remove(identity);

    const key = keyOf(identity);
    if (cached && next && cached.identity.uid === next.identity.uid) {
      return [{ key, event: { type: 'MODIFIED', object: next.object, previous: cached.object } }];
    }
    const changes: Change<T>[] = [];
    if (cached) changes.push({ key, event: { type: 'DELETED', object: (final ?? cached).object, inferred: !final } });
    if (next) changes.push({ key, event: { type: 'ADDED', object: next.object } });
    return changes;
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

/** Parts that the two entries share are not looked into, so an unchanged object costs little. */
function isSameEntry<T>(a: Entry<T>, b: Entry<T>): boolean {
  const isSameVersion = a.identity.uid === b.identity.uid && a.identity.resourceVersion === b.identity.resourceVersion;
  return isSameVersion && equalJson(a.identity, b.identity) && equalJson(a.object, b.object, isSameInstance);
}

/** A transform may return a Date, a Map or a class's instance. One that shows none of its state counts as changed. */
function isSameInstance(a: unknown, b: unknown): boolean {
  if (typeof a !== 'object' || a === null) return Object.is(a, b);
  return isDeepStrictEqual(a, b) && !isDeepStrictEqual(a, Object.create(Object.getPrototypeOf(a) as object | null));
}
