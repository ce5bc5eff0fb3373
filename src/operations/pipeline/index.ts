export { runPipeline, unknownFunctions, type Progress } from './attempt.js';
export { fetchObject } from './fetch.js';
export type * from './function.js';
export { lastKnownState } from './watched.js';
