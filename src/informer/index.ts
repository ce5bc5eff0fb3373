export type { DeadlineOptions } from '../cache/index.js';
export { expectWrite } from './caught-up.js';
export {
  checkFactory,
  INFORMER_OPTION_RULES,
  SharedInformerFactory,
  type CacheSummary,
  type InformerOptions,
} from './factory.js';
export { Informer, type InformerCache, type InformerHandleOptions } from './informer.js';
export { toQuery, type MetadataOf, type Query, type QueryOptions, type Received } from './query.js';
export { describeQuery, type SharedCache } from './shared-cache.js';
export { watch, type WatchOptions } from './watch.js';
