import { onAbort } from '../../base/cancellation/index.js';
import { checkCluster, type Cluster } from '../../client/cluster/index.js';
import { checkArgument, checkOptions } from '../../base/arguments/index.js';
import type { CacheStatus } from '../reflector/index.js';
import type { ObjectOf, Resource } from '../../objects/resources/index.js';
import { AdmittedCache } from './admitted-cache.js';
import { Informer, INFORMER_RULES, type InformerCache, type InformerHandleOptions } from './informer.js';
import { isLingering, stopLingering } from './linger.js';
import { QUERY_RULES, queryKey, toQuery, type Query, type QueryOptions, type Received } from './query.js';
import { FixedNamespacesCache, SelectedNamespacesCache } from './namespaces.js';
import type { SharedCache } from './shared-cache.js';

/** Options of `SharedInformerFactory.informer()`. `Source` is what the server sends, and `T` what is cached. */
export interface InformerOptions<
  Source,
  T = Source,
  MetadataOnly extends boolean = boolean,
  IndexName extends string = string,
>
  extends QueryOptions<Source, T, MetadataOnly>, InformerHandleOptions<NoInfer<T>, IndexName> {}

/** One running cache, for health checks and metrics. */
export interface CacheSummary {
  readonly resource: Resource;
  /** Undefined for all, and for those that a `namespaceSelector` chooses. */
  readonly namespaces: readonly string[] | undefined;
  readonly size: number;
  readonly status: CacheStatus;
}

/** The rules for {@link InformerOptions}. */
export const INFORMER_OPTION_RULES = { ...QUERY_RULES, ...INFORMER_RULES };

/** Hands out informers. Those with equal queries share one watch and one cache. */
export class SharedInformerFactory implements Disposable, AsyncDisposable {
  /** The cluster that it watches. */
  readonly cluster: Cluster;
  readonly #caches = new Map<string, SharedCache<unknown>>();
  readonly #lifetime = new AbortController();

  constructor(cluster: Cluster) {
    checkCluster(cluster);
    this.cluster = cluster;
  }

  /**
   * Starts an informer, or joins the cache of an equal query: the same resource, namespaces, selectors, `metadataOnly`
   * and `dropManagedFields`, and the very same `filter` and `transform`. Each call gives a handle that stops on its own.
   */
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
    return new Informer<T, IndexName>(this.join(toQuery(resource, options)), options);
  }

  /** The caches that are running now. */
  caches(): CacheSummary[] {
    return this.running.map(({ query: { resource, namespaces }, size, status }) => ({
      resource,
      namespaces,
      size,
      status,
    }));
  }

  /** @internal */
  get running(): SharedCache<unknown>[] {
    return [...this.#caches.values()];
  }

  /** @internal The cache for a new handle. */
  join<T>(query: Query<T>): InformerCache<T> {
    const cache = this.cacheFor(query);
    if (!this.cluster.isImpersonating || !isLingering(cache)) return cache;
    return new AdmittedCache(cache, () => {
      this.#forget(cache);
      stopLingering(cache);
      return this.cacheFor(query);
    });
  }

  /** @internal The running cache of a query, or a new one, which is shared from when it starts. */
  cacheFor<T>(query: Query<T>): SharedCache<T> {
    const key = queryKey(query);
    const running = this.#caches.get(key) as SharedCache<T> | undefined;
    if (running) return running;
    const Type = query.namespaceSelector === undefined ? FixedNamespacesCache : SelectedNamespacesCache;
    const cache: SharedCache<T> = new Type(this.cluster, query, {
      cacheFor: (other) => this.cacheFor(other),
      onStart: (scope) => {
        this.#caches.set(key, cache);
        scope.defer(() => this.#forget(cache));
        scope.defer(onAbort(this.#lifetime.signal, scope.abort));
      },
    });
    return cache;
  }

  /** Stops every handle, and any that is made later. */
  stop(): void {
    this.#lifetime.abort();
  }

  /** Stops the factory at the end of a `using` block. */
  [Symbol.dispose](): void {
    this.stop();
  }

  /** Stops the factory at the end of an `await using` block. */
  [Symbol.asyncDispose](): Promise<void> {
    this.stop();
    return Promise.resolve();
  }

  /** Takes a cache out of use, but not its successor. */
  #forget<T>(cache: SharedCache<T>): void {
    const key = queryKey(cache.query);
    if (this.#caches.get(key) === cache) this.#caches.delete(key);
  }
}

/** Throws unless `informers` is a factory. The usual slips are to pass the cluster, or a set where one cluster is needed. */
export function checkFactory(informers: SharedInformerFactory): void {
  checkArgument('informers', informers, {
    expected: 'a SharedInformerFactory, as from new SharedInformerFactory(cluster)',
    test: (value) => value instanceof SharedInformerFactory,
  });
}
