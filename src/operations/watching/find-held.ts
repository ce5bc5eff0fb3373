import type { Cluster } from '../../client/cluster/index.js';
import { groupOf, type KubeObject } from '../../objects/resources/index.js';
import type { WatchOperationStatus } from '../objects/index.js';
import { ignoring } from '../problem.js';

/** Where objects may carry a WatchOperation's finalizer. */
export type HoldScope = NonNullable<WatchOperationStatus['holding']>;

const ifNotServed = ignoring('UNKNOWN_RESOURCE', 'TYPE_MISSING', 'NOT_FOUND', 'INVALID_ARGUMENT');

/** Asks the server for every object in `scope` that has a finalizer. A kind that does not exist has none. */
export async function findHeld(
  cluster: Cluster,
  scope: HoldScope,
  finalizer: string,
  signal: AbortSignal,
): Promise<KubeObject[]> {
  const listAt = async (apiVersion: string): Promise<KubeObject[]> => {
    const resource = await cluster.resolve({ apiVersion, kind: scope.kind }, { signal });
    const { items } = await cluster.api(resource).list({ namespace: scope.namespace, metadataOnly: true, signal });
    return items.filter(({ metadata }) => metadata.finalizers?.includes(finalizer));
  };

  let held = await listAt(scope.apiVersion).catch(ifNotServed);
  if (held) return held;
  // Objects outlive the version in which they were watched.
  for (const apiVersion of await cluster.discovery.apiVersions(0, signal)) {
    if (apiVersion.startsWith(`${groupOf(scope)}/`)) held ??= await listAt(apiVersion).catch(ifNotServed);
  }
  return held ?? [];
}
