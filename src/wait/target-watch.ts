import type { CollectionOptions } from '../client/cluster/index.js';
import { isPermanent, type KubeError } from '../base/errors/index.js';
import { expectList, SharedInformerFactory, type Informer } from '../caches/informer/index.js';
import type { CacheStatus } from '../caches/reflector/index.js';
import { compareVersions, keyOf, type KubeObject, type ObjectName, type Resource } from '../objects/resources/index.js';
import { onLastingRefusal } from './refusals.js';
import type { WaitContext } from './tracked-object.js';

/** Hears of the objects of a watch. Each call is made through {@link WaitContext.update}. */
interface WatchListener {
  /** The cache has gone live, for the first time or after a gap in which anything may have happened. */
  onLive(objects: readonly KubeObject[]): void;
  /** After the first sync: the object of that name has changed, or has left. A gap that is replayed counts too. */
  onChange(name: ObjectName, object: KubeObject | undefined): void;
  /** The server refuses for good. Default: the wait rejects. */
  onRefusal?: ((error: KubeError) => void) | undefined;
}

/** What to watch. */
interface WatchQuery extends Pick<CollectionOptions, 'namespace' | 'labelSelector' | 'fieldSelector'> {
  /** For named objects, their keys. The selectors then only spare the server some work. */
  readonly keys?: ReadonlySet<string>;
}

/**
 * One informer of a wait. While it is not live, what it tells may be old news, on which no wait succeeds.
 *
 * It comes from the caller's factory if there is one. Such a cache may lag behind what the caller has just written, so
 * it counts only once it has caught up with a fresh list. Whatever goes wrong with it, a watch of our own takes over.
 */
export class TargetWatch {
  readonly #context: WaitContext;
  readonly #resource: Resource;
  readonly #query: WatchQuery;
  readonly #listener: WatchListener;
  #informer: Informer;
  #hasSynced = false;
  /** A cache can be live again before its listeners have heard all that happened meanwhile. */
  #isInGap = false;
  /** A shared cache is not yet known to be as new as the start of the wait. */
  #isBehind = false;

  constructor(context: WaitContext, resource: Resource, query: WatchQuery, listener: WatchListener) {
    this.#context = context;
    this.#resource = resource;
    this.#query = query;
    this.#listener = listener;
    const { informers } = context.options;
    this.#informer = informers ? this.#join(informers) : this.#openOwn();
  }

  get status(): CacheStatus {
    const { status } = this.#informer;
    if (!this.#hasSynced) return { ...status, state: 'syncing' };
    return this.#isInGap ? { ...status, state: 'stale' } : status;
  }

  stop(): void {
    this.#informer.stop();
  }

  #openOwn(): Informer {
    const { cluster, goal, signal } = this.#context;
    const { keys, ...selectors } = this.#query;
    const options = { ...selectors, filter: keys && this.#isWanted, metadataOnly: goal.metadataOnly, signal };
    const informer = new SharedInformerFactory(cluster).informer(this.#resource, options);
    const refuse = (error: KubeError): void => {
      if (!this.#listener.onRefusal) throw error;
      this.#listener.onRefusal(error);
    };
    const hasSynced = (): boolean => this.#hasSynced;
    onLastingRefusal(informer, cluster.clock, hasSynced, (error) => this.#context.update(() => refuse(error)));
    return this.#listen(informer).on('error', () => this.#context.update());
  }

  #join(informers: SharedInformerFactory): Informer {
    const { keys, ...selectors } = this.#query;
    // Without the names in it, the query is equal for all waits on the kind in that namespace.
    const shared = keys ? { namespace: selectors.namespace } : selectors;
    const informer = informers.informer(this.#resource, { ...shared, signal: this.#context.signal });
    const update = (change?: () => void): void => {
      if (informer === this.#informer) this.#context.update(change);
    };
    const trust = (): void =>
      update(() => {
        this.#isBehind = false;
        this.#handOverAll();
      });
    const leave = (): void =>
      update(() => {
        this.#hasSynced = this.#isBehind = false;
        this.#informer = this.#openOwn();
        informer.stop();
      });

    this.#isBehind = true;
    void this.#catchUp(informer).then((hasCaughtUp) => (hasCaughtUp ? trust() : leave()), leave);
    return this.#listen(informer)
      .on('status', ({ state }) => state === 'stopped' && leave())
      .on('error', (error) => (isPermanent(error) ? leave() : update()));
  }

  /** Waits until a shared cache shows what a fresh list has found. False if it may never do so. */
  async #catchUp(informer: Informer): Promise<boolean> {
    const { cluster, signal } = this.#context;
    const { keys, ...selectors } = this.#query;
    const { items, metadata } = await cluster.api(this.#resource).list({ ...selectors, signal });
    const isShown = expectList(informer.shared.inCluster(undefined), {
      namespace: selectors.namespace,
      resourceVersion: metadata.resourceVersion,
      objects: items.filter(this.#isWanted).map((item) => item.metadata),
      covers: (name) => keys?.has(keyOf(name)) ?? true,
    });
    const isRefused = ({ lastError } = informer.status): boolean => lastError !== undefined && isPermanent(lastError);
    // An extension server's versions may have no order.
    const isUnordered = (): boolean =>
      Number.isNaN(compareVersions(informer.status.resourceVersion, metadata.resourceVersion));
    await informer.until(() => isShown() || isRefused() || isUnordered(), 'has not caught up', { signal });
    return isShown() && !isRefused();
  }

  #listen(informer: Informer): Informer {
    const onEvent = (object: KubeObject): void => {
      const { name, namespace } = object.metadata;
      if (this.#hasSynced && this.#isWanted(object)) {
        this.#context.update(() => this.#listener.onChange({ name, namespace }, informer.get(name, { namespace })));
      }
    };
    const onStatus = ({ state }: CacheStatus): void => {
      // A stale cache says so even while we are still subscribing.
      if (state === 'stopped' || informer !== this.#informer) return;
      this.#isInGap = state !== 'live';
      this.#context.update(() => state === 'live' && this.#handOverAll());
    };
    return informer.on('add', onEvent).on('update', onEvent).on('delete', onEvent).on('status', onStatus);
  }

  /** Hands over all the objects, if the cache can be trusted. */
  #handOverAll(): void {
    if (this.#isBehind || this.#informer.status.state !== 'live') return;
    this.#hasSynced = true;
    this.#listener.onLive(this.#informer.list().filter(this.#isWanted));
  }

  readonly #isWanted = ({ metadata }: KubeObject): boolean => this.#query.keys?.has(keyOf(metadata)) ?? true;
}
