import { invalidArgument, show } from '../../base/arguments/index.js';
import { KubeError } from '../../base/errors/index.js';
import { errorOfPart, mapBatch, PartitionedCache } from '../cache/index.js';
import type { Attribution, Doubt, Need, Region, Segment } from '../cache/index.js';
import { onAbort } from '../../base/cancellation/index.js';
import type { Cluster } from '../../client/cluster/index.js';
import { describeQuery } from '../informer/index.js';
import type { InformerCache, Query, SharedCache, SharedInformerFactory } from '../informer/index.js';
import type { Clock } from '../../base/time/index.js';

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
export class ClusterSetCache<T> extends PartitionedCache<T, InformerCache<T>> implements InformerCache<T> {
  readonly query: Query<T>;
  protected readonly noun = 'cluster';
  protected override readonly attribution: Attribution<T> = {
    changes: (batch, cluster) => mapBatch(batch, (delta) => ({ ...delta, cluster })),
    error: (error, cluster) => errorOfPart(this.inCluster(cluster), `In the cluster ${show(cluster)}`, error),
    status: (status, cluster) => {
      const error = status.state === 'stopped' ? CLOSED : status.lastError;
      return { ...status, lastError: error && this.attribution.error(error, cluster) };
    },
  };
  readonly #members: Members;

  constructor(members: Members, query: Query<T>) {
    const { resource, namespaces } = query;
    const defaultNamespace = (cluster = ''): string | undefined =>
      namespaces?.length === 1 ? namespaces[0] : members.get(cluster)?.namespace;
    const keySpace = { hasNamespaces: resource.namespaced, hasClusters: true, defaultNamespace };
    super({ ...describeQuery(query), keySpace, clock: members.clock });
    this.query = query;
    this.#members = members;
  }

  inCluster(cluster: string | undefined): SharedCache<T> {
    const cache = this.partitions.get(cluster ?? '');
    if (!cache) throw invalidArgument('cluster', 'the name of a cluster in the set', cluster);
    return cache.inCluster(cluster);
  }

  get shares(): SharedCache<T>[] {
    return this.inputs.flatMap(({ shares }) => shares);
  }

  override doubt(region: Region, need: Need): Doubt | undefined {
    const isWhole = region.cluster === undefined;
    if (this.state !== 'stale' || (isWhole && need === 'readable')) return super.doubt(region, need);
    for (const cluster of isWhole ? this.notLive : [region.cluster]) {
      const doubt = this.partitions.get(cluster)?.doubt(region, need);
      if (doubt) return { ...doubt, cluster };
    }
    return undefined;
  }

  segments(region: Region): Segment<T>[] {
    return (region.cluster === undefined ? [...this.partitions.keys()] : [region.cluster]).flatMap((cluster) => {
      const partition = this.partitions.get(cluster);
      return partition?.synced ? partition.segments(region).map(({ store }) => ({ cluster, store })) : [];
    });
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
      this.attach(name, informers.join(this.query));
      const unfollow = onAbort(signal, () => {
        unfollows.delete(unfollow);
        this.detach(name, 'detached');
        this.updateState();
      });
      unfollows.add(unfollow);
      this.updateState();
    }, scope.signal);
    this.updateState();
  }
}

const CLOSED = new KubeError('STOPPED', 'The cluster was closed');
