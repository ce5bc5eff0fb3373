// What users see of any cache: an informer, a cache of several clusters, or one that is derived from others.
import type { KubeError } from '../errors/index.js';
import type { CacheStatus, WatchEvent } from '../reflector/index.js';
import type { EventIterator } from '../watch-stream/index.js';
import type { CacheKey, CacheLookupOptions, CacheSelectOptions } from './key.js';

/** The events of a cache, with the core of their details. {@link CacheEventMap} has all that listeners are given. */
export interface InformerEvents<T> {
  /** An object has entered the cache. A late listener first hears of all that is cached already. */
  add: [object: T];
  /** An object has changed, or `resyncMs` repeats it. */
  update: [object: T, previous: T, details: { readonly resync: boolean }];
  /** An object has left the cache. */
  delete: [object: T, details: { readonly inferred: boolean }];
  /** `status.state` or `status.served` has changed. A handle that was opened on a stale cache also says so to each new listener. */
  status: [status: CacheStatus];
  /** A request, an object or a listener has failed. The cache carries on. */
  error: [error: KubeError];
}

/** The events of a cache, and what their listeners are called with. */
export interface CacheEventMap<T> extends InformerEvents<T> {
  /** An object has changed, or `resyncMs` repeats it. */
  update: [object: T, previous: T, details: CacheKey & { readonly resync: boolean }];
  /**
   * An object has left the cache. If `inferred`, the server sent no such event, and `object` is the last state seen.
   * If `detached`, its cluster or namespace has left the cache, and the object may still exist.
   */
  delete: [object: T, details: CacheKey & { readonly inferred: boolean; readonly detached: boolean }];
}

/**
 * A change, as `events()` gives it. A `ClusterSet` adds `cluster`, and a derived cache the whole key. `detached` is set
 * on a DELETED whose cluster or namespace has left the cache.
 */
export type CacheEvent<T> = WatchEvent<T> & Partial<CacheKey> & { readonly detached?: true };

/** How long to wait for a cache. */
export interface DeadlineOptions {
  /** Rejects with `TIMEOUT` after this long. */
  readonly timeoutMs?: number | undefined;
  /** Rejects with `signal.reason`. */
  readonly signal?: AbortSignal | undefined;
}

/** The look-ups of a cache. Before it has synced they throw `NOT_SYNCED`, so that it is never taken for empty. */
export interface CacheReader<T, IndexName extends string = string> {
  /** The number of cached objects. 0 until the cache has synced. */
  readonly size: number;
  /** The cached object of that name. The namespace defaults to the informer's if it has one, else to the context's. */
  get(name: string, options?: CacheLookupOptions): T | undefined;
  /** The cached objects, in no particular order. The selector sees the labels that the server sent. */
  list(options?: CacheSelectOptions): T[];
  /** The cached objects for which the index `name` gave `value`, in no particular order. */
  byIndex(name: IndexName, value: string): T[];
}

/** A cache that can be read and heard. The library makes these: it takes no implementation of your own. */
export interface ReadableCache<T = unknown, IndexName extends string = string>
  extends CacheReader<T, IndexName>, Disposable, AsyncDisposable {
  /** Whether the cache can be trusted, and if not, why. */
  readonly status: CacheStatus;
  /**
   * Resolves once the cache is filled and listeners have heard of every object. Rejects at once on what a retry will
   * not cure, such as a 403; the cache itself keeps trying. There is no default timeout.
   *
   * Where clusters or namespaces come and go, it waits until each has synced or failed, and one at least has synced.
   */
  synced(options?: DeadlineOptions): Promise<void>;
  /** Adds a listener. It is not awaited: for async work that must keep its order, use `events()`. */
  on<Name extends keyof CacheEventMap<T>>(name: Name, listener: (...args: CacheEventMap<T>[Name]) => unknown): this;
  /** Adds a listener for one event. */
  once<Name extends keyof CacheEventMap<T>>(name: Name, listener: (...args: CacheEventMap<T>[Name]) => unknown): this;
  /** Removes a listener. */
  off<Name extends keyof CacheEventMap<T>>(name: Name, listener: (...args: CacheEventMap<T>[Name]) => unknown): this;
  /**
   * Every cached object as ADDED, then every change from this call on, until the handle stops or `signal` aborts.
   * A reader that falls more than 1,024 events behind gets the further events of each object merged.
   */
  events(options?: { readonly signal?: AbortSignal | undefined }): EventIterator<CacheEvent<T>>;
  /** Releases this handle for good. It goes on answering with what the cache held at that moment. */
  stop(): void;
}

/** What a derived cache, or one of several clusters, adds. Its objects do not say their whole key, so `add` gives that. */
export interface KeyedAdds<T> {
  /** Adds a listener. A late one first hears of all that is cached already. */
  on(name: 'add', listener: (object: T, key: CacheKey) => unknown): this;
  /** Adds a listener for one event. */
  once(name: 'add', listener: (object: T, key: CacheKey) => unknown): this;
  /** Removes a listener. */
  off(name: 'add', listener: (object: T, key: CacheKey) => unknown): this;
}

/** The result of `derive` or `groupBy`. */
export type ComposedCache<T = unknown, IndexName extends string = string> = KeyedAdds<T> & ReadableCache<T, IndexName>;
