// The server checks a user's rights only when a watch opens. A cache that lingers can thus go on receiving objects after
// those rights have been withdrawn. So a handle of an impersonated user is admitted to such a cache only after a check.
import { readList, toCollection } from '../../client/cluster/index.js';
import { Cache, type Doubt, type Need, type Region, type Segment } from '../cache/index.js';
import type { CacheStatus } from '../reflector/index.js';
import type { InformerCache } from './informer.js';
import type { Query } from './query.js';
import type { SharedCache } from './shared-cache.js';

/** It shows nothing until the server has answered. Then it mirrors the lingering cache, or else a new one. */
export class AdmittedCache<T> extends Cache<T> implements InformerCache<T> {
  readonly query: Query<T>;
  readonly #replace: () => SharedCache<T>;
  #cache: SharedCache<T>;
  #isAdmitted = false;

  /** `replace` takes `lingering` out of use, and gives its successor. That reports a refusal, and recovers, as any cache does. */
  constructor(lingering: SharedCache<T>, replace: () => SharedCache<T>) {
    super(lingering.description);
    this.query = lingering.query;
    this.#cache = lingering;
    this.#replace = replace;
  }

  override get status(): CacheStatus {
    return this.#isAdmitted ? this.#cache.status : super.status;
  }

  override get inputs(): SharedCache<T>[] {
    return [this.#cache];
  }

  get shares(): SharedCache<T>[] {
    return this.inputs;
  }

  override get isStarting(): boolean {
    return !this.#isAdmitted || this.#cache.isStarting;
  }

  override doubt(region: Region, need: Need): Doubt | undefined {
    return this.synced ? this.#cache.doubt(region, need) : super.doubt(region, need);
  }

  segments(region: Region): Segment<T>[] {
    return this.synced ? this.#cache.segments(region) : [];
  }

  inCluster(): SharedCache<T> {
    return this.#cache;
  }

  protected override indexed(): SharedCache<T>[] {
    return this.#isAdmitted ? this.inputs : [];
  }

  protected start(): void {
    const { scope } = this;
    const lingering = this.#cache;
    const release = lingering.subscribe({ onStatus: () => lingering.state === 'stopped' && scope.abort() });
    scope.defer(release);
    void mayStillList(lingering, scope.signal).then((isAllowed) => {
      if (scope.signal.aborted) return;
      this.#mirror(isAllowed ? lingering : this.#replace());
      release();
    });
  }

  #mirror(cache: SharedCache<T>): void {
    this.#cache = cache;
    this.#isAdmitted = true;
    for (const indexer of this.indexers) cache.addIndex(indexer);
    const onStatus = (): void => this.enter(cache.state, cache.served);
    this.scope.defer(
      cache.subscribe({ onChanges: (batch) => this.publish(batch), onStatus, onError: (error) => this.report(error) }),
    );
    onStatus();
  }
}

/** Asks for one object of each namespace from which the cache has received any. */
async function mayStillList<T>(cache: SharedCache<T>, signal: AbortSignal): Promise<boolean> {
  const { resource, labelSelector, fieldSelector } = cache.query;
  const lists = cache.inputs
    .filter(({ synced, served }) => synced && served !== false)
    .map(({ namespace }) => {
      const collection = toCollection(resource, { namespace, labelSelector, fieldSelector, metadataOnly: true });
      return readList(cache.cluster.client, collection, { pageSize: 1, limit: 1, signal }, () => undefined);
    });
  return (await Promise.allSettled(lists)).every(({ status }) => status === 'fulfilled');
}
