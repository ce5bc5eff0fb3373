import { checkOptions, is } from '../arguments/index.js';
import { isPermanent, KubeError, type Status } from '../errors/index.js';
import type { CacheStatus, Change, WatchEvent } from '../reflector/index.js';
import { resourceName, type KubeObject, type Resource } from '../resources/index.js';
import { Indexes, toObjectName, type IndexFunctions, type LookupOptions, type SelectOptions } from '../store/index.js';
import { abortable, onAbort, Scope } from '../cancellation/index.js';
import { every, formatDuration } from '../time/index.js';
import { iterate, type EventIterator } from '../watch-stream/index.js';
import { expectWrite } from './caught-up.js';
import { EventQueue } from './event-queue.js';
import { Listeners, type InformerEvents } from './listeners.js';
import type { SharedCache, Subscriber } from './shared-cache.js';

/** The options that belong to one handle, and not to the query that it shares. */
export interface HandleOptions<T, IndexName extends string = string> {
  /** The indexes that `byIndex` answers from. */
  readonly indexes?: IndexFunctions<T, IndexName> | undefined;
  /** Repeats every cached object as an update this often, marked `resync`. It makes no request. */
  readonly resyncMs?: number | undefined;
  /** Stops the handle. */
  readonly signal?: AbortSignal | undefined;
}

/** How long to wait for a cache. */
export interface DeadlineOptions {
  /** Rejects with `TIMEOUT` after this long. */
  readonly timeoutMs?: number | undefined;
  /** Rejects with `signal.reason`. */
  readonly signal?: AbortSignal | undefined;
}

const DEADLINE_RULES = { timeoutMs: is.duration, signal: is.signal };
/** Some writes show only in the next bookmark, which comes once a minute. */
const CAUGHT_UP_TIMEOUT_MS = 90_000;

/** A handle on a shared cache, from `SharedInformerFactory.informer()`. Its listeners and indexes are its own. */
export class Informer<T = KubeObject, IndexName extends string = string> implements Disposable, AsyncDisposable {
  readonly #cache: SharedCache<T>;
  readonly #listeners: Listeners<T>;
  readonly #indexes: Indexes<T>;
  readonly #scope: Scope;
  /** Iterators and waits. Each is called after every batch of changes, every error and every change of state. */
  readonly #observers = new Set<Pick<Subscriber<T>, 'onChanges'>>();
  #final: CacheStatus | undefined;
  #syncedWhenStopped: boolean | undefined;

  /** @internal */
  constructor(cache: SharedCache<T>, { indexes, resyncMs, signal }: HandleOptions<T>, ...parents: AbortSignal[]) {
    this.#cache = cache;
    this.#listeners = new Listeners(cache);
    this.#indexes = new Indexes(indexes ?? {}, this.#listeners.reportLater, cache.query.resource.kind);
    const scope = (this.#scope = new Scope(signal, ...parents));
    const starts = !scope.signal.aborted;
    if (starts) this.#start(resyncMs);
    scope.defer(() => this.#finish(starts && cache.synced));
  }

  /** The resource that it watches. */
  get resource(): Resource {
    return this.#cache.query.resource;
  }

  /** Whether the cache can be trusted, and if not, why. */
  get status(): CacheStatus {
    return this.#final ?? this.#cache.status;
  }

  /** The number of cached objects. 0 until the cache has synced. */
  get size(): number {
    return this.#hasSynced ? this.#cache.store.size : 0;
  }

  /** The cached object of that name. The namespace defaults to the informer's if it has one, else to the context's. */
  get(name: string, options: LookupOptions = {}): T | undefined {
    const { namespaces, resource } = this.#cache.query;
    const fallback = namespaces?.length === 1 ? namespaces[0] : this.#cache.cluster.namespace;
    const { namespace = fallback } = toObjectName(name, options);
    this.#requireSynced();
    return this.#cache.store.entry({ name, namespace: resource.namespaced ? namespace : undefined })?.object;
  }

  /** The cached objects, in no particular order. The selector sees the labels that the server sent. */
  list(options: SelectOptions = {}): T[] {
    this.#requireSynced();
    return this.#cache.store.list(this.resource.namespaced ? options : { ...options, namespace: undefined });
  }

  /** The cached objects for which the index `name` gave `value`, in no particular order. */
  byIndex(name: IndexName, value: string): T[] {
    this.#requireSynced();
    return this.#indexes.find(name, value);
  }

  /** Adds a listener. It is not awaited: for async work that must keep its order, use `events()`. */
  on<Name extends keyof InformerEvents<T>>(name: Name, listener: (...args: InformerEvents<T>[Name]) => unknown): this {
    this.#listeners.add(name, listener, false);
    return this;
  }

  /** Adds a listener for one event. */
  once<Name extends keyof InformerEvents<T>>(
    name: Name,
    listener: (...args: InformerEvents<T>[Name]) => unknown,
  ): this {
    this.#listeners.add(name, listener, true);
    return this;
  }

  /** Removes a listener. */
  off<Name extends keyof InformerEvents<T>>(name: Name, listener: (...args: InformerEvents<T>[Name]) => unknown): this {
    this.#listeners.remove(name, listener);
    return this;
  }

  /**
   * Every cached object as ADDED, then every change from this call on, until the handle stops or `signal` aborts.
   * A reader that falls more than 1,024 events behind gets the further events of each object merged.
   */
  events(options: { readonly signal?: AbortSignal | undefined } = {}): EventIterator<WatchEvent<T>> {
    checkOptions(options, { signal: is.signal });
    const scope = new Scope(options.signal, this.#scope.signal);
    const queue = new EventQueue<T>();
    let wake = (): void => undefined;
    const enqueue = (changes: readonly Change<T>[]): void => {
      for (const change of changes) queue.push(change);
      wake();
    };
    enqueue(this.#cache.snapshot());
    this.#observe(scope, enqueue);
    scope.defer(() => wake());

    return iterate(scope, async function* () {
      while (!scope.signal.aborted) {
        const event = queue.shift();
        if (event) yield event;
        else await new Promise<void>((resolve) => (wake = resolve));
      }
    });
  }

  /**
   * Resolves once a consistent list is cached and its watch is open. Rejects at once on what a retry will not cure,
   * such as a 403; the informer itself keeps trying. There is no default timeout.
   */
  async synced(options: DeadlineOptions = {}): Promise<void> {
    checkOptions(options, DEADLINE_RULES);
    await this.#until(() => true, 'has not synced', options);
  }

  /**
   * Resolves once the cache reflects a write, given the server's answer to it. An object that neither matches the query
   * nor is cached is reflected already, and a deleted one when it has left the cache or has a `deletionTimestamp`.
   * The default timeout is 90 s.
   */
  async caughtUp(written: KubeObject | Status, options: DeadlineOptions = {}): Promise<void> {
    checkOptions(options, DEADLINE_RULES);
    const { timeoutMs = CAUGHT_UP_TIMEOUT_MS, signal } = options;
    const write = expectWrite(this.#cache, written);
    await this.#until(() => write.isMet(), `has not caught up with ${write.key}`, { timeoutMs, signal });
  }

  /** Releases this handle for good. The last handle of a query closes its watch. */
  stop(): void {
    this.#scope.abort();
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

  #start(resyncMs: number | undefined): void {
    const cache = this.#cache;
    const scope = this.#scope;
    scope.defer(cache.store.attach(this.#indexes));
    scope.defer(
      cache.subscribe({
        onChanges: (changes) => this.#deliver(changes),
        onStatus: () => {
          this.#listeners.emitStatus(this.status);
          this.#deliver([]);
        },
        onError: (error) => {
          this.#listeners.emitError(error);
          this.#deliver([]);
        },
      }),
    );
    if (resyncMs !== undefined) scope.defer(every(cache.cluster.clock, resyncMs, () => this.#resync()));
  }

  get #hasSynced(): boolean {
    return this.#syncedWhenStopped ?? this.#cache.synced;
  }

  #requireSynced(): void {
    if (this.#hasSynced) return;
    throw this.#error(
      'NOT_SYNCED',
      this.#final ? 'was stopped before it synced' : 'has not synced yet. Await synced() first',
    );
  }

  #deliver(changes: readonly Change<T>[]): void {
    for (const observer of this.#observers) observer.onChanges(changes);
    for (const change of changes) this.#listeners.emitChange(change);
  }

  #observe(scope: Scope, onChanges: (changes: readonly Change<T>[]) => void): void {
    // Whoever joins in the middle of a batch starts from the cache, which already reflects all of it.
    const joinedIn = this.#cache.batch;
    const observer = {
      onChanges: (changes: readonly Change<T>[]): void => {
        if (joinedIn === 0 || joinedIn !== this.#cache.batch) onChanges(changes);
      },
    };
    this.#observers.add(observer);
    scope.defer(() => this.#observers.delete(observer));
  }

  /** Waits until the cache has synced and `holds`. */
  async #until(holds: () => boolean, failure: string, { timeoutMs, signal }: DeadlineOptions): Promise<void> {
    using scope = new Scope(signal);
    scope.defer(onAbort(this.#scope.signal, () => scope.abort(this.#error('STOPPED', 'was stopped'))));
    scope.signal.throwIfAborted();
    scope.deadline(this.#cache.cluster.clock, timeoutMs, () =>
      this.#error('TIMEOUT', `${failure} after ${formatDuration(timeoutMs ?? 0)}`),
    );
    const done = new Promise<void>((resolve, reject) => {
      const check = (): void => {
        const lastError = this.#hasSynced ? undefined : this.status.lastError;
        if (lastError && isPermanent(lastError)) reject(lastError);
        else if (this.#hasSynced && holds()) resolve();
      };
      this.#observe(scope, check);
      check();
    });
    await abortable(done, scope.signal);
  }

  #resync(): void {
    this.#deliver(
      this.#cache.snapshot().map(({ key, event: { object } }) => ({
        key,
        event: { type: 'MODIFIED', object, previous: object, resync: true },
      })),
    );
  }

  #finish(hasSynced: boolean): void {
    this.#syncedWhenStopped = hasSynced;
    this.#final = { ...this.#cache.status, state: 'stopped', since: this.#cache.cluster.clock.date() };
    this.#listeners.emitStatus(this.#final);
    this.#listeners.close();
  }

  #error(code: KubeError['code'], problem: string): KubeError {
    const cause = this.status.lastError;
    const message = `The informer for ${resourceName(this.resource)} ${problem}`;
    return new KubeError(code, cause ? `${message}. Its last error: ${cause.message}` : message, { cause });
  }
}
