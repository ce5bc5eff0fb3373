import { invalidArgument } from '../arguments/index.js';
import { PartitionedCache } from '../cache/index.js';
import { onAbort } from '../cancellation/index.js';
import type { Cluster } from '../cluster/index.js';
import { describeQuery } from '../informer/index.js';
import type { InformerCache, Query, SharedCache, SharedInformerFactory } from '../informer/index.js';
import type { Clock } from '../time/index.js';

/** One cluster of a set. */
export interface Member {
  readonly name: string;
  readonly informers: SharedInformerFactory;
  /** Aborts when the cluster leaves the set, just before its factory stops. */
  readonly signal: AbortSignal;
}

/** What a cache needs of its set. */
interface Members {
  readonly clock: Clock;
  readonly signal: AbortSignal;
  get(name: string): Cluster | undefined;
  forEach(visit: (member: Member) => void, signal: AbortSignal): void;
}

/** The objects of one query on a set of clusters. Each partition is that cluster's own shared cache. */
export class ClusterSetCache<T> extends PartitionedCache<T, SharedCache<T>> implements InformerCache<T> {
  readonly query: Query<T>;
  readonly #members: Members;

  constructor(members: Members, query: Query<T>) {
    const { resource, namespaces } = query;
    const defaultNamespace = (cluster = ''): string | undefined =>
      namespaces?.length === 1 ? namespaces[0] : members.get(cluster)?.namespace;
    const keySpace = { hasNamespaces: resource.namespaced, hasClusters: true, defaultNamespace };
    super({ ...describeQuery(query), keySpace, clock: members.clock }, 'cluster');
    this.query = query;
    this.#members = members;
  }

  inCluster(cluster: string | undefined): SharedCache<T> {
    const cache = this.partition(cluster);
    if (!cache) throw invalidArgument('cluster', 'the name of a cluster in the set', cluster);
    return cache;
  }

  linger(ms: number): void {
    for (const cache of this.partitions) cache.linger(ms);
  }

  protected start(): void {
    const { scope } = this;
    scope.defer(onAbort(this.#members.signal, scope.abort));
    const unfollows = new Set<() => void>();
    scope.defer(() => {
      for (const unfollow of unfollows) unfollow();
      this.releaseAll();
    });
    this.#members.forEach(({ name, informers, signal }) => {
      this.attach(name, informers.cacheFor(this.query));
      const unfollow = onAbort(signal, () => {
        unfollows.delete(unfollow);
        this.detach(name);
        this.updateState();
      });
      unfollows.add(unfollow);
      this.updateState();
    }, scope.signal);
    this.updateState();
  }
}
