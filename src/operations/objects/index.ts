// The two kinds: their types, schemas and CRDs, and the names that they leave in a cluster. Users have stored these, so
// a change here must keep old objects readable.
export { isGroup, operationCrds, operationResources, SCHEMA_ANNOTATION } from './crds.js';
export * from './names.js';
export { conform } from './schema.js';
export { RESPONSE } from './schemas.js';
export { hasFinished, isInvalid, isPaused, isRunning, outcomeOf } from './state.js';
export type * from './types.js';
export { operationSpecOf, selectionOf, selects, toQuery, watchOperationSpecOf, type ValidSpec } from './validate.js';
