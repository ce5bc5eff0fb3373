import { checkArgument, checkOptions, invalidArgument, is, type Rule } from '../arguments/index.js';
import type { Cluster, Logger } from '../cluster/index.js';
import type { KubeError } from '../errors/index.js';
import type { Informer, InformerOptions } from '../informer/index.js';
import { checkResource, type KubeObject, type ObjectName, type Resource } from '../resources/index.js';
import type { UpdateFilter } from './filters.js';
import { isFinalizer } from './helpers/finalizers.js';
import { checkPace, PACE_RULES, type PaceOptions } from './queue/options.js';
import { checkShard, type Shard } from './shard.js';

/** The core of a {@link ControllerContext}. A reconcile that asks for no more can be tested with a handmade one. */
export interface ReconcileContext {
  /** Aborts at the deadline, and when the controller stops. Pass it to whatever the reconcile waits for. */
  readonly signal: AbortSignal;
  /** How many times in a row the work on this object has failed. */
  readonly failures: number;
  /** The cached children of this object, of a resource in `owns`, in no particular order. */
  readonly owned: <Child extends KubeObject>(resource: Resource<Child>) => Child[];
  /** The controller's informer for its own resource, or for one in `owns` or `watches`. */
  readonly informer: <Other extends KubeObject>(resource: Resource<Other>) => Informer<Other>;
}

/** What a reconcile is given besides its object. */
export interface ControllerContext extends ReconcileContext {
  /** The cluster that the object is in. */
  readonly cluster: Cluster;
  /** The cluster's logger, which adds `controller` and `key` to every line. */
  readonly log: Logger;
}

/** What a reconcile may return. */
export interface ReconcileResult {
  /** Reconciles the object again after this long, or sooner if it changes. */
  readonly requeueAfterMs?: number | undefined;
}

/** Which objects of one resource a controller caches, and which of their updates it acts on. */
export interface SourceOptions<T extends KubeObject> extends Pick<
  InformerOptions<T>,
  'namespace' | 'labelSelector' | 'fieldSelector' | 'metadataOnly' | 'dropManagedFields' | 'indexes' | 'resyncMs'
> {
  /** An update counts if any of these passes it. Default: every update counts. */
  readonly filters?: readonly UpdateFilter<T>[] | undefined;
}

/** A resource besides the controller's own. Its `namespace` defaults to the controller's. */
export interface Related<T extends KubeObject = KubeObject> extends SourceOptions<NoInfer<T>> {
  readonly resource: Resource<T>;
}

/** A resource whose changes concern objects that do not own it. */
export interface Watched<T extends KubeObject, Primary> extends Related<T> {
  /** Watches all namespaces, though the controller does not. */
  readonly allNamespaces?: boolean | undefined;
  /**
   * The objects to reconcile when `object` changes. A name without a namespace is in that of `object`.
   * `primary` is the informer of the controller's own resource. It is called with both sides of an update.
   */
  readonly map: (object: NoInfer<T>, primary: Informer<Primary>) => readonly ObjectName[];
}

/** Options of a {@link Controller}. `W` holds the object type of each entry in `watches`. */
export interface ControllerOptions<T extends KubeObject, W extends readonly KubeObject[] = readonly KubeObject[]>
  extends SourceOptions<T>, PaceOptions {
  /** Makes the world match one object. If it throws, it is called again after a backoff. */
  // eslint-disable-next-line @typescript-eslint/no-invalid-void-type -- a function without `return` gives void
  readonly reconcile: (object: T, context: ControllerContext) => Awaitable<ReconcileResult | undefined | void>;
  /**
   * Hears the last state of an object that was deleted or stopped matching while the controller ran, and is retried
   * as `reconcile` is. For clean-up that must not be missed, use `finalizer`.
   */
  readonly onGone?: ((object: T, context: ControllerContext) => unknown) | undefined;
  /**
   * Puts a finalizer on each object before its first reconcile. An object that is being deleted goes to `cleanup`
   * instead of `reconcile`, and loses the finalizer when that succeeds. If it returns `{ requeueAfterMs }`, the finalizer
   * stays and it is called again. After a crash `cleanup` can run again.
   */
  readonly finalizer?:
    { readonly name: string; readonly cleanup: (object: T, context: ControllerContext) => unknown } | undefined;
  /** The children: a change to one reconciles the object that its controller reference names. */
  readonly owns?: readonly (Resource | Related)[] | undefined;
  /** Other resources that matter, each with a mapping to the objects that it concerns. */
  readonly watches?: { readonly [K in keyof W]: Watched<W[K], T> } | undefined;
  /** Its name in messages and metrics. Default: the kind, in lower case. */
  readonly name?: string | undefined;
  /** How many objects are reconciled at a time. Default: 1. */
  readonly concurrency?: number | undefined;
  /** The deadline of each reconcile, at which its `signal` aborts. Default: none. */
  readonly timeoutMs?: number | undefined;
  /** How long `run()` waits for the caches. Default: 2 minutes. */
  readonly syncTimeoutMs?: number | undefined;
  /** Caches and reconciles only this share of the objects, and their children. */
  readonly shard?: Shard | undefined;
  /** Hears of every failure of a reconcile or of a cache. Default: a process warning, at most one a minute. */
  readonly onError?: ((error: KubeError) => unknown) | undefined;
}

type Awaitable<T> = T | PromiseLike<T>;

const isFilters: Rule = {
  expected: 'an array of at least one function, such as generationChanged',
  test: (value) => Array.isArray(value) && value.length > 0 && value.every(is.function.test),
};

const SOURCE_RULES = {
  namespace: is.checkedLater,
  labelSelector: is.checkedLater,
  fieldSelector: is.checkedLater,
  metadataOnly: is.boolean,
  dropManagedFields: is.boolean,
  indexes: is.object,
  resyncMs: is.interval,
  filters: isFilters,
};
const RELATED_RULES = { ...SOURCE_RULES, resource: is.checkedLater };

/** An entry of `owns` in its long form. */
export function toRelated(entry: Resource | Related): Related {
  return 'resource' in Object(entry) ? (entry as Related) : { resource: entry as Resource };
}

/** Throws unless the options are valid. Namespaces and selectors are left to the informers. */
export function checkControllerOptions(options: ControllerOptions<KubeObject>): void {
  checkOptions(options, {
    ...SOURCE_RULES,
    ...PACE_RULES,
    reconcile: is.checkedLater,
    onGone: is.function,
    finalizer: is.object,
    owns: is.array,
    watches: is.array,
    name: is.string,
    concurrency: is.count,
    timeoutMs: is.interval,
    syncTimeoutMs: is.interval,
    shard: is.object,
    onError: is.function,
  });
  const { reconcile, finalizer, owns = [], watches = [], shard } = options;
  checkArgument('reconcile', reconcile, is.function);
  checkPace(options);
  checkShard(shard);
  if (finalizer) {
    checkOptions(finalizer, { name: is.checkedLater, cleanup: is.checkedLater });
    checkArgument('finalizer.name', finalizer.name, isFinalizer);
    checkArgument('finalizer.cleanup', finalizer.cleanup, is.function);
  }
  for (const owned of owns.map(toRelated)) {
    checkOptions(owned, RELATED_RULES);
    checkResource(owned.resource);
  }
  for (const watched of watches) {
    checkArgument('Each entry of watches', watched, {
      expected: '{ resource, map }',
      test: (value) => 'resource' in Object(value),
    });
    checkOptions(watched, { ...RELATED_RULES, allNamespaces: is.boolean, map: is.checkedLater });
    checkResource(watched.resource);
    checkArgument('map', watched.map, is.function);
    if (watched.allNamespaces && watched.namespace) {
      throw invalidArgument('namespace', 'left out with allNamespaces', watched.namespace);
    }
  }
}
