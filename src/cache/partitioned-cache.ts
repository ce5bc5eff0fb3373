// A cache made of other caches, one for each namespace or cluster. Partitions can come and go while it runs.
import { show } from '../arguments/index.js';
import { KubeError } from '../errors/index.js';
import type { CacheStatus } from '../reflector/index.js';
import { compareVersions } from '../resources/index.js';
import { Cache, mapBatch, type Batch, type CacheDescription, type Segment } from './cache.js';
import type { Region } from './key.js';
import { errorOfPart, summarize } from './status.js';

/** The name of a partition that holds every namespace. */
export const ALL_NAMESPACES = '';

/** The base of an informer's cache. It is live when all its partitions are. */
export abstract class PartitionedCache<T, Partition extends Cache<T> = Cache<T>> extends Cache<T> {
  readonly #by: keyof Region;
  readonly #partitions = new Map<string, Partition>();
  readonly #unsubscribes = new Map<string, () => void>();

  constructor(description: CacheDescription, by: keyof Region) {
    super(description);
    this.#by = by;
  }

  get status(): CacheStatus {
    const parts = Array.from(this.#partitions, ([name, partition]) => [name, this.#statusOf(name, partition)] as const);
    const statuses = parts.map(([, status]) => status);
    const versions = statuses.map(({ resourceVersion }) => resourceVersion).sort(compareVersions);
    const summary = summarize(statuses);
    return {
      state: this.state,
      since: this.since,
      // The versions of two clusters cannot be compared.
      resourceVersion: this.#by === 'cluster' || versions.includes(undefined) ? undefined : versions[0],
      ...summary,
      lastError: summary.lastError ?? this.#awaited(),
      ...(this.served !== undefined && { served: this.served }),
      ...(this.showsParts && { parts: Object.fromEntries(parts) }),
    };
  }

  override get isStarting(): boolean {
    return this.partitions.some(({ isStarting }) => isStarting);
  }

  override unsynced(region: Region): CacheStatus | undefined {
    const name = region[this.#by];
    const partition = name === undefined ? undefined : this.#partitions.get(name);
    return super.unsynced(region) ?? partition?.unsynced(region);
  }

  segments(region: Region): Segment<T>[] {
    const name = region[this.#by];
    const isOne = name !== undefined && !this.#partitions.has(ALL_NAMESPACES);
    const segments: Segment<T>[] = [];
    for (const each of isOne ? [name] : this.#partitions.keys()) {
      const partition = this.#partitions.get(each);
      for (const segment of partition?.synced ? partition.segments(region) : []) {
        segments.push(this.#by === 'cluster' ? { cluster: each, store: segment.store } : segment);
      }
    }
    return segments;
  }

  /** The partition of that name, or the one that holds all. */
  partition(name: string | undefined): Partition | undefined {
    return this.#partitions.get(name ?? ALL_NAMESPACES) ?? this.#partitions.get(ALL_NAMESPACES);
  }

  protected get partitions(): Partition[] {
    return [...this.#partitions.values()];
  }

  /** Whether `status.parts` says anything that the rest of the status does not. */
  protected get showsParts(): boolean {
    return true;
  }

  /** Whether it can be read for the first time. One partition is enough, so that a dead one holds up no other. */
  protected get isReadable(): boolean {
    return this.#partitions.size === 0 || this.partitions.some(({ synced }) => synced);
  }

  protected get isLive(): boolean {
    return this.partitions.every(({ state }) => state === 'live');
  }

  protected indexed(): Partition[] {
    return this.partitions;
  }

  /** Adds a partition. The caller ends with {@link updateState}. */
  protected attach(name: string, partition: Partition): void {
    this.#partitions.set(name, partition);
    for (const indexer of this.indexers) partition.addIndex(indexer);
    this.#forward(name, partition.snapshot());
    const unsubscribe = partition.subscribe({
      onChanges: (batch) => this.#forward(name, batch),
      onStatus: () => this.updateState(),
      onError: (error) => this.report(this.#by === 'cluster' ? inCluster(name, partition, error) : error),
    });
    this.#unsubscribes.set(name, unsubscribe);
  }

  /** Removes a partition, and tells of its objects as detached. The caller ends with {@link updateState}. */
  protected detach(name: string): void {
    const snapshot = this.#partitions.get(name)?.snapshot() ?? [];
    for (const indexer of this.indexers) this.#partitions.get(name)?.removeIndex(indexer);
    this.#release(name);
    this.#partitions.delete(name);
    this.#forward(
      name,
      mapBatch(snapshot, ({ next }) => next && { previous: next, next: undefined, detached: true }),
    );
  }

  /** Lets go of every partition when the cache stops. What they hold stays readable. */
  protected releaseAll(): void {
    for (const name of this.#partitions.keys()) this.#release(name);
  }

  protected updateState(): void {
    if (this.scope.signal.aborted) return;
    const served = this.partitions.flatMap(({ served }) => served ?? []);
    const state = this.isLive ? 'live' : this.synced || this.isReadable ? 'stale' : 'syncing';
    this.enter(state, served.length > 0 ? served.includes(true) : undefined);
  }

  #release(name: string): void {
    this.#unsubscribes.get(name)?.();
    this.#unsubscribes.delete(name);
  }

  #forward(name: string, batch: Batch<T>): void {
    this.publish(this.#by === 'cluster' ? mapBatch(batch, (delta) => ({ ...delta, cluster: name })) : batch);
  }

  /** Why it is stale although nothing has failed. */
  #awaited(): KubeError | undefined {
    const [name, partition] = [...this.#partitions].find(([, { state }]) => state !== 'live') ?? [];
    if (!partition || this.state !== 'stale') return undefined;
    return errorOfPart(partition, `The ${this.#by} ${show(name)} has not synced yet`, undefined);
  }

  #statusOf(name: string, partition: Partition): CacheStatus {
    const { status } = partition;
    if (status.state === 'live' || this.#by !== 'cluster') return status;
    const error = status.state === 'stopped' ? CLOSED : status.lastError;
    return { ...status, lastError: error && inCluster(name, partition, error) };
  }
}

const CLOSED = new KubeError('STOPPED', 'The cluster was closed');

function inCluster(name: string, partition: object, error: KubeError): KubeError {
  return errorOfPart(partition, `In the cluster ${show(name)}`, error);
}
