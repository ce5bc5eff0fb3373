// Whether an owner was deleted without its children. The sign of that is the finalizer `orphan`, which the garbage
// collector soon removes, maybe while no controller runs. So the owner's `managedFields` get a claim to that finalizer
// beforehand. The server lets a claim to an absent field stand, and drops it only when a write removes the field.
import type { Cluster } from '../../client/cluster/index.js';
import { valueAt, type KubeObject, type Resource } from '../../objects/resources/index.js';
import { readLive } from '../deletion.js';
import { retryOnConflict } from '../helpers/conflict.js';

const CLAIM = { 'f:metadata': { 'f:finalizers': { 'v:"orphan"': {} } } };

/** Any manager's will do, since the server merges the oldest entries when there are many. */
function hasClaim({ metadata: { managedFields = [] } }: KubeObject): boolean {
  return managedFields.some(({ fieldsV1 }) => valueAt(fieldsV1, 'f:metadata.f:finalizers.v:"orphan"') !== undefined);
}

/** For an untrimmed owner that is being deleted. If somebody has wiped the claim, keeping the children is the safe guess. */
export function isOrphaning(owner: KubeObject): boolean {
  return owner.metadata.finalizers?.includes('orphan') === true || !hasClaim(owner);
}

/** Gives an owner the claim, unless it has it. False if that is too late, as the owner is being deleted. */
export async function prepareForOrphaning(
  cluster: Cluster,
  resource: Resource,
  owner: KubeObject,
  { manager, signal }: { readonly manager: string; readonly signal: AbortSignal },
): Promise<boolean> {
  const claim = async (): Promise<boolean> => {
    const live = await readLive(cluster, resource, owner, signal);
    if (!live || live.metadata.deletionTimestamp) return false;
    if (hasClaim(live)) return true;
    const { name, namespace, resourceVersion, managedFields = [] } = live.metadata;
    const { apiVersion } = resource;
    const entry = { manager, operation: 'Update', apiVersion, fieldsType: 'FieldsV1', fieldsV1: CLAIM };
    const metadata = { resourceVersion, managedFields: [...managedFields, entry] };
    await cluster.api(resource).patch(name, { metadata }, { namespace, signal });
    return true;
  };
  return hasClaim(owner) || retryOnConflict(cluster, claim, { signal });
}
