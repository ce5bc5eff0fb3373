import { distinctUntilChanged, map, Observable, throttle } from 'rxjs';
import { checkArgument, is } from '../arguments/index.js';
import { checkFactory, type Received, type SharedInformerFactory } from '../informer/index.js';
import type { CacheStatus, WatchEvent } from '../reflector/index.js';
import { isName, isNamespace, type KubeObject, type Resource } from '../resources/index.js';
import { afterSync, changesOf, eventsOf, withInformer, type ObserveOptions } from './subscription.js';

/** Options of {@link observeList}. */
export interface ObserveListOptions<Source, T = Source, MetadataOnly extends boolean = boolean> extends ObserveOptions<
  Source,
  T,
  MetadataOnly
> {
  /** The least time between two lists. Default: 50. */
  readonly throttleMs?: number | undefined;
}

/** Options of {@link observeObject}. */
export interface ObserveObjectOptions<
  Source,
  T = Source,
  MetadataOnly extends boolean = boolean,
> extends ObserveOptions<Source, T, MetadataOnly> {
  /** Default: the context's. */
  readonly namespace?: string | undefined;
}

/** Too short for a person to notice, and long enough for a burst to pass in a few lists. */
const DEFAULT_THROTTLE_MS = 50;

/**
 * The existing objects as ADDED, then every change.
 *
 * @example
 * ```ts
 * observeEvents(informers, Pods, { namespace }).subscribe(({ type, object }) => console.log(type, object.metadata.name));
 * ```
 */
export function observeEvents<
  Kind extends KubeObject,
  MetadataOnly extends boolean = false,
  T = Received<Kind, MetadataOnly>,
>(
  informers: SharedInformerFactory,
  resource: Resource<Kind>,
  options: ObserveOptions<Received<Kind, MetadataOnly>, T, MetadataOnly> = {},
): Observable<WatchEvent<NoInfer<T>>> {
  return withInformer(informers, resource, options, (informer) => afterSync(informer, eventsOf(informer)));
}

/**
 * One object, now and whenever it changes, and `undefined` while it does not exist.
 * It reads from the informer of its namespace, so any number of objects there share one watch.
 */
export function observeObject<
  Kind extends KubeObject,
  MetadataOnly extends boolean = false,
  T = Received<Kind, MetadataOnly>,
>(
  informers: SharedInformerFactory,
  resource: Resource<Kind>,
  name: string,
  options: ObserveObjectOptions<Received<Kind, MetadataOnly>, T, MetadataOnly> = {},
): Observable<NoInfer<T> | undefined> {
  checkFactory(informers);
  const { namespace = informers.cluster.namespace } = options;
  checkArgument('name', name, isName);
  checkArgument('namespace', namespace, isNamespace);
  return withInformer(informers, resource, { ...options, namespace }, (informer) =>
    afterSync(informer, changesOf(informer)).pipe(
      map(() => informer.get(name)),
      distinctUntilChanged(),
    ),
  );
}

/**
 * The current objects, in no particular order: once the cache has synced, and after changes. The first change after a
 * quiet time gives a list at once, and those that follow within `throttleMs` give one more between them.
 */
export function observeList<
  Kind extends KubeObject,
  MetadataOnly extends boolean = false,
  T = Received<Kind, MetadataOnly>,
>(
  informers: SharedInformerFactory,
  resource: Resource<Kind>,
  options: ObserveListOptions<Received<Kind, MetadataOnly>, T, MetadataOnly> = {},
): Observable<NoInfer<T>[]> {
  const { throttleMs = DEFAULT_THROTTLE_MS, ...rest } = options;
  checkArgument('throttleMs', throttleMs, is.duration);
  const pause = new Observable<void>((subscriber) =>
    informers.cluster.clock.after(throttleMs, () => subscriber.next()),
  );
  return withInformer(informers, resource, rest, (informer) =>
    afterSync(informer, changesOf(informer)).pipe(
      throttle(() => pause, { leading: true, trailing: true }),
      map(() => informer.list()),
    ),
  );
}

/** The informer's status: now, and whenever its state or last error changes. It reports failures, and never fails. */
export function observeStatus<
  Kind extends KubeObject,
  MetadataOnly extends boolean = false,
  T = Received<Kind, MetadataOnly>,
>(
  informers: SharedInformerFactory,
  resource: Resource<Kind>,
  options: ObserveOptions<Received<Kind, MetadataOnly>, T, MetadataOnly> = {},
): Observable<CacheStatus> {
  return withInformer(informers, resource, { onError: () => undefined, ...options }, (informer) =>
    new Observable<CacheStatus>((subscriber) => {
      const report = (): void => subscriber.next(informer.status);
      informer.on('status', report).on('error', report);
      report();
    }).pipe(distinctUntilChanged((a, b) => a.state === b.state && a.lastError === b.lastError)),
  );
}
