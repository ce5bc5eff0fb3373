export { checkCrds, openClusterStorage } from './cluster.js';
export type { Draft, EngineStorage } from './storage.js';
export { MemoryStorage } from './memory.js';
