import {
  checkCluster,
  COLLECTION_RULES,
  collectionError,
  toCollection,
  type Cluster,
  type Collection,
  type CollectionOptions,
} from '../cluster/index.js';
import { callbackError, callSafely, KubeError, warn } from '../errors/index.js';
import { checkArgument, checkOptions, is } from '../arguments/index.js';
import { resourceName, type KubeObject, type Resource } from '../resources/index.js';
import { Store } from '../store/index.js';
import { Scope, sleep } from '../cancellation/index.js';
import { Attempt, type AttemptContext } from './attempt.js';
import type { Change } from './events.js';
import { StoreWriter } from './store-writer.js';
import { FIRST_PLAN, recover, type Outcome, type Plan } from './recovery.js';
import { RewindCheck } from './rewind.js';
import { EntryMaker, SHAPE_RULES, type ShapeOptions } from './shape.js';
import type { CacheStatus } from './status.js';

/** Options of a {@link Reflector}. */
export interface ReflectorOptions<Source, T = Source> extends CollectionOptions, ShapeOptions<Source, T> {
  /** Called after each write to the store: with all that a list changed, with one event, or with none for a bookmark. */
  readonly onChanges?: ((changes: readonly Change<T>[]) => unknown) | undefined;
  /** Called when `status.state` changes. */
  readonly onStatus?: ((status: CacheStatus) => unknown) | undefined;
  /** Hears of every failure; none of them ends the Reflector. Default: a rate-limited process warning. */
  readonly onError?: ((error: KubeError) => unknown) | undefined;
}

const RULES = {
  ...COLLECTION_RULES,
  ...SHAPE_RULES,
  onChanges: is.function,
  onStatus: is.function,
  onError: is.function,
};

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

  constructor(
    cluster: Cluster,
    resource: Resource<Source>,
    store: Store<T>,
    options: ReflectorOptions<Source, T> = {},
  ) {
    checkCluster(cluster);
    checkArgument('store', store, { expected: 'a Store', test: (value) => value instanceof Store });
    checkOptions(options, RULES);
    this.#cluster = cluster;
    // A transform may change its argument.
    this.#collection = { ...toCollection(resource, options), mayFreeze: !options.transform };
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

    let plan = FIRST_PLAN;
    while (!signal.aborted) {
      const outcome = await new Attempt(this.#attemptContext(), plan, signal).run();
      plan = recover(plan, outcome, this.#cluster.random);
      if (plan.failures > 0 || !outcome.positioned) this.#noteFailure(outcome, plan);
      if (plan.delayMs > 0) await sleep(this.#cluster.clock, plan.delayMs, signal).catch(() => undefined);
    }
  }

  #attemptContext(): AttemptContext<T> {
    const status = this.#status;
    return {
      cluster: this.#cluster,
      collection: this.#collection,
      writer: this.#writer,
      rewindCheck: this.#rewindCheck,
      position: status.resourceVersion,
      onProgress: (position, changes, isList) => {
        if (isList && status.resourceVersion !== undefined) status.relists++;
        if (isList) this.#log('debug', 'Listed', { resourceVersion: position, changes: changes.length });
        status.resourceVersion = position;
        this.#tell('onChanges', () => this.#options.onChanges?.(changes));
      },
      onLive: () => {
        if (status.state === 'stale') status.reconnects++;
        status.lastError = undefined;
        this.#enter('live');
      },
      onGap: (error) => {
        if (status.state !== 'live') return;
        status.lastError = error;
        this.#enter('stale');
      },
    };
  }

  #noteFailure(outcome: Outcome, { action, method, delayMs, report }: Plan): void {
    if (this.#status.state === 'stopped') return;
    const error =
      outcome.error ?? collectionError('CONNECTION', 'watch', this.#collection, 'the server ended the watch early');
    // A streaming list that the server does not support is no failure of the cache: a paged one follows at once.
    const isFallback = !report && !outcome.positioned && delayMs === 0;
    if (!isFallback) this.#status.lastError = error;
    const message = isFallback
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
    this.#tell('onStatus', () => this.#options.onStatus?.(this.status));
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
