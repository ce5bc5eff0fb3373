// `holdDeletion`: puts a WatchOperation's finalizer on the objects that it selects, and takes it off again.
import { addFinalizer, removeFinalizer } from '../../controller/index.js';
import { equalJson } from '../../base/formats/index.js';
import { resourceName, type KubeObject, type Resource } from '../../objects/resources/index.js';
import {
  describe,
  holdFinalizer,
  idOf,
  operationName,
  refTo,
  releaseFinalizer,
  type Operation,
  type WatchOperation,
  type WatchOperationSpec,
} from '../objects/index.js';
import { fetchObject, resourceOf } from '../pipeline/index.js';
import { Problem, type Reason } from '../problem.js';
import type { ChangeQueue } from './change-queue.js';
import { findHeld, type HoldScope } from './find-held.js';
import { planHeldDeletion } from './planner.js';
import type { Reconciliation } from './reconciliation.js';
import type { Watch } from './watch.js';

/** How many finalizers one reconcile puts on, or takes off. */
const WRITES_PER_RECONCILE = 25;

/**
 * Keeps the finalizer on the selected objects, and on no others. Before the first goes on, the WatchOperation gets a
 * finalizer of its own and notes in `status.holding` where to look, so that no crash strands one.
 */
export class Holds {
  /** The next `status.holding`. It changes only when all that is not selected has been released. */
  scope: HoldScope | undefined;
  /** The objects that are not selected, and may carry the finalizer. */
  readonly #unselected = new Map<string, KubeObject>();
  /** Which refusal was each object's last. The writes take turns, so that no refusal keeps another object waiting. */
  readonly #lastRefusal = new WeakMap<KubeObject, number>();
  #refusals = 0;
  /** The watch and the setting for which the server has been searched. After that, the watch tells what leaves. */
  #searched: { readonly watch: Watch; readonly holdDeletion: boolean | undefined } | undefined;
  /** Whether the WatchOperation is being deleted, and all that it holds is in `#unselected`. */
  #isEnding = false;

  constructor(owner: WatchOperation) {
    // A restore from a backup keeps the finalizers, and loses the status.
    this.scope = owner.status?.holding ?? (hasOwnFinalizer(owner) ? scopeOf(owner.spec) : undefined);
  }

  readonly onLeft = (object: KubeObject): void => {
    if (this.scope) this.#unselected.set(idOf(object), object);
  };

  /** Holds what should be, queues the deletions that are held, and releases the rest. */
  async maintain(reconcile: Reconciliation, watch: Watch, queue: ChangeQueue): Promise<void> {
    const { context, owner, signal } = reconcile;
    const { holdDeletion } = watch.spec;
    const wanted = holdDeletion ? scopeOf(watch.spec) : undefined;
    const isSelected = (object: KubeObject): boolean => Boolean(wanted && watch.find(object.metadata));
    const isSearched = (): boolean => this.#searched?.watch === watch && this.#searched.holdDeletion === holdDeletion;
    // Not before a watch is ready: a scope that the engine may not list could never be searched, and so never be left.
    this.scope ??= wanted;
    await setOwnFinalizer(reconcile, this.scope !== undefined);
    if (!isSearched()) {
      // An embedded engine forgets its status with its process, so an explicit `false` searches as well.
      const scope = this.scope ?? (holdDeletion === false ? scopeOf(watch.spec) : undefined);
      await reconcile.attempt('HoldDeletion', 'Cannot find the held objects', async () => {
        await this.#search(reconcile, scope, isSelected);
        this.#searched = { watch, holdDeletion };
      });
    }

    const releasable = wanted
      ? watch.inState('waiting').filter((object) => advanceDeletion(reconcile, watch, queue, object))
      : [...watch.inState('waiting'), ...watch.inState('held')].filter((object) => !this.#unselected.has(idOf(object)));
    await this.#each(reconcile, 'HoldDeletion', 'release', releasable, (object) => release(reconcile, object));
    await this.#releaseUnselected(reconcile, 'HoldDeletion', isSelected);
    if (isSearched() && this.#unselected.size === 0) this.scope = wanted;

    if (!equalJson(owner.status?.holding, this.scope)) reconcile.requeueAt(0);
    else if (wanted && equalJson(this.scope, wanted)) {
      await this.#each(reconcile, 'HoldDeletion', 'hold', watch.inState('unheld'), (object) =>
        addFinalizer(context.cluster, watch.resource, object, holdFinalizer(owner), { signal }),
      );
    }
  }

  /** Releases every object, and then the WatchOperation. */
  async releaseAll(reconcile: Reconciliation): Promise<void> {
    if (!this.#isEnding) await this.#search(reconcile, this.scope, () => false);
    this.#isEnding = true;
    await this.#releaseUnselected(reconcile, 'TerminateWatched', () => false);
    if (this.#unselected.size === 0) await setOwnFinalizer(reconcile, false);
  }

  async #search(
    { context, owner, signal }: Reconciliation,
    scope: HoldScope | undefined,
    isSelected: IsSelected,
  ): Promise<void> {
    const held = scope ? await findHeld(context.cluster, scope, holdFinalizer(owner), signal) : [];
    for (const object of held) if (!isSelected(object)) this.#unselected.set(idOf(object), object);
  }

  #releaseUnselected(reconcile: Reconciliation, reason: Reason, isSelected: IsSelected): Promise<void> {
    return this.#each(reconcile, reason, 'release', [...this.#unselected.values()], async (object) => {
      // The event shows the object as it was before it left.
      const ref = { ...refTo(object), uid: object.metadata.uid };
      const current = await fetchObject(reconcile.context.cluster, ref, reconcile.signal);
      if (current && !isSelected(current)) await release(reconcile, current);
      this.#unselected.delete(idOf(object));
      reconcile.requeueAt(0);
    });
  }

  async #each(
    reconcile: Reconciliation,
    reason: Reason,
    verb: string,
    objects: KubeObject[],
    write: (object: KubeObject) => Promise<unknown>,
  ): Promise<void> {
    const turnOf = (object: KubeObject): number => this.#lastRefusal.get(object) ?? 0;
    const refusals = this.#refusals;
    const inTurn = objects.toSorted((a, b) => turnOf(a) - turnOf(b));
    for (const object of inTurn.splice(0, WRITES_PER_RECONCILE)) {
      const problems = reconcile.problems.length;
      await reconcile.attempt(reason, `Cannot ${verb} ${describe(refTo(object))}`, () => write(object));
      if (reconcile.problems.length > problems) this.#lastRefusal.set(object, ++this.#refusals);
    }
    // A write that succeeds is an event, which brings on the next reconcile. A refused one is not.
    if (this.#refusals > refusals && inTurn.some((object) => turnOf(object) === 0)) reconcile.requeueAt(0);
  }
}

type IsSelected = (object: KubeObject) => boolean;

function scopeOf({ watch: { apiVersion, kind, namespace } }: WatchOperationSpec): HoldScope {
  return { apiVersion, kind, ...(namespace && { namespace }) };
}

const hasOwnFinalizer = (owner: KubeObject): boolean =>
  owner.metadata.finalizers?.includes(releaseFinalizer(owner)) ?? false;

async function setOwnFinalizer({ context, owner, signal }: Reconciliation, isWanted: boolean): Promise<void> {
  if (hasOwnFinalizer(owner) === isWanted) return;
  await context.storage.watchOperations.setFinalizer(owner, releaseFinalizer(owner), isWanted, signal);
}

async function release({ context: { cluster }, owner, signal }: Reconciliation, object: KubeObject): Promise<void> {
  const resource: Resource = await resourceOf(cluster, refTo(object), signal);
  await removeFinalizer(cluster, resource, object, holdFinalizer(owner), { signal });
}

/** Carries out the plan for a held deletion, except for the release. Returns whether that is due. */
function advanceDeletion(reconcile: Reconciliation, watch: Watch, queue: ChangeQueue, object: KubeObject): boolean {
  const operation = reconcile.find(operationName(reconcile.owner, object, true));
  const plan = planHeldDeletion(queue.get(object), operation);
  if (plan === 'queue') {
    const queuedAt = reconcile.context.cluster.clock.now();
    queue.add({ object, events: ['Deleted'], hasLeft: false, firstVersion: object.metadata.resourceVersion, queuedAt });
  }
  if (plan === 'warn' && operation) reconcile.problems.push(stillHeld(reconcile, watch.resource, object, operation));
  return plan === 'release';
}

/** Quotes a word for a shell. Some kinds allow nearly any name. */
const quote = (word: string): string => (/^\w[\w.-]*$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`);

function stillHeld({ owner }: Reconciliation, resource: Resource, object: KubeObject, operation: Operation): Problem {
  const { name, namespace, finalizers = [] } = object.metadata;
  const value = holdFinalizer(owner);
  const path = `/metadata/finalizers/${finalizers.indexOf(value)}`;
  const patch = JSON.stringify([
    { op: 'test', path, value },
    { op: 'remove', path },
  ]);
  const words = [
    'kubectl patch',
    ...(namespace ? ['-n', namespace] : []),
    '--type json -p',
    quote(patch),
    '--',
    resourceName(resource),
    quote(name),
  ];
  const what = `The deletion of ${describe(refTo(object))} stays held, as the Operation ${operation.metadata.name} has failed`;
  const advice = `To try again, delete that Operation. To release the object, run: ${words.join(' ')}`;
  return new Problem('DeletionHeld', 'FUNCTION_FAILED', `${what}. ${advice}`);
}
