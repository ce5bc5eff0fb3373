// Keeps a controller from working against the garbage collector. While that orphans or deletes an object's children,
// a reconcile would adopt or create them again.
import type { Cluster } from '../cluster/index.js';
import type { KubeObject, Resource } from '../resources/index.js';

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
 * Asks the server whether the deletion of `cached` has begun, though the cache does not show it yet. It reads by a
 * list, because a controller need not have the right to `get`.
 */
export async function hasUnseenDeletion(
  cluster: Cluster,
  resource: Resource,
  cached: KubeObject,
  signal: AbortSignal,
): Promise<boolean> {
  const { name, namespace, uid, deletionTimestamp } = cached.metadata;
  if (deletionTimestamp) return false;
  const query = { namespace, fieldSelector: { 'metadata.name': name }, signal };
  const { items } = await cluster.api(resource).list(query);
  return !items.some(({ metadata }) => metadata.uid === uid && !metadata.deletionTimestamp);
}
