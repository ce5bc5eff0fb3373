import type { Cluster } from '../cluster/index.js';
import { callbackError, hasCode, KubeError, type ErrorCode } from '../errors/index.js';
import { checkArgument, checkOptions, invalidArgument, is, type Rule } from '../arguments/index.js';
import { isObject } from '../formats/index.js';
import { keyOf, type AnyObject, type Deployment, type KubeObject, type Resource } from '../resources/index.js';
import { isDeadlineLeftBehind } from './revisions.js';
import {
  conditionsOf,
  deploymentCounts,
  describeCondition,
  findCondition,
  groupKind,
  hasRollouts,
  integerAt,
  isTerminating,
  notObserved,
  oneLine,
  outOf,
  resourceStatus,
  rolloutStatus,
  statusCount,
  textAt,
  valueAt,
  type Condition,
} from '../readiness/index.js';

/** A condition to wait for. Case does not matter, as in kubectl. */
export interface WantedCondition {
  readonly type: string;
  /** Default: `True`. */
  readonly status?: string | undefined;
}

/** A field to wait for, as with `kubectl wait --for=jsonpath=`. */
export interface WantedField {
  /** In kubectl's grammar, such as `{.status.phase}`. The braces and the first dot may be left out. */
  readonly jsonPath: string;
  /** The text that the field must have. Default: any value will do. */
  readonly value?: string | undefined;
}

/** What to wait for: that of `waitForReady`, `waitForRollout`, `waitForDeletion`, `waitForCondition` or `waitFor`. */
export type WaitGoal<T = AnyObject> =
  'ready' | 'rollout' | 'delete' | 'create' | WantedCondition | WantedField | ((object: T) => unknown);

/** What a goal makes of one version of an object. */
export interface Verdict {
  readonly state: 'done' | 'waiting' | 'failed';
  readonly message: string;
  /** The code that a failure ends the wait with. */
  readonly code?: ErrorCode;
  /** Nothing that happens to the object later matters, not even its deletion. */
  readonly isFinal?: boolean;
  /** The object is being deleted, which rules the goal out. */
  readonly isDoomed?: boolean;
  /** The object alone does not tell. This asks the server, and never rejects. */
  readonly settle?: (cluster: Cluster, signal: AbortSignal) => Promise<Verdict>;
}

/** A {@link WaitGoal}, as the engine uses it. */
export interface Goal {
  /** Completes "Deployment shop/web is not ...". */
  readonly wording: string;
  /** Throws if the goal makes no sense for the resource. */
  checkResource?(resource: Resource): void;
  judge(object: KubeObject): Verdict;
}

/** The goal is met. */
export const done = (message: string): Verdict => ({ state: 'done', message });
/** The goal may yet be met. */
export const waiting = (message: string): Verdict => ({ state: 'waiting', message });
/** The goal will not be met. */
export const failed = (code: ErrorCode, message: string): Verdict => ({ state: 'failed', code, message });

const DOOMED: Verdict = { ...waiting('being deleted'), isDoomed: true };

/** The goal of being gone. An object that can still be judged has not reached it. */
export const DELETION: Goal = {
  wording: 'deleted',
  judge(object) {
    if (!isTerminating(object)) return waiting('its deletion has not been asked for');
    const { finalizers = [] } = object.metadata;
    return waiting(oneLine(`being deleted${finalizers.length > 0 ? `, held by ${finalizers.join(', ')}` : ''}`));
  },
};

const ROLLOUT: Goal = {
  wording: 'rolled out',
  checkResource(resource) {
    if (hasRollouts(resource)) return;
    const message = `A ${resource.kind} has no rollout: only Deployments, StatefulSets and DaemonSets do`;
    throw new KubeError('INVALID_ARGUMENT', `${message}. Wait until it is ready instead`);
  },
  judge: (workload) => (isTerminating(workload) ? DOOMED : judgeRollout(workload)),
};

const READY: Goal = {
  wording: 'ready',
  // A Job that has ended keeps its outcome while it is cleaned up.
  judge: (object) => jobOutcome(object) ?? (isTerminating(object) ? DOOMED : judgeReadiness(object)),
};

/** The goal of a Job. It differs from being ready only in its wording. */
export const COMPLETION: Goal = { ...READY, wording: 'complete' };

const NAMED_GOALS = new Map<unknown, Goal>([
  ['ready', READY],
  ['rollout', ROLLOUT],
  ['delete', DELETION],
]);

/** Checks what a caller asks to wait for. */
export function toGoal(goal: WaitGoal<never>): Goal {
  if (typeof goal === 'function') return predicateGoal(goal);
  if (typeof goal === 'object' && isObject(goal)) return conditionGoal(goal as WantedCondition);
  const named = NAMED_GOALS.get(goal);
  if (named) return named;
  throw invalidArgument('goal', '"ready", "rollout", "delete", a condition such as { type }, or a function', goal);
}

/** The goal that a function of the caller's returns something truthy. */
export function predicateGoal(predicate: (object: never) => unknown): Goal {
  checkArgument('predicate', predicate, is.function);
  return {
    wording: 'as expected',
    judge(object) {
      let result: unknown;
      try {
        result = predicate(object as never);
      } catch (thrown) {
        throw callbackError({ role: 'The predicate', kind: object.kind, key: keyOf(object.metadata) }, thrown);
      }
      if (typeof valueAt(result, 'then') !== 'function') {
        return result ? done('the predicate holds') : waiting('the predicate does not hold');
      }
      // A promise is truthy, and would end the wait at once.
      (result as PromiseLike<unknown>).then(undefined, () => undefined);
      throw new KubeError('INVALID_ARGUMENT', 'The predicate returned a promise. It must decide at once');
    },
  };
}

const isWord: Rule = { expected: 'text that is not empty', test: (value) => typeof value === 'string' && value !== '' };

/** The goal that the current generation has a condition. */
export function conditionGoal(wanted: string | WantedCondition): Goal {
  const parts = typeof wanted === 'string' ? { type: wanted } : wanted;
  checkArgument('condition', parts, { expected: 'a type such as "Ready", or { type, status }', test: is.object.test });
  checkOptions<WantedCondition>(parts, { type: isWord, status: isWord });
  const { type, status = 'True' }: WantedCondition = parts;
  checkArgument('type', type, isWord);
  const equalFolded = (a: string, b: string): boolean => a.toLowerCase() === b.toLowerCase();

  const judgeCondition = (object: KubeObject): Verdict => {
    const condition = conditionsOf(object).find((one) => equalFolded(one.type, type));
    if (!condition) return waiting(oneLine(`it has no ${type} condition`));
    const isMet = equalFolded(condition.status, status);
    return outdated(object, condition) ?? (isMet ? done : waiting)(describeCondition(condition));
  };
  return {
    wording: oneLine(equalFolded(status, 'True') ? type : `${type}=${status}`),
    judge(object) {
      const [verdict, outcome] = [judgeCondition(object), jobOutcome(object)];
      if (verdict.state === 'done') return { ...verdict, isFinal: outcome !== undefined };
      // `Failed` itself comes a moment after `FailureTarget`.
      return outcome?.state === 'failed' && findCondition(object, 'Failed', 'True') ? outcome : verdict;
    },
  };
}

/** The verdict on a condition that was written for an earlier generation. */
function outdated(object: KubeObject, condition: Condition | undefined): Verdict | undefined {
  const { generation = 0 } = object.metadata;
  const observed = condition?.observedGeneration ?? integerAt(object, 'status.observedGeneration') ?? generation;
  return observed < generation ? waiting(notObserved(generation, observed)) : undefined;
}

function judgeRollout(workload: KubeObject): Verdict {
  const { state, message } = rolloutStatus(workload);
  if (state !== 'error') return { state, message };
  if (workload.kind !== 'Deployment') return failed('RESOURCE_FAILED', message);
  const counts = deploymentCounts(workload);
  return {
    ...waiting(counts.message),
    async settle(cluster, signal) {
      const isLeftBehind = await isDeadlineLeftBehind(cluster, workload as Deployment, signal);
      if (!isLeftBehind) return failed('PROGRESS_DEADLINE_EXCEEDED', message);
      return (counts.state === 'done' ? done : waiting)(counts.message);
    },
  };
}

/** The verdict on a Job that has come to its end. `FailureTarget` precedes `Failed` while its pods are stopped. */
function jobOutcome(object: KubeObject): Verdict | undefined {
  if (groupKind(object) !== 'Job.batch') return undefined;
  if (findCondition(object, 'Complete', 'True')) return { ...done('complete'), isFinal: true };
  const failure = findCondition(object, 'Failed', 'True') ?? findCondition(object, 'FailureTarget', 'True');
  return (
    failure &&
    failed('JOB_FAILED', oneLine(`${failure.message || 'no reason given'} (${failure.reason || failure.type})`))
  );
}

/** kstatus decides, but for the cases in which a script would take its word the wrong way. */
function judgeReadiness(object: KubeObject): Verdict {
  switch (groupKind(object)) {
    case 'Deployment.apps':
      return judgeRollout(object);
    case 'Job.batch': {
      const wanted = integerAt(object, 'spec.completions') ?? 1;
      const [active, failures] = [statusCount(object, 'active'), statusCount(object, 'failed')];
      const completions = outOf(statusCount(object, 'succeeded'), wanted, 'completion');
      return waiting(`${completions}, ${active} active${failures > 0 ? `, ${failures} failed` : ''}`);
    }
    case 'Pod': {
      if (textAt(object, 'status.phase') === 'Failed') return failed('RESOURCE_FAILED', 'ended in failure');
      // A crash loop can end, and an autoscaler can add a node.
      const verdict = judgeByStatus(object);
      return verdict.state === 'failed' ? waiting(verdict.message) : verdict;
    }
    case 'StatefulSet.apps': {
      // kstatus asks nothing of one that is updated by hand.
      const [ready, wanted] = [statusCount(object, 'readyReplicas'), integerAt(object, 'spec.replicas') ?? 1];
      const verdict = judgeByStatus(object);
      return verdict.state === 'done' && ready < wanted ? waiting(`${outOf(ready, wanted, 'pod')} ready`) : verdict;
    }
    default:
      return (
        outdated(object, findCondition(object, 'Stalled', 'True') ?? findCondition(object, 'Ready')) ??
        judgeByStatus(object)
      );
  }
}

function judgeByStatus(object: KubeObject): Verdict {
  try {
    const { status, message } = resourceStatus(object);
    if (status === 'Failed') return failed('RESOURCE_FAILED', message);
    return (status === 'Current' ? done : waiting)(message);
  } catch (error) {
    // The next version may be readable, as when a Pod's node comes back.
    if (hasCode(error, 'BAD_OBJECT')) return waiting(error.message);
    throw error;
  }
}
