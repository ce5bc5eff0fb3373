import { checkCluster, type Cluster } from '../cluster/index.js';
import { checkArgument, checkOptions, is } from '../arguments/index.js';
import type { CacheStatus } from '../reflector/index.js';
import type { KubeObject, Resource } from '../resources/index.js';
import { Informer, type HandleOptions } from './informer.js';
import { QUERY_RULES, queryKey, toQuery, type QueryOptions, type Received } from './query.js';
import { SharedCache } from './shared-cache.js';

/** Options of `SharedInformerFactory.informer()`. `Source` is what the server sends, and `T` what is cached. */
export interface InformerOptions<
  Source,
  T = Source,
  MetadataOnly extends boolean = boolean,
  IndexName extends string = string,
>
  extends QueryOptions<Source, T, MetadataOnly>, HandleOptions<NoInfer<T>, IndexName> {}

/** One running cache, for health checks and metrics. */
export interface CacheSummary {
  readonly resource: Resource;
  /** Undefined for all. */
  readonly namespaces: readonly string[] | undefined;
  readonly size: number;
  readonly status: CacheStatus;
}

const RULES = { ...QUERY_RULES, indexes: is.object, resyncMs: is.interval, signal: is.signal };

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
    checkOptions(options, RULES);
    const query = toQuery(resource, options);
    const key = queryKey(query);
    const cache =
      (this.#caches.get(key) as SharedCache<T> | undefined) ??
      new SharedCache(this.cluster, query, () => this.#caches.delete(key));
    const informer = new Informer<T, IndexName>(cache, options, this.#lifetime.signal, this.cluster.signal);
    if (informer.status.state !== 'stopped') this.#caches.set(key, cache);
    return informer;
  }

  /** The caches that are running now. */
  caches(): CacheSummary[] {
    return Array.from(this.#caches.values(), ({ query: { resource, namespaces }, store, synced, status }) => ({
      resource,
      namespaces,
      size: synced ? store.size : 0,
      status,
    }));
  }

  /** @internal The running caches of a resource, in any of its versions. */
  cachesOf({ group, plural }: Resource): SharedCache<unknown>[] {
    return [...this.#caches.values()].filter(
      ({ query: { resource } }) => resource.group === group && resource.plural === plural,
    );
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
