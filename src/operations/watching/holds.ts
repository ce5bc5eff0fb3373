import { PAGE_SIZE, readList, toCollection } from '../../cluster/index.js';
import { addFinalizer, removeFinalizer } from '../../controller/index.js';
import { hasCode } from '../../errors/index.js';
import { equalJson } from '../../formats/index.js';
import { resourceName, type KubeObject, type Resource } from '../../resources/index.js';
import {
  describe,
  holdFinalizer,
  idOf,
  operationName,
  refTo,
  releaseFinalizer,
  type HoldScope,
  type Operation,
  type WatchOperationSpec,
} from '../objects/index.js';
import { fetchObject } from '../pipeline/index.js';
import { Problem } from '../problem.js';
import type { ChangeQueue } from './change-queue.js';
import { planHeldDeletion } from './planner.js';
import type { Reconciliation } from './reconciliation.js';
import type { Watch } from './watch.js';

/** How many finalizers one reconcile puts on or takes off. Each write is an event, which brings on the next reconcile. */
const WRITES_PER_RECONCILE = 25;

/**
 * Keeps a WatchOperation's finalizer on the objects that it selects, and on no others. Before the first goes on, the
 * WatchOperation gets a finalizer of its own and notes in `status.holding` where to look, so that no crash strands one.
 */
export class Holds {
  /** The next `status.holding`. */
  scope: HoldScope | undefined;
  /** The objects that have left the selection, and may carry the finalizer. */
  readonly #strays = new Map<string, KubeObject>();
  /** Objects whose write has failed go last, so that they cannot keep the others waiting. */
  readonly #refused = new WeakSet<KubeObject>();
  #swept: { readonly watch: Watch; readonly wanted: HoldScope | undefined } | undefined;

  constructor(scope: HoldScope | undefined) {
    this.scope = scope;
  }

  readonly onLeft = (object: KubeObject): void => {
    if (this.scope) this.#strays.set(idOf(object), object);
  };

  /** Holds what should be, queues the deletions that are held, and releases the rest. */
  async maintain(reconcile: Reconciliation, watch: Watch, queue: ChangeQueue): Promise<void> {
    const wanted = wantedBy(watch.spec);
    // Not before a watch is ready: a scope that the engine may not list could never be swept, and so never be left.
    this.scope ??= wanted;
    await setOwnFinalizer(reconcile, this.scope !== undefined);
    if (this.#swept?.watch !== watch || !equalJson(this.#swept.wanted, wanted)) {
      const isKept = (object: KubeObject): boolean => wanted !== undefined && watch.find(object.metadata) !== undefined;
      if (this.scope) await sweep(reconcile, this.scope, isKept);
      this.#swept = { watch, wanted };
      this.scope = wanted;
    }
    const isRecorded = equalJson(reconcile.owner.status?.holding, wanted);
    if (!isRecorded) reconcile.requeueAt(0);

    await this.#each(reconcile, [...this.#strays.values()], 'release', async (stray) => {
      // The event shows the object as it was before it left.
      const current = await fetchObject(
        reconcile.context.cluster,
        { ...refTo(stray), uid: stray.metadata.uid },
        reconcile.signal,
      );
      if (current && !watch.find(current.metadata)) await release(reconcile, watch.resource, current);
      this.#strays.delete(idOf(stray));
      reconcile.requeueAt(0);
    });
    const waiting = watch.inState('waiting');
    const done = wanted
      ? waiting.filter((object) => advanceDeletion(reconcile, watch, queue, object))
      : [...waiting, ...watch.inState('held')];
    await this.#each(reconcile, done, 'release', (object) => release(reconcile, watch.resource, object));
    await this.#each(reconcile, wanted && isRecorded ? watch.inState('unheld') : [], 'hold', (object) =>
      addFinalizer(reconcile.context.cluster, watch.resource, object, holdFinalizer(reconcile.owner), {
        signal: reconcile.signal,
      }),
    );
  }

  /** Releases every object, and then the WatchOperation. */
  async releaseAll(reconcile: Reconciliation): Promise<void> {
    if (this.scope) await sweep(reconcile, this.scope, () => false);
    await setOwnFinalizer(reconcile, false);
  }

  async #each(
    reconcile: Reconciliation,
    objects: KubeObject[],
    verb: string,
    write: (object: KubeObject) => Promise<unknown>,
  ): Promise<void> {
    const untried = objects.filter((object) => !this.#refused.has(object));
    for (const object of [...untried, ...objects.filter((other) => this.#refused.has(other))].slice(
      0,
      WRITES_PER_RECONCILE,
    )) {
      const problems = reconcile.problems.length;
      await reconcile.attempt('HoldDeletion', `Cannot ${verb} ${describe(refTo(object))}`, () => write(object));
      if (reconcile.problems.length > problems) this.#refused.add(object);
    }
  }
}

function wantedBy({ holdDeletion, watch: { apiVersion, kind, namespace } }: WatchOperationSpec): HoldScope | undefined {
  return holdDeletion ? { apiVersion, kind, ...(namespace && { namespace }) } : undefined;
}

async function setOwnFinalizer({ context, owner, signal }: Reconciliation, isWanted: boolean): Promise<void> {
  const finalizer = releaseFinalizer(owner);
  if ((owner.metadata.finalizers?.includes(finalizer) ?? false) === isWanted) return;
  await context.storage.watchOperations.setFinalizer(owner, finalizer, isWanted, signal);
}

function release({ context, owner, signal }: Reconciliation, resource: Resource, object: KubeObject): Promise<void> {
  return removeFinalizer(context.cluster, resource, object, holdFinalizer(owner), { signal });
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

/** Asks the server for every object in `scope` that has the finalizer, and releases those that are not to be kept. */
async function sweep(
  reconcile: Reconciliation,
  { namespace, ...type }: HoldScope,
  isKept: (object: KubeObject) => boolean,
): Promise<void> {
  const { context, owner, signal } = reconcile;
  try {
    const resource = await context.cluster.resolve(type, { signal });
    const collection = toCollection(resource, { namespace, metadataOnly: true });
    const held: KubeObject[] = [];
    await readList(context.cluster.client, collection, { pageSize: PAGE_SIZE, signal }, (item) => {
      const object = item as unknown as KubeObject;
      if (object.metadata.finalizers?.includes(holdFinalizer(owner))) held.push(object);
    });
    for (const object of held) if (!isKept(object)) await release(reconcile, resource, object);
  } catch (error) {
    // A kind that does not exist has no objects.
    if (!hasCode(error, 'UNKNOWN_RESOURCE', 'TYPE_MISSING', 'INVALID_ARGUMENT')) throw error;
  }
}
