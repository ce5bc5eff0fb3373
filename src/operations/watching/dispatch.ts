import { describe, refTo, type Operation } from '../objects/index.js';
import { abortAttempt } from '../operation-reconciler.js';
import { fetchObject } from '../pipeline/index.js';
import { during, Problem } from '../problem.js';
import type { Change, ChangeQueue } from './change-queue.js';
import { planConcurrency, planDelay, planEvent } from './planner.js';
import type { Reconciliation } from './reconciliation.js';
import { operationFor } from './template.js';
import type { Watch } from './watch.js';

/** The status is brought up to date at least once in this many changes. */
const CHANGES_PER_RECONCILE = 100;

/** Creates Operations for the changes in the queue, as far as the concurrency policy allows. */
export async function dispatch(reconcile: Reconciliation, watch: Watch, queue: ChangeQueue): Promise<void> {
  const { cluster, depths, concurrencyPerWatch } = reconcile.context;
  let looping: Change | undefined;
  let taken = 0;
  for (const waiting of queue) {
    const now = cluster.clock.now();
    const plan = { depth: 0, ...planConcurrency(watch, reconcile.operations, concurrencyPerWatch) };
    if ((waiting.dueAt ?? 0) <= now) {
      if (!plan.mayStart) break;
      plan.depth = await depths.depthOf(waiting.object, waiting.firstVersion, reconcile.signal);
      waiting.dueAt = planDelay(waiting, plan.depth);
    }
    if (waiting.dueAt !== undefined && waiting.dueAt > now) {
      looping ??= waiting;
      reconcile.requeueAt(waiting.dueAt);
      continue;
    }
    if (++taken > CHANGES_PER_RECONCILE) {
      reconcile.requeueAt(0);
      break;
    }
    const change = queue.take(waiting.object) ?? waiting;
    try {
      await start(reconcile, watch, change, plan);
    } catch (error) {
      // At the back, so that an object whose Operation the server refuses holds up no other.
      queue.add(change);
      throw Problem.from('CreateOperation', error, `Cannot create the Operation for ${describe(refTo(change.object))}`);
    }
  }
  if (looping) reconcile.problems.push(selfTriggering(looping));
}

async function start(
  reconcile: Reconciliation,
  watch: Watch,
  change: Change,
  { depth, replace }: { readonly depth: number; readonly replace: readonly Operation[] },
): Promise<void> {
  const { owner, context, signal } = reconcile;
  const { cluster, storage, lastSeen } = context;
  const { object, hasLeft } = change;
  const isGone = hasLeft && !(await fetchObject(cluster, { ...refTo(object), uid: object.metadata.uid }, signal));
  const event = planEvent(watch, change, isGone);
  if (!event) return;

  const draft = operationFor(owner, watch.spec, object, { event, isGone, depth });
  const { name } = draft.metadata;
  if (reconcile.find(name)) return;
  const leftover = storage.operations.cache.get(name);
  if (leftover) await reconcile.delete(leftover);
  for (const operation of replace) {
    const what = `Cannot replace the Operation ${operation.metadata.name}`;
    await during('ReplaceRunningOperation', what, () => reconcile.delete(operation));
    // The cache hears of the deletion a moment later, and by then the successor may have begun.
    abortAttempt(context, operation);
  }

  lastSeen.set(name, object);
  let created: Operation | undefined;
  try {
    created = await storage.operations.create(draft, signal);
  } finally {
    if (created) reconcile.operations.push(created);
    else lastSeen.delete(name);
  }
}

function selfTriggering({ object }: Change): Problem {
  const what = `${describe(refTo(object))} keeps being changed by the pipelines that it triggers, so its runs are backed off`;
  const advice = 'Have the functions write nothing new once the object is right, or narrow spec.watch';
  return new Problem('SelfTriggering', 'INVALID_PIPELINE', `${what}. ${advice}`);
}
