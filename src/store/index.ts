export type { Entry, Identity } from './entry.js';
export { Indexes, type IndexFunction, type IndexFunctions } from './indexes.js';
export { copyForSharing, freezeDeep, share } from './share.js';
export { Store, toObjectName, type LookupOptions, type SelectOptions, type StoreOptions } from './store.js';
