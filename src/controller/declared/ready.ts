// The Ready condition for each way in which a reconcile can end. Whoever may read the object reads this too, so it must
// never hold a Secret's data.
import { ApiError, KubeError, messageOf } from '../../base/errors/index.js';
import { ApplyError, labelOf, type Convergence } from '../../declared/index.js';

/** What `readyCondition` says of an object. */
export interface ReadyCondition {
  readonly status: 'True' | 'False';
  readonly reason: string;
  readonly message: string;
  /** Whether it deserves a Warning Event. Waiting for a child does not. */
  readonly isFailure?: boolean;
}

/** For an object that somebody's finalizer holds. */
export const DELETING: ReadyCondition = { status: 'False', reason: 'Deleting', message: 'It is being deleted' };

/** For a reconcile that has returned. */
export function readyAfter({ obstacle, spared }: Convergence): ReadyCondition {
  if (!obstacle) {
    const message = spared.length > 0 ? `No longer declared, but kept: ${spared.map(labelOf).join(', ')}` : '';
    return { status: 'True', reason: 'Reconciled', message };
  }
  const [child, why] = [labelOf(obstacle.reference), obstacle.message];
  return obstacle.state === 'failed'
    ? { status: 'False', reason: 'ChildFailed', message: `${child} has failed: ${why}`, isFailure: true }
    : { status: 'False', reason: 'ChildNotReady', message: `${child} is not ready: ${why}` };
}

/** For a reconcile that has thrown. `sawSecrets` says whether it may have had a Secret's data at hand. */
export function readyAfterThrow(thrown: unknown, sawSecrets: boolean): ReadyCondition {
  return { status: 'False', reason: 'ReconcileFailed', message: describe(thrown, sawSecrets), isFailure: true };
}

function describe(thrown: unknown, sawSecrets: boolean): string {
  if (thrown instanceof ApplyError) return `${labelOf(thrown.failed)}: ${describe(thrown.cause, sawSecrets)}`;
  if (!sawSecrets) return messageOf(thrown);
  const withheld = 'The message is withheld, as it may quote a Secret';
  if (thrown instanceof ApiError) {
    // The server quotes the values that it refuses, which may have been copied from a Secret.
    const fields = thrown.causes.flatMap(({ field }) => (field ? [field] : []));
    return `The server answered ${thrown.code}${fields.length > 0 ? ` for ${fields.join(', ')}` : ''}. ${withheld}`;
  }
  return thrown instanceof KubeError && thrown.code !== 'TERMINAL'
    ? thrown.message
    : `The reconcile threw. ${withheld}`;
}
