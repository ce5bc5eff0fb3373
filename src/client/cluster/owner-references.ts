// Refuses an owner reference that the garbage collector will not honour. The server stores any. The collector then
// deletes at once a child whose owner it cannot find, and never collects one whose owner it cannot look for.
import { show } from '../../base/arguments/index.js';
import { hasCode, KubeError } from '../../base/errors/index.js';
import type { OwnerReference, Resource } from '../../objects/resources/index.js';
import { metadataIn, readTarget, type Draft } from './draft.js';
import type { Subject } from './write-context.js';

/** A reference does not say which namespace its owner is in, so `ownedBy` notes it here. */
export const ownerNamespaces = new WeakMap<OwnerReference, string>();

/** The owner references that a draft sets. */
export function ownersIn(draft: Draft): readonly OwnerReference[] {
  const { ownerReferences } = metadataIn(draft);
  // What is malformed is left for the server to refuse.
  if (!Array.isArray(ownerReferences) || draft.target.subresource) return [];
  return (ownerReferences as OwnerReference[]).filter(Boolean);
}

/** An owner in words: `Site "shop"`. */
export function describeOwner({ kind, name }: OwnerReference): string {
  return `${kind} ${show(name)}`;
}

/** Throws unless the garbage collector can lead from the draft's object to each of its owners. */
export async function checkOwners(draft: Draft, subject: Subject | undefined): Promise<void> {
  for (const owner of ownersIn(draft)) {
    const reconciled = subject?.object.metadata.uid === owner.uid ? subject : undefined;
    if (draft.action === 'create' && owner.controller)
      reconciled?.checkNewChild(draft.target.resource, draft.target.namespace);
    const problem = await problemWith(owner, draft, reconciled);
    if (!problem) continue;
    const refusal = `${describeOwner(owner)} cannot own this ${draft.target.resource.kind}`;
    throw new KubeError('INVALID_ARGUMENT', `${refusal}: ${problem}. Delete it in a finalizer's cleanup instead`);
  }
}

/** `subject` is given if it is that owner. */
async function problemWith(owner: OwnerReference, draft: Draft, subject?: Subject): Promise<string | undefined> {
  const { cluster, action, target } = draft;
  const namespace = subject?.object.metadata.namespace ?? ownerNamespaces.get(owner);
  if (!target.namespace) {
    // An update repeats whatever references the object has, and must not fail for those.
    const isNew = action === 'create' || action === 'apply';
    if (namespace ?? (isNew && !subject && (await resourceOf(owner, draft))?.namespaced)) {
      return 'the garbage collector never deletes a cluster-scoped object for an owner in a namespace';
    }
  } else if (namespace && namespace !== target.namespace) {
    return `the garbage collector would delete it at once, as it is not in its owner's namespace, ${show(namespace)}`;
  }
  // One cluster can have two addresses, so the other server is asked.
  if (subject && subject.server !== cluster.server && (await lacks(owner, draft))) {
    return 'the garbage collector would delete it at once, as its owner is in another cluster';
  }
  return undefined;
}

/** Whether the draft's server is sure not to have that owner. */
async function lacks(owner: OwnerReference, draft: Draft): Promise<boolean> {
  const resource = await resourceOf(owner, draft);
  if (!resource) return true;
  const target = { resource, name: owner.name, namespace: resource.namespaced ? draft.target.namespace : undefined };
  try {
    return (await readTarget({ ...draft, target }))?.metadata.uid !== owner.uid;
  } catch (error) {
    if (hasCode(error, 'FORBIDDEN')) return false;
    throw error;
  }
}

async function resourceOf({ apiVersion, kind }: OwnerReference, draft: Draft): Promise<Resource | undefined> {
  try {
    return await draft.cluster.resolve({ apiVersion, kind }, { signal: draft.options.signal });
  } catch (error) {
    if (hasCode(error, 'UNKNOWN_RESOURCE')) return undefined;
    throw error;
  }
}
