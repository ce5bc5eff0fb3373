// What has to happen, decided from the declared objects and the live ones alone.
import { KubeError } from '../base/errors/index.js';
import { annotationOf, groupKind, isTerminating, type AnyObject } from '../objects/resources/index.js';
import { definedBy } from './crds.js';
import type { Declaration } from './declaration.js';
import { isUnchanged } from './drift.js';
import { idOf, isKindIn, isMadeBy, whyNotOurs, type Member, type ObjectSet } from './membership.js';
import { inOrderOfRemoval } from './order.js';

/** Deleting one of these destroys what the set did not make: the objects in it or of it, or a volume's data. */
const SPARED = ['Namespace', 'CustomResourceDefinition.apiextensions.k8s.io', 'PersistentVolumeClaim'];

/**
 * What to do about one declared object, or the error if it is not the set's to write. An object that is being deleted
 * has to be outlasted, and then created.
 */
export function decide(
  { object }: Declaration,
  live: AnyObject | undefined,
  set: ObjectSet,
): 'create' | 'update' | 'none' | 'outlast' | KubeError {
  if (!live) return 'create';
  const objection = whyNotOurs(set, live);
  if (objection) return new KubeError('NOT_OWNED', objection);
  if (isTerminating(live)) return 'outlast';
  return isUnchanged(object, live, set) ? 'none' : 'update';
}

/** What the set made and no longer declares: the objects to remove, in rounds, and those that stay all the same. */
export function surplus(
  declarations: readonly Declaration[],
  members: readonly Member[],
  set: ObjectSet,
): { rounds: Member[][]; spared: Member[] } {
  const wanted = new Set(declarations.map(({ id }) => id));
  const unwanted = members.filter(({ object }) => !wanted.has(idOf(object)) && isMadeBy(set, object));
  const precious = unwanted.filter(({ object }) => isPrecious(object) && !isTerminating(object));
  const staying = [...declarations, ...precious.filter(({ object }) => !isKindIn(set.prune, object))];
  const spared = precious.filter((member) => staying.some((other) => other === member || goesWith(other, member)));
  return { rounds: inOrderOfRemoval(unwanted.filter((member) => !spared.includes(member))), spared };
}

/** A chart marks what cannot be made again, such as a Secret with a generated key. */
function isPrecious(object: AnyObject): boolean {
  return SPARED.includes(groupKind(object)) || annotationOf(object, 'helm.sh/resource-policy') === 'keep';
}

/** Whether deleting `holder` would delete the object too. */
function goesWith({ object }: Member, { object: holder }: Member): boolean {
  if (groupKind(holder) === 'Namespace') return object.metadata.namespace === holder.metadata.name;
  return definedBy(holder).some((resource) => groupKind(resource) === groupKind(object));
}
