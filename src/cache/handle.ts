// Reading and listening, written once for every cache. Several handles may share one cache, and each has its own
// listeners, indexes and lifetime.
import { checkArgument, checkOptions, is, oneOf } from '../arguments/index.js';
import { abortable, onAbort, Scope } from '../cancellation/index.js';
import { isPermanent, KubeError } from '../errors/index.js';
import { toEvent, type CacheStatus } from '../reflector/index.js';
import { Indexers, type Indexer, type IndexFunctions } from '../store/index.js';
import { formatDuration } from '../time/index.js';
import { iterate, type EventIterator } from '../watch-stream/index.js';
import type { Batch, Cache, CacheDelta, Subscriber } from './cache.js';
import { Delivery } from './delivery.js';
import { EventQueue } from './event-queue.js';
import { keyIn, toCacheKey, toSelection } from './key.js';
import type { CacheLookupOptions, CacheSelectOptions, Region } from './key.js';
import { CHANGE_EVENTS, Listeners, type ArgumentsFor, type Listener } from './listeners.js';
import { propagate, scheduleDelivery } from './propagation.js';
import type { CacheEvent, DeadlineOptions, CacheEventMap, ReadableCache } from './readable-cache.js';
import { StoppedCache } from './stopped-cache.js';

/** The options that every handle takes. */
export interface HandleOptions<T, IndexName extends string = string> {
  /** The indexes that `byIndex` answers from. */
  readonly indexes?: IndexFunctions<T, IndexName> | undefined;
  /** Stops the handle. */
  readonly signal?: AbortSignal | undefined;
}

/** The rules for {@link HandleOptions}. */
export const HANDLE_RULES = { indexes: is.object, signal: is.signal };
/** The rules for {@link DeadlineOptions}. */
export const DEADLINE_RULES = { timeoutMs: is.duration, signal: is.signal };

const isEventName = oneOf('add', 'update', 'delete', 'status', 'error');

/** The one implementation of {@link ReadableCache}. */
export class CacheHandle<T, IndexName extends string = string> implements ReadableCache<T, IndexName> {
  #cache: Cache<T>;
  readonly #delivery = new Delivery<T>();
  readonly #added = new Set<Indexer<T>>();
  readonly #followers = new Set<Subscriber<T>>();
  /** What listeners have been told of the status, or are about to be. */
  #announced: Pick<CacheStatus, 'state' | 'served'>;
  /** Such a handle has had no change of state to announce, and would pass for healthy. */
  #isStaleFromTheStart: boolean;
  /** @internal */
  readonly indexers: Indexers<T>;
  /** @internal */
  protected readonly listeners: Listeners<T>;
  /** @internal */
  protected readonly scope: Scope;

  /** @internal */
  constructor(cache: Cache<T>, { indexes = {} as IndexFunctions<T, IndexName>, signal }: HandleOptions<T, IndexName>) {
    this.#cache = cache;
    this.listeners = new Listeners(cache, this.#delivery);
    this.indexers = new Indexers<T>(indexes, this.listeners.reportLater, () => cache.origin());
    this.#announced = { state: cache.state, served: cache.served };
    this.scope = new Scope(signal);
    const unsubscribe = this.scope.signal.aborted ? undefined : this.#subscribe();
    this.#isStaleFromTheStart = cache.state === 'stale';
    this.scope.defer(() => propagate(() => this.#finish(unsubscribe)));
  }

  /** @internal */
  get cache(): Cache<T> {
    return this.#cache;
  }

  /** @internal Whether the cache, and so its `status.resourceVersion`, is ahead of what listeners have heard. */
  get isDelivering(): boolean {
    return this.#delivery.isPending;
  }

  get status(): CacheStatus {
    return this.#cache.status;
  }

  get size(): number {
    return this.#cache.size;
  }

  get(name: string, options: CacheLookupOptions = {}): T | undefined {
    const key = toCacheKey(this.#cache.description.keySpace, name, options);
    this.requireSynced(key);
    return this.#cache.entry(key)?.object;
  }

  list(options: CacheSelectOptions = {}): T[] {
    const selection = toSelection(this.#cache.description.keySpace, options);
    this.requireSynced(selection);
    return this.#cache.select(selection);
  }

  byIndex(name: IndexName, value: string): T[] {
    this.requireSynced({});
    return this.#cache.find(this.indexers.forLookup(name, value), value);
  }

  on<Name extends keyof CacheEventMap<T>>(name: Name, listener: (...args: CacheEventMap<T>[Name]) => unknown): this {
    this.listen(name, listener, false);
    return this;
  }

  once<Name extends keyof CacheEventMap<T>>(name: Name, listener: (...args: CacheEventMap<T>[Name]) => unknown): this {
    this.listen(name, listener, true);
    return this;
  }

  off<Name extends keyof CacheEventMap<T>>(name: Name, listener: (...args: CacheEventMap<T>[Name]) => unknown): this {
    this.listeners.remove(name, listener);
    return this;
  }

  events(options: { readonly signal?: AbortSignal | undefined } = {}): EventIterator<CacheEvent<T>> {
    checkOptions(options, { signal: is.signal });
    const scope = new Scope(options.signal, this.scope.signal);
    const queue = new EventQueue<T>();
    const describe = (delta: CacheDelta<T>): CacheEvent<T> => this.eventFor(delta);
    let wake = (): void => undefined;
    for (const delta of this.#cache.snapshot()) queue.push(delta);
    const receive = (delta: CacheDelta<T>): void => {
      queue.push(delta);
      wake();
    };
    scope.defer(this.#delivery.join({ receive }));
    scope.defer(() => wake());

    return iterate(scope, async function* () {
      while (!scope.signal.aborted) {
        const delta = queue.shift();
        if (delta) yield describe(delta);
        else await new Promise<void>((resolve) => (wake = resolve));
      }
    });
  }

  async synced(options: DeadlineOptions = {}): Promise<void> {
    checkOptions(options, DEADLINE_RULES);
    await this.until(() => !this.#cache.isStarting, 'has not synced', options);
  }

  stop(): void {
    this.scope.abort();
  }

  /** Stops the handle at the end of a `using` block. */
  [Symbol.dispose](): void {
    this.stop();
  }

  /** Stops the handle at the end of an `await using` block. */
  [Symbol.asyncDispose](): Promise<void> {
    this.stop();
    return Promise.resolve();
  }

  /** @internal Passes on what the cache says, before any listener runs, until the handle stops. */
  follow(follower: Subscriber<T>): () => void {
    this.#followers.add(follower);
    return () => this.#followers.delete(follower);
  }

  /** @internal Adds a listener for all that is cached, and then for every change. Returns the way to remove it. */
  onChange(listener: (delta: CacheDelta<T>) => void): () => void {
    this.listeners.addForChanges('any', listener, false, (delta) => [delta], this.#cache.snapshot());
    return () => this.listeners.remove('any', listener);
  }

  /** @internal Has the cache keep a further index, until it is removed or the handle stops. */
  addIndex(indexer: Indexer<T>): void {
    this.#added.add(indexer);
    this.#cache.addIndex(indexer);
  }

  /** @internal */
  removeIndex(indexer: Indexer<T>): void {
    this.#added.delete(indexer);
    this.#cache.removeIndex(indexer);
  }

  /** @internal Throws `NOT_SYNCED` unless `region` can be read. */
  requireSynced(region: Region): void {
    const status = this.#cache.unsynced(region);
    if (!status) return;
    const part = [region.cluster, region.namespace].filter(Boolean).join('/');
    const problem = this.#cache.synced ? `has not synced ${part} yet` : 'has not synced yet. Await synced() first';
    throw this.#error('NOT_SYNCED', this.#cache.state === 'stopped' ? 'was stopped before it synced' : problem, status);
  }

  /** @internal */
  protected listen(name: string, listener: Listener, once: boolean): void {
    checkArgument('event', name, isEventName);
    checkArgument('listener', listener, is.function);
    if (name === 'add' || name === 'update' || name === 'delete') {
      const missed = name === 'add' ? this.#cache.snapshot() : [];
      this.listeners.addForChanges(name, listener, once, this.argumentsFor(name), missed);
    } else {
      const missed = name === 'status' && this.#isStaleFromTheStart ? this.status : undefined;
      this.listeners.add(name, listener, once, missed);
    }
  }

  /** @internal */
  protected argumentsFor(name: keyof typeof CHANGE_EVENTS): ArgumentsFor<unknown> {
    return CHANGE_EVENTS[name];
  }

  /** @internal The event that `events()` gives for a change. */
  eventFor(delta: CacheDelta<T>): CacheEvent<T> {
    return { ...toEvent(delta), ...keyIn(delta), ...(delta.detached && { detached: true }) };
  }

  /** @internal Tells this handle's listeners alone. */
  protected send(batch: Batch<T>): void {
    this.#delivery.send(batch);
  }

  /** @internal Waits until the cache has synced and `holds`, and listeners have heard of all that led there. */
  async until(holds: () => boolean, failure: string, { timeoutMs, signal }: DeadlineOptions): Promise<void> {
    using scope = new Scope(signal);
    scope.defer(onAbort(this.scope.signal, () => scope.abort(this.#error('STOPPED', 'was stopped'))));
    scope.signal.throwIfAborted();
    scope.deadline(this.#cache.description.clock, timeoutMs, () =>
      this.#error('TIMEOUT', `${failure} after ${formatDuration(timeoutMs ?? 0)}`),
    );
    const done = new Promise<void>((resolve, reject) => {
      const check = (): void => {
        const { synced, isStarting } = this.#cache;
        const lastError = synced || isStarting ? undefined : this.status.lastError;
        if (lastError && (isPermanent(lastError) || lastError.code === 'STOPPED')) reject(lastError);
        else if (synced && holds()) this.#delivery.afterQueued(resolve);
      };
      scope.defer(this.follow({ onChanges: check, onStatus: check, onError: check }));
      check();
    });
    await abortable(done, scope.signal);
  }

  #subscribe(): () => void {
    const cache = this.#cache;
    for (const indexer of this.indexers.all) this.addIndex(indexer);
    return cache.subscribe({
      onChanges: (batch) => {
        this.#delivery.send(batch);
        for (const follower of this.#followers) follower.onChanges(batch);
      },
      onStatus: () => (cache.state === 'stopped' ? this.stop() : this.#announceStatus()),
      onError: (error) => {
        // A cache may fail while it starts, before its handle has been returned and given a listener.
        if (error.code === 'CALLBACK_FAILED') this.listeners.reportLater(error);
        else this.#delivery.afterQueued(() => this.listeners.emitError(error));
        for (const follower of this.#followers) follower.onError(error);
      },
    });
  }

  #announceStatus(): void {
    if (this.#cache.state !== this.#announced.state || this.#cache.served !== this.#announced.served) {
      const { status } = this;
      this.#announced = status;
      this.#isStaleFromTheStart = false;
      this.#delivery.afterQueued(() => this.listeners.emit('status', status));
    }
    for (const follower of this.#followers) follower.onStatus();
  }

  #finish(unsubscribe: (() => void) | undefined): void {
    const cache = this.#cache;
    this.#cache = new StoppedCache(cache, unsubscribe !== undefined && cache.synced, this.#added);
    for (const indexer of this.#added) cache.removeIndex(indexer);
    unsubscribe?.();
    this.#delivery.clear();
    for (const follower of this.#followers) follower.onStatus();
    scheduleDelivery(() => {
      this.listeners.emit('status', this.status);
      this.listeners.close();
    });
  }

  #error(code: KubeError['code'], problem: string, { lastError: cause } = this.status): KubeError {
    const message = `${this.#cache.description.title} ${problem}`;
    return new KubeError(code, cause ? `${message}. Its last error: ${cause.message}` : message, { cause });
  }
}
