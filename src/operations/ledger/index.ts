export { checkCrds, openClusterLedger } from './cluster.js';
export type { Draft, Ledger, Reconciler, Records } from './ledger.js';
export { MemoryLedger } from './memory.js';
