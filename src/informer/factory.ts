import { onAbort } from '../cancellation/index.js';
import { checkCluster, type Cluster } from '../cluster/index.js';
import { checkArgument, checkOptions, is } from '../arguments/index.js';
import type { CacheStatus } from '../reflector/index.js';
import type { KubeObject, Resource } from '../resources/index.js';
import { Informer, INFORMER_RULES, type InformerHandleOptions } from './informer.js';
import { QUERY_RULES, queryKey, toQuery, type Query, type QueryOptions, type Received } from './query.js';
import { SharedCache } from './shared-cache.js';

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
    Kind extends KubeObject,
    MetadataOnly extends boolean = false,
    T = Received<Kind, MetadataOnly>,
    IndexName extends string = string,
  >(
    resource: Resource<Kind>,
    options: InformerOptions<Received<Kind, MetadataOnly>, T, MetadataOnly, IndexName> = {},
  ): Informer<NoInfer<T>, NoInfer<IndexName>> {
    checkOptions(options, INFORMER_OPTION_RULES);
    return new Informer<T, IndexName>(this.cacheFor(toQuery(resource, options)), options);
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

  /** @internal The running cache of a query, or a new one, which is shared from when it starts. */
  cacheFor<T>(query: Query<T>): SharedCache<T> {
    const key = queryKey(query);
    const running = this.#caches.get(key) as SharedCache<T> | undefined;
    if (running) return running;
    const cache: SharedCache<T> = new SharedCache(this.cluster, query, {
      cacheFor: (other) => this.cacheFor(other),
      onStart: (scope) => {
        this.#caches.set(key, cache);
        scope.defer(() => this.#caches.delete(key));
        scope.defer(onAbort(this.#lifetime.signal, scope.abort));
      },
    });
    return cache;
  }

  /** @internal The running caches of a resource, in any of its versions. */
  cachesOf({ group, plural }: Resource): SharedCache<unknown>[] {
    return this.running.filter(({ query: { resource } }) => resource.group === group && resource.plural === plural);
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
}

/** Throws unless `informers` is a factory. The usual slip is to pass the cluster. */
export function checkFactory(informers: SharedInformerFactory): void {
  checkArgument('informers', informers, {
    expected: 'a SharedInformerFactory',
    test: (value) => is.function.test((value as Partial<SharedInformerFactory> | null | undefined)?.informer),
  });
}
