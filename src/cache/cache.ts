// What stands behind a handle. A cache holds objects and knows whether they can be trusted. It tells its subscribers,
// which are handles and other caches, of every change. It never calls a user's listener: handles do that.
import { Scope } from '../cancellation/index.js';
import type { KubeError, ObjectOrigin } from '../errors/index.js';
import type { CacheStatus } from '../reflector/index.js';
import type { Delta, Entry, Indexer, Store } from '../store/index.js';
import type { Clock } from '../time/index.js';
import type { CacheKey, KeySpace, Region, Selection } from './key.js';
import { propagate } from './propagation.js';

/** A write to a cache. */
export type CacheDelta<T> = Delta<T> & {
  readonly cluster?: string | undefined;
  /** The object's cluster or namespace has left the cache. The object itself may still exist. */
  readonly detached?: true | undefined;
  /** Only the labels beside the object have changed, which concerns selectors but not listeners. */
  readonly silent?: true | undefined;
};

/** The writes of one commit. They can be read more than once, and a large batch is made only as it is read. */
export type Batch<T> = Iterable<CacheDelta<T>>;

/** What a cache tells each subscriber. None of these may throw, or call a user's listener. */
export interface Subscriber<T> {
  /** The cache has moved on. A bookmark moves it with an empty batch. */
  onChanges(batch: Batch<T>): void;
  /** The status, or a part of it, may have changed. */
  onStatus(): void;
  onError(error: KubeError): void;
}

/** One of the stores that a cache is made of. */
export interface Segment<T> {
  readonly cluster?: string | undefined;
  readonly store: Store<T>;
}

/** What a cache is, apart from its content. */
export interface CacheDescription {
  /** As a message or a metric names it, such as `pods`. */
  readonly name: string;
  /** As the start of a sentence names it, such as `The informer for pods`. */
  readonly title: string;
  /** The kind that its objects come from, if there is one. */
  readonly kind?: string | undefined;
  /** The namespaces to which its objects are limited, if those are fixed. */
  readonly namespaces?: readonly string[] | undefined;
  readonly keySpace: KeySpace;
  readonly clock: Clock;
}

/** The base of every cache. It starts with its first subscriber, and stops for good when the last one leaves. */
export abstract class Cache<T> {
  readonly description: CacheDescription;
  /** Ends when the cache stops. */
  protected readonly scope = new Scope();
  protected readonly indexers = new Set<Indexer<T>>();
  readonly #subscribers = new Set<Subscriber<T>>();
  #state: CacheStatus['state'] = 'syncing';
  #since: Date;
  #served: boolean | undefined;
  #synced = false;
  #started = false;

  constructor(description: CacheDescription) {
    this.description = description;
    this.#since = description.clock.date();
  }

  /** Whether the cache can be trusted, and if not, why. */
  abstract get status(): CacheStatus;

  /** The stores that hold the synced objects of a region. They may hold others too. */
  abstract segments(region: Region): readonly Segment<T>[];

  /** Begins to fill the cache. What it starts ends with `scope`. */
  protected abstract start(): void;

  get state(): CacheStatus['state'] {
    return this.#state;
  }

  get since(): Date {
    return this.#since;
  }

  /** As in its status, which takes longer to make. */
  get served(): boolean | undefined {
    return this.#served;
  }

  /** Whether it has ever been readable. Until then, nobody hears of any object. */
  get synced(): boolean {
    return this.#synced;
  }

  /** What an error of a function that was given one of its objects is to say, or to keep back. */
  origin(): ObjectOrigin {
    const { kind } = this.description;
    return { kind, sawSecrets: kind === 'Secret' };
  }

  /** Whether some part of it is still on its first try, and has neither synced nor failed. */
  get isStarting(): boolean {
    return this.#state === 'syncing' && !this.status.lastError;
  }

  /** The status of what has to sync before `region` can be read. Undefined if it can be read now. */
  unsynced(region: Region): CacheStatus | undefined;
  unsynced(): CacheStatus | undefined {
    return this.synced ? undefined : this.status;
  }

  get size(): number {
    return this.synced ? this.segments({}).reduce((sum, { store }) => sum + store.size, 0) : 0;
  }

  entry(key: CacheKey): Entry<T> | undefined {
    return this.segments(key)[0]?.store.entry(key);
  }

  select(selection: Selection): T[] {
    const objects: T[] = [];
    for (const { store } of this.segments(selection)) {
      for (const { identity, object } of store.entries(selection.namespace)) {
        if (selection.selector?.matches(identity.labels) ?? true) objects.push(object);
      }
    }
    return objects;
  }

  /** The objects to which `indexer` gave `value`. */
  find(indexer: Indexer<T>, value: string): T[] {
    const objects: T[] = [];
    for (const { store } of this.segments({}))
      for (const { object } of store.find(indexer, value) ?? []) objects.push(object);
    return objects;
  }

  /** Every object as it is now, as it is told to somebody who has heard nothing yet. */
  snapshot(): Batch<T> {
    const segments = this.#synced ? this.segments({}) : [];
    const copies = segments.map(({ cluster, store }) => ({ cluster, entries: store.entries() }));
    return {
      *[Symbol.iterator]() {
        for (const { cluster, entries } of copies) {
          for (const next of entries) yield { cluster, previous: undefined, next };
        }
      },
    };
  }

  /** Keeps a further index, for {@link find}, until {@link removeIndex}. */
  addIndex(indexer: Indexer<T>): void {
    this.indexers.add(indexer);
    for (const part of this.indexed()) part.addIndex(indexer);
  }

  removeIndex(indexer: Indexer<T>): void {
    this.indexers.delete(indexer);
    for (const part of this.indexed()) part.removeIndex(indexer);
  }

  /** The stores or caches in which its indexes are kept, synced or not. */
  protected abstract indexed(): Iterable<Store<T> | Cache<T>>;

  /** Returns the way to leave. */
  subscribe(subscriber: Subscriber<T>): () => void {
    this.#subscribers.add(subscriber);
    if (!this.#started) {
      this.#started = true;
      this.scope.defer(() => this.enter('stopped'));
      propagate(() => this.start());
    }
    return () => {
      if (this.#subscribers.delete(subscriber) && this.#subscribers.size === 0) this.scope.abort();
    };
  }

  /** Tells of writes that have been made. */
  protected publish(batch: Batch<T>): void {
    if (this.#synced) this.#tell((subscriber) => subscriber.onChanges(batch));
  }

  /** Tells that the status has changed, whether or not `state` is new. The first sync also tells of every object. */
  protected enter(state: CacheStatus['state'], served = this.#served): void {
    if (this.#state === 'stopped') return;
    if (state !== this.#state) this.#since = this.description.clock.date();
    this.#state = state;
    this.#served = served;
    propagate(() => {
      if (!this.#synced && (state === 'live' || state === 'stale')) {
        this.#synced = true;
        this.publish(this.snapshot());
      }
      this.#tell((subscriber) => subscriber.onStatus());
    });
  }

  protected report(error: KubeError): void {
    this.#tell((subscriber) => subscriber.onError(error));
  }

  /** Whoever subscribes meanwhile starts from a cache that has changed already, and so is not told. */
  #tell(tell: (subscriber: Subscriber<T>) => void): void {
    propagate(() => {
      for (const subscriber of [...this.#subscribers]) if (this.#subscribers.has(subscriber)) tell(subscriber);
    });
  }
}

/** A batch whose deltas are changed as they are read. */
export function mapBatch<T>(batch: Batch<T>, map: (delta: CacheDelta<T>) => CacheDelta<T> | undefined): Batch<T> {
  return {
    *[Symbol.iterator]() {
      for (const delta of batch) {
        const mapped = map(delta);
        if (mapped) yield mapped;
      }
    },
  };
}
