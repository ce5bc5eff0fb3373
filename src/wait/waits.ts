import type { Cluster } from '../client/cluster/index.js';
import type { Status } from '../base/errors/index.js';
import {
  Deployments,
  Jobs,
  type AnyObject,
  type DaemonSet,
  type Deployment,
  type Job,
  type ObjectOf,
  type Resource,
  type StatefulSet,
} from '../objects/resources/index.js';
import { runWait } from './engine.js';
import type { WaitOptions } from './options.js';
import {
  COMPLETION,
  conditionGoal,
  predicateGoal,
  DELETION,
  READY,
  ROLLOUT,
  toGoals,
  type Goal,
  type WaitGoal,
  type WantedCondition,
} from './goals/index.js';
import { isSingle, resolveTargets, targetsOf, type NamedObject, type WaitTarget, type Which } from './targets.js';

/** What a wait resolves to: the object if one was named, and an array for a list or a selector. */
export type Waited<T, W extends Which> = W extends string | NamedObject ? T : T[];

/**
 * Waits until a Deployment's current generation is observed, every replica is updated and available, and it is not
 * being deleted. A new pod without probes must also have stayed up for `stableForMs`. Old pods may still be terminating.
 * Rejects with a `WaitError` that says what was unmet, and why.
 *
 * @example
 * ```ts
 * await waitForDeploymentReady(cluster, 'web', { namespace: 'shop', timeoutMs: 120_000 });
 * ```
 */
export async function waitForDeploymentReady<W extends Which>(
  cluster: Cluster,
  which: W,
  options: WaitOptions = {},
): Promise<Waited<Deployment, W>> {
  return waitForReady(cluster, Deployments, which, options);
}

/** Waits as `kubectl rollout status` does, but does not fail on a deadline that an earlier revision missed. */
export async function waitForRollout<
  R extends Resource<Deployment | StatefulSet | DaemonSet | AnyObject>,
  W extends Which,
>(cluster: Cluster, resource: R, which: W, options: WaitOptions = {}): Promise<Waited<ObjectOf<R>, W>> {
  return waitOn(cluster, resource, which, ROLLOUT, options);
}

/**
 * Waits until objects of any kind are ready, as `readiness` decides. An object that has no status yet is waited for if
 * its kind reports one. Otherwise it passes without evidence, unless `requireEvidence` is set.
 */
export async function waitForReady<R extends Resource, W extends Which>(
  cluster: Cluster,
  resource: R,
  which: W,
  options: WaitOptions = {},
): Promise<Waited<ObjectOf<R>, W>> {
  return waitOn(cluster, resource, which, READY, options);
}

/** Waits for a condition, given by its type or as `{ type, status }`. One from an older generation does not count. */
export async function waitForCondition<R extends Resource, W extends Which>(
  cluster: Cluster,
  resource: R,
  which: W,
  condition: string | WantedCondition,
  options: WaitOptions = {},
): Promise<Waited<ObjectOf<R>, W>> {
  return waitOn(cluster, resource, which, conditionGoal(condition), options);
}

/** Waits until a Job is complete. Rejects with `JOB_FAILED` as soon as it has failed. */
export async function waitForJob<W extends Which>(
  cluster: Cluster,
  which: W,
  options: WaitOptions = {},
): Promise<Waited<Job, W>> {
  return waitOn(cluster, Jobs, which, COMPLETION, options);
}

/**
 * Waits until `predicate` returns something truthy. It is called once for each version of an object, and not awaited.
 *
 * @example
 * ```ts
 * const pod = await waitFor(cluster, Pods, 'web-0', (pod) => pod.status?.podIP, { namespace: 'shop' });
 * ```
 */
export async function waitFor<R extends Resource, W extends Which>(
  cluster: Cluster,
  resource: R,
  which: W,
  predicate: (object: ObjectOf<R>) => unknown,
  options: WaitOptions = {},
): Promise<Waited<ObjectOf<R>, W>> {
  return waitOn(cluster, resource, which, predicateGoal(predicate), options);
}

/**
 * Waits until objects are gone from the server. One that is absent already, or has been replaced, is gone. It takes
 * whatever `delete()` returned, a Status included.
 */
export async function waitForDeletion(
  cluster: Cluster,
  resource: Resource,
  which: Which | Status | readonly (string | NamedObject | Status)[],
  options: WaitOptions = {},
): Promise<void> {
  await waitOn(cluster, resource, which as Which, DELETION, options);
}

/**
 * Waits for objects of mixed kinds, until all of them meet the goal at the same time. Resolves to the objects, in the
 * order of the targets, or to none for `'delete'`. Several goals are waited for in turn, within one timeout.
 *
 * @example
 * ```ts
 * await waitForAll(cluster, [{ resource: Deployments, name: 'web' }, { resource: Jobs, labelSelector: 'app=db' }], 'ready');
 * ```
 */
export async function waitForAll(
  cluster: Cluster,
  targets: readonly (WaitTarget | Status)[],
  goal: WaitGoal | readonly WaitGoal[],
  options: WaitOptions = {},
): Promise<AnyObject[]> {
  const objects = await runWait(cluster, toGoals(goal), (...context) => resolveTargets(targets, ...context), options);
  return objects as AnyObject[];
}

async function waitOn<R extends Resource, W extends Which>(
  cluster: Cluster,
  resource: R,
  which: W,
  goal: Goal,
  options: WaitOptions,
): Promise<Waited<ObjectOf<R>, W>> {
  const objects = await runWait(cluster, [goal], (defaults) => targetsOf(resource, which, defaults), options);
  return (isSingle(which) ? objects[0] : objects) as Waited<ObjectOf<R>, W>;
}
