// The cache behind all the informers of one query on one cluster. It has a partition for each namespace that it watches,
// or one for all.
import {
  PartitionedCache,
  type CacheDescription,
  type Doubt,
  type Need,
  type Region,
  type Segment,
} from '../cache/index.js';
import { onAbort, type Scope } from '../../base/cancellation/index.js';
import type { Cluster } from '../../client/cluster/index.js';
import type { CacheStatus } from '../reflector/index.js';
import { compareVersions, resourceName } from '../../objects/resources/index.js';
import { Pacer } from './pacer.js';
import type { Query } from './query.js';
import { ReflectorCache } from './reflector-cache.js';

/** The name of a partition that holds every namespace. */
const ALL_NAMESPACES = '';

/** What a cache needs of its factory. */
export interface CacheOwner {
  cacheFor<T>(query: Query<T>): SharedCache<T>;
  /** The cache is starting, and runs until `scope` ends. */
  onStart(scope: Scope): void;
}

/** How messages name the cache of a query. */
export function describeQuery({ resource, namespaces }: Query<unknown>): Omit<CacheDescription, 'keySpace' | 'clock'> {
  const name = resourceName(resource);
  return { name, title: `The informer for ${name}`, kind: resource.kind, namespaces };
}

/** The objects of one query on one cluster. */
export abstract class SharedCache<T> extends PartitionedCache<T, ReflectorCache<T>> {
  readonly cluster: Cluster;
  readonly query: Query<T>;
  readonly pacer = new Pacer(this.description.clock, this.scope.signal);
  protected readonly noun = 'namespace';
  protected readonly owner: CacheOwner;

  constructor(cluster: Cluster, query: Query<T>, owner: CacheOwner) {
    const { resource, namespaces } = query;
    const defaultNamespace = (): string | undefined => (namespaces?.length === 1 ? namespaces[0] : cluster.namespace);
    const keySpace = { hasNamespaces: resource.namespaced, hasClusters: false, defaultNamespace };
    super({ ...describeQuery(query), keySpace, clock: cluster.clock });
    this.cluster = cluster;
    this.query = query;
    this.owner = owner;
  }

  /** Calls {@link watch} for its namespaces. */
  protected abstract watchNamespaces(): void;

  override get status(): CacheStatus {
    const versions = this.inputs.map(({ status }) => status.resourceVersion).sort(compareVersions);
    return { ...super.status, resourceVersion: versions.includes(undefined) ? undefined : versions[0] };
  }

  override doubt(region: Region, need: Need): Doubt | undefined {
    if (this.state !== 'stale' || region.namespace === undefined) return super.doubt(region, need);
    return this.partition(region.namespace)?.doubt(region, need);
  }

  segments({ namespace }: Region): Segment<T>[] {
    if (namespace === undefined) return this.inputs.filter(({ synced }) => synced).map(({ segment }) => segment);
    const partition = this.partition(namespace);
    return partition?.synced ? [partition.segment] : [];
  }

  /** The partition that has that namespace. */
  partition(namespace: string | undefined): ReflectorCache<T> | undefined {
    return this.partitions.get(namespace ?? ALL_NAMESPACES) ?? this.partitions.get(ALL_NAMESPACES);
  }

  /** Whether it watches that namespace now. */
  covers(namespace: string | undefined): boolean {
    return this.partition(namespace) !== undefined;
  }

  /** Ends the backoff of every watch that has failed, for a caller who knows that the server is back. */
  retryNow(): void {
    for (const partition of this.inputs) partition.retryNow();
  }

  /** This cache. One that spans clusters gives its part in `cluster`. */
  inCluster(): this {
    return this;
  }

  get shares(): this[] {
    return [this];
  }

  protected start(): void {
    const { scope } = this;
    this.owner.onStart(scope);
    scope.defer(onAbort(this.cluster.signal, scope.abort));
    if (scope.signal.aborted) return;
    scope.defer(() => this.releaseAll());
    this.watchNamespaces();
  }

  /** Begins to watch one namespace, or all. */
  protected watch(namespace: string | undefined): void {
    this.attach(namespace ?? ALL_NAMESPACES, new ReflectorCache(this, namespace));
  }
}
