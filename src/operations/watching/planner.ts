// The policies of a WatchOperation, as pure functions: when a change gets its Operation, when a held deletion goes
// ahead, and which Operations are deleted. The files beside this one gather the facts and carry the plans out.
import { equalJson } from '../../base/formats/index.js';
import { compareVersions } from '../../objects/resources/index.js';
import { exponentialBackoff } from '../../base/time/index.js';
import { hasFinished, isInvalid, isRunning, outcomeOf } from '../objects/index.js';
import type { Checkpoint, Operation, TriggerEvent } from '../objects/index.js';
import type { Change } from './change-queue.js';
import { wants } from './relevance.js';
import type { Watch } from './watch.js';

/** A pipeline that needs a few rounds to settle is not slowed down. */
const FREE_DEPTH = 4;
const LONGEST_DELAY_MS = 300_000;
/** How many Operations may outstay the history limits while they are all that would stop a restart from repeating them. */
const MOST_OVERDUE = 100;

/** Whether the next change may have its Operation, and which Operations must be deleted first. */
export function planConcurrency(
  watch: Watch,
  operations: readonly Operation[],
  concurrencyPerWatch: number,
): { readonly mayStart: boolean; readonly replace: readonly Operation[] } {
  const active = operations.filter((operation) => !hasFinished(operation) && !isInvalid(operation));
  switch (watch.spec.concurrencyPolicy) {
    case 'Allow':
      return { mayStart: active.length < concurrencyPerWatch, replace: [] };
    case 'Forbid':
      return { mayStart: active.length === 0, replace: [] };
    case 'Replace':
      // Two held deletions would otherwise replace each other for ever.
      return { mayStart: active.every((one) => isRunning(one) && !isForHeldDeletion(watch, one)), replace: active };
  }
}

/** When a change may run that `depth` Operations in a row have led to. `undefined` is at once. */
export function planDelay({ events, hasLeft, queuedAt }: Change, depth: number): number | undefined {
  if (depth <= FREE_DEPTH || hasLeft || events.includes('Deleted')) return undefined;
  return queuedAt + exponentialBackoff(depth - FREE_DEPTH, 1000, LONGEST_DELAY_MS);
}

/** The one event that a change runs as, if any. `isGone` tells a deletion from an object that has stopped matching. */
export function planEvent({ spec }: Watch, change: Change, isGone: boolean): TriggerEvent | undefined {
  const happened = change.hasLeft ? [...change.events, isGone ? 'Deleted' : 'Modified'] : change.events;
  return (['Deleted', 'Added', 'Modified'] as const).find((event) => happened.includes(event) && wants(spec, event));
}

/** What becomes of a held deletion. One without an Operation is queued, so deleting a failed one tries again. */
export function planHeldDeletion(
  queued: Change | undefined,
  operation: Operation | undefined,
): 'queue' | 'wait' | 'release' | 'warn' {
  if (queued?.events.includes('Deleted')) return 'wait';
  if (!operation) return 'queue';
  if (!hasFinished(operation)) return 'wait';
  return outcomeOf(operation) === 'succeeded' ? 'release' : 'warn';
}

/** The finished Operations beyond the history limits, newest first. */
export function surplusOf(watch: Watch, operations: readonly Operation[]): Operation[] {
  const { successfulHistoryLimit, failedHistoryLimit } = watch.spec;
  const newestFirst = operations.toSorted(
    (a, b) =>
      Date.parse(b.metadata.creationTimestamp ?? '') - Date.parse(a.metadata.creationTimestamp ?? '') ||
      // Timestamps have only seconds.
      compareVersions(b.spec.trigger?.resourceVersion, a.spec.trigger?.resourceVersion),
  );
  const beyond = (limit: number, outcome: ReturnType<typeof outcomeOf>): Operation[] =>
    newestFirst.filter((operation) => outcomeOf(operation) === outcome).slice(Math.max(limit, 0));
  const surplus = [...beyond(successfulHistoryLimit, 'succeeded'), ...beyond(failedHistoryLimit, 'failed')];
  return surplus.filter((operation) => !isForHeldDeletion(watch, operation));
}

/** The surplus Operations to delete now: those whose changes the `stored` checkpoint covers. */
export function planHistory({ selection }: Watch, surplus: Operation[], stored?: Checkpoint): Operation[] {
  const isCovered = ({ spec }: Operation): boolean =>
    !stored ||
    (equalJson(stored.selection, selection) &&
      !(compareVersions(spec.trigger?.resourceVersion, stored.resourceVersion) > 0));
  let overdue = 0;
  return surplus.filter((operation) => isCovered(operation) || ++overdue > MOST_OVERDUE);
}

/** Such an Operation is the only record of how far the deletion has come. */
function isForHeldDeletion(watch: Watch, { spec: { trigger } }: Operation): boolean {
  return trigger?.event === 'Deleted' && watch.holds(trigger);
}
