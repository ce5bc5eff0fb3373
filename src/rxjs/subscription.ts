import { from, Observable, switchMap } from 'rxjs';
import { checkArgument, is } from '../base/arguments/index.js';
import { isReadableCache, toEvent, toHandle, type WatchEvent, type ReadableCache } from '../caches/cache/index.js';
import { ClusterSet } from '../caches/compose/index.js';
import { isPermanent, warn, type KubeError } from '../base/errors/index.js';
import { checkFactory, type QueryOptions, type SharedInformerFactory } from '../caches/informer/index.js';
import type { Resource } from '../objects/resources/index.js';

/** Options of every observable: an informer's query, and what ends it or hears of its trouble. */
export interface ObserveOptions<Source, T = Source, MetadataOnly extends boolean = boolean> extends QueryOptions<
  Source,
  T,
  MetadataOnly
> {
  /** Completes the observable. */
  readonly signal?: AbortSignal | undefined;
  /** Keeps the cache running this long after a subscriber has left, so that the next one need not list again. */
  readonly lingerMs?: number | undefined;
  /** Hears of each failure that the informer is recovering from. Default: a rate-limited process warning. */
  readonly onError?: ((error: KubeError) => unknown) | undefined;
}

/** What an observable reads from: a cache that the caller keeps, or where to open an informer. */
export type Origin = ReadableCache | SharedInformerFactory | ClusterSet;

/** Observes a cache until it stops. From a factory, each subscriber gets a handle of its own for as long as it stays. */
export function withCache<Value>(
  origin: Origin,
  resource: unknown,
  options: ObserveOptions<never, unknown>,
  observe: (cache: ReadableCache) => Observable<Value>,
): Observable<Value> {
  if (isReadableCache(origin)) return untilStopped(origin, observe(origin));
  if (!(origin instanceof ClusterSet)) checkFactory(origin);
  const clock = origin instanceof ClusterSet ? origin.clock : origin.cluster.clock;
  const { onError = (error: KubeError): void => warn(error, origin, clock), ...query } = options;
  checkArgument('onError', onError, is.function);
  return new Observable((subscriber) => {
    const informer = origin.informer(resource as Resource, query as QueryOptions<unknown, unknown>);
    subscriber.add(() => informer.stop());
    // What fails the observable is not reported as well.
    informer.on('error', (error) =>
      informer.status.state === 'syncing' && isPermanent(error) ? undefined : onError(error),
    );
    untilStopped(informer, observe(informer)).subscribe(subscriber);
  });
}

/**
 * Subscribes to `values` once the cache has synced and `isReady`. Fails on what a retry will not cure before then.
 * Unlike `synced()`, it does not by itself wait for every cluster or namespace.
 */
export function afterSync<Value>(
  cache: ReadableCache,
  values: Observable<Value>,
  isReady = (): boolean => true,
): Observable<Value> {
  return new Observable((subscriber) => {
    const unsubscribed = new AbortController();
    subscriber.add(() => unsubscribed.abort());
    from(toHandle('cache', cache).until(isReady, 'has not synced', { signal: unsubscribed.signal }))
      .pipe(switchMap(() => values))
      .subscribe(subscriber);
  });
}

/** The cached objects as ADDED, then every change. */
export function eventsOf<T>(cache: ReadableCache<T>): Observable<WatchEvent<T>> {
  const handle = toHandle('cache', cache);
  return new Observable((subscriber) => handle.onChange((delta) => subscriber.next(toEvent(delta))));
}

/** Emits once now, and then whenever the cache has changed. */
export function changesOf(cache: ReadableCache): Observable<void> {
  return new Observable((subscriber) => {
    let replaying = true;
    subscriber.add(eventsOf(cache).subscribe(() => replaying || subscriber.next()));
    replaying = false;
    subscriber.next();
  });
}

function untilStopped<Value>(cache: ReadableCache, values: Observable<Value>): Observable<Value> {
  return new Observable((subscriber) => {
    const completeIfStopped = (): void => {
      if (cache.status.state === 'stopped') subscriber.complete();
    };
    values.subscribe(subscriber);
    cache.on('status', completeIfStopped);
    subscriber.add(() => cache.off('status', completeIfStopped));
    completeIfStopped();
  });
}
