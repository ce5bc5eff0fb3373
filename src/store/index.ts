export { identityIn, type Delta, type Entry, type Identity } from './entry.js';
export { Indexers, toIndexer, type Indexer, type IndexFunction, type IndexFunctions } from './indexes.js';
export { copyForSharing, share } from './share.js';
export { Store, type LookupOptions, type SelectOptions, type StoreOptions } from './store.js';
