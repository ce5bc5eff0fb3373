// Records what a function reads of caches, and says when that changes. Derived caches, controllers and webhooks use it.
import { KubeError } from '../../base/errors/index.js';
import { Waiters, type Batch, type CacheDelta, type CacheHandle, type Doubt, type Need } from '../cache/index.js';
import { BY_KEY, Dependents, type Dependency, type Filing } from './dependents.js';
import { readFor, type Question, type Read, type Recorder } from './reader.js';

/** How the owner of a tracker reads, and what it hears of. None of these may call a user's listener. */
export interface TrackerOptions {
  readonly need: Need;
  /** A cache is about to be read. This may throw, which refuses the read. */
  onRead?(handle: CacheHandle<unknown>, record: ReadRecord): void;
  /** A look-up has no answer. It throws after this. */
  onDoubt?(doubt: Doubt): void;
  /** A cache has come into use, or gone out of it. */
  onUse?(handle: CacheHandle<unknown>, isInUse: boolean): void;
  /** The status of a cache that is in use may have changed. */
  onStatus?(handle: CacheHandle<unknown>): void;
  /** A cache that is in use has changed, and each delta has to go to `visit`. Default: at once. */
  onChanges?(batch: Batch<unknown>, visit: (delta: CacheDelta<unknown>) => void): void;
}

/** One cache that is in use. */
interface Input {
  readonly handle: CacheHandle<unknown>;
  readonly dependents: Dependents;
  readonly unfollow: () => void;
}

/** The reads of one derived cache, one controller or one request. */
export class ReadTracker {
  readonly options: TrackerOptions;
  /** The caches of which some record holds a read. */
  readonly inputs = new Map<CacheHandle<unknown>, Input>();
  /** Whether any run has read a cache that may hold a Secret's data. A message must not quote what such a run throws. */
  sawSecrets = false;

  constructor(options: TrackerOptions) {
    this.options = options;
  }

  /** Takes a cache into use, unless it is. */
  use(handle: CacheHandle<unknown>): Input {
    const known = this.inputs.get(handle);
    if (known) return known;
    const { options } = this;
    const dependents = new Dependents();
    const onChanges = (batch: Batch<unknown>): void => {
      if (options.onChanges) options.onChanges(batch, dependents.invalidate);
      else for (const delta of batch) dependents.invalidate(delta);
    };
    const onStatus = (): void => options.onStatus?.(handle);
    const input = { handle, dependents, unfollow: handle.follow({ onChanges, onStatus }) };
    this.inputs.set(handle, input);
    options.onUse?.(handle, true);
    return input;
  }

  /** Lets go of a cache, unless some read of it is left. */
  release({ handle, dependents, unfollow }: Input): void {
    if (dependents.size > 0) return;
    unfollow();
    this.inputs.delete(handle);
    this.options.onUse?.(handle, false);
  }
}

/** What one run of a function has read. */
export class ReadRecord implements Recorder {
  readonly cluster: string | undefined;
  /** Why the first look-up without an answer had none. The run's result is then worthless, even if it caught the error. */
  blockedBy: Doubt | undefined;
  /** Whether something that it has read has left with its cluster or namespace. */
  isCutOff = false;
  readonly #tracker: ReadTracker;
  #onChange: (() => void) | undefined;
  #reads: (Dependency & { readonly input: Input; readonly need: Need })[] | undefined = [];
  /** Those who wait for its release. Few records have any. */
  #waiters: Waiters | undefined;

  /**
   * `onChange` is called once, as soon as an answer that the run got changes, or one that it did not get may be known.
   * The run may still be going. A `get` that names no cluster looks in `cluster`.
   */
  constructor(tracker: ReadTracker, onChange: () => void, cluster?: string) {
    this.#tracker = tracker;
    this.#onChange = onChange;
    this.cluster = cluster;
  }

  get need(): Need {
    return this.#tracker.options.need;
  }

  get isBlocked(): boolean {
    return this.blockedBy !== undefined;
  }

  /** The `read` for the run. After {@link release} it still reads, but records nothing. */
  get read(): Read {
    return readFor(this);
  }

  prepare({ handle, region }: Question): Dependents | undefined {
    const tracker = this.#tracker;
    tracker.options.onRead?.(handle, this);
    const { cache } = handle;
    if (!cache.catchUp(region)) {
      // The slice is over, so the run is repeated in a later one.
      this.invalidate();
      this.refuse({ handle, region, need: this.need }, { cache });
    }
    tracker.sawSecrets ||= cache.origin().sawSecrets ?? false;
    return tracker.inputs.get(handle)?.dependents;
  }

  note({ handle, region: { cluster, namespace, name }, need }: Question, { indexer, values, selector }: Filing): void {
    if (!this.#reads) return;
    const input = this.#tracker.use(handle);
    const read = { reader: this, input, need, cluster, namespace, name, indexer, values, selector };
    // Most runs read one thing, and `push` would make room for seventeen.
    if (this.#reads.length === 0) this.#reads = [read];
    else this.#reads.push(read);
    input.dependents.add(read);
  }

  refuse(question: Question, doubt: Doubt, filing = UNFILED): never {
    this.note(question, filing);
    if (!this.blockedBy && this.#reads && doubt.wait) this.#onRelease(doubt.wait(() => this.invalidate()));
    this.blockedBy ??= doubt;
    this.#tracker.options.onDoubt?.(doubt);
    throw new KubeError('NOT_SYNCED', `${question.handle.cache.description.title} does not know the answer yet`);
  }

  /** Brings all that it has read up to date, which may invalidate it. False if the slice has ended first. */
  catchUp(): boolean {
    return this.#reads?.every((read) => read.input.handle.cache.catchUp(read)) ?? true;
  }

  /** Why what it has read falls short of `need` now, if it does. The next run may read other things, and end the doubt. */
  doubt(need: Need): Doubt | undefined {
    for (const read of this.#reads ?? []) {
      const doubt = read.input.handle.cache.doubt(read, read.need === 'readable' ? read.need : need);
      if (!doubt) continue;
      const wait = (wake: () => void): (() => void) => {
        const cancels = [doubt.wait?.(wake), this.#onRelease(wake)];
        return () => cancels.forEach((cancel) => cancel?.());
      };
      return { ...doubt, wait };
    }
    return undefined;
  }

  invalidate(delta?: CacheDelta<unknown>): void {
    this.isCutOff ||= delta?.departure === 'detached' || delta?.isCutOff === true;
    const onChange = this.#onChange;
    this.#onChange = undefined;
    onChange?.();
  }

  /** Forgets all that was read. */
  release(): void {
    const reads = this.#reads ?? [];
    this.#reads = this.#onChange = undefined;
    for (const read of reads) {
      read.input.dependents.remove(read);
      this.#tracker.release(read.input);
    }
    this.#waiters?.wake();
  }

  #onRelease(callback: () => void): () => void {
    return (this.#waiters ??= new Waiters()).add(callback);
  }
}

/** No change can be seen by a read that got no answer. It waits for its doubt to go instead. */
const UNFILED: Filing = { indexer: BY_KEY, values: [] };
