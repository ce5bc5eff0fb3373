import { labelOf } from '../../declared/index.js';
import type { DeployPlan } from '../../manifests/index.js';
import { describeFieldChange } from '../field-change.js';
import type { Session } from '../session.js';

const STYLES = { create: 'green', update: 'yellow', replace: 'red', delete: 'red' } as const;

/** Prints a line for each object that changes, with its changed fields beneath it, and then the sum. */
export function printPlan(plan: DeployPlan, { out, err }: Session): void {
  const { changes, spared, skipped } = plan;
  for (const hook of skipped)
    err.note(`${labelOf(hook)} is skipped: it is a hook that Helm does not create on install`);
  for (const change of changes) {
    if (change.action === 'none') continue;
    out.line([STYLES[change.action], change.action.padEnd(7)], '  ', ['bold', labelOf(change)]);
    for (const field of change.diff) out.line(describeFieldChange(field));
  }
  for (const kept of spared) {
    err.warning(
      `${labelOf(kept)} is no longer declared, but is kept. --prune ${kept.kind} deletes it, unless it holds what stays`,
    );
  }
  out.line(`Plan: ${summarize(plan)}`);
}

/** `2 to create, 1 to delete, 5 unchanged`. */
export function summarize({ changes }: DeployPlan): string {
  const count = (action: string): number => changes.filter((change) => change.action === action).length;
  const sums = Object.keys(STYLES).flatMap((action) => (count(action) > 0 ? `${count(action)} to ${action}` : []));
  const unchecked = changes.filter((change) => change.unchecked).length;
  const caveat = unchecked > 0 ? `. The server can check ${unchecked} of them only after the others` : '';
  return [...sums, `${count('none')} unchanged`].join(', ') + caveat;
}
