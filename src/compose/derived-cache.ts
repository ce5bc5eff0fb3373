// A cache whose objects are computed from other caches. It runs one function for each key, records what the run reads,
// and runs it again when that changes.
//
// A change first marks every derived cache downstream as suspect. Each then brings its inputs up to date before it runs
// anything. So functions run in dependency order, although their inputs are known only from what they read.
import {
  Cache,
  errorOfPart,
  keyText,
  scheduleUpdate,
  summarize,
  type CacheDelta,
  type CacheDescription,
  type CacheHandle,
  type CacheKey,
  type Region,
  type Segment,
} from '../cache/index.js';
import { callbackError, KubeError, notAsync, type ObjectOrigin } from '../errors/index.js';
import type { CacheStatus } from '../reflector/index.js';
import { freezeDeep } from '../formats/index.js';
import type { Identity, Store } from '../store/index.js';
import { isEqual, Outputs, type Departure } from './outputs.js';
import type { Read } from './reader.js';
import { ReadTracker, type ReadRecord } from './tracker.js';

/** How to compute one key. */
export interface Job<T> {
  /** The uid and the labels to keep beside the output. */
  readonly identity: Identity;
  readonly run: (read: Read) => T | undefined;
}

/** The base of `derive`, `groupBy` and `compute`. They differ in which keys they have. */
export abstract class DerivedCache<T, Source = unknown> extends Cache<T> {
  /** The cache from which its keys come. */
  protected readonly source: CacheHandle<Source> | undefined;
  readonly #outputs = new Outputs<T>(this.indexers);
  readonly #records = new Map<string, ReadRecord>();
  readonly #dirty = new Map<string, CacheKey>();
  /** How the source has lost the objects of some of the dirty keys. */
  readonly #departures = new Map<string, Departure>();
  /** Its runs that were refused for a cycle. */
  readonly #refusedRuns = new Set<ReadRecord>();
  /** The caches that have met a cycle through this one. It may be gone when this one drops an input. */
  readonly #refusedCaches = new Set<DerivedCache<unknown>>();
  readonly #downstream = new Set<DerivedCache<unknown>>();
  readonly #tracker = new ReadTracker({
    onRead: (handle, record) => this.#prepare(handle, record),
    onUse: (handle, isInUse) => this.#link(handle, isInUse),
    onStatus: () => this.#suspect(true),
  });
  /** The cache that a function is about to read, while that is brought up to date. It is not an input yet. */
  #awaited: DerivedCache<unknown> | undefined;
  #isSuspect = false;
  #statusIsSuspect = true;

  constructor(description: CacheDescription, source: CacheHandle<Source> | undefined) {
    super(description);
    this.source = source;
  }

  /** How to compute a key. Undefined if the cache has no such key now. */
  protected abstract jobFor(key: CacheKey): Job<T> | undefined;

  /** Calls {@link markDirty} for each key that a change of the source concerns. */
  protected abstract onSourceChange(delta: CacheDelta<Source>): void;

  get status(): CacheStatus {
    const parts = new Map<string, CacheStatus>();
    for (const { cache, status } of this.#inputs) {
      const { name } = cache.description;
      const lastError = status.state === 'live' ? undefined : errorOfInput(cache, status);
      if (!parts.has(name) || lastError) parts.set(name, { ...status, lastError });
    }
    const { state, since } = this;
    return {
      state,
      since,
      resourceVersion: undefined,
      ...summarize([...parts.values()]),
      parts: Object.fromEntries(parts),
    };
  }

  override origin(): ObjectOrigin {
    const sawSecrets = this.#tracker.sawSecrets || this.source?.cache.origin().sawSecrets;
    return { kind: this.description.kind, sawSecrets };
  }

  override get isStarting(): boolean {
    return this.#inputs.some(({ cache }) => cache.isStarting);
  }

  override unsynced(region: Region | CacheKey): CacheStatus | undefined {
    // A key that could not be computed yet is not absent.
    const isBlocked = 'name' in region && this.#records.get(keyText(region))?.isBlocked && !this.entry(region);
    if (!this.synced || isBlocked) return this.status;
    const sharesKeys = this.source?.cache.description.keySpace === this.description.keySpace;
    return sharesKeys ? this.source.cache.unsynced(region) : undefined;
  }

  segments(region: Region): Segment<T>[] {
    return this.#outputs.segments(region);
  }

  protected indexed(): Store<T>[] {
    return this.segments({}).map(({ store }) => store);
  }

  protected start(): void {
    const { source, scope } = this;
    scope.defer(() => {
      for (const record of this.#records.values()) record.release();
      this.#records.clear();
      this.#dirty.clear();
    });
    // The status that a handle keeps must name the inputs, so it is taken before they are released.
    scope.defer(() => this.enter('stopped'));
    this.#suspect(true);
    if (!source) return;
    const onChanges = (batch: Iterable<CacheDelta<Source>>): void => {
      for (const delta of batch) this.onSourceChange(delta);
    };
    const onStatus = (): void => this.#suspect(true);
    scope.defer(source.follow({ onChanges, onStatus, onError: onStatus }));
    this.#link(source, true);
    scope.defer(() => this.#link(source, false));
    onChanges(source.cache.snapshot());
  }

  /** Has a key computed again because of a change in the source. */
  protected markDirty(key: CacheKey, departure?: Departure): void {
    if (departure) this.#departures.set(keyText(key), departure);
    else this.#departures.delete(keyText(key));
    this.#invalidate(key);
  }

  #invalidate(key: CacheKey): void {
    this.#dirty.set(keyText(key), key);
    this.#suspect(false);
  }

  get #inputs(): CacheHandle<unknown>[] {
    return this.source ? [this.source, ...this.#tracker.inputs] : this.#tracker.inputs;
  }

  #link({ cache }: CacheHandle<unknown>, isInUse: boolean): void {
    this.#statusIsSuspect = true;
    if (!(cache instanceof DerivedCache)) return;
    if (isInUse) {
      cache.#downstream.add(this);
      return;
    }
    // A function may also read the source, which stays in use when it no longer does.
    if (cache !== this.source?.cache || this.scope.signal.aborted) cache.#downstream.delete(this);
    for (const refused of this.#refusedCaches) for (const record of refused.#refusedRuns) record.invalidate();
    this.#refusedCaches.clear();
  }

  #suspect(status: boolean): void {
    this.#statusIsSuspect ||= status;
    if (this.#isSuspect) return;
    this.#isSuspect = true;
    for (const cache of this.#downstream) cache.#suspect(false);
    scheduleUpdate(this.#update);
  }

  /** A function is about to read `handle`, which must not lead back here, and must be up to date. */
  #prepare({ cache }: CacheHandle<unknown>, record: ReadRecord): void {
    if (!(cache instanceof DerivedCache)) return;
    const cycle = cache.#downstream.has(this) ? undefined : cache.#pathTo(this, new Set());
    if (cycle) {
      this.#refusedRuns.add(record);
      for (const each of cycle) if (each !== this) each.#refusedCaches.add(this);
      const names = [this, ...cycle].map(({ description }) => description.name);
      throw new KubeError('INVALID_ARGUMENT', `these caches would form a cycle: ${names.join(' reads ')}`);
    }
    this.#awaited = cache;
    cache.#update();
    this.#awaited = undefined;
  }

  /** The caches on a way through its inputs to `target`, both ends included. */
  #pathTo(target: DerivedCache<unknown>, visited: Set<unknown>): DerivedCache<unknown>[] | undefined {
    if (this === target) return [this];
    visited.add(this);
    for (const cache of [...this.#inputs.map((input) => input.cache), this.#awaited]) {
      const rest = cache instanceof DerivedCache && !visited.has(cache) ? cache.#pathTo(target, visited) : undefined;
      if (rest) return [this, ...rest];
    }
    return undefined;
  }

  readonly #update = (): void => {
    if (!this.#isSuspect) return;
    for (const { cache } of this.#inputs) if (cache instanceof DerivedCache) cache.#update();
    const deltas: CacheDelta<T>[] = [];
    for (const [text, key] of this.#dirty) {
      this.#dirty.delete(text);
      deltas.push(...this.#recompute(text, key));
    }
    this.#departures.clear();
    this.#isSuspect = false;
    if (deltas.length > 0) this.publish(deltas);
    if (this.#statusIsSuspect) this.#updateState();
  };

  #updateState(): void {
    this.#statusIsSuspect = false;
    const inputs = this.#inputs.map(({ cache }) => cache);
    if (inputs.some(({ state }) => state === 'stopped')) this.scope.abort();
    else if (inputs.every(({ state }) => state === 'live')) this.enter('live');
    else this.enter(this.synced || inputs.every(({ synced }) => synced) ? 'stale' : 'syncing');
  }

  #recompute(text: string, key: CacheKey): CacheDelta<T>[] {
    const job = this.jobFor(key);
    const last = this.#records.get(text);
    const record = job && this.#tracker.begin(() => this.#invalidate(key), key.cluster);
    if (record) this.#records.set(text, record);
    else this.#records.delete(text);
    const previous = this.entry(key);
    // An output that goes while its input stays must not pass for a deletion on the server.
    const inputStays = job !== undefined && job.identity.uid === previous?.identity.uid;
    let departure = this.#departures.get(text) ?? (inputStays ? 'inferred' : undefined);
    let object: T | undefined;
    try {
      object = record && freezeDeep(notAsync(job.run(record.read)));
      if (previous && isEqual(object, previous.object)) object = previous.object;
    } catch (thrown) {
      object = undefined;
      if (inputStays) departure = 'failed';
      const site = { role: this.description.title, key: text || undefined, ...this.origin() };
      if (!record?.isBlocked) this.report(callbackError(site, thrown));
    }
    last?.release();
    if (last) this.#refusedRuns.delete(last);
    // Whoever has waited for this key hears of it with the status.
    this.#statusIsSuspect ||= last?.isBlocked ?? false;
    // What could not be computed stays as it was, and the status says that it is stale.
    if (record?.isBlocked) object = previous?.identity.uid === job?.identity.uid ? previous?.object : undefined;
    const next = job && object !== undefined ? { identity: job.identity, object } : undefined;
    return this.#outputs.write(key, next, departure);
  }
}

function errorOfInput(cache: Cache<unknown>, { state, lastError }: CacheStatus): KubeError {
  const cause = state === 'stopped' ? STOPPED : lastError;
  return errorOfPart(cache, `The input ${cache.description.name} is ${state}`, cause);
}

const STOPPED = new KubeError('STOPPED', 'it is no longer kept current');
