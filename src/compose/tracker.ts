// Records what a function reads of caches, and says when that changes. Derived caches and controllers both use it.
import { toHandle, type CacheHandle, type ReadableCache, type Region } from '../cache/index.js';
import { BY_KEY, type Dependency } from './dependents.js';
import { Input, type Lookup } from './input.js';
import { Reader, type Read } from './reader.js';

/** What the owner of a tracker can hear of. None of these may call a user's listener. */
export interface TrackerHooks {
  /** A cache is about to be read. This may throw, which refuses the read. */
  onRead?(handle: CacheHandle<unknown>, record: ReadRecord): void;
  /** A cache has come into use, or gone out of it. */
  onUse?(handle: CacheHandle<unknown>, isInUse: boolean): void;
  /** The status of a cache that is in use may have changed. */
  onStatus?(): void;
}

/** The reads of one derived cache or one controller. */
export class ReadTracker {
  readonly #hooks: TrackerHooks;
  readonly #inputs = new Map<CacheHandle<unknown>, { readonly input: Input; unfollow(): void }>();
  /** The records that met a cache, or a part of one, that had not synced. */
  readonly #waiting = new Map<ReadRecord, { readonly handle: CacheHandle<unknown>; readonly region: Region }>();
  /** Whether any run has read a cache that may hold a Secret's data. A message must not quote what such a run throws. */
  sawSecrets = false;

  constructor(hooks: TrackerHooks = {}) {
    this.#hooks = hooks;
  }

  /** The caches of which some record holds a read. */
  get inputs(): CacheHandle<unknown>[] {
    return [...this.#inputs.keys()];
  }

  /**
   * Begins the record of one run. `onChange` is called once, as soon as something that the run has read changes or
   * syncs, even if the run is still going. A `get` that names no cluster looks in `cluster`.
   *
   * Release the record of the last run after this one, or the indexes that both need would be built again.
   */
  begin(onChange: () => void, cluster?: string): ReadRecord {
    return new ReadRecord(this, onChange, cluster);
  }

  /** @internal */
  open(handle: CacheHandle<unknown>, record: ReadRecord): void {
    this.#hooks.onRead?.(handle, record);
    this.sawSecrets ||= handle.cache.origin().sawSecrets ?? false;
  }

  /** @internal The input for one more read of `handle`. */
  acquire(handle: CacheHandle<unknown>): Input {
    const input = this.#inputs.get(handle)?.input ?? this.#follow(handle);
    input.users++;
    return input;
  }

  /** @internal */
  release(input: Input): void {
    if (--input.users > 0) return;
    this.#inputs.get(input.handle)?.unfollow();
    this.#inputs.delete(input.handle);
    input.release();
    this.#hooks.onUse?.(input.handle, false);
  }

  /** @internal */
  wait(record: ReadRecord, handle: CacheHandle<unknown>, region: Region): void {
    if (!this.#waiting.has(record)) this.#waiting.set(record, { handle, region });
  }

  /** @internal */
  forget(record: ReadRecord): void {
    this.#waiting.delete(record);
  }

  #follow(handle: CacheHandle<unknown>): Input {
    const input = new Input(handle);
    const onStatus = (): void => {
      for (const [record, awaited] of this.#waiting) {
        if (awaited.handle === handle && !handle.cache.unsynced(awaited.region)) record.invalidate();
      }
      this.#hooks.onStatus?.();
    };
    const unfollow = handle.follow({
      onChanges: (batch) => input.dependents.invalidate(batch),
      onStatus,
      onError: onStatus,
    });
    this.#inputs.set(handle, { input, unfollow });
    this.#hooks.onUse?.(handle, true);
    return input;
  }
}

/** What one run of a function has read. */
export class ReadRecord {
  readonly #tracker: ReadTracker;
  readonly #cluster: string | undefined;
  #onChange: (() => void) | undefined;
  #reads: (Dependency & { readonly input: Input })[] | undefined = [];
  /** Whether the run has read something that had not synced. Its result is then worthless, even if it caught the error. */
  isBlocked = false;

  /** @internal */
  constructor(tracker: ReadTracker, onChange: () => void, cluster: string | undefined) {
    this.#tracker = tracker;
    this.#onChange = onChange;
    this.#cluster = cluster;
  }

  /** The `read` for the run. After {@link release} it still reads, but records nothing. */
  get read(): Read {
    return <T>(cache: ReadableCache<T>) => {
      const handle = toHandle("read's argument", cache);
      this.#tracker.open(handle, this);
      return new Reader(this, handle, this.#cluster);
    };
  }

  /** Forgets all that was read. */
  release(): void {
    for (const read of this.#reads ?? []) {
      read.input.dependents.remove(read);
      this.#tracker.release(read.input);
    }
    this.#tracker.forget(this);
    this.#reads = this.#onChange = undefined;
  }

  /** @internal */
  invalidate(): void {
    const onChange = this.#onChange;
    this.#onChange = undefined;
    onChange?.();
  }

  /** @internal */
  record<R>(handle: CacheHandle<unknown>, region: Region, look: (input: Input) => Lookup<R>): R {
    const input = this.#tracker.acquire(handle);
    const isSynced = !handle.cache.unsynced(region);
    const { answer, indexer, values, cluster, selector } = isSynced ? look(input) : (NOT_YET as Lookup<R>);
    if (this.#reads) {
      const read = { reader: this, input, indexer, values, cluster, selector };
      // Most runs read one thing, and `push` would make room for seventeen.
      if (this.#reads.length === 0) this.#reads = [read];
      else this.#reads.push(read);
      input.dependents.add(read);
      if (!isSynced) this.#tracker.wait(this, handle, region);
    } else {
      this.#tracker.release(input);
    }
    this.isBlocked ||= !isSynced;
    if (!isSynced) handle.requireSynced(region);
    return answer;
  }
}

/** No change can be seen by a read that got no answer. It waits for the sync instead. */
const NOT_YET: Lookup<unknown> = { answer: undefined, indexer: BY_KEY, values: [] };
