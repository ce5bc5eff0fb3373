// A cache made of other caches, which can come and go while it runs. It passes on what they say, and sums up their status.
// A subclass knows what the partitions stand for: the namespaces of a query, or the clusters of a set.
import { show } from '../../base/arguments/index.js';
import type { KubeError } from '../../base/errors/index.js';
import type { CacheStatus } from '../reflector/index.js';
import type { Departure } from '../store/index.js';
import { Cache, mapBatch, type Batch } from './cache.js';
import type { Need } from './doubt.js';
import { errorOfPart, summarize } from './status.js';

/** Adds the name of a partition to what that says. */
export interface Attribution<T> {
  changes(batch: Batch<T>, name: string): Batch<T>;
  error(error: KubeError, name: string): KubeError;
  status(status: CacheStatus, name: string): CacheStatus;
}

/** It is live when all its partitions are. */
export abstract class PartitionedCache<T, Partition extends Cache<T>> extends Cache<T> {
  /** What a message calls a partition. */
  protected abstract readonly noun: string;
  /** Needed where objects and errors do not tell by themselves which partition they are from. */
  protected readonly attribution: Attribution<T> | undefined;
  protected readonly partitions = new Map<string, Partition>();
  // The names of some partitions. A change in one of thousands must not cost a look at them all.
  protected readonly notLive = new Set<string>();
  protected readonly unsynced = new Set<string>();
  readonly #served = new Set<string>();
  readonly #notServed = new Set<string>();
  readonly #unsubscribes = new Map<string, () => void>();

  override get status(): CacheStatus {
    const parts = Array.from(
      this.partitions,
      ([name, { status }]) => [name, this.attribution?.status(status, name) ?? status] as const,
    );
    const { lastError = this.#awaited(), ...counts } = summarize(parts.map(([, status]) => status));
    const { served } = this;
    return {
      ...super.status,
      lastError,
      ...counts,
      ...(served !== undefined && { served }),
      parts: Object.fromEntries(parts),
    };
  }

  override get isStarting(): boolean {
    for (const name of this.notLive) if (this.partitions.get(name)?.isStarting) return true;
    return false;
  }

  override get inputs(): Partition[] {
    return [...this.partitions.values()];
  }

  /** Whether it can be read for the first time. One partition is enough, so that a dead one holds up no other. */
  protected get isReadable(): boolean {
    return this.partitions.size === 0 || this.unsynced.size < this.partitions.size;
  }

  protected get isLive(): boolean {
    return this.notLive.size === 0;
  }

  protected override meets(need: Need): boolean {
    return super.meets(need) && (need === 'readable' || this.unsynced.size === 0);
  }

  protected override indexed(): Partition[] {
    return this.inputs;
  }

  /** Adds a partition. The caller ends with {@link updateState}. */
  protected attach(name: string, partition: Partition): void {
    this.partitions.set(name, partition);
    for (const indexer of this.indexers) partition.addIndex(indexer);
    this.#classify(name);
    this.#passOn(partition.snapshot(), name);
    const unsubscribe = partition.subscribe({
      onChanges: (batch) => this.#passOn(batch, name),
      onError: (error) => this.report(this.attribution?.error(error, name) ?? error),
      onStatus: () => {
        this.#classify(name);
        this.updateState();
      },
    });
    this.#unsubscribes.set(name, unsubscribe);
  }

  /** Removes a partition, and tells that its objects have left. The caller ends with {@link updateState}. */
  protected detach(name: string, departure: Departure): void {
    const partition = this.partitions.get(name);
    if (!partition) return;
    const gone = mapBatch(partition.snapshot(), ({ next }) => next && { previous: next, next: undefined, departure });
    for (const indexer of this.indexers) partition.removeIndex(indexer);
    this.#unsubscribes.get(name)?.();
    this.#unsubscribes.delete(name);
    this.partitions.delete(name);
    this.#classify(name);
    this.#passOn(gone, name);
    partition.wakeWaiters();
  }

  /** Lets go of every partition when the cache stops. What they hold stays readable. */
  protected releaseAll(): void {
    for (const unsubscribe of this.#unsubscribes.values()) unsubscribe();
  }

  protected updateState(): void {
    if (this.scope.signal.aborted) return;
    const state = this.isLive ? 'live' : this.synced || this.isReadable ? 'stale' : 'syncing';
    this.enter(state, this.#served.size + this.#notServed.size > 0 ? this.#served.size > 0 : undefined);
  }

  #passOn(batch: Batch<T>, name: string): void {
    this.publish(this.attribution?.changes(batch, name) ?? batch);
  }

  #classify(name: string): void {
    const partition = this.partitions.get(name);
    const note = (names: Set<string>, applies: boolean): unknown => (applies ? names.add(name) : names.delete(name));
    note(this.notLive, partition !== undefined && partition.state !== 'live');
    note(this.unsynced, partition?.synced === false);
    note(this.#served, partition?.served === true);
    note(this.#notServed, partition?.served === false);
  }

  /** Why it is stale although nothing has failed. */
  #awaited(): KubeError | undefined {
    const [name] = this.notLive;
    const partition = name === undefined ? undefined : this.partitions.get(name);
    if (!partition || this.state !== 'stale') return undefined;
    return errorOfPart(partition, `The ${this.noun} ${show(name)} has not synced yet`, undefined);
  }
}
