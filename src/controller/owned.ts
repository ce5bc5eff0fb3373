// Finds the cached children of an object. As with `read`, an answer that is not known puts the reconcile off.
import { KubeError } from '../base/errors/index.js';
import { Reader, type ReadRecord, type Recorder } from '../caches/compose/index.js';
import type { Informer } from '../caches/informer/index.js';
import type { PureIndexer } from '../caches/store/index.js';
import { OWNER_LABEL } from '../declared/index.js';
import { controllerOf, keyOf, type KubeObject } from '../objects/resources/index.js';

/** Each informer has an index of its own, as that goes when the informer stops. */
const byOwner = new WeakMap<Informer, PureIndexer>();

/** Has `informer` keep the index that {@link findOwned} needs. It also places a child whose transform has thrown. */
export function indexByOwner(informer: Informer): PureIndexer {
  let indexer = byOwner.get(informer);
  if (!indexer) {
    indexer = {
      valuesOf: ({ identity }) =>
        [controllerOf({ metadata: identity })?.uid, identity.labels?.[OWNER_LABEL]].filter((uid) => uid !== undefined),
    };
    byOwner.set(informer, indexer);
    informer.addIndex(indexer);
  }
  return indexer;
}

/** The objects in `informers` that are children of `owner`, in one namespace or in all. */
export function findOwned(
  informers: readonly Informer[],
  owner: KubeObject,
  namespace: string | undefined,
  record: ReadRecord,
): KubeObject[] {
  const { uid = '' } = owner.metadata;
  // A child's changes reach its owner through `owns`, where filters apply. So only a read without an answer is recorded.
  const recorder: Recorder = {
    need: record.need,
    cluster: undefined,
    prepare: () => undefined,
    note: () => undefined,
    refuse: (...refusal) => record.refuse(...refusal),
  };
  const children = informers
    .flatMap((informer) => new Reader(recorder, informer, record.need).find(indexByOwner(informer), uid, { namespace }))
    .filter(({ metadata }) => !namespace || metadata.namespace === namespace);
  return [...new Map(children.map((child) => [keyOf(child.metadata), child])).values()];
}

/** Puts the reconcile off while none of `informers` watches the namespace in which `owner` has its children. */
export function requireHomeWatched(informers: readonly Informer[], owner: KubeObject, record: ReadRecord): void {
  const { name, namespace, deletionTimestamp } = owner.metadata;
  // A Namespace may have its children in one that `owns` names. One that is being deleted takes its own along.
  const livesInItself = owner.kind === 'Namespace' && !deletionTimestamp && selectNamespaces(informers);
  requireWatched(informers, livesInItself ? name : namespace, record);
}

/** Whether the namespaces that `informers` watch can change. */
export function selectNamespaces(informers: readonly Informer[]): boolean {
  return informers.some(({ shared }) => shared.query.namespaceSelector !== undefined);
}

/**
 * For an owner whose children may be in any namespace. The result puts the reconcile off, unless `informers` watch a
 * namespace by the same watch as now. In any other, as one that has just joined or left, they may have missed a child.
 */
export function guardNamespaces(
  informers: readonly Informer[],
  record: ReadRecord,
): (home: string | undefined) => void {
  const shares = informers.map(({ shared }) => shared.inCluster(record.cluster));
  const watches = new Set<unknown>(shares.flatMap(({ inputs }) => inputs));
  return (home) => {
    if (!shares.some((share) => watches.has(share.partition(home)))) putOffUntilWatched(informers, home, record);
  };
}

/** Puts the reconcile off while none of `informers` watches the namespace `home`. */
export function requireWatched(informers: readonly Informer[], home: string | undefined, record: ReadRecord): void {
  if (!isWatched(informers, home, record)) putOffUntilWatched(informers, home, record);
}

function isWatched(informers: readonly Informer[], home: string | undefined, { cluster }: ReadRecord): boolean {
  return informers.some(({ shared }) => shared.inCluster(cluster).covers(home));
}

function putOffUntilWatched(informers: readonly Informer[], home: string | undefined, record: ReadRecord): void {
  const [handle] = informers;
  if (!handle || home === undefined) return;
  const wait = (wake: () => void): (() => void) => {
    const onStatus = (): unknown => isWatched(informers, home, record) && wake();
    const cancels = informers.map((informer) => informer.follow({ onStatus }));
    onStatus();
    return () => cancels.forEach((cancel) => cancel());
  };
  record.refuse({ handle, region: {}, need: record.need }, { cache: handle.cache, failure: NOT_WATCHED, wait });
}

const NOT_WATCHED = new KubeError(
  'NOT_SYNCED',
  "it does not watch the namespace of the object's children. Widen the entry in owns, or leave such objects out of the controller",
);
