// The engine of declared objects: given the objects that should exist, it makes them so. It has two uses, a script's
// manifests (`manifests/`) and a controller's children. It loads no YAML parser.
//
//   const set = { id: owner.metadata.uid, fieldManager, mark: (metadata) => ownedBy(owner, metadata), altered };
//   const stages = inOrder(children.map((stage) => stage.map((child) => declare(child, { resource, namespace, set }))));
//   const { obstacle, spared } = await converge(stages, { cluster, signal, set, members });
//
// - `mark` must make the set's id readable from the object: as the uid of its controller, or in `OWNER_LABEL` where it
//   cannot have an owner reference, or in `SET_LABEL`.
// - `members` are the objects with that mark, from caches that are live. They are believed in two things only: that an
//   object is absent, and that it is unchanged. Every write carries a precondition, so a cache that lags costs a
//   request and does no harm. An unchanged set costs no request, and a new object one write. Where a cache holds less
//   than whole objects (`dropManagedFields`, `metadataOnly`), an object that cannot be judged costs a read.
// - Without `wait`, a pass never waits or retries. It stops at the first stage that is not ready, or at an object that
//   is still being deleted, and names that `obstacle`. Make another pass when a member changes. No obstacle means that
//   all is applied and ready, and that the rest is gone or `spared`. With no stages, a pass removes the whole set.
// - A failure is an `ApplyError`, with the object in `failed` and the reason in `cause`. Neither holds a Secret's data.
// - What is declared is made again whenever it is missing, and so is a Job that its `ttlSecondsAfterFinished` removed.
//
// `plan.ts` and `drift.ts` decide, and are pure. `writer.ts` changes one object, and `converge.ts` is the loop.
export { ApplyError, blame, labelOf, type ManifestReference } from './apply-error.js';
export { converge, type Convergence, type Obstacle, type Pass } from './converge.js';
export { definedBy, isCrd } from './crds.js';
export { declare, referenceTo, type Declaration, type ManifestObject } from './declaration.js';
export {
  idOf,
  noAlterations,
  OWNER_LABEL,
  SET_LABEL,
  SET_RULES,
  STAMP,
  stamperOf,
  type Member,
  type ObjectSet,
} from './membership.js';
export { inOrder } from './order.js';
export { decide, surplus } from './plan.js';
export { Writer, type Applied } from './writer.js';
