// The caches of one run of a controller: it opens them, waits for them, and turns their events into work.
import { show } from '../arguments/index.js';
import {
  keyIn,
  type Batch,
  type CacheDelta,
  type CacheHandle,
  type CacheKey,
  type CacheEventMap,
} from '../cache/index.js';
import type { Scope } from '../cancellation/index.js';
import type { Read } from '../compose/index.js';
import { callbackError, isPermanent, KubeError, notAsync } from '../errors/index.js';
import type { DeadlineOptions, Informer } from '../informer/index.js';
import type { CacheStatus } from '../reflector/index.js';
import { keyOf, resourceName, type KubeObject, type ObjectName, type Resource } from '../resources/index.js';
import type { Member } from './clusters.js';
import { controllerOf } from './helpers/owners.js';
import type { Priority } from './queue/options.js';
import { BY_OWNER, isSpec, type Source } from './sources.js';

/** Where the events of a controller's caches go. */
export interface Sink {
  enqueue(name: ObjectName, priority: Priority): void;
  /** One of the controller's own objects has been deleted, or has stopped matching. */
  onGone(name: ObjectName, object: KubeObject): void;
  /** A child is going, or has left `owner`. That may be the garbage collector's doing. */
  onChildLost(owner: ObjectName): void;
  onError(error: KubeError): void;
  /** The controller is used in a way that works, but may not be what was meant. */
  onWarning(problem: KubeError): void;
}

/** A source with its cache. `informer` is that cache again, if the controller has opened it. */
type OpenSource = Source & { readonly handle: CacheHandle<KubeObject>; readonly informer?: Informer };

const ignore = (): void => undefined;

/** Ends `scope` when `handle` is stopped. */
export function endWith(handle: CacheHandle<KubeObject>, scope: Scope): void {
  const onStatus = (): void => {
    if (handle.cache.state !== 'stopped') return;
    scope.abort(new KubeError('STOPPED', `${handle.cache.description.title} was stopped`));
  };
  scope.defer(handle.follow({ onChanges: ignore, onStatus, onError: ignore }));
  onStatus();
}

/** The caches of a controller on one cluster. They last as long as `scope`, and end it if an informer is stopped. */
export class Caches {
  readonly primary: CacheHandle<KubeObject>;
  readonly #sources: OpenSource[];
  readonly #clusterName: string | undefined;
  readonly #sink: Sink;
  readonly #scope: Scope;

  constructor(sources: readonly Source[], { name, informers }: Member, sink: Sink, scope: Scope) {
    this.#clusterName = name;
    this.#sink = sink;
    this.#scope = scope;
    this.#sources = sources.map((source) => {
      if (!isSpec(source.origin)) return { ...source, handle: source.origin };
      const [resource, options] = source.origin;
      const informer = informers.informer(resource, { ...options, signal: scope.signal });
      informer.on('error', (error) => sink.onError(error));
      // A warm cache may be in the backoff of an outage that is over, as the Lease that started this run has shown.
      if (informer.status.state === 'stale') informer.shared.inCluster(name).retryNow();
      return { ...source, handle: informer, informer };
    });
    [this.primary] = this.handles as [CacheHandle<KubeObject>];
    for (const { informer } of this.#sources) if (informer) endWith(informer, scope);
  }

  get handles(): CacheHandle<KubeObject>[] {
    return this.#sources.map(({ handle }) => handle);
  }

  /** Resolves when the caches have synced, and the controller's informers have made up for any outage. */
  async ready(options: DeadlineOptions): Promise<void> {
    const waits = this.#sources.map(async ({ handle, informer }) => {
      // A user's cache may span the set, and then this cluster must not wait for the others.
      if (informer || this.#clusterName === undefined) await handle.synced(options);
      await informer?.until(() => hasRecovered(informer.status), 'is still stale', options);
    });
    await Promise.all(waits);
  }

  /** Enqueues what is cached, and from then on what changes. */
  listen(): void {
    for (const source of this.#sources) {
      const onChanges = (batch: Batch<KubeObject>): void => this.#noteLosses(source, batch);
      this.#scope.defer(source.handle.follow({ onChanges, onStatus: ignore, onError: ignore }));
      let priority: Priority = 'low';
      // The listener has heard of all that is cached before it is added.
      const onAdd = (delta: CacheDelta<KubeObject>): void => {
        if (delta.next && !delta.previous) this.#enqueue(source, keyIn(delta), priority, delta.next.object);
      };
      this.#scope.defer(source.handle.onChange(onAdd));
      priority = 'high';
      this.#on(source, 'delete', (object, key) => this.#enqueue(source, key, 'high', object));
      this.#on(source, 'update', (object, previous, key) => {
        if (key.resync) this.#enqueue(source, key, 'low', object);
        else if (this.#counts(source, key, object, previous)) this.#enqueue(source, key, 'high', previous, object);
      });
    }
  }

  /** One of the controller's own objects, as its cache would hold it. */
  asCached(object: KubeObject): KubeObject {
    return this.#sources[0]?.informer?.shared.query.transform?.(object) ?? object;
  }

  /** Whether the controller's own informer still watches that namespace. */
  covers(namespace: string | undefined): boolean {
    return this.#sources[0]?.informer?.shared.inCluster(this.#clusterName).covers(namespace) ?? true;
  }

  /**
   * A namespace that has just joined syncs in one cache before another, where its children would pass for missing.
   * Reading such a part throws, and has the reconcile put off.
   */
  requireSynced({ namespace, cluster }: CacheKey, read: Read): void {
    for (const handle of this.handles) {
      const region = handle.cache.description.keySpace.hasClusters ? { namespace, cluster } : { namespace };
      if (handle.cache.unsynced(region)) read(handle).list(region);
    }
  }

  /** The informer for `resource`: the one that is called `name`, or else the first. */
  informer(resource: Resource, name: string | undefined): Informer {
    const sources = this.#sources.filter((source) => name === undefined || source.name === name);
    const [first, ...others] = informersFor(resource, sources);
    if (!first) {
      const subject = resourceName(resource) + (name === undefined ? '' : ` under the name ${show(name)}`);
      const problem = "is not the controller's own resource, nor in its owns or watches";
      throw new KubeError('INVALID_ARGUMENT', `${subject} ${problem}`);
    }
    if (others.some(({ shared }) => shared !== first.shared)) {
      const problem = `Several sources have ${resourceName(resource)}, and context.informer() gives the first`;
      const advice = 'Give one a name, and choose it with informer(resource, name)';
      this.#sink.onWarning(new KubeError('INVALID_ARGUMENT', `${problem}. ${advice}`));
    }
    return first;
  }

  /** The cached objects of `resource` whose controller is `owner`, from every entry of `owns` that has it. */
  owned(owner: KubeObject, resource: Resource): KubeObject[] {
    const informers = informersFor(
      resource,
      this.#sources.filter(({ role }) => role === 'owned'),
    );
    if (informers.length === 0) {
      throw new KubeError('INVALID_ARGUMENT', `${resourceName(resource)} is not in the controller's owns`);
    }
    const { uid = '', namespace } = owner.metadata;
    const children = informers
      .flatMap((informer) => informer.byIndex(BY_OWNER, uid))
      .filter(({ metadata }) => !namespace || metadata.namespace === namespace);
    return [...new Map(children.map((child) => [keyOf(child.metadata), child])).values()];
  }

  #on<Name extends 'update' | 'delete'>(
    { handle }: OpenSource,
    event: Name,
    listener: (...args: CacheEventMap<KubeObject>[Name]) => void,
  ): void {
    handle.on(event, listener);
    this.#scope.defer(() => handle.off(event, listener));
  }

  /** Listeners hear of a large batch bit by bit. A worker must know of a loss as soon as the cache shows it. */
  #noteLosses({ role, map }: OpenSource, batch: Batch<KubeObject>): void {
    if (role === 'watched') return;
    for (const delta of batch) {
      if (!delta.previous || delta.detached || !this.#isInCluster(delta)) continue;
      const previous = delta.previous.object;
      if (role === 'primary') {
        if (!delta.next && !delta.failed) this.#sink.onGone(keyIn(delta), (delta.final ?? delta.previous).object);
      } else if (!delta.next || isLeavingOwner(delta.next.object, previous)) {
        for (const owner of map(previous, keyIn(delta), this.primary)) this.#sink.onChildLost(owner);
      }
    }
  }

  #isInCluster({ cluster }: { readonly cluster?: string | undefined }): boolean {
    return cluster === undefined || this.#clusterName === undefined || cluster === this.#clusterName;
  }

  #counts(source: OpenSource, key: CacheKey, object: KubeObject, previous: KubeObject): boolean {
    const { role, filters, informer } = source;
    if (!filters) return true;
    if (informer && object.metadata.deletionTimestamp !== previous.metadata.deletionTimestamp) return true;
    if (role === 'owned' && isLeavingOwner(object, previous)) return true;
    try {
      return filters.some((passes) => notAsync(passes(object, previous)));
    } catch (thrown) {
      this.#report('A filter', source, key, thrown);
      return true;
    }
  }

  /** Both sides of an update go in as one set, or an idle worker would take the key between them and run it twice. */
  #enqueue(source: OpenSource, key: CacheKey, priority: Priority, ...sides: KubeObject[]): void {
    if (!this.#isInCluster(key)) return;
    const names = new Map<string, ObjectName>();
    for (const side of sides) {
      try {
        for (const name of source.map(side, key, this.primary)) names.set(keyOf(name), name);
      } catch (thrown) {
        this.#report('A map of watches', source, key, thrown);
      }
    }
    for (const name of names.values()) this.#sink.enqueue(name, priority);
  }

  #report(role: string, { handle }: OpenSource, key: CacheKey, thrown: unknown): void {
    this.#sink.onError(callbackError({ role, ...handle.cache.origin(), key: keyOf(key) }, thrown));
  }
}

function informersFor({ apiVersion, plural }: Resource, sources: readonly OpenSource[]): Informer[] {
  return sources
    .flatMap(({ informer }) => informer ?? [])
    .filter(({ resource }) => resource.apiVersion === apiVersion && resource.plural === plural);
}

function isLeavingOwner(child: KubeObject, previous: KubeObject): boolean {
  return (
    child.metadata.deletionTimestamp !== previous.metadata.deletionTimestamp ||
    controllerOf(child)?.uid !== controllerOf(previous)?.uid
  );
}

/** Whether a cache is live, but for namespaces that it has yet to sync or may not read. Those hold up no other. */
function hasRecovered({ state, parts = {} }: CacheStatus): boolean {
  const behind = Object.values(parts).filter((part) => part.state !== 'live');
  const isExcused = ({ state, lastError }: CacheStatus): boolean =>
    state === 'syncing' || (lastError !== undefined && isPermanent(lastError));
  return state === 'live' || (behind.length > 0 && behind.every(isExcused));
}
