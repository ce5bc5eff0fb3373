import { AsyncResource } from 'node:async_hooks';
import { Cache, type CacheDescription, type Segment } from '../cache/index.js';
import type { Cluster } from '../cluster/index.js';
import { Reflector, type CacheStatus } from '../reflector/index.js';
import type { KubeObject } from '../resources/index.js';
import { Store } from '../store/index.js';
import type { Query } from './query.js';

/** A watch serves every handle, so it must not run in the async context of the request that happened to open it. */
const noRequest = new AsyncResource('KubeInformersReflector');

/** One partition of an informer's cache: a store, and the Reflector that fills it from one namespace or from all. */
export class ReflectorCache<T> extends Cache<T> {
  readonly #store = new Store<T>();
  readonly #reflector: Pick<Reflector<KubeObject>, 'status' | 'run' | 'retryNow'>;

  constructor(description: CacheDescription, cluster: Cluster, query: Query<T>, namespace: string | undefined) {
    super(description);
    const { resource, namespaces, namespaceSelector, ...options } = query;
    this.#reflector = new Reflector(cluster, resource, this.#store, {
      ...options,
      namespace,
      onDeltas: (deltas) => this.publish(deltas),
      onStatus: ({ state, served }) => this.enter(state, served),
      onError: (error) => this.report(error),
    });
  }

  get status(): CacheStatus {
    return this.#reflector.status;
  }

  retryNow(): void {
    this.#reflector.retryNow();
  }

  segments(): Segment<T>[] {
    return [{ store: this.#store }];
  }

  protected indexed(): Store<T>[] {
    return [this.#store];
  }

  protected start(): void {
    void noRequest.runInAsyncScope(() => this.#reflector.run({ signal: this.scope.signal }));
  }
}
