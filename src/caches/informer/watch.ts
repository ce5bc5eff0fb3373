import { checkCluster, type Cluster } from '../../client/cluster/index.js';
import { checkOptions, is } from '../../base/arguments/index.js';
import { isPermanent, warn, type KubeError } from '../../base/errors/index.js';
import type { WatchEvent } from '../cache/index.js';
import type { CacheStatus } from '../reflector/index.js';
import type { ObjectOf, Resource } from '../../objects/resources/index.js';
import { Scope } from '../../base/cancellation/index.js';
import { iterate, type EventIterator } from '../../client/watch-stream/index.js';
import { SharedInformerFactory } from './factory.js';
import { Informer } from './informer.js';
import { QUERY_RULES, toQuery, type QueryOptions, type Received } from './query.js';

/** Options of {@link watch}. */
export interface WatchOptions<Source, T = Source, MetadataOnly extends boolean = boolean> extends QueryOptions<
  Source,
  T,
  MetadataOnly
> {
  /** Ends the iteration. */
  readonly signal?: AbortSignal | undefined;
  /** Called when the watch goes live, goes stale or stops. */
  readonly onStatus?: ((status: CacheStatus) => unknown) | undefined;
  /** Hears of each failure that the watch is recovering from. Default: a rate-limited process warning. */
  readonly onError?: ((error: KubeError) => unknown) | undefined;
}

const RULES = { ...QUERY_RULES, signal: is.signal, onStatus: is.function, onError: is.function };

/**
 * The existing objects as ADDED, then every change, across any reconnection. Leaving the loop closes the watch.
 * It throws only before its first sync, on what a retry will not cure, such as a 403.
 *
 * @example
 * ```ts
 * for await (const { type, object } of watch(cluster, Pods, { namespace: 'shop' })) console.log(type, object.metadata.name);
 * ```
 */
export function watch<
  R extends Resource,
  MetadataOnly extends boolean = false,
  T = Received<ObjectOf<R>, MetadataOnly>,
>(
  cluster: Cluster,
  resource: R,
  options: WatchOptions<Received<ObjectOf<R>, MetadataOnly>, T, MetadataOnly> = {},
): EventIterator<WatchEvent<NoInfer<T>>> {
  checkCluster(cluster);
  checkOptions(options, RULES);
  const cache = new SharedInformerFactory(cluster).cacheFor(toQuery(resource, options));
  const { signal, onStatus, onError = (error: KubeError): void => warn(error, cache, cluster.clock) } = options;
  const scope = new Scope(signal, cluster.signal);
  return iterate(scope, async function* () {
    const informer = new Informer(cache, { signal: scope.signal });
    const events = informer.events();
    if (onStatus) informer.on('status', onStatus);
    // What ends the loop is thrown, and not reported as well.
    informer.on('error', (error) => (cache.synced || !isPermanent(error) ? onError(error) : undefined));
    // Not `synced()`, with which one slow namespace of a selector would hold up the others.
    await informer.until(() => true, 'has not synced', {});
    yield* events;
  });
}
