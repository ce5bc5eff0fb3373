import type { CacheKey, ReadableCache } from '../caches/cache/index.js';
import type { Cluster, Logger } from '../client/cluster/index.js';
import type { Read } from '../caches/compose/index.js';
import type { KubeError } from '../base/errors/index.js';
import type { Informer, InformerOptions } from '../caches/informer/index.js';
import type { ReadinessRule } from '../objects/readiness/index.js';
import type { KubeObject, ObjectName, Resource } from '../objects/resources/index.js';
import type { UpdateFilter } from './filters.js';
import type { PaceOptions } from './queue/options.js';
import type { ReconcileReturn } from './result.js';
import type { Shard } from './shard.js';

/**
 * `Promise` is named so that the compiler explains a mistake in an async function's result.
 * @inline
 */
type NowOrLater<T> = T | Promise<T> | PromiseLike<T>;

/** What a reconcile is given besides its object. */
export interface ReconcileContext {
  /** Aborts at the deadline, when the object is gone, and when the controller stops. A reconcile that ignores it keeps its worker. */
  readonly signal: AbortSignal;
  /** How many times in a row the work on this object has failed. */
  readonly failures: number;
  /** The cached children of this object, of a resource in `owns`, in no particular order. */
  readonly owned: <Child extends KubeObject>(resource: Resource<Child>) => Child[];
  /**
   * The controller's informer for its own resource, or for one in `owns` or `watches`. Where several have that
   * resource, `name` chooses: it is the `name` of an entry, or that of the controller.
   */
  readonly informer: <Other extends KubeObject>(resource: Resource<Other>, name?: string) => Informer<Other>;
  /**
   * Reads any cache, and reconciles the object again when an answer changes. A read of a cache that has not synced
   * throws, and puts the reconcile off until it has. That is no failure.
   */
  readonly read: Read;
  /** The cluster that the object is in. */
  readonly cluster: Cluster;
  /** The name of that cluster, if the controller runs on a `ClusterSet`. */
  readonly clusterName: string | undefined;
  /** What names the object in its cache. A value of a derived cache may have no metadata to tell. */
  readonly key: CacheKey;
  /** The cluster's logger, which adds `controller` and `key` to every line. */
  readonly log: Logger;
}

/** Which objects of one resource a controller caches, and which of their updates it acts on. */
export interface SourceOptions<T> extends Pick<
  InformerOptions<T>,
  | 'namespace'
  | 'namespaceSelector'
  | 'labelSelector'
  | 'fieldSelector'
  | 'optional'
  | 'metadataOnly'
  | 'dropManagedFields'
  | 'filter'
  | 'indexes'
  | 'resyncMs'
> {
  /**
   * Trims each object before it is cached. The controller puts back what it works by: the object's type, name, uid and
   * versions, its owners and finalizers, and its deletion.
   */
  readonly transform?: ((object: T) => KubeObject) | undefined;
  /** An update counts if any of these passes it. Default: every update counts. */
  readonly filters?: readonly UpdateFilter<T>[] | undefined;
}

/** A resource besides the controller's own. Its namespaces default to the controller's. */
export interface Related<T extends KubeObject = KubeObject> extends SourceOptions<NoInfer<T>> {
  readonly resource: Resource<T>;
  /** Tells `context.informer` which is meant, where several sources have this resource. */
  readonly name?: string | undefined;
}

/** A resource whose changes concern objects that do not own it. */
export interface Watched<T extends KubeObject, Primary> extends Related<T> {
  /** Never set: it tells the compiler that this is no {@link WatchedCache}. */
  readonly cache?: undefined;
  /** Watches all namespaces, though the controller does not. */
  readonly allNamespaces?: boolean | undefined;
  /**
   * The objects to reconcile when `object` changes. A name without a namespace is in that of `object`.
   * It is called with both sides of an update.
   * `primary` is the informer of the controller's own resource, or the cache that it was given instead.
   */
  readonly map: (object: NoInfer<T>, primary: Informer<Primary>) => readonly ObjectName[];
}

/** A cache of your own, such as a derived one, whose changes concern the controller's objects. */
export interface WatchedCache<T, Primary> {
  readonly cache: ReadableCache<T>;
  /** Never set: it tells the compiler that this is no {@link Watched} resource. */
  readonly resource?: undefined;
  /** An update counts if any of these passes it. Default: every update counts. */
  readonly filters?: readonly UpdateFilter<NoInfer<T>>[] | undefined;
  /** As for a {@link Watched} resource. `key` names the value in its cache. */
  readonly map: (value: NoInfer<T>, primary: ReadableCache<Primary>, key: CacheKey) => readonly ObjectName[];
}

/** Options of a {@link Controller} for a cache of your own. `W` holds the object type of each entry in `watches`. */
export interface CacheControllerOptions<T, W extends readonly unknown[] = readonly KubeObject[]> extends PaceOptions {
  /**
   * Makes the world match one object. If it throws, it is called again after a backoff. Like `cleanup` and `onGone`, it
   * may return anything, of which only a {@link ReconcileResult} has an effect.
   */
  readonly reconcile: (object: T, context: ReconcileContext) => NowOrLater<ReconcileReturn<never, never>>;
  /**
   * Hears the last state of an object that was deleted or stopped matching while the controller ran, and is retried
   * as `reconcile` is. It does not hear of an object that is left out because a function has thrown for it.
   * For clean-up that must not be missed, use `finalizer`.
   */
  readonly onGone?: ((object: T, context: ReconcileContext) => unknown) | undefined;
  /** An update counts if any of these passes it. Default: every update counts. */
  readonly filters?: readonly UpdateFilter<T>[] | undefined;
  /** Other resources and caches that matter, each with a mapping to the objects that it concerns. */
  readonly watches?:
    { readonly [K in keyof W]: Watched<Extract<W[K], KubeObject>, T> | WatchedCache<W[K], T> } | undefined;
  /**
   * Its name in messages and metrics, and the field manager of what it writes. Without one, messages use the kind in
   * lower case, or the name of the cache.
   */
  readonly name?: string | undefined;
  /** How many objects of a cluster are reconciled at a time. Default: 1. */
  readonly concurrency?: number | undefined;
  /** The deadline of each reconcile, at which its `signal` aborts. Default: none. */
  readonly timeoutMs?: number | undefined;
  /** How long `run()` waits for the caches. Default: 2 minutes. */
  readonly syncTimeoutMs?: number | undefined;
  /**
   * Hears of every failure of a reconcile or of a cache. Each is also logged. Default: on a cluster without a logger, a
   * process warning, without repeats and at most ten a minute.
   */
  readonly onError?: ((error: KubeError) => unknown) | undefined;
}

/** The resources that the entries of `owns` name. */
export type OwnedResource<Entry> = Entry extends Resource
  ? Entry
  : Entry extends { readonly resource: infer R extends Resource }
    ? R
    : never;

/**
 * Options of a {@link Controller} for a resource. `W` holds the object type of each entry in `watches`, and `O` is the
 * type of `owns`.
 */
export interface ControllerOptions<
  T extends KubeObject,
  W extends readonly unknown[] = readonly KubeObject[],
  O extends readonly (Resource | Related)[] = readonly (Resource | Related)[],
>
  extends SourceOptions<T>, Omit<CacheControllerOptions<T, W>, 'reconcile'> {
  /**
   * Makes the world match one object, or returns the `children` and `status` that it should have. If it throws, it is
   * called again after a backoff. It may return anything, of which only a {@link ReconcileResult} has an effect.
   */
  readonly reconcile: (
    object: T,
    context: ReconcileContext,
  ) => NowOrLater<ReconcileReturn<T, OwnedResource<O[number]>>>;
  /**
   * Puts a finalizer on each object before its first reconcile. An object that is being deleted goes to `cleanup`
   * instead of `reconcile`, and loses the finalizer when that succeeds. If it returns `{ requeueAfterMs }`, the finalizer
   * stays and it is called again. After a crash `cleanup` can run again. An object that has stopped matching the
   * selectors gets its `cleanup` too when it is deleted, unless another instance has taken it on.
   */
  readonly finalizer?:
    { readonly name: string; readonly cleanup: (object: T, context: ReconcileContext) => unknown } | undefined;
  /** The kinds of children. A change to a child reconciles its owner, and a reconcile may declare only what this covers. */
  readonly owns?: O | undefined;
  /**
   * Keeps the condition `Ready` and `status.observedGeneration`, from the children's readiness or from what the
   * reconcile threw. A failure is also posted as a Warning Event.
   */
  readonly readyCondition?: boolean | undefined;
  /** The kinds of declared children that may be deleted and made anew when an immutable field changes: `['Job']`. */
  readonly replace?: readonly string[] | undefined;
  /** Takes over an object that has the name of a declared child, and belongs to nobody. */
  readonly adopt?: boolean | undefined;
  /** The kinds of declared children that are deleted although they would be spared, such as `PersistentVolumeClaim`. */
  readonly prune?: readonly string[] | undefined;
  /** Your own rules for when a declared child is ready, which come before the library's. */
  readonly rules?: readonly ReadinessRule[] | undefined;
  /** Caches and reconciles only this share of the objects, and their children. */
  readonly shard?: Shard | undefined;
}
