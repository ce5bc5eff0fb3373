export type { Member } from './cluster-set-cache.js';
export { ClusterSet, isClusterSet, type ClusterSetOptions } from './cluster-set.js';
export { compute, type Computed, type ComputedEvents } from './compute.js';
export { derive } from './derive.js';
export { groupBy } from './group-by.js';
export type { DeriveOptions } from './options.js';
export type { Read } from './reader.js';
export { ReadTracker, type ReadRecord } from './tracker.js';
