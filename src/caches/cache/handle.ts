// Reading and listening, written once for every cache. Several handles may share one cache, and each has its own
// listeners, indexes and lifetime.
import { checkArgument, checkOptions, is, oneOf } from '../../base/arguments/index.js';
import { abortable, onAbort, Scope } from '../../base/cancellation/index.js';
import { isPermanent, KubeError } from '../../base/errors/index.js';
import type { CacheStatus } from '../reflector/index.js';
import { Indexers, knownObjects, type Indexer, type IndexFunctions } from '../store/index.js';
import { formatDuration } from '../../base/time/index.js';
import { iterate, type EventIterator } from '../../client/watch-stream/index.js';
import { type Batch, type Cache, type HeardDelta, type Subscriber } from './cache.js';
import { Delivery } from './delivery.js';
import { EventQueue } from './event-queue.js';
import { CHANGE_EVENTS, type CacheEventMap, type StatusEvent, type WatchEvent } from './events.js';
import { toCacheKey, toListQuery } from './key.js';
import type { LookupOptions, SelectOptions, Region } from './key.js';
import { Listeners, type Listener } from './listeners.js';
import { propagate, whenSettled } from './propagation.js';
import type { DeadlineOptions, EventsOptions, ReadableCache } from './readable-cache.js';
import { withUnknown } from './status.js';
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
    return withUnknown(this.#cache);
  }

  get size(): number {
    this.#cache.catchUp({});
    return this.#cache.size;
  }

  get(name: string, options: LookupOptions = {}): T | undefined {
    const key = toCacheKey(this.#cache.description.keySpace, name, options);
    this.#requireSynced(key);
    const entry = this.#cache.entry(key);
    return entry?.failure ? undefined : entry?.object;
  }

  list(options: SelectOptions = {}): T[] {
    const selection = toListQuery(this.#cache.description.keySpace, options);
    this.#requireSynced(selection);
    return knownObjects(this.#cache.select(selection));
  }

  byIndex(name: IndexName, value: string): T[] {
    this.#requireSynced({});
    return knownObjects(this.#cache.find(this.indexers.forLookup(name, value), value));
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

  events(options?: EventsOptions & { readonly status?: false | undefined }): EventIterator<WatchEvent<T>>;
  events(options: EventsOptions): EventIterator<WatchEvent<T> | StatusEvent>;
  events(options: EventsOptions = {}): EventIterator<WatchEvent<T> | StatusEvent> {
    checkOptions(options, { status: is.boolean, signal: is.signal });
    const scope = new Scope(options.signal, this.scope.signal);
    const queue = new EventQueue<T>();
    scope.defer(this.onChange((delta) => queue.push(delta)));
    if (options.status) this.#sendStatus(queue, scope);
    return iterate(scope, () => queue.read(scope.signal));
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
  onChange(listener: (delta: HeardDelta<T>) => void): () => void {
    this.listeners.addForChanges('any', listener, false, (delta) => [delta], this.#snapshot());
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

  /** What a new listener has missed, which must not be half of a change. */
  #snapshot(): Batch<T> {
    if (this.#cache.synced) this.#cache.catchUp({});
    return this.#cache.snapshot();
  }

  /** Brings `region` up to date, and throws `NOT_SYNCED` unless it can be read. */
  #requireSynced(region: Region): void {
    this.#cache.catchUp(region);
    const status = this.#cache.doubt(region, 'readable')?.cache.status;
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
      const missed = name === 'add' ? this.#snapshot() : [];
      this.listeners.addForChanges(name, listener, once, CHANGE_EVENTS[name], missed);
    } else {
      const missed = name === 'status' && this.#isStaleFromTheStart ? this.status : undefined;
      this.listeners.add(name, listener, once, missed);
    }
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

  /** Unlike `synced()`, this goes on waiting after a refusal, as the cache goes on trying. */
  #sendStatus(queue: EventQueue<T>, scope: Scope): void {
    const onStatus = (status: CacheStatus): void => queue.push({ type: 'STATUS', status });
    onStatus(this.status);
    // The changes of status that are still on their way to listeners are older than that.
    this.#delivery.afterQueued(() => scope.signal.aborted || this.listeners.add('status', onStatus, false));
    scope.defer(() => this.listeners.remove('status', onStatus));
    const check = (): void => {
      if (!this.#cache.synced || this.#cache.isStarting) return;
      unfollow();
      this.#delivery.afterQueued(() => queue.push({ type: 'SYNCED' }));
    };
    const unfollow = this.follow({ onStatus: check, onError: check });
    scope.defer(unfollow);
    check();
  }

  #subscribe(): () => void {
    const cache = this.#cache;
    for (const indexer of this.indexers.all) this.addIndex(indexer);
    return cache.subscribe({
      onChanges: (batch) => {
        this.#delivery.send(batch);
        for (const follower of this.#followers) follower.onChanges?.(batch);
      },
      onStatus: () => (cache.state === 'stopped' ? this.stop() : this.#announceStatus()),
      onError: (error) => {
        // A cache may fail while it starts, before its handle has been returned and given a listener.
        if (error.code === 'CALLBACK_FAILED') this.listeners.reportLater(error);
        else this.#delivery.afterQueued(() => this.listeners.emitError(error));
        for (const follower of this.#followers) follower.onError?.(error);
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
    for (const follower of this.#followers) follower.onStatus?.();
  }

  #finish(unsubscribe: (() => void) | undefined): void {
    const cache = this.#cache;
    // What it goes on answering with must not be half of a change.
    if (cache.synced) cache.catchUp({});
    this.#cache = new StoppedCache(cache, unsubscribe !== undefined && cache.synced, this.#added);
    for (const indexer of this.#added) cache.removeIndex(indexer);
    unsubscribe?.();
    this.#delivery.clear();
    for (const follower of this.#followers) follower.onStatus?.();
    whenSettled(() => {
      this.listeners.emit('status', this.status);
      this.listeners.close();
    });
  }

  #error(code: KubeError['code'], problem: string, { lastError: cause } = this.status): KubeError {
    const message = `${this.#cache.description.title} ${problem}`;
    return new KubeError(code, cause ? `${message}. Its last error: ${cause.message}` : message, { cause });
  }
}
