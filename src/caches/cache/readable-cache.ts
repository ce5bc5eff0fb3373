// What users see of any cache: an informer, a cache of several clusters, or one that is derived from others.
import type { CacheStatus } from '../reflector/index.js';
import type { EventIterator } from '../../client/watch-stream/index.js';
import type { CacheEventMap, StatusEvent, WatchEvent } from './events.js';
import type { LookupOptions, SelectOptions } from './key.js';

/** How long to wait for a cache. */
export interface DeadlineOptions {
  /** Rejects with `TIMEOUT` after this long. */
  readonly timeoutMs?: number | undefined;
  /** Rejects with `signal.reason`. */
  readonly signal?: AbortSignal | undefined;
}

/** Options of `events()`. */
export interface EventsOptions {
  /** Also gives each {@link StatusEvent}. */
  readonly status?: boolean | undefined;
  /** Ends the iteration. */
  readonly signal?: AbortSignal | undefined;
}

/** The look-ups of a cache. Before it has synced they throw `NOT_SYNCED`, so that it is never taken for empty. */
export interface CacheReader<T, IndexName extends string = string> {
  /** The number of cached objects. 0 until the cache has synced. */
  readonly size: number;
  /** The cached object of that name. The namespace defaults to the informer's if it has one, else to the context's. */
  get(name: string, options?: LookupOptions): T | undefined;
  /** The cached objects, in no particular order. The selector sees the labels that the server sent. */
  list(options?: SelectOptions): T[];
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
  events(options?: EventsOptions & { readonly status?: false | undefined }): EventIterator<WatchEvent<T>>;
  /** The same, and with `status` also the end of the snapshot and each change of status. */
  events(options: EventsOptions): EventIterator<WatchEvent<T> | StatusEvent>;
  /** Releases this handle for good. It goes on answering with what the cache held at that moment. */
  stop(): void;
}
