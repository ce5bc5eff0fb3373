export { expectWrite } from './caught-up.js';
export { checkFactory, SharedInformerFactory, type CacheSummary, type InformerOptions } from './factory.js';
export type { DeadlineOptions, HandleOptions, Informer } from './informer.js';
export type { InformerEvents } from './listeners.js';
export type { MetadataOf, QueryOptions, Received } from './query.js';
export type { SharedCache } from './shared-cache.js';
export { watch, type WatchOptions } from './watch.js';
