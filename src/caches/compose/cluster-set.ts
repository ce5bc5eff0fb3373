import { AsyncResource } from 'node:async_hooks';
import { checkArgument, checkOptions, is, show, type Rule } from '../../base/arguments/index.js';
import { propagate } from '../cache/index.js';
import { onAbort, Scope } from '../../base/cancellation/index.js';
import { checkCluster, type Cluster } from '../../client/cluster/index.js';
import { KubeError } from '../../base/errors/index.js';
import { Informer, INFORMER_OPTION_RULES, SharedInformerFactory, toQuery } from '../informer/index.js';
import type { CacheSummary, InformerOptions, Received } from '../informer/index.js';
import type { ObjectOf, Resource } from '../../objects/resources/index.js';
import { systemClock, type Clock } from '../../base/time/index.js';
import { ClusterSetCache, type Member } from './cluster-set-cache.js';

/** Options of a {@link ClusterSet}. */
export interface ClusterSetOptions {
  /** For tests: the source of time for what spans clusters, such as a timeout. Each cluster keeps its own. */
  readonly clock?: Clock | undefined;
}

const RULES = { clock: { expected: 'a Clock', test: (value) => 'after' in Object(value) } satisfies Rule };
const isClusterName: Rule = { expected: 'a name that is not empty', test: (value) => is.string.test(value) && !!value };

/**
 * Several clusters, watched as one. Controllers, observables and metrics take it in place of a `SharedInformerFactory`.
 * Clusters may be added and removed while informers run, and one that is dead or slow delays no other.
 *
 * @example
 * ```ts
 * const clusters = new ClusterSet().add('east', await connect({ context: 'east' }));
 * clusters.informer(Pods).on('add', (pod, { cluster }) => console.log(cluster, pod.metadata.name));
 * ```
 */
export class ClusterSet implements Disposable, AsyncDisposable {
  readonly #members = new Map<string, Member & { leave(): void }>();
  readonly #visitors = new Set<(member: Member) => void>();
  readonly #scope = new Scope();
  /** @internal Aborts when the set is stopped. */
  readonly signal: AbortSignal = this.#scope.signal;
  /** @internal */
  readonly clock: Clock;

  constructor(options: ClusterSetOptions = {}) {
    checkOptions(options, RULES);
    this.clock = options.clock ?? systemClock;
  }

  /** The names of its clusters, in the order in which they were added. */
  get names(): string[] {
    return [...this.#members.keys()];
  }

  /** The cluster of that name, if it is in the set. */
  get(name: string): Cluster | undefined {
    return this.#members.get(name)?.informers.cluster;
  }

  /** Adds a cluster under a name that is not in use. Running informers begin to watch it. */
  add(name: string, cluster: Cluster): this {
    checkArgument('name', name, isClusterName);
    checkCluster(cluster);
    if (this.signal.aborted) throw new KubeError('STOPPED', 'The ClusterSet was stopped');
    if (this.#members.has(name)) {
      throw new KubeError('INVALID_ARGUMENT', `The set already has a cluster ${show(name)}. Remove it first`);
    }
    const informers = new SharedInformerFactory(cluster);
    const presence = new AbortController();
    const leave = (): void => {
      presence.abort();
      informers.stop();
    };
    const member = { name, informers, signal: presence.signal, leave };
    this.#members.set(name, member);
    propagate(() => {
      for (const visit of [...this.#visitors]) visit(member);
    });
    return this;
  }

  /**
   * Stops watching a cluster, without closing it. Listeners hear of its objects as deleted and `detached`.
   * Returns whether the set had it.
   */
  remove(name: string): boolean {
    const member = this.#members.get(name);
    this.#members.delete(name);
    propagate(() => member?.leave());
    return member !== undefined;
  }

  /** Starts an informer on every cluster that is in the set or joins it. It is as `SharedInformerFactory.informer()`. */
  informer<
    R extends Resource,
    MetadataOnly extends boolean = false,
    T = Received<ObjectOf<R>, MetadataOnly>,
    IndexName extends string = string,
  >(
    resource: R,
    options: InformerOptions<Received<ObjectOf<R>, MetadataOnly>, T, MetadataOnly, IndexName> = {},
  ): Informer<NoInfer<T>, NoInfer<IndexName>> {
    checkOptions(options, INFORMER_OPTION_RULES);
    const cache = new ClusterSetCache(this, toQuery(resource, options));
    return new Informer<T, IndexName>(cache, options);
  }

  /** The caches that are running now, one for each query and cluster. */
  caches(): (CacheSummary & { readonly cluster: string })[] {
    return [...this.#members.values()].flatMap(({ name, informers }) =>
      informers.caches().map((cache) => ({ ...cache, cluster: name })),
    );
  }

  /** @internal Calls `visit` for each cluster that is in the set now or joins it, until `signal` aborts. */
  forEach(visit: (member: Member) => void, signal: AbortSignal): void {
    if (signal.aborted) return;
    // Like a listener, it runs in its caller's async context and not in that of `add`. A leader's Lease is known from it.
    const visitor = AsyncResource.bind(visit);
    this.#visitors.add(visitor);
    onAbort(signal, () => this.#visitors.delete(visitor));
    for (const member of [...this.#members.values()]) visit(member);
  }

  /** Stops every informer of the set, and any that is made later. It closes no cluster. */
  stop(): void {
    this.#scope.abort();
    for (const name of this.names) this.remove(name);
  }

  /** Stops the set at the end of a `using` block. */
  [Symbol.dispose](): void {
    this.stop();
  }

  /** Stops the set at the end of an `await using` block. */
  [Symbol.asyncDispose](): Promise<void> {
    this.stop();
    return Promise.resolve();
  }
}
