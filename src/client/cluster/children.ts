// An apply that names an owner creates a child, or changes one that the owner has already. It takes no other object.
import { KubeError } from '../../base/errors/index.js';
import {
  controllerOf,
  isApplyBy,
  splitApiVersion,
  type KubeObject,
  type ManagerEntry,
  type ObjectMeta,
  type OwnerReference,
} from '../../objects/resources/index.js';
import { readTarget, send, sendAtVersion, type Answer, type Draft } from './draft.js';
import { describeOwner, ownersIn } from './owner-references.js';
import { describeRequest } from './request.js';
import type { Subject } from './write-context.js';

/** The manager of an unnamed controller's children, and of all that version 0.1 applied without naming one. */
export const SHARED_MANAGER = 'kube-informers';

/** No object has this version. An apply that states it fails if the object exists, and creates it otherwise. */
export const IF_ABSENT = '1';

/**
 * Applies a draft that has owners. With `inherits`, its manager takes the place of {@link SHARED_MANAGER}, if that has
 * applied the same owner. Otherwise the old fields would conflict with the new manager's, and never be dropped.
 */
export async function applyChild(draft: Draft, subject: Subject | undefined, inherits: boolean): Promise<Answer> {
  const owners = ownersIn(draft);
  const canInherit = ({ managedFields = [] }: ObjectMeta): boolean =>
    inherits && managedFields.some((entry) => isApplyBy(SHARED_MANAGER, entry) && hasApplied(entry, owners));

  const inspect = async (): Promise<string | undefined> => {
    const present = (await readTarget(draft))?.metadata;
    if (!present) return IF_ABSENT;
    if (!belongsTo(owners, present) && !(await mayTake(draft, present, subject))) throw notOwned(draft, present);
    return (canInherit(present) ? await inherit(draft, present) : present).resourceVersion;
  };

  // The cache only saves the read. If it is wrong, the server refuses the version.
  const { resource, namespace, name = '' } = draft.target;
  const cached = subject?.server === draft.cluster.server ? subject.cached(resource, { name, namespace }) : undefined;
  const isChild = cached && belongsTo(owners, cached.metadata);
  const known = cached === null ? IF_ABSENT : isChild ? cached.metadata.resourceVersion : undefined;
  const answer = (await sendAtVersion(draft, known, inspect)) as KubeObject;
  return canInherit(answer.metadata) ? sendAtVersion(draft, undefined, inspect) : answer;
}

/** Whether an object has one of these owners, and no controller besides them. */
function belongsTo(owners: readonly OwnerReference[], metadata: ObjectMeta): boolean {
  const { ownerReferences = [] } = metadata;
  const isAmong = ({ uid }: OwnerReference): boolean => owners.some((owner) => owner.uid === uid);
  const controller = controllerOf({ metadata });
  const claimsControl = owners.some((owner) => owner.controller);
  return controller && claimsControl ? isAmong(controller) : ownerReferences.some(isAmong);
}

/** Whether the draft's owners may have an object that is not yet theirs. */
async function mayTake(draft: Draft, present: ObjectMeta, subject: Subject | undefined): Promise<boolean> {
  const { ownerReferences = [] } = present;
  const controller = controllerOf({ metadata: present });
  const claimant = ownersIn(draft).find((owner) => owner.controller);
  // Owners that do not control an object are there to share it.
  if (!claimant) return draft.options.adopt === true || (ownerReferences.length > 0 && !controller);
  if (!controller) return draft.options.adopt === true;
  // An owner that was deleted and made again succeeds to its children. Only the server knows which one is the heir.
  const isSubject = subject?.object.metadata.uid === claimant.uid;
  return isSubject && isNamesake(controller, claimant) && !present.deletionTimestamp && (await subject.exists());
}

function isNamesake(a: OwnerReference, b: OwnerReference): boolean {
  const groupOf = ({ apiVersion }: OwnerReference): string => splitApiVersion(apiVersion).group;
  return a.name === b.name && a.kind === b.kind && groupOf(a) === groupOf(b);
}

function notOwned({ target }: Draft, metadata: ObjectMeta): KubeError {
  const controller = controllerOf({ metadata });
  const owners = metadata.ownerReferences?.map(describeOwner).join(' and ') || 'no owner';
  const problem = controller
    ? `it belongs to ${describeOwner(controller)} (uid ${controller.uid}). Choose another name`
    : `it exists already, and has ${owners}. Choose another name, or pass adopt: true to take it over`;
  return new KubeError('NOT_OWNED', `Cannot ${describeRequest({ verb: 'patch', target })}: ${problem}`);
}

function hasApplied({ fieldsV1 }: ManagerEntry, owners: readonly OwnerReference[]): boolean {
  const fields = fieldsV1 as { 'f:metadata'?: { 'f:ownerReferences'?: object } } | undefined;
  return owners.some(({ uid }) => `k:{"uid":"${uid}"}` in (fields?.['f:metadata']?.['f:ownerReferences'] ?? {}));
}

/** Renames the old manager. An entry of the new one can go, since the apply that follows states all of its fields. */
async function inherit(draft: Draft, present: ObjectMeta): Promise<ObjectMeta> {
  const { fieldManager: manager, signal } = draft.options;
  const managedFields = present.managedFields
    ?.filter((entry) => !isApplyBy(manager, entry))
    .map((entry) => (isApplyBy(SHARED_MANAGER, entry) ? { ...entry, manager } : entry));
  const body = { metadata: { managedFields, resourceVersion: present.resourceVersion } };
  return ((await send({ ...draft, action: 'merge', body, options: { signal } })) as KubeObject).metadata;
}
