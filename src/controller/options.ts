import type { CacheKey, ReadableCache } from '../cache/index.js';
import type { Cluster, Logger } from '../cluster/index.js';
import type { Read } from '../compose/index.js';
import type { KubeError } from '../errors/index.js';
import type { Informer, InformerOptions } from '../informer/index.js';
import type { KubeObject, ObjectName, Resource } from '../resources/index.js';
import type { UpdateFilter } from './filters.js';
import type { PaceOptions } from './queue/options.js';
import type { Shard } from './shard.js';

/** The core of a {@link ControllerContext}. A reconcile that asks for no more can be tested with a handmade one. */
export interface ReconcileContext {
  /** Aborts at the deadline, and when the controller stops. A reconcile that ignores it keeps its worker. */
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
}

/** What a reconcile is given besides its object. */
export interface ControllerContext extends ReconcileContext {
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

/** What a reconcile may return. */
export interface ReconcileResult {
  /** Reconciles the object again after this long, or sooner if it changes. */
  readonly requeueAfterMs?: number | undefined;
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
export interface Related<T = KubeObject> extends SourceOptions<NoInfer<T>> {
  // A `Resource<T>`, spelt so that `T` needs no constraint: `watches` mixes resources with caches of any value.
  readonly resource: Resource & { readonly objectType?: T };
  /** Tells `context.informer` which is meant, where several sources have this resource. */
  readonly name?: string | undefined;
}

/** A resource whose changes concern objects that do not own it. */
export interface Watched<T, Primary> extends Related<T> {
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
  /** Makes the world match one object. If it throws, it is called again after a backoff. */
  // eslint-disable-next-line @typescript-eslint/no-invalid-void-type -- a function without `return` gives void
  readonly reconcile: (object: T, context: ControllerContext) => Awaitable<ReconcileResult | undefined | void>;
  /**
   * Hears the last state of an object that was deleted or stopped matching while the controller ran, and is retried
   * as `reconcile` is. It does not hear of an object that is left out because a function has thrown for it.
   * For clean-up that must not be missed, use `finalizer`.
   */
  readonly onGone?: ((object: T, context: ControllerContext) => unknown) | undefined;
  /** An update counts if any of these passes it. Default: every update counts. */
  readonly filters?: readonly UpdateFilter<T>[] | undefined;
  /** Other resources and caches that matter, each with a mapping to the objects that it concerns. */
  readonly watches?: { readonly [K in keyof W]: Watched<W[K], T> | WatchedCache<W[K], T> } | undefined;
  /** Its name in messages and metrics. Default: the kind, in lower case, or the name of the cache. */
  readonly name?: string | undefined;
  /** How many objects of a cluster are reconciled at a time. Default: 1. */
  readonly concurrency?: number | undefined;
  /** The deadline of each reconcile, at which its `signal` aborts. Default: none. */
  readonly timeoutMs?: number | undefined;
  /** How long `run()` waits for the caches. Default: 2 minutes. */
  readonly syncTimeoutMs?: number | undefined;
  /**
   * Hears of every failure of a reconcile or of a cache. Each is also logged. Default: on a cluster without a logger, a
   * process warning, at most one a minute.
   */
  readonly onError?: ((error: KubeError) => unknown) | undefined;
}

/** Options of a {@link Controller} for a resource. `W` holds the object type of each entry in `watches`. */
export interface ResourceControllerOptions<T extends KubeObject, W extends readonly unknown[] = readonly KubeObject[]>
  extends SourceOptions<T>, CacheControllerOptions<T, W> {
  /**
   * Puts a finalizer on each object before its first reconcile. An object that is being deleted goes to `cleanup`
   * instead of `reconcile`, and loses the finalizer when that succeeds. If it returns `{ requeueAfterMs }`, the finalizer
   * stays and it is called again. After a crash `cleanup` can run again.
   */
  readonly finalizer?:
    { readonly name: string; readonly cleanup: (object: T, context: ControllerContext) => unknown } | undefined;
  /** The children: a change to one reconciles the object that its controller reference names. */
  readonly owns?: readonly (Resource | Related)[] | undefined;
  /** Caches and reconciles only this share of the objects, and their children. */
  readonly shard?: Shard | undefined;
}

/**
 * {@link ResourceControllerOptions} that watch only resources, and whose functions ask for no more than a
 * {@link ReconcileContext}. A test can call them with a handmade one.
 */
export interface ControllerOptions<
  T extends KubeObject,
  W extends readonly KubeObject[] = readonly KubeObject[],
> extends ResourceControllerOptions<T, W> {
  /** Makes the world match one object. */
  // eslint-disable-next-line @typescript-eslint/no-invalid-void-type -- a function without `return` gives void
  readonly reconcile: (object: T, context: ReconcileContext) => Awaitable<ReconcileResult | undefined | void>;
  /** Hears the last state of an object that was deleted or stopped matching. */
  readonly onGone?: ((object: T, context: ReconcileContext) => unknown) | undefined;
  /** Holds each object until `cleanup` has succeeded. */
  readonly finalizer?:
    { readonly name: string; readonly cleanup: (object: T, context: ReconcileContext) => unknown } | undefined;
  /** Other resources that matter, each with a mapping to the objects that it concerns. */
  readonly watches?: { readonly [K in keyof W]: Watched<W[K], T> } | undefined;
}

/** A `T` of which only the metadata is cached. It can be passed on as a `T`, but its other fields cannot be looked into. */
export type WithoutContent<T> = T & { readonly [K in keyof T as Exclude<K, keyof KubeObject>]: never };

type Awaitable<T> = T | PromiseLike<T>;
