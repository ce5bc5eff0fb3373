// How a child says whose it is. All of this is stored, so it must not change.
import { createHash } from 'node:crypto';
import { idOf, OWNER_LABEL, STAMP } from '../../declared/index.js';
import {
  annotationOf,
  controllerOf,
  groupKind,
  type KubeObject,
  type ObjectMeta,
  type ObjectName,
  type Resource,
} from '../../objects/resources/index.js';
import { isFinalizer } from '../helpers/finalizers.js';
import { ownedBy } from '../helpers/owners.js';

/** Goes with the label of the same name, which has no room for it: `Site.example.com/shop/main`. */
const OWNER_ANNOTATION = OWNER_LABEL;

/** The patch that makes a labelled child nobody's. */
export const UNMARKED = { labels: { [OWNER_LABEL]: null }, annotations: { [OWNER_ANNOTATION]: null, [STAMP]: null } };

/** Whether a child has to do without an owner reference, since the garbage collector would not honour one. */
export function needsLabel(owner: KubeObject, child: ObjectMeta): boolean {
  return owner.metadata.namespace !== undefined && child.namespace !== owner.metadata.namespace;
}

/** A child's metadata with its owner's mark. */
export function markedBy(owner: KubeObject, metadata: ObjectMeta): ObjectMeta {
  if (!needsLabel(owner, metadata)) return ownedBy(owner, metadata);
  return {
    ...metadata,
    labels: { ...metadata.labels, [OWNER_LABEL]: owner.metadata.uid ?? '' },
    annotations: { ...metadata.annotations, [OWNER_ANNOTATION]: idOf(owner) },
  };
}

/** Whether a label or an annotation is among those that tell whose a child is. */
export function isOwnersMark(name: string): boolean {
  return name === OWNER_LABEL || name === STAMP;
}

/** The object of that resource, in any version, which a child's controller reference or annotation names. */
export function ownerOf(child: KubeObject, resource: Resource): ObjectName | undefined {
  const wanted = groupKind(resource);
  const reference = controllerOf(child);
  if (reference && groupKind(reference) === wanted) {
    return { name: reference.name, namespace: resource.namespaced ? child.metadata.namespace : undefined };
  }
  const [kind, namespace, name] = annotationOf(child, OWNER_ANNOTATION).split('/');
  return kind === wanted && name ? { name, namespace } : undefined;
}

/** The finalizer of an owner that has labelled children. A manager that cannot be part of one is hashed. */
export function finalizerOf(fieldManager: string): string {
  const named = (name: string): string => `children.kube-informers/${name}`;
  if (isFinalizer.test(named(fieldManager))) return named(fieldManager);
  return named(createHash('sha256').update(fieldManager).digest('hex').slice(0, 16));
}
