// All that a Reflector says: its status, its callbacks, its log and its diagnostics channel. Nothing here decides.
import { collectionError, type Cluster, type Collection } from '../../client/cluster/index.js';
import { channels, type CacheMessage } from '../../base/diagnostics/index.js';
import { callbackError, callSafely, warn, type KubeError } from '../../base/errors/index.js';
import { resourceName } from '../../objects/resources/index.js';
import type { Delta } from '../store/index.js';
import type { ReflectorOptions } from './options.js';
import type { AttemptResult, Plan } from './recovery.js';
import type { CacheStatus } from './status.js';

type Audience<T> = Pick<ReflectorOptions<never, T>, 'optional' | 'onDeltas' | 'onStatus' | 'onError'>;

/** Keeps the status of one Reflector, and tells its user of what happens. */
export class StatusKeeper<T> {
  readonly #cluster: Cluster;
  readonly #collection: Collection;
  readonly #options: Audience<T>;
  readonly #status: { -readonly [Field in keyof CacheStatus]: CacheStatus[Field] };
  readonly #warn = (error: KubeError): void => warn(error, this, this.#cluster.clock);

  constructor(cluster: Cluster, collection: Collection, options: Audience<T>) {
    this.#cluster = cluster;
    this.#collection = collection;
    this.#options = options;
    this.#status = {
      state: 'syncing',
      since: cluster.clock.date(),
      resourceVersion: undefined,
      lastError: undefined,
      relists: 0,
      reconnects: 0,
    };
  }

  get status(): CacheStatus {
    return { ...this.#status };
  }

  started(): void {
    this.#publish();
  }

  stopped(): void {
    this.#enter('stopped');
  }

  /** The store now reflects `position`, through a list or through one event. A kind that is not served has none. */
  progressed(position: string | undefined, changes: Iterable<Delta<T>>, isList: boolean): void {
    const status = this.#status;
    if (isList && status.resourceVersion !== undefined) status.relists++;
    if (isList) this.#log('debug', 'Listed', { resourceVersion: position });
    status.resourceVersion = position;
    // Set first, so that whoever hears of the objects finds a status that agrees with them.
    const isServed = position !== undefined;
    const servedHasChanged = this.#options.optional === true && status.served !== isServed;
    if (servedHasChanged) status.served = isServed;
    this.#options.onDeltas?.(changes);
    if (servedHasChanged && status.state === 'live') this.#announce();
  }

  /** A watch is open from the store's position. */
  live(): void {
    if (this.#status.state === 'stale') this.#status.reconnects++;
    this.#status.lastError = undefined;
    this.#enter('live');
  }

  /** Nothing has failed yet, but changes may be missing. */
  doubt(reason: KubeError): void {
    if (this.#status.state !== 'live') return;
    this.#status.lastError = reason;
    this.#enter('stale');
  }

  /** An attempt has failed, and `plan` is what follows. */
  failed(outcome: AttemptResult, { action, method, delayMs, report }: Plan): void {
    if (this.#status.state === 'stopped') return;
    const error =
      outcome.error ?? collectionError('CONNECTION', 'watch', this.#collection, 'the server ended the watch early');
    // One way of listing that does not work here is no failure of the cache, as another follows at once.
    const isFallback = !report && !outcome.positioned && delayMs === 0;
    const message =
      isFallback && method === 'pages'
        ? `Listing in pages, as this server does not stream lists (${error.code})`
        : error.message;
    const next = action === 'list' ? `list (${method})` : action;
    this.#log(report ? 'warn' : 'debug', message, { code: error.code, next, delayMs: Math.round(delayMs) });
    if (isFallback) return;
    this.#status.lastError = error;
    if (this.#status.state === 'live') this.#enter('stale');
    if (report) this.error(error);
  }

  /** Passes on an error, which by itself changes no status. */
  error(error: KubeError): void {
    if (this.#status.state === 'stopped') return;
    const { onError = this.#warn } = this.#options;
    callSafely(
      () => onError(error),
      (thrown) => this.#warn(callbackError({ role: 'onError', kind: this.#collection.resource.kind }, thrown)),
    );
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
    callSafely(
      () => this.#options.onStatus?.(this.status),
      (thrown) => this.error(callbackError({ role: 'onStatus', kind: this.#collection.resource.kind }, thrown)),
    );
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

  #log(level: 'debug' | 'info' | 'warn', message: string, fields: object): void {
    const { resource, namespace } = this.#collection;
    this.#cluster.logger[level]({ resource: resourceName(resource), namespace, ...fields }, message);
  }
}
