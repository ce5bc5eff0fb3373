import { checkCluster, collectionError, toCollection, type Cluster, type Collection } from '../cluster/index.js';
import { callbackError, callSafely, KubeError, warn } from '../errors/index.js';
import type { DecodeOptions } from '../codec/index.js';
import { channels, type CacheMessage } from '../diagnostics/index.js';
import { checkArgument, checkOptions, is } from '../arguments/index.js';
import { resourceName, type KubeObject, type Resource } from '../resources/index.js';
import { Store, type Delta } from '../store/index.js';
import { Scope, sleep } from '../cancellation/index.js';
import { onWake } from '../time/index.js';
import { Attempt, type AttemptContext } from './attempt.js';
import { toChange } from './events.js';
import { StoreWriter } from './store-writer.js';
import { findingsOf } from './findings.js';
import { REFLECTOR_RULES, type ReflectorOptions } from './options.js';
import { FIRST_PLAN, recover, retryAfterMs, type Outcome, type Plan } from './recovery.js';
import { RewindCheck } from './rewind.js';
import { isAbsent, untilServed } from './served.js';
import { EntryMaker, type ShapeOptions } from './shape.js';
import type { CacheStatus } from './status.js';

/** A cache with objects in it is emptied only if their kind is still absent after this long. */
const ABSENT_FOR_MS = 5_000;

/**
 * Keeps a store equal to a collection on the server, through any failure, and says in `status` when it is not.
 * Reflectors of different namespaces may share one store. Most programs want a `SharedInformerFactory` instead.
 */
export class Reflector<Source extends KubeObject, T = Source> {
  readonly #cluster: Cluster;
  readonly #collection: Collection;
  readonly #options: ReflectorOptions<Source, T>;
  readonly #writer: StoreWriter<T>;
  readonly #rewindCheck: RewindCheck;
  readonly #warn = (error: KubeError): void => warn(error, this, this.#cluster.clock);
  readonly #status: { -readonly [Field in keyof CacheStatus]: CacheStatus[Field] };
  #scope: Scope | undefined;
  #attempt: Attempt<T> | undefined;
  #backoff: Scope | undefined;

  constructor(
    cluster: Cluster,
    resource: Resource<Source>,
    store: Store<T>,
    options: ReflectorOptions<Source, T> = {},
  ) {
    checkCluster(cluster);
    checkArgument('store', store, { expected: 'a Store', test: (value) => value instanceof Store });
    checkOptions(options, REFLECTOR_RULES);
    this.#cluster = cluster;
    // A transform may change its argument.
    const decoding: DecodeOptions = options.transform
      ? {}
      : { mayFreeze: true, cached: (name) => store.entry(name)?.object };
    this.#collection = { ...toCollection(resource, options), ...decoding };
    this.#options = options;
    // Deferred, so that nobody hears of a bad object while the store is halfway through a write.
    const reportLater = (error: KubeError): void => queueMicrotask(() => this.#report(error));
    const entryMaker = new EntryMaker(options as ShapeOptions<KubeObject, T>, reportLater);
    this.#writer = new StoreWriter(store, this.#collection, entryMaker, reportLater);
    this.#rewindCheck = new RewindCheck(cluster, this.#collection);
    const since = cluster.clock.date();
    this.#status = {
      state: 'syncing',
      since,
      resourceVersion: undefined,
      lastError: undefined,
      relists: 0,
      reconnects: 0,
    };
  }

  /** Whether the store can be trusted, and if not, why. */
  get status(): CacheStatus {
    return { ...this.#status };
  }

  /** Lists and watches until `signal` aborts or the cluster is closed, and then resolves. It runs only once. */
  async run(options: { readonly signal?: AbortSignal | undefined } = {}): Promise<void> {
    checkOptions(options, { signal: is.signal });
    if (this.#scope) throw new KubeError('INVALID_ARGUMENT', 'A Reflector runs only once. Make a new one');
    using scope = (this.#scope = new Scope(options.signal, this.#cluster.signal));
    const { signal } = scope;
    scope.defer(() => this.#enter('stopped'));
    scope.defer(
      onWake(this.#cluster.clock, () => {
        this.#attempt?.wake();
        this.retryNow();
      }),
    );

    this.#publish();

    let plan = await this.#firstPlan(signal);
    while (!signal.aborted) {
      this.#attempt = new Attempt(this.#attemptContext(), plan, signal);
      const outcome = await this.#attempt.run();
      this.#attempt = undefined;
      plan = recover(plan, outcome, this.#cluster);
      if (this.#options.optional && outcome.error?.code === 'TYPE_MISSING')
        plan = await this.#sitOutAbsence(plan, outcome, signal);
      else if (plan.failures > 0 || !outcome.positioned) this.#noteFailure(outcome, plan);
      if (plan.delayMs > 0) await this.#backOff(plan.delayMs, retryAfterMs(outcome), signal);
    }
  }

  /** @internal Ends the wait before the next attempt, but not one that the server has asked for. */
  retryNow(): void {
    this.#backoff?.abort();
  }

  async #backOff(delayMs: number, leastMs: number, signal: AbortSignal): Promise<void> {
    const { clock } = this.#cluster;
    using backoff = (this.#backoff = new Scope(signal));
    await Promise.allSettled([sleep(clock, delayMs, backoff.signal), leastMs > 0 && sleep(clock, leastMs, signal)]);
  }

  async #firstPlan(signal: AbortSignal): Promise<Plan> {
    const { negotiation } = this.#cluster.client;
    if (await negotiation.prefersWholeList(this.#collection, signal)) return { ...FIRST_PLAN, method: 'whole' };
    return findingsOf(this.#cluster).streamingListsStall ? { ...FIRST_PLAN, method: 'pages' } : FIRST_PLAN;
  }

  /** Follows a 404 for an optional kind. If the kind is really absent, keeps the cache empty and live until it comes. */
  async #sitOutAbsence(retry: Plan, outcome: Outcome, signal: AbortSignal): Promise<Plan> {
    const cluster = this.#cluster;
    const { resource } = this.#collection;
    // Not TYPE_MISSING, which would tell those who wait for the cache to give up.
    const doubt = collectionError(
      'SERVER_ERROR',
      'watch',
      this.#collection,
      'got a 404, but the kind may still be served',
    );
    try {
      const hasObjects = this.#writer.newest() !== undefined;
      if (hasObjects) this.#noteGap(doubt);
      let absent = await isAbsent(cluster, resource, signal);
      if (absent && hasObjects) {
        await sleep(cluster.clock, ABSENT_FOR_MS, signal);
        absent = await isAbsent(cluster, resource, signal);
      }
      if (!absent) {
        // Discovery trails a CRD by a moment, as it comes and as it goes.
        this.#noteFailure({ ...outcome, error: doubt }, { ...retry, report: retry.failures > 2 });
        return retry;
      }
      signal.throwIfAborted();
      this.#noteProgress(undefined, this.#writer.stage().commit(), true);
      this.#noteLive();
      retry = recover(await this.#firstPlan(signal), { ...outcome, positioned: false }, cluster);
      await untilServed(cluster, resource, signal);
      return await this.#firstPlan(signal);
    } catch (error) {
      if (error instanceof KubeError) this.#noteFailure({ ...outcome, error }, { ...retry, report: true });
      return retry;
    }
  }

  #attemptContext(): AttemptContext<T> {
    return {
      cluster: this.#cluster,
      collection: this.#collection,
      writer: this.#writer,
      rewindCheck: this.#rewindCheck,
      position: this.#status.resourceVersion,
      onProgress: (position, changes, isList) => this.#noteProgress(position, changes, isList),
      onLive: () => this.#noteLive(),
      onGap: (error) => this.#noteGap(error),
    };
  }

  #noteProgress(position: string | undefined, changes: readonly Delta<T>[], isList: boolean): void {
    const status = this.#status;
    if (isList && status.resourceVersion !== undefined) status.relists++;
    if (isList) this.#log('debug', 'Listed', { resourceVersion: position, changes: changes.length });
    status.resourceVersion = position;
    // Set first, so that whoever hears of the objects finds a status that agrees with them.
    const isServed = position !== undefined;
    const servedHasChanged = this.#options.optional === true && status.served !== isServed;
    if (servedHasChanged) status.served = isServed;
    this.#options.onDeltas?.(changes);
    this.#tell('onChanges', () => this.#options.onChanges?.(changes.map(toChange)));
    if (servedHasChanged && status.state === 'live') this.#announce();
  }

  #noteLive(): void {
    if (this.#status.state === 'stale') this.#status.reconnects++;
    this.#status.lastError = undefined;
    this.#enter('live');
  }

  #noteGap(error: KubeError): void {
    if (this.#status.state !== 'live') return;
    this.#status.lastError = error;
    this.#enter('stale');
  }

  #noteFailure(outcome: Outcome, { action, method, delayMs, report }: Plan): void {
    if (this.#status.state === 'stopped') return;
    const error =
      outcome.error ?? collectionError('CONNECTION', 'watch', this.#collection, 'the server ended the watch early');
    // One way of listing that does not work here is no failure of the cache, as another follows at once.
    const isFallback = !report && !outcome.positioned && delayMs === 0;
    if (!isFallback) this.#status.lastError = error;
    const isToPages = isFallback && method === 'pages';
    const message = isToPages
      ? `Listing in pages, as this server does not stream lists (${error.code})`
      : error.message;
    const next = action === 'list' ? `list (${method})` : action;
    this.#log(report ? 'warn' : 'debug', message, { code: error.code, next, delayMs: Math.round(delayMs) });
    if (this.#status.state === 'live') this.#enter('stale');
    if (report) this.#report(error);
  }

  #enter(state: CacheStatus['state']): void {
    if (this.#status.state === state || this.#status.state === 'stopped') return;
    this.#status.state = state;
    this.#status.since = this.#cluster.clock.date();
    this.#log(state === 'stopped' ? 'debug' : 'info', `The cache is ${state}`, {});
    this.#announce();
  }

  #announce(): void {
    this.#publish();
    this.#tell('onStatus', () => this.#options.onStatus?.(this.status));
  }

  #publish(): void {
    if (!channels.cache.hasSubscribers) return;
    const { resource, namespace } = this.#collection;
    const { state, lastError: error } = this.#status;
    const { server } = this.#cluster;
    channels.cache.publish({
      server,
      resource: resourceName(resource),
      namespace,
      state,
      error,
    } satisfies CacheMessage);
  }

  #tell(role: string, call: () => unknown): void {
    callSafely(call, (thrown) => this.#report(callbackError({ role, kind: this.#collection.resource.kind }, thrown)));
  }

  #report(error: KubeError): void {
    if (this.#status.state === 'stopped') return;
    const { onError = this.#warn } = this.#options;
    callSafely(
      () => onError(error),
      (thrown) => this.#warn(callbackError({ role: 'onError', kind: this.#collection.resource.kind }, thrown)),
    );
  }

  #log(level: 'debug' | 'info' | 'warn', message: string, fields: object): void {
    const { resource, namespace } = this.#collection;
    this.#cluster.logger[level]({ resource: resourceName(resource), namespace, ...fields }, message);
  }
}
