// What every cache has in common. A `Cache` holds objects, and knows which of its answers can be trusted. A `CacheHandle`
// is what a user holds: look-ups, listeners and a lifetime. `propagation.ts` says how a change travels between them.
export { Cache, mapBatch } from './cache.js';
export type { Batch, CacheDelta, CacheDescription, HeardDelta, Segment } from './cache.js';
export { explain, Waiters, type Doubt, type Need } from './doubt.js';
export { isReadableCache, toHandle } from './check.js';
export { CacheHandle, DEADLINE_RULES, HANDLE_RULES, type HandleOptions } from './handle.js';
export {
  keyIn,
  keyText,
  toCacheKey,
  toListQuery,
  type CacheKey,
  type LookupOptions,
  type SelectOptions,
  type KeySpace,
  type Region,
  type ListQuery,
} from './key.js';
export { toEvent, type CacheEventMap, type DeleteDetails, type StatusEvent, type WatchEvent } from './events.js';
export type { Listener } from './listeners.js';
export { PartitionedCache, type Attribution } from './partitioned-cache.js';
export {
  atomically,
  backlogVersion,
  backpressure,
  fallBehind,
  mayStep,
  propagate,
  settleNow,
  whenSettled,
} from './propagation.js';
export { Stores } from './stores.js';
export type { CacheReader, DeadlineOptions, EventsOptions, ReadableCache } from './readable-cache.js';
export { errorOfPart, summarize } from './status.js';
