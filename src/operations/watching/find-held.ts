import { PAGE_SIZE, readList, toCollection, type Cluster } from '../../cluster/index.js';
import type { KubeObject } from '../../resources/index.js';
import { groupOf, type HoldScope } from '../objects/index.js';
import { ignoring } from '../problem.js';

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
    const collection = toCollection(resource, { namespace: scope.namespace, metadataOnly: true });
    const held: KubeObject[] = [];
    await readList(cluster.client, collection, { pageSize: PAGE_SIZE, signal }, (item) => {
      const object = item as unknown as KubeObject;
      if (object.metadata.finalizers?.includes(finalizer)) held.push(object);
    });
    return held;
  };

  let held = await listAt(scope.apiVersion).catch(ifNotServed);
  if (held) return held;
  // Objects outlive the version in which they were watched.
  const group = await cluster.client
    .object({ verb: 'get', target: `/apis/${groupOf(scope)}` }, signal)
    .catch(ifNotServed);
  for (const { groupVersion } of (group?.versions ?? []) as { groupVersion: string }[]) {
    held ??= await listAt(groupVersion).catch(ifNotServed);
  }
  return held ?? [];
}
