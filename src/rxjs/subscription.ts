import { from, Observable, switchMap } from 'rxjs';
import { checkArgument, is } from '../arguments/index.js';
import { isPermanent, warn, type KubeError } from '../errors/index.js';
import { checkFactory, type Informer, type QueryOptions, type SharedInformerFactory } from '../informer/index.js';
import type { WatchEvent } from '../reflector/index.js';
import type { Resource } from '../resources/index.js';

/** Options of every observable: an informer's query, and what ends it or hears of its trouble. */
export interface ObserveOptions<Source, T = Source, MetadataOnly extends boolean = boolean> extends QueryOptions<
  Source,
  T,
  MetadataOnly
> {
  /** Completes the observable. */
  readonly signal?: AbortSignal | undefined;
  /** Hears of each failure that the informer is recovering from. Default: a rate-limited process warning. */
  readonly onError?: ((error: KubeError) => unknown) | undefined;
}

/** Gives each subscriber a handle of its own, for as long as it is subscribed. The factory does the sharing. */
export function withInformer<Source, T, Value>(
  informers: SharedInformerFactory,
  resource: Resource,
  { onError = (error) => warn(error, informers, informers.cluster.clock), ...query }: ObserveOptions<Source, T>,
  observe: (informer: Informer<T>) => Observable<Value>,
): Observable<Value> {
  checkFactory(informers);
  checkArgument('onError', onError, is.function);
  return new Observable((subscriber) => {
    const informer = informers.informer(resource, query as QueryOptions<unknown, T>);
    subscriber.add(() => informer.stop());
    // What fails the observable is not reported as well.
    informer.on('error', (error) =>
      informer.status.state === 'syncing' && isPermanent(error) ? undefined : onError(error),
    );
    observe(informer).subscribe(subscriber);

    const completeIfStopped = (): void => {
      if (informer.status.state === 'stopped') subscriber.complete();
    };
    informer.on('status', completeIfStopped);
    completeIfStopped();
  });
}

/** Subscribes to `values` once the cache has synced. Fails on what a retry will not cure before then. */
export function afterSync<Value>(informer: Informer<unknown>, values: Observable<Value>): Observable<Value> {
  return from(informer.synced()).pipe(switchMap(() => values));
}

/** The cached objects as ADDED, then every change. The listeners go when the handle does. */
export function eventsOf<T>(informer: Informer<T>): Observable<WatchEvent<T>> {
  return new Observable((subscriber) => {
    informer
      .on('update', (object, previous) => subscriber.next({ type: 'MODIFIED', object, previous }))
      .on('delete', (object, { inferred }) => subscriber.next({ type: 'DELETED', object, inferred }))
      .on('add', (object) => subscriber.next({ type: 'ADDED', object }));
  });
}

/** Emits once now, and then whenever the cache has changed. */
export function changesOf(informer: Informer<unknown>): Observable<void> {
  return new Observable((subscriber) => {
    let replaying = true;
    const changed = (): void => {
      if (!replaying) subscriber.next();
    };
    informer.on('add', changed).on('update', changed).on('delete', changed);
    replaying = false;
    changed();
  });
}
