// Where WatchOperations and Operations are kept: as custom resources, or in memory. It is all that differs between an
// engine in the cluster and an embedded one.
export { checkCrds, openClusterStorage } from './cluster.js';
export { MemoryStorage } from './memory.js';
export type { EngineStorage } from './storage.js';
