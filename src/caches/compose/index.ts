// Caches that are made from other caches: those that a function derives, and those that span a set of clusters.
// `read` lives here too. It records what a function looks up, and tells "not known" from "there is none".
export type { Member } from './cluster-set-cache.js';
export { ClusterSet, type ClusterSetOptions } from './cluster-set.js';
export { compute, type Computed, type ComputedEvents } from './compute.js';
export { derive } from './derive.js';
export { groupBy } from './group-by.js';
export { MemoryCache, type MemoryCacheOptions } from './memory-cache.js';
export type { DeriveOptions } from './options.js';
export { Reader, type Read, type ReadOptions, type Recorder } from './reader.js';
export { ReadRecord, ReadTracker } from './tracker.js';
