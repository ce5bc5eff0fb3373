import { counted, oneLine, outOf } from '../../../base/formats/index.js';
import {
  findCondition,
  groupKind,
  integerAt,
  statusCount,
  textAt,
  valueAt,
  type Condition,
} from '../../resources/index.js';
import { notObserved } from '../conditions.js';

/** How far a rollout has come. */
export interface RolloutStatus {
  readonly state: 'done' | 'waiting' | 'error';
  /** What is still unmet, or what was achieved. It is for people, and may change. */
  readonly message: string;
}

const done = (message: string): RolloutStatus => ({ state: 'done', message });
const waiting = (message: string): RolloutStatus => ({ state: 'waiting', message });
const error = (message: string): RolloutStatus => ({ state: 'error', message });

const RULES = new Map<string, (workload: unknown) => RolloutStatus>([
  ['Deployment.apps', deploymentRollout],
  ['StatefulSet.apps', statefulSetRollout],
  ['DaemonSet.apps', daemonSetRollout],
]);

/**
 * Decides as `kubectl rollout status` does, for a Deployment, StatefulSet or DaemonSet. Any other kind, and the
 * `OnDelete` strategy, give `error`. It never throws.
 *
 * @example
 * ```ts
 * rolloutStatus(deployment); // { state: 'waiting', message: '1 of 3 new replicas available' }
 * ```
 */
export function rolloutStatus(object: object): RolloutStatus {
  return RULES.get(groupKind(object))?.(object) ?? error('only Deployments, StatefulSets and DaemonSets have rollouts');
}

/** Whether {@link rolloutStatus} knows the kind. */
export function hasRollouts(type: { readonly apiVersion: string; readonly kind: string }): boolean {
  return RULES.has(groupKind(type));
}

/** The condition by which a Deployment's controller has given up on a rollout, though maybe on an earlier one. */
export function deadlineCondition(deployment: unknown): Condition | undefined {
  const progressing = findCondition(deployment, 'Progressing');
  return progressing?.reason === 'ProgressDeadlineExceeded' ? progressing : undefined;
}

/** What a Deployment's counts say, whatever its conditions do. */
export function deploymentCounts(deployment: unknown): RolloutStatus {
  const wanted = integerAt(deployment, 'spec.replicas') ?? 0;
  const updated = statusCount(deployment, 'updatedReplicas');
  const available = statusCount(deployment, 'availableReplicas');
  const old = statusCount(deployment, 'replicas') - updated;
  const leftOver = old > 0 ? `, ${counted(old, 'old replica')} left` : '';
  // While old replicas are left, the count of available ones includes them, and would flatter the new ones.
  if (updated < wanted || old > 0) return waiting(`${outOf(updated, wanted, 'new replica')} created${leftOver}`);
  if (available < updated) return waiting(`${outOf(available, updated, 'new replica')} available`);
  return done(`${outOf(available, updated, 'replica')} available`);
}

function deploymentRollout(deployment: unknown): RolloutStatus {
  const counts = deploymentCounts(deployment);
  const isOverdue = deadlineCondition(deployment) !== undefined;
  return unobserved(deployment) ?? (isOverdue ? error(`past its progress deadline with ${counts.message}`) : counts);
}

function statefulSetRollout(set: unknown): RolloutStatus {
  const early = otherStrategy(set) ?? unobserved(set, 1);
  if (early) return early;
  const wanted = integerAt(set, 'spec.replicas') ?? 0;
  const ready = statusCount(set, 'readyReplicas');
  const updated = statusCount(set, 'updatedReplicas');
  const readiness = `${outOf(ready, wanted, 'replica')} ready`;
  if (ready < wanted) return waiting(readiness);

  if (valueAt(set, 'spec.updateStrategy.rollingUpdate') === undefined) {
    const isCurrent = textAt(set, 'status.updateRevision') === textAt(set, 'status.currentRevision');
    return isCurrent ? done(readiness) : waiting(`${outOf(updated, wanted, 'replica')} at the new revision`);
  }
  const toUpdate = wanted - (integerAt(set, 'spec.updateStrategy.rollingUpdate.partition') ?? wanted);
  return updated < toUpdate ? waiting(`${outOf(updated, toUpdate, 'replica')} updated`) : done(readiness);
}

function daemonSetRollout(set: unknown): RolloutStatus {
  const early = otherStrategy(set) ?? unobserved(set);
  if (early) return early;
  const wanted = statusCount(set, 'desiredNumberScheduled');
  const updated = statusCount(set, 'updatedNumberScheduled');
  const available = statusCount(set, 'numberAvailable');
  if (updated < wanted) return waiting(`${outOf(updated, wanted, 'pod')} updated`);
  return (available < wanted ? waiting : done)(`${outOf(available, wanted, 'pod')} available`);
}

function unobserved(workload: unknown, lowestGeneration = 0): RolloutStatus | undefined {
  const generation = Math.max(integerAt(workload, 'metadata.generation') ?? 0, lowestGeneration);
  const observed = statusCount(workload, 'observedGeneration');
  return observed < generation ? waiting(notObserved(generation, observed)) : undefined;
}

function otherStrategy(set: unknown): RolloutStatus | undefined {
  const strategy = textAt(set, 'spec.updateStrategy.type');
  if (strategy === 'RollingUpdate') return undefined;
  return error(`only a RollingUpdate can be followed, and its update strategy is ${oneLine(strategy) || 'not set'}`);
}
