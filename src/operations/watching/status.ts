import { findCondition, mergeConditions, type ConditionInput } from '../../controller/index.js';
import { isPaused, isRunning, outcomeOf, type WatchOperationStatus } from '../objects/index.js';
import type { Problem, Reason } from '../problem.js';
import type { Reconciliation } from './reconciliation.js';
import type { Watch } from './watch.js';

const STOPS_WATCHING: readonly Reason[] = ['InvalidManifest', 'EstablishWatched'];
const MOST_SHOWN = 5;

/** The part of a WatchOperation's status that tells people what it is doing. */
export function report(reconcile: Reconciliation, watch: Watch | undefined): WatchOperationStatus {
  const { owner, context, operations } = reconcile;
  const succeeded = operations.filter((operation) => outcomeOf(operation) === 'succeeded');
  const running = operations.filter(isRunning).map(({ metadata }) => metadata.name);
  return {
    conditions: mergeConditions(owner, [synced(reconcile), watching(reconcile, watch)], {
      clock: context.cluster.clock,
    }),
    watchingResources: watch?.size ?? 0,
    runningOperationRefs: running.sort().map((name) => ({ name })),
    lastScheduleTime: latest(
      owner.status?.lastScheduleTime,
      ...operations.map(({ metadata }) => metadata.creationTimestamp),
    ),
    lastSuccessfulTime: latest(
      owner.status?.lastSuccessfulTime,
      ...succeeded.map((operation) => findCondition(operation, 'Succeeded')?.lastTransitionTime),
    ),
  };
}

function synced({ owner, problems }: Reconciliation): ConditionInput {
  if (problems.length > 0)
    return { type: 'Synced', status: 'False', reason: 'ReconcileError', message: summary(problems) };
  if (isPaused(owner)) return { type: 'Synced', status: 'False', reason: 'ReconcilePaused' };
  return { type: 'Synced', status: 'True', reason: 'ReconcileSuccess' };
}

function watching({ owner, problems }: Reconciliation, watch: Watch | undefined): ConditionInput {
  const causes = problems.filter(({ reason }) => STOPS_WATCHING.includes(reason));
  if (causes.length > 0) return { type: 'Watching', status: 'False', reason: 'WatchFailed', message: summary(causes) };
  if (owner.metadata.deletionTimestamp) return { type: 'Watching', status: 'False', reason: 'WatchStopped' };
  if (isPaused(owner)) return { type: 'Watching', status: 'False', reason: 'WatchPaused' };
  if (watch?.isReady) return { type: 'Watching', status: 'True', reason: 'WatchActive' };
  return { type: 'Watching', status: 'Unknown', reason: 'WatchStarting' };
}

function summary(problems: readonly Problem[]): string {
  const more = problems.length > MOST_SHOWN ? [`and ${problems.length - MOST_SHOWN} more`] : [];
  return [...problems.slice(0, MOST_SHOWN).map(({ message }) => message), ...more].join('\n');
}

function latest(...times: (string | undefined)[]): string | undefined {
  return times
    .filter((time) => time !== undefined)
    .sort()
    .at(-1);
}
