import { show } from '../../base/arguments/index.js';
import { KubeError } from '../../base/errors/index.js';
import type { Cluster } from '../../client/cluster/index.js';
import type { Definition } from '../definition.js';

/** The manager of a controller's children and status, if it has one. */
export function managerOf({ options }: Definition, cluster: Cluster): string | undefined {
  return options.name ?? cluster.fieldManager;
}

/** There is no default: two controllers under one manager would remove each other's children and status. */
export function requireManager(definition: Definition, cluster: Cluster): string {
  const manager = managerOf(definition, cluster);
  if (manager !== undefined) return manager;
  const advice = `Give it a name that no other program uses, such as ${show(`my-${definition.name}-operator`)}`;
  throw new KubeError('INVALID_ARGUMENT', `A controller needs a name to keep children or a status. ${advice}`);
}
