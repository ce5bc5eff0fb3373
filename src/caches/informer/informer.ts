import { checkOptions, is } from '../../base/arguments/index.js';
import {
  CacheHandle,
  DEADLINE_RULES,
  HANDLE_RULES,
  mapBatch,
  type Cache,
  type DeadlineOptions,
  type HandleOptions,
} from '../cache/index.js';
import type { Status } from '../../base/errors/index.js';
import { keyOf, type KubeObject, type Resource } from '../../objects/resources/index.js';
import { every } from '../../base/time/index.js';
import { expectWrite } from './caught-up.js';
import { linger } from './linger.js';
import type { Query } from './query.js';
import type { SharedCache } from './shared-cache.js';

/** The options that belong to one informer, and not to the query that it shares. */
export interface InformerHandleOptions<T, IndexName extends string = string> extends HandleOptions<T, IndexName> {
  /** Repeats every cached object as an update this often, marked `resync`. It makes no request. */
  readonly resyncMs?: number | undefined;
  /** Keeps the cache running this long after the handle stops, so that the next handle need not list again. */
  readonly lingerMs?: number | undefined;
}

/** The rules for {@link InformerHandleOptions}. */
export const INFORMER_RULES = { ...HANDLE_RULES, resyncMs: is.interval, lingerMs: is.duration };

/** The cache of a query, on one cluster or on a set of them. */
export interface InformerCache<T> extends Cache<T> {
  readonly query: Query<T>;
  inCluster(cluster: string | undefined): SharedCache<T>;
  /** Its cache in each cluster. */
  readonly shares: readonly SharedCache<T>[];
}

/** Some writes show only in the next bookmark, which comes once a minute. */
const CAUGHT_UP_TIMEOUT_MS = 90_000;

/** A handle on a shared cache, from `SharedInformerFactory.informer()`. Its listeners and indexes are its own. */
export class Informer<T = KubeObject, IndexName extends string = string> extends CacheHandle<T, IndexName> {
  /** @internal */
  readonly shared: InformerCache<T>;

  /** @internal */
  constructor(cache: InformerCache<T>, options: InformerHandleOptions<T, IndexName>) {
    super(cache, options);
    this.shared = cache;
    const { resyncMs, lingerMs } = options;
    if (this.scope.signal.aborted) return;
    if (resyncMs) this.scope.defer(every(cache.description.clock, resyncMs, () => this.#resync()));
    if (lingerMs) this.scope.defer(() => cache.shares.forEach((share) => linger(share, lingerMs)));
  }

  /** The resource that it watches. */
  get resource(): Resource {
    return this.shared.query.resource;
  }

  /**
   * Resolves once the cache reflects a write, given the server's answer to it. An object that neither matches the query
   * nor is cached is reflected already, and a deleted one when it has left the cache or has a `deletionTimestamp`.
   * The default timeout is 90 s. An informer of a `ClusterSet` needs the name of the `cluster` that was written to.
   */
  async caughtUp(
    written: KubeObject | Status,
    options: DeadlineOptions & { readonly cluster?: string | undefined } = {},
  ): Promise<void> {
    const { hasClusters } = this.shared.description.keySpace;
    checkOptions<DeadlineOptions>(options, { ...DEADLINE_RULES, ...(hasClusters && { cluster: is.string }) });
    const { timeoutMs = CAUGHT_UP_TIMEOUT_MS, signal, cluster } = options;
    const cache = this.shared.inCluster(cluster);
    const isShown = expectWrite(cache, written);
    const key = written.kind === 'Status' ? (written as Status).details?.name : keyOf((written as KubeObject).metadata);
    await this.until(() => cache.synced && isShown(), `has not caught up with ${key ?? 'the write'}`, {
      timeoutMs,
      signal,
    });
  }

  #resync(): void {
    // Resyncs would otherwise pile up behind listeners that need longer than the interval.
    if (this.isDelivering) return;
    this.send(mapBatch(this.shared.snapshot(), (delta) => delta.next && { ...delta, previous: delta.next }));
  }
}
