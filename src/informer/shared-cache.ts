// The cache behind all the informers of one query on one cluster. It has a partition for each namespace that it
// watches: a fixed list of them, or those that a `namespaceSelector` matches at the moment.
import { ALL_NAMESPACES, PartitionedCache, summarize, type Batch, type CacheDescription } from '../cache/index.js';
import { onAbort, type Scope } from '../cancellation/index.js';
import type { Cluster } from '../cluster/index.js';
import type { CacheStatus } from '../reflector/index.js';
import { Namespaces, resourceName } from '../resources/index.js';
import { identityIn } from '../store/index.js';
import { toQuery, type Query } from './query.js';
import { ReflectorCache } from './reflector-cache.js';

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
export class SharedCache<T> extends PartitionedCache<T, ReflectorCache<T>> {
  readonly cluster: Cluster;
  readonly query: Query<T>;
  readonly #owner: CacheOwner;
  /** The namespaces that match `namespaceSelector`. */
  #selected: SharedCache<unknown> | undefined;
  #lingering: { readonly until: number; end(): void } | undefined;

  constructor(cluster: Cluster, query: Query<T>, owner: CacheOwner) {
    const { resource, namespaces } = query;
    const defaultNamespace = (): string | undefined => (namespaces?.length === 1 ? namespaces[0] : cluster.namespace);
    const keySpace = { hasNamespaces: resource.namespaced, hasClusters: false, defaultNamespace };
    super({ ...describeQuery(query), keySpace, clock: cluster.clock }, 'namespace');
    this.cluster = cluster;
    this.query = query;
    this.#owner = owner;
  }

  override get status(): CacheStatus {
    const status = super.status;
    return this.#selected ? { ...status, ...summarize([this.#selected.status, status]) } : status;
  }

  override get isStarting(): boolean {
    // A fixed list of namespaces syncs as a whole, so the first failure is the failure of all.
    if (!this.#selected) return this.state === 'syncing' && !this.status.lastError;
    return this.#selected.isStarting || super.isStarting;
  }

  /** Whether it watches that namespace now. */
  covers(namespace: string | undefined): boolean {
    return this.partition(namespace) !== undefined;
  }

  /** The version up to which the objects of `namespace` are current. */
  position(namespace: string | undefined): string | undefined {
    return this.partition(namespace)?.status.resourceVersion;
  }

  /** Ends the backoff of every watch that has failed, for a caller who knows that the server is back. */
  retryNow(): void {
    this.#selected?.retryNow();
    for (const partition of this.partitions) partition.retryNow();
  }

  /** This cache. One that spans clusters gives its part in `cluster`. */
  inCluster(): this {
    return this;
  }

  /** Keeps running for `ms`, even without a handle. A cache that has not synced has nothing worth keeping. */
  linger(ms: number): void {
    const { clock } = this.cluster;
    const until = clock.now() + ms;
    const earlier = this.#lingering;
    if (!this.synced || this.scope.signal.aborted || (earlier && earlier.until >= until)) return;
    const ignore = (): void => undefined;
    const unsubscribe = this.subscribe({ onChanges: ignore, onStatus: ignore, onError: ignore });
    const cancel = clock.after(ms, unsubscribe);
    this.#lingering = {
      until,
      end() {
        cancel();
        unsubscribe();
      },
    };
    earlier?.end();
  }

  protected override get showsParts(): boolean {
    return this.#selected !== undefined || this.partitions.length > 1;
  }

  protected override get isReadable(): boolean {
    return this.#selected ? this.#selected.synced && super.isReadable : this.partitions.every(({ synced }) => synced);
  }

  protected override get isLive(): boolean {
    return (this.#selected?.state ?? 'live') === 'live' && super.isLive;
  }

  protected start(): void {
    const { scope } = this;
    this.#owner.onStart(scope);
    scope.defer(onAbort(this.cluster.signal, scope.abort));
    if (scope.signal.aborted) return;
    scope.defer(() => this.releaseAll());
    scope.defer(() => this.#lingering?.end());
    const { namespaces = [ALL_NAMESPACES], namespaceSelector } = this.query;
    if (namespaceSelector === undefined) for (const namespace of namespaces) this.#watch(namespace);
    else this.#followNamespaces(namespaceSelector);
  }

  #watch(namespace: string): void {
    const only = namespace === ALL_NAMESPACES ? undefined : namespace;
    this.attach(namespace, new ReflectorCache(this.description, this.cluster, this.query, only));
  }

  #followNamespaces(labelSelector: string): void {
    const query = toQuery(Namespaces, { labelSelector, metadataOnly: true, dropManagedFields: true });
    const selected = (this.#selected = this.#owner.cacheFor(query));
    const onChanges = (batch: Batch<unknown>): void => {
      for (const delta of batch) {
        const { name } = identityIn(delta);
        if (!delta.previous) this.#watch(name);
        else if (!delta.next) this.detach(name);
      }
      this.updateState();
    };
    const onStatus = (): void => (selected.state === 'stopped' ? this.scope.abort() : this.updateState());
    onChanges(selected.snapshot());
    this.scope.defer(selected.subscribe({ onChanges, onStatus, onError: (error) => this.report(error) }));
  }
}
