// The engine with a set, in a script: plan, apply, wait, remove.
import { checkArgument, checkOptions, is, show, type Rule } from '../base/arguments/index.js';
import { KubeError } from '../base/errors/index.js';
import { checkCluster, type Cluster } from '../client/cluster/index.js';
import type { ManifestObject } from '../declared/index.js';
import type { KubeObject } from '../objects/resources/index.js';
import { checkWaitOptions } from '../wait/options.js';
import {
  DEPLOY_RULES,
  forStageWait,
  UNDEPLOY_RULES,
  type DeployOptions,
  type UndeployOptions,
} from './deploy-options.js';
import type { DeployPlan } from './preview.js';
import { DeployRun } from './run.js';

/**
 * Makes a named set of objects as it is declared. It has the server try every change, applies what differs, waits until
 * all is ready, and then removes what an earlier deploy of that name made and this one does not declare. Given an array
 * of stages, it applies each when the one before is ready. Rejects with an `ApplyError` or a `WaitError`.
 *
 * @example
 * ```ts
 * const { changes } = await deploy(cluster, await readManifests(['k8s/']), { name: 'shop', failOn: true });
 * ```
 */
export async function deploy(
  cluster: Cluster,
  manifests: readonly (ManifestObject | KubeObject)[] | readonly (readonly (ManifestObject | KubeObject)[])[],
  options: DeployOptions,
): Promise<DeployPlan> {
  check(cluster, options, DEPLOY_RULES);
  checkWaitOptions(forStageWait(options), cluster);
  checkArgument('manifests', manifests, is.array);
  const stages: readonly unknown[] = manifests.every(is.array.test) ? manifests : [manifests];
  if (stages.flat().length === 0) {
    const problem = `There are no objects, and deploying none would delete all of ${show(options.name)}`;
    throw new KubeError('INVALID_ARGUMENT', `${problem}. If that is what you want, use undeploy`);
  }
  return new DeployRun(cluster, options).toEnd(stages);
}

/** Removes what {@link deploy} made under a name, and waits until it is gone. Rejects with `NOT_FOUND` for an unknown set. */
export async function undeploy(cluster: Cluster, options: UndeployOptions): Promise<DeployPlan> {
  check(cluster, options, UNDEPLOY_RULES);
  return new DeployRun(cluster, options).toEnd([]);
}

function check<T extends UndeployOptions>(cluster: Cluster, options: T, rules: Readonly<Record<keyof T, Rule>>): void {
  checkCluster(cluster);
  checkOptions(options, rules);
  checkArgument('name', options.name, rules.name);
}
