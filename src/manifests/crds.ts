// What `applyAll` needs to know of a CustomResourceDefinition.
import type { Cluster, TypeMeta } from '../cluster/index.js';
import { KubeError } from '../errors/index.js';
import { isObject } from '../formats/index.js';
import { CustomResourceDefinitions } from '../resources/index.js';
import type { ManifestObject } from './objects.js';

/** Whether an object is a CRD. */
export function isCrd({ apiVersion, kind }: TypeMeta): boolean {
  return apiVersion === CustomResourceDefinitions.apiVersion && kind === CustomResourceDefinitions.kind;
}

/** The types that a CRD serves. Any other object defines none, and so does a CRD that the server will refuse. */
export function typesDefinedBy(manifest: ManifestObject): (TypeMeta & { readonly namespaced: boolean })[] {
  const { spec } = manifest;
  if (!isCrd(manifest) || !isObject(spec) || !isObject(spec.names) || !Array.isArray(spec.versions)) return [];
  const [group, kind] = [String(spec.group), String(spec.names.kind)];
  return spec.versions
    .filter(isObject)
    .filter(({ served }) => served === true)
    .map(({ name }) => ({ apiVersion: `${group}/${String(name)}`, kind, namespaced: spec.scope !== 'Cluster' }));
}

/** Resolves if the server has established an applied CRD and lists its types. `UNKNOWN_RESOURCE` means "not yet". */
export async function checkServed(cluster: Cluster, crd: ManifestObject, signal: AbortSignal): Promise<void> {
  const { status } = await cluster.api(CustomResourceDefinitions).get(crd.metadata.name ?? '', { signal });
  const condition = (type: string): { status: string; message?: string } | undefined =>
    status?.conditions?.find((one) => one.type === type);

  if (condition('Established')?.status !== 'True') {
    const names = condition('NamesAccepted');
    if (names?.status !== 'False') throw new KubeError('UNKNOWN_RESOURCE', 'The server has not established it');
    throw new KubeError('CONFLICT', `The server does not accept its names: ${names.message ?? 'they are in use'}`);
  }
  for (const { apiVersion, kind } of typesDefinedBy(crd)) await cluster.resolve({ apiVersion, kind }, { signal });
}
