import { checkArgument, checkOptions, invalidArgument, is } from '../arguments/index.js';
import type { CacheKey, ReadableCache } from '../cache/index.js';
import { onAbort, Scope } from '../cancellation/index.js';
import { isClusterSet, type ClusterSet } from '../compose/index.js';
import { KubeError } from '../errors/index.js';
import { checkFactory, toQuery, type SharedInformerFactory } from '../informer/index.js';
import type { KubeObject, Resource } from '../resources/index.js';
import { endWith } from './caches.js';
import { runOnEachCluster } from './clusters.js';
import { define, type AnyOptions, type Definition } from './definition.js';
import { Reporter } from './log.js';
import type { CacheControllerOptions, ResourceControllerOptions, WithoutContent } from './options.js';
import { Run } from './run.js';
import { isSpec } from './sources.js';

/**
 * Calls `reconcile` for every object of a resource, and again whenever it or something that it depends on changes.
 * An object is never reconciled twice at once, nor before the caches show what its last reconcile wrote.
 *
 * The type parameters are inferred: `T` is the resource's object, `W` has those of `watches`, and `Value` is what a
 * cache of your own holds. `MetadataOnly` narrows `T`, unless you have named `T` yourself.
 */
export class Controller<
  T extends KubeObject = KubeObject,
  W extends readonly unknown[] = readonly KubeObject[],
  Value = unknown,
  MetadataOnly extends true = never,
> {
  readonly #informers: SharedInformerFactory | ClusterSet;
  readonly #definition: Definition;
  /** By the name of their cluster. */
  readonly #runs = new Map<string | undefined, Run>();
  #isRunning = false;

  /** Reconciles the metadata of a resource's objects. */
  constructor(
    informers: SharedInformerFactory | ClusterSet,
    resource: Resource<T>,
    options: ResourceControllerOptions<WithoutContent<NoInfer<T>>, W> & { readonly metadataOnly: MetadataOnly },
  );
  /** Reconciles the values of a cache of your own, such as a derived one. `informers` says on which clusters. */
  constructor(
    informers: SharedInformerFactory | ClusterSet,
    cache: ReadableCache<Value>,
    options: CacheControllerOptions<NoInfer<Value>, W>,
  );
  /** Reconciles the objects of a resource. It starts nothing: the informers open in `run()`. */
  constructor(
    informers: SharedInformerFactory | ClusterSet,
    resource: Resource<T>,
    // eslint-disable-next-line @typescript-eslint/unified-signatures -- in a union, `reconcile` would get no parameter types
    options: ResourceControllerOptions<NoInfer<T>, W>,
  );
  constructor(informers: SharedInformerFactory | ClusterSet, primary: Resource | ReadableCache, options: unknown) {
    if (!isClusterSet(informers)) checkFactory(informers);
    this.#informers = informers;
    this.#definition = define(primary, options as AnyOptions, isClusterSet(informers));
  }

  /**
   * Waits for every cache, then reconciles until `signal` aborts, a source stops or the cluster closes. It then takes
   * no new work, aborts the signal of the running work, and resolves when that has ended. It can be run again.
   * Rejects only if a cache cannot sync. On a `ClusterSet` that is reported instead, and the cluster is tried again.
   */
  async run(options: { readonly signal?: AbortSignal | undefined } = {}): Promise<void> {
    checkOptions(options, { signal: is.signal });
    const definition = this.#definition;
    if (this.#isRunning)
      throw new KubeError('INVALID_ARGUMENT', `The controller ${definition.name} is already running`);
    this.#isRunning = true;
    using whole = new Scope(options.signal);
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
      const reporter = new Reporter(this.#definition, member);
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
    const isOnSet = isClusterSet(this.#informers);
    if (isOnSet && typeof cluster !== 'string') throw invalidArgument('cluster', 'the name of a cluster', cluster);
    this.#runs.get(isOnSet ? cluster : undefined)?.enqueue({ name, namespace }, 'high');
  }
}
