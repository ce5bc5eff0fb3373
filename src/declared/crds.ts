// What a CustomResourceDefinition defines, read from the object alone.
import { CustomResourceDefinitions, itemsAt, textAt, valueAt, type Resource } from '../objects/resources/index.js';
import type { TypeMeta } from '../client/cluster/index.js';

/** Whether an object is a CRD. */
export function isCrd({ apiVersion, kind }: TypeMeta): boolean {
  return apiVersion === CustomResourceDefinitions.apiVersion && kind === CustomResourceDefinitions.kind;
}

/** The resources that a CRD serves, one for each version. Any other object defines none. */
export function definedBy(crd: TypeMeta): Resource[] {
  if (!isCrd(crd)) return [];
  const [group, kind, plural] = [
    textAt(crd, 'spec.group'),
    textAt(crd, 'spec.names.kind'),
    textAt(crd, 'spec.names.plural'),
  ];
  const namespaced = textAt(crd, 'spec.scope') !== 'Cluster';
  return itemsAt(crd, 'spec.versions')
    .filter((version) => valueAt(version, 'served') === true)
    .map((version) => textAt(version, 'name'))
    .map((version) => ({ group, version, apiVersion: `${group}/${version}`, kind, plural, namespaced }));
}
