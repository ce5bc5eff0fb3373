// One attempt of an Operation. Each step's function is called with what it requires, and then what they desire is applied.
export { runPipeline, unknownFunctions, type Progress } from './attempt.js';
export { fetchObject, resourceOf } from './fetch.js';
export type * from './function.js';
export { lastKnownState } from './watched.js';
