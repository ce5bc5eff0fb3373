// The goals `ready` and `rollout`. `readiness()` decides, but for the few cases in which the server knows more.
import { KubeError } from '../../base/errors/index.js';
import {
  byCallersRules,
  byLibraryRules,
  deploymentCounts,
  hasRollouts,
  jobOutcome,
  rolloutStatus,
  type Readiness,
} from '../../objects/readiness/index.js';
import {
  groupKind,
  isTerminating,
  type Deployment,
  type KubeObject,
  type PersistentVolumeClaim,
} from '../../objects/resources/index.js';
import type { WaitOptions } from '../options.js';
import { isDeadlineLeftBehind } from '../revisions.js';
import { judgeUnboundClaim } from './claim.js';
import { isReplacedPod } from './ended.js';
import { awaitFirstStatus } from './first-status.js';
import { awaitStability } from './stability.js';
import { done, failed, pending, waiting, type Goal, type JudgeContext, type Verdict } from './goal.js';

const DOOMED: Verdict = { ...waiting('being deleted'), isDoomed: true };

/** The goal of `waitForRollout`. */
export const ROLLOUT: Goal = {
  wording: 'rolled out',
  checkResource(resource) {
    if (hasRollouts(resource)) return;
    const message = `A ${resource.kind} has no rollout: only Deployments, StatefulSets and DaemonSets do`;
    throw new KubeError('INVALID_ARGUMENT', `${message}. Wait until it is ready instead`);
  },
  judge: (workload, context) => (isTerminating(workload) ? DOOMED : judgeRollout(workload, context)),
};

/** The goal of `waitForReady`. */
export const READY: Goal = {
  wording: 'ready',
  ignores: isReplacedPod,
  judge(object, context) {
    const { options } = context;
    // A Job that has ended keeps its outcome while it is cleaned up.
    const hasEnded = jobOutcome(object) !== undefined;
    if (isTerminating(object) && !hasEnded) return DOOMED;
    const overruled = byCallersRules(object, options.rules ?? []);
    const readiness = overruled ?? byLibraryRules(object);
    const verdict = toVerdict(readiness, options);
    if (hasEnded && verdict.state === 'done') return { ...verdict, isFinal: true };
    if (overruled) return verdict;
    if (hasEnded) return failed('JOB_FAILED', verdict.message);
    if (readiness.state === 'unknown') return awaitFirstStatus(object, context, readiness.message, verdict);
    if (verdict.state === 'done') return awaitStability(object, context, verdict);

    const kind = groupKind(object);
    if (kind === 'Deployment.apps' && verdict.state === 'failed') return judgeRollout(object, context);
    const isUnbound = kind === 'PersistentVolumeClaim' && verdict.state === 'waiting';
    return isUnbound ? judgeUnboundClaim(object as PersistentVolumeClaim, context, verdict) : verdict;
  },
};

/** The goal of a Job. It differs from being ready only in its wording. */
export const COMPLETION: Goal = { ...READY, wording: 'complete' };

function toVerdict({ state, message }: Readiness, { requireEvidence }: WaitOptions): Verdict {
  if (state === 'failed') return failed('RESOURCE_FAILED', message);
  if (state !== 'unknown') return (state === 'ready' ? done : waiting)(message);
  if (requireEvidence) return failed('NO_EVIDENCE', `there is no evidence that it is ready: ${message}`);
  return { ...done(`passed without evidence: ${message}`), withoutEvidence: true };
}

function judgeRollout(workload: KubeObject, { cluster }: JudgeContext): Verdict {
  const { state, message } = rolloutStatus(workload);
  if (state !== 'error') return { state, message };
  if (workload.kind !== 'Deployment') return failed('RESOURCE_FAILED', message);
  const counts = deploymentCounts(workload);
  return pending(waiting(counts.message), async (signal) => {
    const isLeftBehind = await isDeadlineLeftBehind(cluster, workload as Deployment, signal);
    if (!isLeftBehind) return failed('PROGRESS_DEADLINE_EXCEEDED', message);
    return (counts.state === 'done' ? done : waiting)(counts.message);
  });
}
