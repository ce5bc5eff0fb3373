import { equalJson } from '../../formats/index.js';
import { compareVersions } from '../../resources/index.js';
import { outcomeOf, type Checkpoint, type Operation, type Selection } from '../objects/index.js';
import { isHolding } from './holds.js';
import type { Pass } from './pass.js';
import type { Watch } from './watch.js';

/** How many Operations may outstay the history limits while they are all that would stop a restart from repeating them. */
const MOST_OVERDUE = 100;

/** The finished Operations beyond the history limits, newest first. */
export function surplusOf(pass: Pass, watch: Watch): Operation[] {
  const { successfulHistoryLimit, failedHistoryLimit } = watch.spec;
  const newestFirst = [...pass.operations].sort(
    (a, b) =>
      Date.parse(b.metadata.creationTimestamp ?? '') - Date.parse(a.metadata.creationTimestamp ?? '') ||
      // Timestamps have only seconds.
      compareVersions(b.spec.trigger?.resourceVersion, a.spec.trigger?.resourceVersion),
  );
  const beyond = (limit: number, outcome: ReturnType<typeof outcomeOf>): Operation[] =>
    newestFirst.filter((operation) => outcomeOf(operation) === outcome).slice(Math.max(limit, 0));
  const surplus = [...beyond(successfulHistoryLimit, 'succeeded'), ...beyond(failedHistoryLimit, 'failed')];
  return surplus.filter((operation) => !isHolding(pass, watch, operation));
}

/** Deletes the surplus Operations whose changes the `stored` checkpoint covers. */
export async function trimHistory(
  pass: Pass,
  surplus: Operation[],
  selection: Selection,
  stored: Checkpoint | undefined,
): Promise<void> {
  const isCovered = ({ spec }: Operation): boolean =>
    !stored ||
    (equalJson(stored.selection, selection) &&
      !(compareVersions(spec.trigger?.resourceVersion, stored.resourceVersion) > 0));
  let overdue = 0;
  for (const operation of surplus) {
    if (isCovered(operation) || ++overdue > MOST_OVERDUE) await pass.delete(operation);
  }
}
