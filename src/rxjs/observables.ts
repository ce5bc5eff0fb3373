import { distinctUntilChanged, filter, map, Observable, throttle } from 'rxjs';
import { checkArgument, checkOptions, is } from '../base/arguments/index.js';
import { isReadableCache, toCacheKey, toHandle } from '../caches/cache/index.js';
import type { WatchEvent, LookupOptions, ReadableCache } from '../caches/cache/index.js';
import type { ClusterSet } from '../caches/compose/index.js';
import { checkFactory, type Received, type SharedInformerFactory } from '../caches/informer/index.js';
import type { CacheStatus } from '../caches/reflector/index.js';
import { isName, isNamespace, type ObjectOf, type Resource } from '../objects/resources/index.js';
import { afterSync, changesOf, eventsOf, withCache, type ObserveOptions, type Origin } from './subscription.js';

/** Options of {@link observeList}. */
export interface ObserveListOptions<Source, T = Source, MetadataOnly extends boolean = boolean> extends ObserveOptions<
  Source,
  T,
  MetadataOnly
> {
  /** The least time between two lists. Default: 50. */
  readonly throttleMs?: number | undefined;
}

/** Too short for a person to notice, and long enough for a burst to pass in a few lists. */
const DEFAULT_THROTTLE_MS = 50;

/** The objects of a cache as ADDED, then every change. Unsubscribing does not stop the cache. */
export function observeEvents<T>(cache: ReadableCache<T>): Observable<WatchEvent<T>>;
/**
 * The existing objects as ADDED, then every change.
 *
 * @example
 * ```ts
 * observeEvents(informers, Pods, { namespace }).subscribe(({ type, object }) => console.log(type, object.metadata.name));
 * ```
 */
export function observeEvents<
  R extends Resource,
  MetadataOnly extends boolean = false,
  T = Received<ObjectOf<R>, MetadataOnly>,
>(
  informers: SharedInformerFactory | ClusterSet,
  resource: R,
  options?: ObserveOptions<Received<ObjectOf<R>, MetadataOnly>, T, MetadataOnly>,
): Observable<WatchEvent<NoInfer<T>>>;
export function observeEvents(origin: Origin, resource?: Resource, options = {}): Observable<WatchEvent<unknown>> {
  return withCache(origin, resource, options, (cache) => afterSync(cache, eventsOf(cache)));
}

/** One object of a cache, now and whenever it changes, and `undefined` while the cache does not have it. */
export function observeObject<T>(
  cache: ReadableCache<T>,
  name: string,
  options?: LookupOptions,
): Observable<T | undefined>;
/**
 * One object, now and whenever it changes, and `undefined` while it does not exist.
 * It reads from the informer of its namespace, so any number of objects there share one watch.
 * The `namespace` defaults to the context's.
 */
export function observeObject<
  R extends Resource,
  MetadataOnly extends boolean = false,
  T = Received<ObjectOf<R>, MetadataOnly>,
>(
  informers: SharedInformerFactory,
  resource: R,
  name: string,
  options?: ObserveOptions<Received<ObjectOf<R>, MetadataOnly>, T, MetadataOnly>,
): Observable<NoInfer<T> | undefined>;
export function observeObject(origin: ReadableCache | SharedInformerFactory, ...rest: unknown[]): Observable<unknown> {
  const valuesOf =
    (name: string, options: LookupOptions = {}) =>
    (cache: ReadableCache) => {
      const handle = toHandle('cache', cache);
      const key = toCacheKey(handle.cache.description.keySpace, name, options);
      const isKnown = (): boolean => !handle.cache.doubt(key, 'readable');
      return afterSync(cache, changesOf(cache), isKnown).pipe(
        filter(isKnown),
        map(() => cache.get(name, options)),
        distinctUntilChanged(),
      );
    };
  if (isReadableCache(origin)) return withCache(origin, undefined, {}, valuesOf(...(rest as [string, LookupOptions?])));

  checkFactory(origin);
  const [resource, name, options = {}] = rest as [Resource, string, ObserveOptions<never, unknown>?];
  const { namespace = origin.cluster.namespace } = options;
  checkArgument('name', name, isName);
  checkArgument('namespace', namespace, isNamespace);
  return withCache(origin, resource, { ...options, namespace }, valuesOf(name));
}

/** The objects of a cache, now and after changes, at most once in `throttleMs`. */
export function observeList<T>(
  cache: ReadableCache<T>,
  options?: { readonly throttleMs?: number | undefined },
): Observable<T[]>;
/**
 * The current objects, in no particular order: once the cache has synced, and after changes. The first change after a
 * quiet time gives a list at once, and those that follow within `throttleMs` give one more between them.
 */
export function observeList<
  R extends Resource,
  MetadataOnly extends boolean = false,
  T = Received<ObjectOf<R>, MetadataOnly>,
>(
  informers: SharedInformerFactory | ClusterSet,
  resource: R,
  options?: ObserveListOptions<Received<ObjectOf<R>, MetadataOnly>, T, MetadataOnly>,
): Observable<NoInfer<T>[]>;
export function observeList(origin: Origin, second: object = {}, third: object = {}): Observable<unknown[]> {
  if (isReadableCache(origin)) checkOptions(second, { throttleMs: is.duration });
  const options: ObserveListOptions<never, unknown> = isReadableCache(origin) ? second : third;
  const { throttleMs = DEFAULT_THROTTLE_MS, ...rest } = options;
  checkArgument('throttleMs', throttleMs, is.duration);
  return withCache(origin, second, rest, (cache) => {
    const handle = toHandle('cache', cache);
    const { clock } = handle.cache.description;
    const pause = new Observable<void>((subscriber) => clock.after(throttleMs, () => subscriber.next()));
    // A list passes for complete, so the first waits for every part that can sync.
    return afterSync(cache, changesOf(cache), () => !handle.cache.isStarting).pipe(
      throttle(() => pause, { leading: true, trailing: true }),
      map(() => cache.list()),
    );
  });
}

/** The status of a cache: now, and whenever its state or last error changes. It reports failures, and never fails. */
export function observeStatus(cache: ReadableCache): Observable<CacheStatus>;
/** The informer's status: now, and whenever its state or last error changes. It reports failures, and never fails. */
export function observeStatus<
  R extends Resource,
  MetadataOnly extends boolean = false,
  T = Received<ObjectOf<R>, MetadataOnly>,
>(
  informers: SharedInformerFactory | ClusterSet,
  resource: R,
  options?: ObserveOptions<Received<ObjectOf<R>, MetadataOnly>, T, MetadataOnly>,
): Observable<CacheStatus>;
export function observeStatus(origin: Origin, resource?: Resource, options = {}): Observable<CacheStatus> {
  return withCache(origin, resource, { onError: () => undefined, ...options }, (cache) =>
    new Observable<CacheStatus>((subscriber) => {
      const report = (): void => subscriber.next(cache.status);
      cache.on('status', report).on('error', report);
      report();
      return () => cache.off('status', report).off('error', report);
    }).pipe(
      distinctUntilChanged((a, b) => a.state === b.state && a.lastError === b.lastError && a.served === b.served),
    ),
  );
}
