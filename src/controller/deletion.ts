// Keeps a controller from working against the garbage collector. While that orphans or deletes an object's children,
// a reconcile would adopt or create them again.
import type { Cluster } from '../client/cluster/index.js';
import type { KubeObject, Resource } from '../objects/resources/index.js';

const GARBAGE_COLLECTOR_FINALIZERS = ['orphan', 'foregroundDeletion'];

/** Whether an object is being deleted, and waits for nobody but the garbage collector. */
export function awaitsGarbageCollector({ metadata: { deletionTimestamp, finalizers = [] } }: KubeObject): boolean {
  return (
    deletionTimestamp !== undefined &&
    finalizers.length > 0 &&
    finalizers.every((finalizer) => GARBAGE_COLLECTOR_FINALIZERS.includes(finalizer))
  );
}

/**
 * Asks the server for the present state of `object`. Undefined if it is gone, even if another has its name. It reads by
 * a list, because a controller need not have the right to `get`.
 */
export async function readLive(
  cluster: Cluster,
  resource: Resource,
  { metadata: { name, namespace, uid } }: KubeObject,
  signal: AbortSignal,
): Promise<KubeObject | undefined> {
  const { items } = await cluster.api(resource).list({ namespace, fieldSelector: { 'metadata.name': name }, signal });
  return items.find(({ metadata }) => metadata.uid === uid);
}
