import type { Cluster } from '../cluster/index.js';
import { isPermanent, warn, type KubeError } from '../errors/index.js';
import { Reflector, type CacheStatus, type Change } from '../reflector/index.js';
import { compareVersions, keyOf, type KubeObject } from '../resources/index.js';
import { Store } from '../store/index.js';
import type { Query } from './query.js';

/** What a cache tells each of its handles. None of these may throw. */
export interface Subscriber<T> {
  /** The store has moved on. A bookmark moves it without a change. */
  onChanges(changes: readonly Change<T>[]): void;
  onStatus(): void;
  onError(error: KubeError): void;
}

/** The store and the Reflectors, one for each namespace, behind all the handles of one query. */
export class SharedCache<T> {
  readonly cluster: Cluster;
  readonly query: Query<T>;
  readonly store = new Store<T>();
  /** Takes the errors that nobody listens for. One for all handles, so that a hundred of them warn once. */
  readonly warn = (error: KubeError): void => warn(error, this, this.cluster.clock);
  readonly #reflectors = new Map<string | undefined, Pick<Reflector<KubeObject>, 'status' | 'run'>>();
  readonly #subscribers = new Set<Subscriber<T>>();
  readonly #lifetime = new AbortController();
  readonly #onUnused: () => void;
  #state: CacheStatus['state'] = 'syncing';
  #since: Date;
  #batches = 0;
  /** The number of the batch of changes that is being handed out, or 0 between batches. */
  batch = 0;

  constructor(cluster: Cluster, query: Query<T>, onUnused: () => void = () => undefined) {
    this.cluster = cluster;
    this.query = query;
    this.#onUnused = onUnused;
    this.#since = cluster.clock.date();
    const { resource, namespaces = [undefined], ...options } = query;
    for (const namespace of namespaces) {
      const reflector = new Reflector(cluster, resource, this.store, {
        ...options,
        namespace,
        onChanges: (changes) => this.synced && this.#publish(changes),
        onStatus: () => this.#updateState(),
        onError: (error) => this.#subscribers.forEach((subscriber) => subscriber.onError(error)),
      });
      this.#reflectors.set(namespace, reflector);
    }
  }

  /** Whether every namespace has been complete at some time. Until then, nobody hears of any object. */
  get synced(): boolean {
    return this.#state !== 'syncing';
  }

  /** The status of the whole: that of its worst part. */
  get status(): CacheStatus {
    const parts = Array.from(this.#reflectors.values(), ({ status }) => status);
    const errors = parts.flatMap(({ lastError }) => lastError ?? []);
    const versions = parts.map(({ resourceVersion }) => resourceVersion);
    return {
      state: this.#state,
      since: this.#since,
      resourceVersion: versions.includes(undefined) ? undefined : versions.sort(compareVersions)[0],
      lastError: errors.find(isPermanent) ?? errors[0],
      relists: parts.reduce((sum, { relists }) => sum + relists, 0),
      reconnects: parts.reduce((sum, { reconnects }) => sum + reconnects, 0),
    };
  }

  /** The version up to which the objects of `namespace` are current. */
  position(namespace: string | undefined): string | undefined {
    return (this.#reflectors.get(namespace) ?? this.#reflectors.get(undefined))?.status.resourceVersion;
  }

  /** Every cached object, as it is told to somebody who has heard nothing yet. */
  snapshot(): Change<T>[] {
    if (!this.synced) return [];
    return this.store
      .entries()
      .map(({ identity, object }) => ({ key: keyOf(identity), event: { type: 'ADDED', object } }));
  }

  /** The first subscriber starts the cache, and the last to leave stops it for good. Returns the way to leave. */
  subscribe(subscriber: Subscriber<T>): () => void {
    if (this.#subscribers.add(subscriber).size === 1) {
      for (const reflector of this.#reflectors.values()) void reflector.run({ signal: this.#lifetime.signal });
    }
    return () => {
      if (!this.#subscribers.delete(subscriber) || this.#subscribers.size > 0) return;
      this.#onUnused();
      this.#lifetime.abort();
    };
  }

  #publish(changes: readonly Change<T>[]): void {
    this.batch = ++this.#batches;
    for (const subscriber of this.#subscribers) subscriber.onChanges(changes);
    this.batch = 0;
  }

  #updateState(): void {
    const states = Array.from(this.#reflectors.values(), ({ status }) => status.state);
    const state = (['syncing', 'stale', 'live'] as const).find((worst) => states.includes(worst));
    // Each handle says for itself that it has stopped.
    if (!state || state === this.#state || states.includes('stopped')) return;
    const isFirstSync = !this.synced;
    this.#state = state;
    this.#since = this.cluster.clock.date();
    if (isFirstSync) this.#publish(this.snapshot());
    for (const subscriber of [...this.#subscribers]) subscriber.onStatus();
  }
}
