// Whose an object is. A mark (a label or an owner reference) says which set it is in. That is not proof enough to delete
// it: controllers copy labels onto what they make, and an owner has other dependents. So the engine also stamps what
// it applies, with an annotation that is valid on that one object alone.
import { LRUCache } from 'lru-cache';
import { is, show, type Rule } from '../base/arguments/index.js';
import {
  annotationOf,
  controllerOf,
  groupKind,
  keyOf,
  type AnyObject,
  type KubeObject,
  type ObjectMeta,
  type Resource,
} from '../objects/resources/index.js';

/** The label of an ApplySet's members. */
export const SET_LABEL = 'applyset.kubernetes.io/part-of';
/** Holds the owner's uid, on a child that cannot have an owner reference. */
export const OWNER_LABEL = 'kube-informers/owner';
/** The annotation `ID;FIELD MANAGER;DIGEST`: which object was applied, by whom, and what was declared of it. */
export const STAMP = 'kube-informers/declared';

/** The objects that are declared together: a deploy's manifests, or the children of one owner. */
export interface ObjectSet {
  /** The owner's uid, or the ApplySet's id. */
  readonly id: string;
  readonly fieldManager: string;
  /** Adds the owner reference or label that holds `id`. */
  readonly mark: (metadata: ObjectMeta) => ObjectMeta;
  /** From {@link noAlterations}. It should last as long as the set is kept. */
  readonly altered: LRUCache<string, true>;
  /** Takes objects that exist and belong to nobody. */
  readonly adopt?: boolean | undefined;
  /** The kinds that may be deleted and made anew when an immutable field changes. */
  readonly replace?: readonly string[] | undefined;
  /** The kinds that are removed although they would be spared. */
  readonly prune?: readonly string[] | undefined;
}

/**
 * A place for digests of the values that a Secret was declared with, each together with those that a webhook made of them.
 * They stay in memory, since passwords could be tried out against them.
 */
export function noAlterations(): ObjectSet['altered'] {
  return new LRUCache({ maxSize: 100_000, sizeCalculation: () => 1 });
}

const isKinds: Rule = {
  expected: 'an array of kinds, such as ["Job"]',
  test: (value) => Array.isArray(value) && value.every(is.string.test),
};

/** The rules for the options of an {@link ObjectSet} that users give. */
export const SET_RULES = { adopt: is.boolean, replace: isKinds, prune: isKinds } as const;

/** An object on the server that has a set's mark. */
export interface Member {
  readonly resource: Resource;
  readonly object: AnyObject;
}

/** Identifies an object in any version of its kind: `Deployment.apps/shop/web`. */
export function idOf(object: KubeObject): string {
  return `${groupKind(object)}/${keyOf(object.metadata)}`;
}

/** Whether a list such as `replace` names the object's kind, as `Job` or `Job.batch`. */
export function isKindIn(kinds: readonly string[] | undefined, object: KubeObject): boolean {
  const names = [object.kind, groupKind(object)].map((name) => name.toLowerCase());
  return kinds?.some((kind) => names.includes(kind.toLowerCase())) ?? false;
}

/** The value of {@link STAMP}. */
export function stampFor(object: KubeObject, set: ObjectSet, digest: string): string {
  return `${idOf(object)};${set.fieldManager};${digest}`;
}

/** The field manager that stamped the object. A stamp that was copied from another object has none. */
export function stamperOf(object: KubeObject): string | undefined {
  const [stamp, start] = [annotationOf(object, STAMP), `${idOf(object)};`];
  return stamp.startsWith(start) ? stamp.slice(start.length, stamp.lastIndexOf(';')) : undefined;
}

/** Whether the engine applied the object for this very set. */
export function isMadeBy(set: ObjectSet, object: KubeObject): boolean {
  return isMarked(set, object) && stamperOf(object) === set.fieldManager;
}

const HOW_TO_MOVE = `To move it here instead, remove its label ${SET_LABEL} and use adopt`;

/** Why the set may not write the object, if it may not. */
export function whyNotOurs(set: ObjectSet, object: KubeObject): string | undefined {
  if (isMarked(set, object)) {
    const stamper = stamperOf(object) ?? set.fieldManager;
    if (stamper === set.fieldManager) return undefined;
    return `It is declared by ${show(stamper)}. If that no longer runs, remove the annotation ${STAMP} from it`;
  }
  if (marksOf(object).set && stamperOf(object) === set.fieldManager) {
    return `It belongs to a set of the same name in another namespace. Deploy to that namespace. ${HOW_TO_MOVE}`;
  }
  const holder = describeHolder(object);
  if (holder) return `It belongs to ${holder}. Give yours another name${marksOf(object).set ? `. ${HOW_TO_MOVE}` : ''}`;
  return set.adopt ? undefined : 'It exists already, and was not made here. To take it over, use adopt';
}

/** The ids in an object's labels. They mean nothing on a copy: one with another's stamp, or made by a controller. */
function marksOf(object: KubeObject): { owner?: string | undefined; set?: string | undefined } {
  const { labels = {} } = object.metadata;
  const isCopy = stamperOf(object) === undefined && Boolean(controllerOf(object) ?? annotationOf(object, STAMP));
  return isCopy ? {} : { owner: labels[OWNER_LABEL], set: labels[SET_LABEL] };
}

function isMarked({ id }: ObjectSet, object: KubeObject): boolean {
  const { owner, set } = marksOf(object);
  return [controllerOf(object)?.uid, owner, set].includes(id);
}

function describeHolder(object: KubeObject): string | undefined {
  const controller = controllerOf(object);
  const { owner, set } = marksOf(object);
  const release = annotationOf(object, 'meta.helm.sh/release-name');
  if (controller) return `${controller.kind} ${show(controller.name)}`;
  if (owner) return `the owner with the uid ${show(owner)}`;
  if (set) return `another set, ${show(stamperOf(object) ?? set)}`;
  return release ? `the Helm release ${show(release)}` : undefined;
}
