export { Cache, mapBatch, type Batch, type CacheDelta, type CacheDescription, type Segment } from './cache.js';
export { isReadableCache, toHandle } from './check.js';
export { CacheHandle, DEADLINE_RULES, HANDLE_RULES, type HandleOptions } from './handle.js';
export {
  keyIn,
  keyText,
  toCacheKey,
  toSelection,
  type CacheKey,
  type CacheLookupOptions,
  type CacheSelectOptions,
  type KeySpace,
  type Region,
  type Selection,
} from './key.js';
export type { ArgumentsFor, Listener } from './listeners.js';
export { ALL_NAMESPACES, PartitionedCache } from './partitioned-cache.js';
export { propagate, scheduleUpdate } from './propagation.js';
export type {
  CacheEvent,
  CacheEventMap,
  CacheReader,
  ComposedCache,
  KeyedAdds,
  DeadlineOptions,
  InformerEvents,
  ReadableCache,
} from './readable-cache.js';
export { errorOfPart, summarize } from './status.js';
