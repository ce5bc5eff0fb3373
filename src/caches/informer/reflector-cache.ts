import { AsyncResource } from 'node:async_hooks';
import { backpressure, Cache, type CacheDescription, type Segment } from '../cache/index.js';
import type { Cluster } from '../../client/cluster/index.js';
import { Reflector, type CacheStatus } from '../reflector/index.js';
import type { KubeObject } from '../../objects/resources/index.js';
import { Store } from '../store/index.js';
import type { Pacer } from './pacer.js';
import type { Query } from './query.js';

/** A watch serves every handle, so it must not run in the async context of the request that happened to open it. */
const noRequest = new AsyncResource('KubeInformersReflector');

/** The cache that a partition belongs to. */
interface Whole<T> {
  readonly description: CacheDescription;
  readonly cluster: Cluster;
  readonly query: Query<T>;
  readonly pacer: Pacer;
}

/** One partition of an informer's cache: a store, and the Reflector that fills it from one namespace or from all. */
export class ReflectorCache<T> extends Cache<T> {
  readonly segment: Segment<T> = { store: new Store<T>() };
  /** Undefined for all. */
  readonly namespace: string | undefined;
  readonly #whole: Whole<T>;
  /** Undefined until it is this partition's turn to open. */
  #reflector: Pick<Reflector<KubeObject>, 'status' | 'retryNow'> | undefined;

  constructor(whole: Whole<T>, namespace: string | undefined) {
    const { description } = whole;
    super(
      namespace === undefined
        ? description
        : { ...description, title: `${description.title} in the namespace ${namespace}` },
    );
    this.namespace = namespace;
    this.#whole = whole;
  }

  override get status(): CacheStatus {
    return this.#reflector?.status ?? super.status;
  }

  retryNow(): void {
    this.#reflector?.retryNow();
  }

  segments(): Segment<T>[] {
    return [this.segment];
  }

  protected start(): void {
    this.scope.defer(() => this.#whole.pacer.leave(this.#open));
    this.#whole.pacer.enter(this.#open);
  }

  readonly #open = (): void => {
    const { cluster, query, pacer } = this.#whole;
    const { resource, namespaces, namespaceSelector, ...options } = query;
    const reflector = new Reflector(cluster, resource, this.segment.store, {
      ...options,
      namespace: this.namespace,
      backpressure,
      onDeltas: (deltas) => this.publish(deltas),
      onStatus: ({ state, served }) => {
        this.enter(state, served);
        pacer.leave(this.#open);
      },
      onError: (error) => {
        this.report(error);
        pacer.leave(this.#open);
      },
    });
    this.#reflector = reflector;
    void noRequest.runInAsyncScope(() => reflector.run({ signal: this.scope.signal }));
  };
}
