// Frozen objects in memory, by namespace and name, with indexes. A store knows nothing of servers or listeners.
export { identityIn, knownObjects } from './entry.js';
export type { Delta, Departure, Entry, Identity, KnownEntry } from './entry.js';
export { Indexers, toIndexer, type Indexer, type IndexFunction, type IndexFunctions } from './indexes.js';
export type { PureIndexer, UserIndexer } from './indexes.js';
export { copyForSharing, share } from './share.js';
export { Store, type StoreOptions } from './store.js';
