import type { CollectionOptions, ObjectList } from '../cluster/index.js';
import { isPermanent, type KubeError } from '../errors/index.js';
import { SharedInformerFactory, type Informer } from '../informer/index.js';
import type { CacheStatus } from '../reflector/index.js';
import { compareVersions, keyOf, type KubeObject, type ObjectName, type Resource } from '../resources/index.js';
import { DELETION } from './goals/index.js';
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

/** A server that has just restarted answers 403 until it has read its roles, and 404 until it has read its CRDs. */
const REFUSAL_GRACE_MS = 5000;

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
  /** For a shared cache: whether it is at least as new as the start of the wait. */
  #hasCaughtUp: (() => boolean) | undefined;
  #isLookDue = false;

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

  /** Starts over from a consistent list, on a watch of its own. */
  restart(): void {
    const previous = this.#informer;
    this.#hasSynced = false;
    this.#hasCaughtUp = undefined;
    this.#informer = this.#openOwn();
    previous.stop();
  }

  stop(): void {
    this.#informer.stop();
  }

  #openOwn(): Informer {
    const { cluster, goal, signal } = this.#context;
    const { keys, ...selectors } = this.#query;
    const options = { ...selectors, filter: keys && this.#isWanted, metadataOnly: goal === DELETION, signal };
    const informer = new SharedInformerFactory(cluster).informer(this.#resource, options);

    let refusedAt: number | undefined;
    const onError = (error: KubeError): void => {
      refusedAt = isPermanent(error) ? (refusedAt ?? cluster.clock.now()) : undefined;
      if (refusedAt === undefined || (this.#hasSynced && cluster.clock.now() - refusedAt < REFUSAL_GRACE_MS)) return;
      if (!this.#listener.onRefusal) throw error;
      this.#listener.onRefusal(error);
    };
    return this.#listen(informer)
      .on('status', () => (refusedAt = undefined))
      .on('error', (error) => this.#context.update(() => onError(error)));
  }

  #join(informers: SharedInformerFactory): Informer {
    const { cluster, signal } = this.#context;
    const { keys, ...selectors } = this.#query;
    // Without the names in it, the query is equal for all waits on the kind in that namespace.
    const shared = keys ? { namespace: selectors.namespace } : selectors;
    const informer = informers.informer(this.#resource, { ...shared, signal });
    const update = (change?: () => void): void => {
      if (informer === this.#informer) this.#context.update(change);
    };
    const leave = (): void => update(() => this.restart());

    this.#hasCaughtUp = () => false;
    const onList = ({ items, metadata }: ObjectList<KubeObject>): void => {
      const listed = this.#versionsOf(items);
      this.#hasCaughtUp = () => {
        const order = compareVersions(informer.status.resourceVersion, metadata.resourceVersion);
        if (order >= 0 || this.#versionsOf(informer.list()) === listed) return true;
        // An extension server's versions may have no order.
        if (Number.isNaN(order)) this.restart();
        return false;
      };
      const { state, lastError } = informer.status;
      if (state === 'stopped' || (lastError && isPermanent(lastError))) this.restart();
      else this.#handOverAll();
    };
    const listing = cluster.api(this.#resource).list({ ...selectors, signal });
    void listing.then((list) => update(() => onList(list)), leave);
    return this.#listen(informer)
      .on('status', ({ state }) => state === 'stopped' && leave())
      .on('error', (error) => (isPermanent(error) ? leave() : update()));
  }

  #listen(informer: Informer): Informer {
    const onEvent = (object: KubeObject): void => {
      const { name, namespace } = object.metadata;
      if (!this.#hasSynced) this.#lookSoon();
      else if (this.#isWanted(object)) {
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

  /** Any event may be the one by which a shared cache catches up. Many come in one go, so we look once after them. */
  #lookSoon(): void {
    if (!this.#hasCaughtUp || this.#isLookDue) return;
    this.#isLookDue = true;
    queueMicrotask(() => {
      this.#isLookDue = false;
      if (!this.#hasSynced) this.#context.update(() => this.#handOverAll());
    });
  }

  /** Hands over all the objects, if the cache can be trusted. */
  #handOverAll(): void {
    if (this.#informer.status.state !== 'live') return;
    this.#hasSynced ||= this.#hasCaughtUp?.() ?? true;
    if (this.#hasSynced) this.#listener.onLive(this.#informer.list().filter(this.#isWanted));
  }

  readonly #isWanted = ({ metadata }: KubeObject): boolean => this.#query.keys?.has(keyOf(metadata)) ?? true;

  /** Equal for two sets of the same objects in the same versions. */
  #versionsOf(objects: readonly KubeObject[]): string {
    const versions = objects.filter(this.#isWanted).map(({ metadata }) => [keyOf(metadata), metadata.resourceVersion]);
    return versions.sort().join();
  }
}
