// Runs the engine for the children of one owner at a time. A child that cannot have an owner reference has a label
// instead. The garbage collector knows nothing of that, so the owner has a finalizer for as long as it has such children.
import { show } from '../../base/arguments/index.js';
import { KubeError } from '../../base/errors/index.js';
import type { ReadRecord } from '../../caches/compose/index.js';
import { matchesQuery, type Informer } from '../../caches/informer/index.js';
import type { Cluster } from '../../client/cluster/index.js';
import {
  blame,
  converge,
  declare,
  idOf,
  inOrder,
  labelOf,
  noAlterations,
  referenceTo,
  stamperOf,
  type Convergence,
  type Declaration,
  type ManifestObject,
  type Member,
  type ObjectSet,
  type Obstacle,
} from '../../declared/index.js';
import { byLibraryRules, readiness, type Readiness } from '../../objects/readiness/index.js';
import {
  groupKind,
  keyOf,
  valueAt,
  type AnyObject,
  type KubeObject,
  type Resource,
} from '../../objects/resources/index.js';
import type { Caches } from '../caches.js';
import { readLive } from '../deletion.js';
import { Finalizer, type FinalizerParts } from '../finalizer.js';
import { findOwned, requireWatched } from '../owned.js';
import { managerOf, requireManager } from './manager.js';
import { finalizerOf, markedBy, needsLabel, UNMARKED } from './marks.js';
import { isOrphaning, prepareForOrphaning } from './orphaning.js';
import { Rewrites } from './rewrites.js';

/** One reconcile. */
interface Occasion {
  readonly record: ReadRecord;
  readonly signal: AbortSignal;
}

/** The declared children of a controller's objects, in one run. */
export class Children {
  /** Undefined if there can be no labelled children. */
  readonly finalizer: Finalizer | undefined;
  readonly rewrites: Rewrites;
  readonly #parts: FinalizerParts;
  readonly #caches: Caches;
  readonly #cluster: Cluster;
  /** The informers of `owns`. */
  readonly #owned: readonly Informer[];
  readonly #altered = noAlterations();

  constructor(parts: FinalizerParts, caches: Caches) {
    this.rewrites = new Rewrites(parts.log);
    this.#parts = parts;
    this.#caches = caches;
    this.#cluster = parts.informers.cluster;
    this.#owned = caches.sources.flatMap(({ role, informer }) => (role === 'owned' && informer ? [informer] : []));
    const manager = managerOf(parts.definition, this.#cluster);
    const canLabel = manager !== undefined && parts.primary.resource.namespaced;
    this.finalizer = canLabel ? new Finalizer(finalizerOf(manager), parts) : undefined;
  }

  /** The search for strays takes a watch, which only a controller with labelled children should go on paying for. */
  start(): void {
    const { finalizer } = this;
    if (!finalizer?.canHaveStrays) return;
    if (this.#owned.length > 0 || this.#parts.primary.list().some((owner) => finalizer.isOn(owner))) {
      finalizer.start({ onlyIfInUse: true });
    }
  }

  /** Makes the children of `owner` as they are declared, as far as that goes without waiting. */
  async converge(
    owner: KubeObject,
    manifests: readonly (readonly ManifestObject[])[],
    { record, signal }: Occasion,
  ): Promise<Convergence> {
    const set = this.#setOf(owner);
    const stages = inOrder(manifests.map((stage) => stage.map((child) => this.#declare(child, owner, set))));
    const declared = stages.flat();
    for (const declaration of declared) this.#checkCovered(declaration, declared);
    const isLabelled = ({ object }: Member): boolean => needsLabel(owner, object.metadata);
    const wantsLabels = declared.some(isLabelled);

    // An owner from a stale cache may lack children that its newer version has.
    this.#caches.requireCurrent(owner, record);
    const members = await this.#whole(this.#membersOf(owner, record, wantsLabels), signal);
    if (wantsLabels && !(await this.#hold(owner, signal))) return { obstacle: goingAway(owner), spared: [] };

    const noteWrite = this.rewrites.begin(keyOf(owner.metadata), declared);
    const attempt = <T>(child: Member, work: () => Promise<T>): Promise<T> => {
      // A Namespace that is a child too may have just been made.
      requireWatched(this.#informersOf(child.resource), child.object.metadata.namespace, record);
      noteWrite(child);
      return work();
    };
    const pass = { cluster: this.#cluster, signal, set, members, judge: this.#judge, attempt };
    const convergence = await converge(stages, pass);
    if (!wantsLabels && this.finalizer?.isOn(owner) && !members.some(isLabelled)) {
      await this.finalizer.release(owner, signal);
    }
    if (convergence.spared.length > 0) {
      const problem = `${owner.kind} ${keyOf(owner.metadata)} no longer declares ${convergence.spared.map(labelOf).join(', ')}`;
      const advice = 'They hold data, or are annotated to be kept. Delete them yourself, or add their kinds to prune';
      this.#parts.log.warning(new KubeError('INVALID_ARGUMENT', `${problem}. ${advice}`));
    }
    return convergence;
  }

  /** How the children that `owner` has stand, for a reconcile that leaves them alone. */
  async inspect(owner: KubeObject, { record, signal }: Occasion): Promise<Convergence> {
    const members = await this.#whole(this.#membersOf(owner, record, false), signal);
    const verdicts = members.map((member) => ({ reference: referenceTo(member.object), ...this.#judge(member) }));
    const firstThatIs = (wanted: string): Obstacle | undefined => verdicts.find(({ state }) => state === wanted);
    return { obstacle: firstThatIs('failed') ?? firstThatIs('waiting'), spared: [] };
  }

  /** Deletes the labelled children of an owner that is being deleted, or lets them go. False while some linger. */
  async cleanUp(owner: KubeObject, { record, signal }: Occasion): Promise<boolean> {
    const live = await readLive(this.#cluster, this.#parts.primary.resource, owner, signal);
    const members = this.#membersOf(owner, record, true).filter(({ object }) => needsLabel(owner, object.metadata));
    let staying = members;
    if (live && !isOrphaning(live)) {
      const pass = { cluster: this.#cluster, signal, set: this.#setOf(owner), members };
      const { obstacle, spared } = await converge([], pass);
      if (obstacle) return false;
      const ids = spared.map((reference) => idOf({ ...reference, metadata: reference }));
      staying = members.filter(({ object }) => ids.includes(idOf(object)));
    }
    for (const { resource, object } of staying) {
      const { name, namespace, uid } = object.metadata;
      const patch = { metadata: { uid, ...UNMARKED } };
      await this.#cluster.api(resource).patch(name, patch, { namespace, signal });
    }
    return true;
  }

  /** Gets an owner ready to have labelled children. False if it is going. */
  async #hold(owner: KubeObject, signal: AbortSignal): Promise<boolean> {
    const { finalizer } = this;
    finalizer?.start();
    if (!finalizer || !(await finalizer.hold(owner, signal))) return false;
    return prepareForOrphaning(this.#cluster, this.#parts.primary.resource, owner, { manager: finalizer.name, signal });
  }

  #setOf(owner: KubeObject): ObjectSet {
    const { definition } = this.#parts;
    const { adopt, replace, prune } = definition.options;
    const fieldManager = requireManager(definition, this.#cluster);
    const id = owner.metadata.uid ?? '';
    return {
      id,
      fieldManager,
      mark: (metadata) => markedBy(owner, metadata),
      altered: this.#altered,
      adopt,
      replace,
      prune,
    };
  }

  #declare(child: ManifestObject, owner: KubeObject, set: ObjectSet): Declaration {
    const [informer] = this.#informersOf(child);
    if (!informer) {
      throw refusal(
        child,
        `${show(child.kind)} of ${show(child.apiVersion)} is not in the controller's owns. Add it there`,
      );
    }
    if (groupKind(child) === 'Job.batch' && typeof valueAt(child, 'spec.ttlSecondsAfterFinished') === 'number') {
      throw refusal(child, 'It would run again each time that ttlSecondsAfterFinished deletes it. Leave that out');
    }
    return declare(child, { resource: informer.resource, namespace: owner.metadata.namespace, set });
  }

  /** A child that the caches will not hold could be neither followed nor removed. */
  #checkCovered({ resource, object }: Declaration, declared: readonly Declaration[]): void {
    const { namespace } = object.metadata;
    const mayJoin = (): boolean => declared.some(({ id }) => id === `Namespace/${namespace ?? ''}`);
    const watching = this.#informersOf(resource).filter(
      ({ shared }) =>
        shared.inCluster(undefined).covers(namespace) || (shared.query.namespaceSelector !== undefined && mayJoin()),
    );
    if (watching.some(({ shared }) => matchesQuery(shared.query, object))) return;
    const problem =
      watching.length === 0
        ? `The entry in owns does not watch the namespace ${show(namespace)}. Widen it, or add one for that namespace`
        : 'It does not match the selectors or the filter of its entry in owns. Give it the labels that they ask for';
    throw refusal(object, problem);
  }

  #informersOf({ apiVersion, kind }: Pick<Resource, 'apiVersion' | 'kind'>): Informer[] {
    return this.#owned.filter(({ resource }) => resource.kind === kind && resource.apiVersion === apiVersion);
  }

  /**
   * The cached children that this controller has declared. Other namespaces are asked only if there can be some in
   * them, so that one which is stale holds up no other owner.
   */
  #membersOf(owner: KubeObject, record: ReadRecord, wantsLabels: boolean): CachedMember[] {
    const manager = managerOf(this.#parts.definition, this.#cluster);
    const namespace = wantsLabels || this.finalizer?.isOn(owner) ? undefined : owner.metadata.namespace;
    return this.#owned.flatMap((informer) => {
      const { resource, metadataOnly, transform } = informer.shared.query;
      if (namespace !== undefined && !resource.namespaced) return [];
      return findOwned([informer], owner, namespace, record)
        .filter((child) => stamperOf(child) === manager)
        .map((child) => ({ resource, object: child as AnyObject, isTrimmed: metadataOnly || transform !== undefined }));
    });
  }

  /** What is left of a trimmed object cannot tell whether it is ready. */
  async #whole(members: readonly CachedMember[], signal: AbortSignal): Promise<Member[]> {
    const whole: Member[] = [];
    for (const { resource, object, isTrimmed } of members) {
      const live = isTrimmed ? await readLive(this.#cluster, resource, object, signal) : object;
      if (live) whole.push({ resource, object: live as AnyObject });
    }
    return whole;
  }

  readonly #judge = ({ object }: Member): Readiness => {
    const { rules } = this.#parts.definition.options;
    return rules ? readiness(object, { rules }) : byLibraryRules(object);
  };
}

interface CachedMember extends Member {
  readonly isTrimmed: boolean;
}

function refusal(child: ManifestObject, problem: string): unknown {
  return blame(new KubeError('INVALID_ARGUMENT', problem), referenceTo(child));
}

function goingAway(owner: KubeObject): Obstacle {
  return { reference: referenceTo(owner as AnyObject), state: 'waiting', message: 'being deleted' };
}
