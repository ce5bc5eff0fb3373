// A cache whose objects are computed from other caches. It runs one function for each key, records what the run reads,
// and runs it again when that changes.
//
// A change in an input only goes into the inbox. The work is done when the cache is asked to catch up: by
// `propagation.ts` in slices, or by a look-up. It first has its inputs catch up, so functions run in dependency order,
// although their inputs are known only from what they read.
import { callbackError, KubeError, type ObjectOrigin } from '../../base/errors/index.js';
import { atomically, backlogVersion, Cache, fallBehind, keyText, mayStep, Stores, summarize } from '../cache/index.js';
import type { Batch, CacheDelta, CacheDescription, CacheHandle, CacheKey } from '../cache/index.js';
import type { Doubt, Need, Region, Segment } from '../cache/index.js';
import type { CacheStatus } from '../reflector/index.js';
import { pathTo, statusOfEach } from './inputs.js';
import { Outputs, runJob, type Job, type Slot } from './outputs.js';
import { ReadRecord, ReadTracker } from './tracker.js';

/** The runs that were refused for a cycle. It may be gone when any cache drops an input. */
const refusedRuns = new Set<ReadRecord>();

/** The base of `derive`, `groupBy` and `compute`. They differ in which keys they have. */
export abstract class DerivedCache<T, Source = unknown> extends Cache<T> {
  /** The cache from which its keys come. */
  protected readonly source: CacheHandle<Source> | undefined;
  readonly #outputs = new Outputs<T>(this.indexers);
  readonly #slots = new Stores<Slot>();
  /** The changes of its inputs that it has yet to look at. Each step is one delta. */
  readonly #inbox = new Set<Iterator<void>>();
  readonly #dirty = new Set<Slot>();
  /** The doubts of whole regions, which take a look at every key in them. */
  readonly #doubts = new Map<string, Doubt | undefined>();
  readonly #tracker = new ReadTracker({
    need: 'complete',
    onRead: (handle, record) => this.#refuseCycle(handle, record),
    onUse: (handle, isInUse) => {
      if (!isInUse) for (const record of refusedRuns) record.invalidate();
      this.reviewStatus(!isInUse || handle.cache.state === 'live');
    },
    onStatus: ({ cache }) => this.reviewStatus(cache.state === 'live'),
    onChanges: (batch, visit) => this.#receive(batch, visit),
  });
  /** The cache that a function is reading for the first time. It is not in use yet. */
  #awaited: Cache<unknown> | undefined;
  #caughtUpAt: number | undefined;
  #isWorking = false;
  #isStatusDue = true;

  constructor(description: CacheDescription, source: CacheHandle<Source> | undefined) {
    super(description);
    this.source = source;
  }

  /** How to compute a key. Undefined if the cache has no such key now. */
  protected abstract jobFor(key: CacheKey): Job<T> | undefined;

  /** Calls {@link markDirty} for each key that a change of the source concerns. */
  protected abstract onSourceChange(delta: CacheDelta<Source>): void;

  override get status(): CacheStatus {
    const parts = statusOfEach(this.inputs);
    const { lastError = this.gap(), ...counts } = summarize(Object.values(parts));
    return { ...super.status, lastError, ...counts, parts };
  }

  override get inputs(): Cache<unknown>[] {
    const read = Array.from(this.#tracker.inputs.keys(), ({ cache }) => cache);
    return [this.source?.cache ?? [], read, this.#awaited ?? []].flat();
  }

  override get isStarting(): boolean {
    return this.#isStatusDue || this.inputs.some(({ isStarting }) => isStarting);
  }

  override origin(): ObjectOrigin {
    const sawSecrets = this.#tracker.sawSecrets || this.source?.cache.origin().sawSecrets;
    return { kind: this.description.kind, sawSecrets };
  }

  override doubt(region: Region, need: Need): Doubt | undefined {
    if (this.state !== 'stale') return super.doubt(region, need);
    const inherited = this.source?.cache.doubt(this.inSource(region), need);
    if (inherited) return inherited;
    if (need !== 'readable' && this.gap()) return super.doubt(region, 'complete');
    if (isKey(region)) {
      const record = this.#slots.entry(region)?.object?.record;
      // A key that could not be computed yet is not absent, even to a plain look-up.
      if (need === 'readable') return record?.isBlocked && !this.entry(region) ? record.doubt('complete') : undefined;
      return record?.doubt(need);
    }
    if (need === 'readable') return undefined;
    const id = JSON.stringify([region.cluster, region.namespace, need]);
    if (!this.#doubts.has(id)) this.#doubts.set(id, this.#doubtOfAny(region, need));
    return this.#doubts.get(id);
  }

  override catchUp(region: Region): boolean {
    const version = backlogVersion();
    if (version === undefined || version === this.#caughtUpAt || this.#isWorking || this.scope.signal.aborted)
      return true;
    return atomically(() => {
      this.#isWorking = true;
      const isWhole = !isKey(region) || !this.synced;
      const isDone = isWhole ? this.#catchUpWhole() : this.#catchUpKey(region);
      const changes = this.#outputs.takeChanges();
      if (changes.length > 0) this.publish(changes);
      if (isWhole && isDone && this.#isStatusDue) this.#updateState();
      if (isWhole && isDone) this.#caughtUpAt = backlogVersion();
      this.#isWorking = false;
      return isDone;
    });
  }

  segments(region: Region): Segment<T>[] {
    return this.#outputs.segments(region);
  }

  protected start(): void {
    const { source, scope } = this;
    scope.defer(() => {
      for (const slot of this.#slotsIn({})) this.#setRecord(slot, undefined);
      this.#inbox.clear();
      this.#dirty.clear();
    });
    // The status that a handle keeps must name the inputs, so it is taken before they are released.
    scope.defer(() => this.enter('stopped'));
    fallBehind(this);
    if (!source) return;
    const onChanges = (batch: Batch<Source>): void => this.#receive(batch, (delta) => this.onSourceChange(delta));
    const onStatus = (): void => this.reviewStatus(source.cache.state === 'live');
    scope.defer(source.follow({ onChanges, onStatus }));
    onChanges(source.cache.snapshot());
  }

  /** The region of the source from which one of its own is computed. */
  protected inSource(region: Region): Region;
  protected inSource(): Region {
    return {};
  }

  /** Why any of its keys may lack something, although its inputs are well. */
  protected gap(): KubeError | undefined {
    return undefined;
  }

  protected override meets(need: Need): boolean {
    return super.meets(need) && (need === 'readable' || !this.gap());
  }

  /** Has a key computed again because of a change in the source. */
  protected markDirty(key: CacheKey, change: Pick<Partial<CacheDelta<Source>>, 'departure' | 'isCutOff'> = {}): void {
    let slot = this.#slots.entry(key)?.object;
    if (!slot) {
      slot = { key, record: undefined, departure: undefined };
      this.#slots.put(key.cluster, { identity: key, object: slot });
    }
    if (slot.departure !== 'detached') slot.departure = change.departure ?? slot.departure;
    if (slot.record && change.isCutOff) slot.record.isCutOff = true;
    this.#dirty.add(slot);
  }

  /** Something has changed that its status depends on. Bad news shows at once, and good news when it has caught up. */
  protected reviewStatus(isWell: boolean): void {
    if (this.scope.signal.aborted) return;
    this.#isStatusDue = true;
    this.#doubts.clear();
    fallBehind(this);
    if (!isWell && this.state === 'live') this.enter('stale');
  }

  #receive<V>(batch: Batch<V>, visit: (delta: CacheDelta<V>) => void): void {
    this.#inbox.add(visitEach(batch, visit));
    fallBehind(this);
  }

  #catchUpWhole(): boolean {
    if (!this.inputs.every((input) => input.catchUp({})) || !this.#readInbox()) return false;
    for (const slot of this.#dirty) {
      if (!mayStep()) return false;
      this.#recompute(slot);
      if (!this.#readInbox()) return false;
    }
    return true;
  }

  #catchUpKey(key: CacheKey): boolean {
    if (this.source?.cache.catchUp(this.inSource(key)) === false) return false;
    if (this.#slots.entry(key)?.object?.record?.catchUp() === false || !this.#readInbox()) return false;
    const slot = this.#slots.entry(key)?.object;
    while (slot && this.#dirty.has(slot)) {
      if (!mayStep()) return false;
      this.#recompute(slot);
    }
    return true;
  }

  #readInbox(): boolean {
    for (const steps of this.#inbox) {
      do if (!mayStep()) return false;
      while (!steps.next().done);
      this.#inbox.delete(steps);
    }
    return true;
  }

  #recompute(slot: Slot): void {
    const { key, record: last } = slot;
    this.#dirty.delete(slot);
    this.#doubts.clear();
    const job = this.jobFor(key);
    const previous = this.entry(key);
    const record = job && new ReadRecord(this.#tracker, () => this.#invalidate(slot), key.cluster);
    const next = record && runJob(job, record, previous, (thrown) => this.#reportThrow(key, thrown));
    this.#awaited = undefined;
    // An output that goes while its input stays must not pass for a deletion on the server.
    const inputStays = job !== undefined && job.identity.uid === previous?.identity.uid;
    const isCutOff = last?.isCutOff === true || slot.departure === 'detached';
    const departure = inputStays ? (isCutOff ? 'detached' : 'inferred') : (slot.departure ?? 'deleted');
    this.#outputs.write(key, next, departure, isCutOff);
    if (record?.isBlocked) record.isCutOff ||= isCutOff;
    // In a stale cache a key's doubt can come or go while its output stays. Others hear of that with the status.
    if (last?.isBlocked || this.state === 'stale') this.reviewStatus(true);
    slot.departure = undefined;
    this.#setRecord(slot, record);
    if (!job) this.#slots.remove(key);
  }

  #invalidate(slot: Slot): void {
    this.#dirty.add(slot);
    fallBehind(this);
  }

  #setRecord(slot: Slot, record: ReadRecord | undefined): void {
    if (slot.record) refusedRuns.delete(slot.record);
    slot.record?.release();
    slot.record = record;
  }

  #reportThrow(key: CacheKey, thrown: unknown): KubeError {
    const error = callbackError(
      { role: this.description.title, key: keyText(key) || undefined, ...this.origin() },
      thrown,
    );
    this.report(error);
    return error;
  }

  #refuseCycle(handle: CacheHandle<unknown>, record: ReadRecord): void {
    this.#awaited = undefined;
    if (!(handle.cache instanceof DerivedCache) || this.#tracker.inputs.has(handle)) return;
    const cycle = pathTo(this, handle.cache);
    if (cycle) {
      refusedRuns.add(record);
      const names = [this, ...cycle].map(({ description }) => description.name);
      throw new KubeError('INVALID_ARGUMENT', `these caches would form a cycle: ${names.join(' reads ')}`);
    }
    this.#awaited = handle.cache;
  }

  #updateState(): void {
    this.#isStatusDue = false;
    const { inputs } = this;
    if (inputs.some(({ state }) => state === 'stopped')) this.scope.abort();
    else if (inputs.every(({ state }) => state === 'live') && !this.gap()) this.enter('live');
    else this.enter(this.synced || inputs.every(({ synced }) => synced) ? 'stale' : 'syncing');
  }

  #slotsIn(region: Region): Slot[] {
    return this.#slots.segments(region).flatMap(({ store }) => store.list({ namespace: region.namespace }));
  }

  #doubtOfAny(region: Region, need: Need): Doubt | undefined {
    for (const { record } of this.#slotsIn(region)) {
      const doubt = record?.doubt(need);
      if (doubt) return doubt;
    }
    return undefined;
  }
}

function isKey(region: Region): region is CacheKey {
  return region.name !== undefined;
}

function* visitEach<V>(batch: Batch<V>, visit: (delta: CacheDelta<V>) => void): Generator<void> {
  for (const delta of batch) {
    visit(delta);
    yield;
  }
}
