import { checkArgument, checkOptions, invalidArgument, is } from '../base/arguments/index.js';
import type { CacheKey, ReadableCache } from '../caches/cache/index.js';
import { onAbort, Scope } from '../base/cancellation/index.js';
import { ClusterSet } from '../caches/compose/index.js';
import { writeContext } from '../client/cluster/index.js';
import { KubeError } from '../base/errors/index.js';
import { checkFactory, toQuery, type SharedInformerFactory } from '../caches/informer/index.js';
import type { KubeObject, MetadataOf, ObjectOf, Resource } from '../objects/resources/index.js';
import { endWith } from './caches.js';
import { runOnEachCluster } from './clusters.js';
import { define, type AnyOptions, type Definition } from './definition.js';
import { ControllerLog } from './log.js';
import type { CacheControllerOptions, ControllerOptions, Related } from './options.js';
import { Run } from './run.js';
import { isSpec } from './sources.js';

/**
 * Calls `reconcile` for every object of a resource, and again whenever it or something that it depends on changes.
 * An object is never reconciled twice at once, nor before the caches show what its last reconcile wrote.
 *
 * The type parameters are inferred. `T` is what a cache of your own holds, `W` has the objects of `watches`, `R` is the
 * resource, or a union of several, and `O` is the type of `owns`. In an annotation, `Controller<Foo>` is enough.
 */
export class Controller<
  T = unknown,
  W extends readonly unknown[] = readonly KubeObject[],
  R extends Resource = Resource<T & KubeObject>,
  O extends readonly (Resource | Related)[] = readonly (Resource | Related)[],
> {
  readonly #informers: SharedInformerFactory | ClusterSet;
  readonly #definition: Definition;
  /** By the name of their cluster. */
  readonly #runs = new Map<string | undefined, Run>();
  #isRunning = false;

  /** Reconciles the metadata of a resource's objects. */
  constructor(
    informers: SharedInformerFactory | ClusterSet,
    resource: R,
    options: ControllerOptions<MetadataOf<ObjectOf<R>>, W, O> & { readonly metadataOnly: true },
  );
  /** Reconciles the values of a cache of your own, such as a derived one. `informers` says on which clusters. */
  constructor(
    informers: SharedInformerFactory | ClusterSet,
    cache: ReadableCache<T>,
    options: CacheControllerOptions<NoInfer<T>, W>,
  );
  /** Reconciles the objects of a resource. It starts nothing: the informers open in `run()`. */
  constructor(
    informers: SharedInformerFactory | ClusterSet,
    resource: R,
    // eslint-disable-next-line @typescript-eslint/unified-signatures -- in a union, `reconcile` would get no parameter types
    options: ControllerOptions<ObjectOf<R>, W, O>,
  );
  constructor(informers: SharedInformerFactory | ClusterSet, primary: Resource | ReadableCache, options: unknown) {
    if (!(informers instanceof ClusterSet)) checkFactory(informers);
    this.#informers = informers;
    this.#definition = define(primary, options as AnyOptions, informers instanceof ClusterSet);
  }

  /**
   * Waits for every cache, then reconciles until `signal` aborts, a source stops or the cluster closes. It then takes
   * no new work, aborts the signal of the running work, and resolves when that has ended. It can be run again.
   * Rejects only if a cache cannot sync. On a `ClusterSet` that is reported instead, and the cluster is tried again.
   * In the work of `runAsLeader` it stops with that work, and the Lease is held until it has.
   */
  async run(options: { readonly signal?: AbortSignal | undefined } = {}): Promise<void> {
    checkOptions(options, { signal: is.signal });
    const definition = this.#definition;
    if (this.#isRunning)
      throw new KubeError('INVALID_ARGUMENT', `The controller ${definition.name} is already running`);
    this.#isRunning = true;
    const { term } = writeContext();
    using _lease = term?.hold();
    using whole = new Scope(options.signal, term?.workSignal);
    for (const { origin } of definition.sources) if (!isSpec(origin)) endWith(origin, whole);
    try {
      await runOnEachCluster(this.#informers, whole.signal, async (member, scope) => {
        const run = new Run(definition, member, scope);
        this.#runs.set(member.name, run);
        await run.work().finally(() => this.#runs.delete(member.name));
      });
    } finally {
      this.#isRunning = false;
    }
  }

  /**
   * Opens the controller's informers now, and keeps them open between runs, until `signal` aborts or the factory stops.
   * A standby then starts to reconcile as soon as it leads, and lists nothing.
   */
  keepWarm(options: { readonly signal?: AbortSignal | undefined } = {}): void {
    checkOptions(options, { signal: is.signal });
    const specs = this.#definition.sources.map(({ origin }) => origin).filter(isSpec);
    // What follows runs in the background, where a bad selector could not be thrown.
    for (const spec of specs) toQuery(...spec);
    void runOnEachCluster(this.#informers, options.signal, async (member, { signal }) => {
      const reporter = new ControllerLog(this.#definition, member);
      for (const [resource, { indexes, resyncMs, ...query }] of specs) {
        // A run hears the same errors.
        member.informers
          .informer(resource, { ...query, signal })
          .on('error', (error) => this.#runs.has(member.name) || reporter.error(error));
      }
      await new Promise((resolve) => onAbort(signal, resolve));
    });
  }

  /**
   * Reconciles an object for a cause outside the cluster, such as a webhook. The namespace defaults to the controller's
   * if it has one, else to the context's. On a `ClusterSet`, `cluster` is required. Between runs it does nothing, as a
   * run begins with every object.
   */
  enqueue(object: CacheKey): void {
    checkArgument('object', object, { expected: '{ name, namespace }', test: is.object.test });
    const { name, namespace, cluster } = object;
    checkArgument('name', name, is.string);
    if (namespace !== undefined) checkArgument('namespace', namespace, is.string);
    const isOnSet = this.#informers instanceof ClusterSet;
    if (isOnSet && typeof cluster !== 'string') throw invalidArgument('cluster', 'the name of a cluster', cluster);
    this.#runs.get(isOnSet ? cluster : undefined)?.enqueue({ name, namespace }, 'high');
  }
}
