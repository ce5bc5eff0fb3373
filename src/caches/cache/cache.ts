// What stands behind a handle. A cache holds objects and knows whether they can be trusted. It tells its subscribers,
// which are handles and other caches, of every change. It never calls a user's listener: handles do that.
import { Scope } from '../../base/cancellation/index.js';
import type { KubeError, ObjectOrigin } from '../../base/errors/index.js';
import type { CacheStatus } from '../reflector/index.js';
import type { Delta, Entry, Indexer, KnownEntry, Store } from '../store/index.js';
import type { Clock } from '../../base/time/index.js';
import { Waiters, type Doubt, type Need } from './doubt.js';
import type { CacheKey, KeySpace, Region, ListQuery } from './key.js';
import { atomically, propagate } from './propagation.js';

/** A write to a cache. */
export type CacheDelta<T, E = Entry<T>> = Delta<T, E> & {
  readonly cluster?: string | undefined;
  /** Only the labels beside the object have changed, which concerns selectors but not listeners. */
  readonly silent?: true | undefined;
  /** A derived object has changed because a cluster or namespace has left. Whatever goes because of that is `detached`. */
  readonly isCutOff?: boolean | undefined;
};

/** A write as listeners hear of it. To them, an object that is not known is not there. */
export type HeardDelta<T> = CacheDelta<T, KnownEntry<T>>;

/** The writes of one commit. They can be read more than once, and a large batch is made only as it is read. */
export type Batch<T> = Iterable<CacheDelta<T>>;

/** What a cache tells each subscriber. None of these may throw, or call a user's listener. */
export interface Subscriber<T> {
  /** The cache has moved on. A bookmark moves it with an empty batch. */
  onChanges?(batch: Batch<T>): void;
  /** The status, or a part of it, may have changed. */
  onStatus?(): void;
  onError?(error: KubeError): void;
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

/**
 * The base of every cache. It starts with its first subscriber, and stops for good when the last one leaves.
 * The object itself is the cache's identity: its name is only for people, and may be that of another.
 */
export abstract class Cache<T> {
  readonly description: CacheDescription;
  /** Ends when the cache stops. */
  protected readonly scope = new Scope();
  protected readonly indexers = new Set<Indexer<T>>();
  readonly #subscribers = new Set<Subscriber<T>>();
  readonly #waiters = new Map<Need, Waiters>();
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
  get status(): CacheStatus {
    const { state, since } = this;
    return { state, since, resourceVersion: undefined, lastError: undefined, relists: 0, reconnects: 0 };
  }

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

  /** The caches that it is made of, or computed from, at the moment. */
  get inputs(): readonly Cache<unknown>[] {
    return [];
  }

  /** Does the work that stands between its inputs and the answers in `region`. False if the slice has ended first. */
  catchUp(region: Region): boolean;
  catchUp(): boolean {
    return true;
  }

  /** Why the parts that `region` covers fall short of `need`, if they do. A single key's trouble shows in its entry. */
  doubt(_region: Region, need: Need): Doubt | undefined {
    if (this.meets(need)) return undefined;
    const waiters = this.#waiters.get(need) ?? new Waiters();
    this.#waiters.set(need, waiters);
    return { cache: this, wait: waiters.add };
  }

  /** Has all who wait for a doubt of this cache look again. */
  wakeWaiters(): void {
    for (const waiters of this.#waiters.values()) waiters.wake();
  }

  get size(): number {
    return this.synced ? this.segments({}).reduce((sum, { store }) => sum + store.size, 0) : 0;
  }

  entry(key: CacheKey): Entry<T> | undefined {
    return this.segments(key)[0]?.store.entry(key);
  }

  select(selection: ListQuery): Entry<T>[] {
    const entries: Entry<T>[] = [];
    for (const { store } of this.segments(selection)) {
      for (const entry of store.entries(selection.namespace)) {
        if (selection.selector?.matches(entry.identity.labels) ?? true) entries.push(entry);
      }
    }
    return entries;
  }

  /** The entries of a region to which `indexer` gave `value`. */
  find(indexer: Indexer<T>, value: string, region: Region = {}): Entry<T>[] {
    return this.segments(region).flatMap(({ store }) => [...(store.index(indexer)?.find(value) ?? [])]);
  }

  /** Every object as it is now, as it is told to somebody who has heard nothing yet. */
  snapshot(): Batch<T> {
    const segments = this.#synced ? this.segments({}) : [];
    const copies = segments.map(({ cluster, store }) => ({ cluster, entries: store.entries() }));
    return { [Symbol.iterator]: () => additions(copies) };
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
  protected indexed(): Iterable<Store<T> | Cache<T>> {
    return this.segments({}).map(({ store }) => store);
  }

  /** Whether the cache as a whole is good enough for `need`. */
  protected meets(need: Need): boolean {
    return need === 'current' ? this.#state === 'live' : this.synced;
  }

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
    if (this.#synced) this.#tell((subscriber) => subscriber.onChanges?.(batch));
  }

  /** Tells that the status has changed, whether or not `state` is new. The first sync also tells of every object. */
  protected enter(state: CacheStatus['state'], served = this.#served): void {
    if (this.#state === 'stopped') return;
    if (state !== this.#state) this.#since = this.description.clock.date();
    this.#state = state;
    this.#served = served;
    atomically(() => {
      if (!this.#synced && (state === 'live' || state === 'stale')) {
        this.#synced = true;
        this.publish(this.snapshot());
      }
      this.#tell((subscriber) => subscriber.onStatus?.());
      for (const [need, waiters] of this.#waiters) if (state === 'stopped' || this.meets(need)) waiters.wake();
    });
  }

  protected report(error: KubeError): void {
    this.#tell((subscriber) => subscriber.onError?.(error));
  }

  /** Whoever subscribes meanwhile starts from a cache that has changed already, and so is not told. */
  #tell(tell: (subscriber: Subscriber<T>) => void): void {
    atomically(() => {
      for (const subscriber of [...this.#subscribers]) if (this.#subscribers.has(subscriber)) tell(subscriber);
    });
  }
}

/** What listeners hear of a write, if anything. */
export function asHeard<T>(delta: CacheDelta<T>): HeardDelta<T> | undefined {
  const { cluster, previous, next, silent } = delta;
  if (!previous?.failure && !next?.failure) return silent ? undefined : (delta as HeardDelta<T>);
  if (next && !next.failure) return { cluster, previous: undefined, next };
  return previous && !previous.failure ? { cluster, previous, next: undefined, departure: 'unknown' } : undefined;
}

/** A batch whose deltas are changed as they are read. */
export function mapBatch<T>(batch: Batch<T>, map: (delta: CacheDelta<T>) => CacheDelta<T> | undefined): Batch<T> {
  return { [Symbol.iterator]: () => mapped(batch, map) };
}

// These two stand alone because V8 makes a new prototype for each generator function that is written inline.

function* mapped<T>(
  batch: Batch<T>,
  map: (delta: CacheDelta<T>) => CacheDelta<T> | undefined,
): Iterator<CacheDelta<T>> {
  for (const delta of batch) {
    const result = map(delta);
    if (result) yield result;
  }
}

function* additions<T>(copies: readonly { cluster?: string; entries: Entry<T>[] }[]): Iterator<CacheDelta<T>> {
  for (const { cluster, entries } of copies) for (const next of entries) yield { cluster, previous: undefined, next };
}
