// What a controller does with the `children` and `status` that a reconcile returns. The children are a set for the engine
// in `src/declared`: `children.ts` gives it the members from the caches, and `marks.ts` says whose they are.
// `orphaning.ts` tells whether they go with their owner, and `rewrites.ts` slows down a child that never comes to rest.
// `status.ts` writes what `status-plan.ts` has found to differ, and `ready.ts` words the Ready condition.
export { Children } from './children.js';
export { DELETING, readyAfter, readyAfterThrow, type ReadyCondition } from './ready.js';
export { Status } from './status.js';
