export { isGroup, operationCrds, operationResources, SCHEMA_ANNOTATION } from './crds.js';
export * from './names.js';
export { anyObject, choice, conform, fields, listOf, mapOf, text, word } from './schema.js';
export { resourceSelector, TYPE } from './schemas.js';
export { hasFinished, isInvalid, isPaused, isRunning, outcomeOf } from './state.js';
export type * from './types.js';
export { operationSpecOf, selectionOf, selects, toQuery, watchOperationSpecOf, type ValidSpec } from './validate.js';
