// Works out what `applyAll` will send, and in which order. What can be refused before the first write is refused here.
import { checkArgument, is, type Rule } from '../arguments/index.js';
import type { Cluster } from '../cluster/index.js';
import { hasCode, KubeError } from '../errors/index.js';
import { equalJson, isObject } from '../formats/index.js';
import { groupKind } from '../readiness/index.js';
import { isName, isNamespace, type AnyObject } from '../resources/index.js';
import { ApplyError, type ManifestReference } from './apply-error.js';
import { typesDefinedBy } from './crds.js';
import { sourceOf, type ManifestObject } from './objects.js';
import { rankOf } from './order.js';

/** One object to apply. */
export interface Step {
  /** With the namespace that it goes to, or with none if its kind has none. */
  readonly object: AnyObject;
  readonly reference: ManifestReference;
  /** Whether its CRD is among the objects, so that the server may not know its type yet. */
  readonly hasOwnCrd: boolean;
  /** Whether its namespace is among the objects. */
  readonly hasOwnNamespace: boolean;
}

const isManifest: Rule = {
  expected: 'an object with apiVersion, kind and metadata',
  test: (value) => isObject(value) && [value.apiVersion, value.kind].every(is.string.test) && isObject(value.metadata),
};

/** The steps, in order. An object that is given twice is applied once. */
export async function plan(
  cluster: Cluster,
  manifests: readonly ManifestObject[],
  defaultNamespace: string,
  signal: AbortSignal,
): Promise<Step[]> {
  checkArgument('manifests', manifests, is.array);
  for (const manifest of manifests) checkArgument('Each manifest', manifest, isManifest);
  const ownTypes = manifests.flatMap(typesDefinedBy);
  const ownNamespaces = manifests.filter((one) => groupKind(one) === 'Namespace').map(({ metadata }) => metadata.name);

  const steps = new Map<string, Step>();
  for (const manifest of manifests) {
    const { apiVersion, kind, metadata } = manifest;
    const name = metadata.name ?? metadata.generateName ?? '';
    let reference = { apiVersion, kind, namespace: metadata.namespace, name, source: sourceOf(manifest) };
    try {
      checkName(metadata);
      const ownType = ownTypes.find((type) => type.apiVersion === apiVersion && type.kind === kind);
      const { namespaced } = ownType ?? (await cluster.resolve({ apiVersion, kind }, { signal }));
      const namespace = namespaced ? (metadata.namespace ?? defaultNamespace) : undefined;
      if (namespaced) checkArgument('metadata.namespace', namespace, isNamespace);
      reference = { ...reference, namespace };

      const object = { ...manifest, metadata: { ...metadata, name, namespace } };
      const id = JSON.stringify([groupKind(manifest), namespace, name]);
      const twin = steps.get(id);
      const hasOwnNamespace = ownNamespaces.includes(namespace);
      if (!twin) steps.set(id, { object, reference, hasOwnCrd: ownType !== undefined, hasOwnNamespace });
      else if (!equalJson(twin.object, object)) {
        // The second apply would remove the fields that only the first has.
        throw invalid(`It differs from an object of the same name at ${twin.reference.source ?? 'an earlier place'}`);
      }
    } catch (error) {
      throw hasCode(error, 'INVALID_ARGUMENT', 'UNKNOWN_RESOURCE') ? new ApplyError(error, reference, []) : error;
    }
  }
  return [...steps.values()].sort((a, b) => rankOf(a.object) - rankOf(b.object));
}

const invalid = (problem: string): KubeError => new KubeError('INVALID_ARGUMENT', problem);

function checkName({ name, generateName }: ManifestObject['metadata']): void {
  if (name === undefined && generateName !== undefined) {
    throw invalid('It has only a generateName. Give it a name, or create it with cluster.api(resource).create()');
  }
  checkArgument('metadata.name', name, isName);
}
