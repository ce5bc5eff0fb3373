export { runPipeline, unknownFunctions, type Progress } from './attempt.js';
export { fetchObject, resourceOf } from './fetch.js';
export type * from './function.js';
export { lastKnownState } from './watched.js';
