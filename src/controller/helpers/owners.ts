import { checkArgument, checkOptions, invalidArgument, is, show } from '../../base/arguments/index.js';
import { KubeError } from '../../base/errors/index.js';
import { ownerNamespaces } from '../../client/cluster/index.js';
import { controllerOf, type KubeObject, type ObjectMeta } from '../../objects/resources/index.js';
import { checkStored } from './object.js';

/**
 * The metadata for a child of `owner`: `metadata`, in the owner's namespace and with a reference to it. The cluster then
 * deletes the child with its owner, and `owns` leads from one to the other. With `controller: false`, only the former.
 * Throws if the child is in another namespace, or has another controller. An apply of it fails with `NOT_OWNED` if
 * the name is taken by an object that is not this owner's.
 */
export function ownedBy<Metadata extends Partial<ObjectMeta>>(
  owner: KubeObject,
  metadata: Metadata,
  options: { readonly controller?: boolean | undefined } = {},
): Metadata & Pick<ObjectMeta, 'namespace' | 'ownerReferences'> {
  checkStored('owner', owner);
  checkArgument('metadata', metadata, is.object);
  checkOptions(options, { controller: is.boolean });
  const { controller = true } = options;
  const { apiVersion, kind } = owner;
  const { name, namespace, uid = '' } = owner.metadata;
  // The garbage collector would not find the owner, and would delete the child.
  if (namespace && metadata.namespace && metadata.namespace !== namespace) {
    throw invalidArgument("The child's namespace", `its owner's, ${show(namespace)}`, metadata.namespace);
  }
  const rival = controllerOf({ metadata });
  if (controller && rival && rival.uid !== uid) {
    throw new KubeError('INVALID_ARGUMENT', `The child already has a controller: ${rival.kind} ${show(rival.name)}`);
  }
  const reference = { apiVersion, kind, name, uid, ...(controller && { controller, blockOwnerDeletion: true }) };
  if (namespace) ownerNamespaces.set(reference, namespace);
  const others = metadata.ownerReferences?.filter((other) => other.uid !== uid) ?? [];
  return { ...metadata, ...(namespace && { namespace }), ownerReferences: [...others, reference] };
}
