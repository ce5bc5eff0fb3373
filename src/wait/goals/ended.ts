// Objects that have run to their end. Their status will not change again, so a goal that it does not meet is never met.
import { jobOutcome } from '../../objects/readiness/index.js';
import { findCondition, groupKind, itemsAt, textAt, valueAt, type KubeObject } from '../../objects/resources/index.js';
import { failed, type Verdict } from './goal.js';

/** Whether it is a pod that has run to its end. */
export const hasPodEnded = (object: KubeObject): boolean =>
  groupKind(object) === 'Pod' && ['Failed', 'Succeeded'].includes(textAt(object, 'status.phase'));

/** The failure of a wait for more from an object that has ended. `unmet` says what it lacks. */
export function ifEnded(object: KubeObject, unmet: string): Verdict | undefined {
  const never = (end: string): Verdict => failed('RESOURCE_FAILED', `${end}, and ${unmet}`);
  if (hasPodEnded(object)) return never(`it has ended in the phase ${textAt(object, 'status.phase')}`);
  const outcome = jobOutcome(object);
  if (outcome?.state === 'ready') return never('it is complete');
  // `Failed` itself comes a moment after `FailureTarget`.
  if (outcome && findCondition(object, 'Failed', 'True')) return failed('JOB_FAILED', outcome.message);
  const isRequest = groupKind(object) === 'CertificateSigningRequest.certificates.k8s.io';
  return isRequest && findCondition(object, 'Denied', 'True') ? never('it was denied') : undefined;
}

/** Whether it is a pod that was evicted or shut down, and that its controller replaces. It can linger for days. */
export function isReplacedPod(object: KubeObject): boolean {
  if (!hasPodEnded(object)) return false;
  const hasController = itemsAt(object, 'metadata.ownerReferences').some((owner) => valueAt(owner, 'controller'));
  // A pod that always restarts never ends by itself. A Job's does, and then its end is what the caller waits for.
  const restarts = (textAt(object, 'spec.restartPolicy') || 'Always') === 'Always';
  return hasController && (restarts || textAt(object, 'status.reason') === 'Evicted');
}
