// The caches of one run of a controller: it opens them, waits for them, and gives them to reconciles.
import { show } from '../base/arguments/index.js';
import type { CacheHandle, CacheKey, Need, Region } from '../caches/cache/index.js';
import type { Scope } from '../base/cancellation/index.js';
import type { ReadRecord } from '../caches/compose/index.js';
import { isPermanent, KubeError } from '../base/errors/index.js';
import type { DeadlineOptions, Informer } from '../caches/informer/index.js';
import type { CacheStatus } from '../caches/reflector/index.js';
import { resourceName, type KubeObject, type ObjectName, type Resource } from '../objects/resources/index.js';
import type { Member } from './clusters.js';
import { findOwned, guardNamespaces, indexByOwner, requireHomeWatched, selectNamespaces } from './owned.js';
import { isSpec, type Source } from './sources.js';
import type { ReconcileSubject } from './subject.js';

/** A source with its cache. `informer` is that cache again, if the controller has opened it. */
export type OpenSource = Source & { readonly handle: CacheHandle<KubeObject>; readonly informer?: Informer };

/** Ends `scope` when `handle` is stopped. */
export function endWith(handle: CacheHandle<KubeObject>, scope: Scope): void {
  const onStatus = (): void => {
    if (handle.cache.state !== 'stopped') return;
    scope.abort(new KubeError('STOPPED', `${handle.cache.description.title} was stopped`));
  };
  scope.defer(handle.follow({ onStatus }));
  onStatus();
}

/** The caches of a controller on one cluster. They last as long as `scope`, and end it if an informer is stopped. */
export class Caches {
  readonly primary: CacheHandle<KubeObject>;
  /** The primary source comes first. */
  readonly sources: readonly OpenSource[];
  readonly clusterName: string | undefined;

  constructor(
    sources: readonly Source[],
    { name, informers }: Member,
    onError: (error: KubeError) => void,
    scope: Scope,
  ) {
    this.clusterName = name;
    this.sources = sources.map((source) => {
      if (!isSpec(source.origin)) return { ...source, handle: source.origin };
      const [resource, options] = source.origin;
      const informer = informers.informer(resource, { ...options, signal: scope.signal }).on('error', onError);
      if (source.role === 'owned') indexByOwner(informer);
      // A warm cache may be in the backoff of an outage that is over, as the Lease that started this run has shown.
      if (informer.status.state === 'stale') informer.shared.inCluster(name).retryNow();
      return { ...source, handle: informer, informer };
    });
    [this.primary] = this.handles as [CacheHandle<KubeObject>];
    for (const { informer } of this.sources) if (informer) endWith(informer, scope);
  }

  get handles(): CacheHandle<KubeObject>[] {
    return this.sources.map(({ handle }) => handle);
  }

  /** Resolves when the caches have synced, and the controller's informers have made up for any outage. */
  async ready(options: DeadlineOptions): Promise<void> {
    const waits = this.sources.map(async ({ handle, informer }) => {
      // A user's cache may span the set, and then this cluster must not wait for the others.
      if (informer || this.clusterName === undefined) await handle.synced(options);
      await informer?.until(() => hasRecovered(informer.status), 'is still stale', options);
    });
    await Promise.all(waits);
  }

  /** The controller's own object of that key, if it is known. */
  own(key: CacheKey): KubeObject | undefined {
    const { cache } = this.primary;
    cache.catchUp(key);
    const entry = cache.entry(key);
    return entry?.failure ? undefined : entry?.object;
  }

  /** One of the controller's own objects, as its cache would hold it. */
  asCached(object: KubeObject): KubeObject {
    return this.sources[0]?.informer?.shared.query.transform?.(object) ?? object;
  }

  /** The cached object of that name: `null` if there is none, and undefined if no informer can tell. */
  cached(resource: Resource, name: ObjectName): KubeObject | null | undefined {
    const entries = informersFor(resource, this.sources).map(({ cache }) => cache.entry(name));
    if (entries.length === 0 || entries.some((entry) => entry?.failure)) return undefined;
    return entries.find(Boolean)?.object ?? null;
  }

  /**
   * Puts the reconcile of `key` off while its own value may be incomplete, or a plain look-up in its namespace would
   * throw. A namespace that has just joined syncs in one cache before another.
   */
  requireSynced(key: CacheKey, record: ReadRecord): void {
    requireKnown(this.primary, key, 'complete', record);
    for (const { handle } of this.sources) {
      const cluster = handle.cache.description.keySpace.hasClusters ? key.cluster : undefined;
      requireKnown(handle, { namespace: key.namespace, cluster }, 'readable', record);
    }
  }

  /** Puts the reconcile of one of the controller's own objects off while the cache of that is stale. */
  requireCurrent({ metadata: { name, namespace } }: KubeObject, record: ReadRecord): void {
    requireKnown(this.primary, { name, namespace }, 'current', record);
  }

  /** The informer for `resource`. Where several sources have that, `name` has to say which is meant. */
  informer(resource: Resource, name: string | undefined): Informer {
    const sources = this.sources.filter((source) => name === undefined || source.name === name);
    const [first, ...others] = informersFor(resource, sources);
    const subject = resourceName(resource) + (name === undefined ? '' : ` under the name ${show(name)}`);
    if (!first) {
      throw new KubeError(
        'INVALID_ARGUMENT',
        `${subject} is not the controller's own resource, nor in its owns or watches`,
      );
    }
    if (others.some(({ shared }) => shared !== first.shared)) {
      const advice = "Give the entry a name of its own, and pass that or the controller's to informer(resource, name)";
      throw new KubeError('INVALID_ARGUMENT', `Several sources of the controller have ${subject}. ${advice}`);
    }
    return first;
  }

  /**
   * The cached objects of `resource` whose controller is `owner`, from every entry of `owns` that has it.
   * Where they are not known, it throws and has the reconcile put off.
   */
  owned(
    owner: KubeObject,
    resource: Resource,
    record: ReadRecord,
    isGone: boolean,
    subject?: ReconcileSubject,
  ): KubeObject[] {
    const informers = informersFor(
      resource,
      this.sources.filter(({ role }) => role === 'owned'),
    );
    if (informers.length === 0) {
      throw new KubeError('INVALID_ARGUMENT', `${resourceName(resource)} is not in the controller's owns`);
    }
    // The namespace of an object that is gone may never be watched again.
    if (!isGone) requireHomeWatched(informers, owner, record);
    if (!isGone && !owner.metadata.namespace && selectNamespaces(informers)) {
      subject?.guardChildren(resource, guardNamespaces(informers, record));
    }
    return findOwned(informers, owner, owner.metadata.namespace, record);
  }
}

function requireKnown(handle: CacheHandle<unknown>, region: Region, need: Need, record: ReadRecord): void {
  const doubt = handle.cache.doubt(region, need);
  if (doubt) record.refuse({ handle, region, need }, doubt);
}

function informersFor({ apiVersion, plural }: Resource, sources: readonly OpenSource[]): Informer[] {
  return sources
    .flatMap(({ informer }) => informer ?? [])
    .filter(({ resource }) => resource.apiVersion === apiVersion && resource.plural === plural);
}

/** Whether a cache is live, but for namespaces that it has yet to sync or may not read. Those hold up no other. */
function hasRecovered({ state, parts = {} }: CacheStatus): boolean {
  const behind = Object.values(parts).filter((part) => part.state !== 'live');
  const isExcused = ({ state, lastError }: CacheStatus): boolean =>
    state === 'syncing' || (lastError !== undefined && isPermanent(lastError));
  return state === 'live' || (behind.length > 0 && behind.every(isExcused));
}
