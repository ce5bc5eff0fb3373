// Caches that a server fills. A factory keeps one `SharedCache` for each query, which has a Reflector for each namespace.
// An `Informer` is one user's handle on it.
export type { DeadlineOptions } from '../cache/index.js';
export { expectList, expectWrite, matchesQuery, type Expectation } from './caught-up.js';
export {
  checkFactory,
  INFORMER_OPTION_RULES,
  SharedInformerFactory,
  type CacheSummary,
  type InformerOptions,
} from './factory.js';
export { Informer, type InformerCache, type InformerHandleOptions } from './informer.js';
export { describeQuery, type SharedCache } from './shared-cache.js';
export { toQuery, type Query, type QueryOptions, type Received } from './query.js';
export { watch, type WatchOptions } from './watch.js';
