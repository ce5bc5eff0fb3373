import type { Cluster } from '../../client/cluster/index.js';
import { KubeError } from '../../base/errors/index.js';
import type { AnyObject, Resource } from '../../objects/resources/index.js';
import { describe, type ObjectRef, type ResourceSelector } from '../objects/index.js';
import { ignoring } from '../problem.js';

/** The resource of an object. Throws if it lacks a namespace: the engine's own would be a guess. */
export async function resourceOf(cluster: Cluster, ref: ObjectRef, signal: AbortSignal): Promise<Resource<AnyObject>> {
  const resource = await cluster.resolve({ apiVersion: ref.apiVersion, kind: ref.kind }, { signal });
  if (resource.namespaced && !ref.namespace)
    throw new KubeError('INVALID_PIPELINE', `${describe(ref)} needs a namespace`);
  return resource;
}

/** The objects that a selector selects, from the server. */
export async function fetchSelected(
  cluster: Cluster,
  selector: ResourceSelector,
  signal: AbortSignal,
): Promise<AnyObject[]> {
  const { apiVersion, kind, name, matchLabels = {} } = selector;
  const where = { namespace: selector.namespace === '' ? undefined : selector.namespace, signal };
  if (name === undefined) {
    const api = cluster.api(await cluster.resolve({ apiVersion, kind }, { signal }));
    return (await api.list({ ...where, labelSelector: { matchLabels } })).items;
  }
  const api = cluster.api(await resourceOf(cluster, { ...selector, name }, signal));
  const object = await api.get(name, { ...where, ignoreNotFound: true });
  return object ? [object] : [];
}

/** An object as it is now, or `undefined` if it is gone: a namesake does not count, and its kind may have gone with it. */
export async function fetchObject(
  cluster: Cluster,
  { uid, ...ref }: ObjectRef & { readonly uid?: string | undefined },
  signal: AbortSignal,
): Promise<AnyObject | undefined> {
  const found = await fetchSelected(cluster, ref, signal).catch(ignoring('TYPE_MISSING', 'UNKNOWN_RESOURCE'));
  return found?.find(({ metadata }) => !uid || metadata.uid === uid);
}
