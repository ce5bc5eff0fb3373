// One API server, as one user. `connect()` makes a `Cluster`, and its `api()` reads and writes one resource. Every
// request goes through `Client`, and every write of one object goes through `write.ts` first.
export type {
  ApplyOptions,
  DeleteCollectionOptions,
  DeleteOptions,
  GetOptions,
  ListOptions,
  ObjectOptions,
  PatchOptions,
  WriteOptions,
} from './api-options.js';
export type { ObjectList, ResourceApi } from './api.js';
export type * from './write-types.js';
export type { ImpersonationOptions, KubeConfigLike, TokenFunction } from '../connection/index.js';
export type { OpenWatch } from './client.js';
export { checkCluster, type Cluster, type ClusterOptions } from './cluster.js';
export * from './collection.js';
export { connect, type ConnectOptions } from './connect.js';
export type { ResourcesOptions, ServedResource, TypeMeta } from './discovery.js';
export type { RequestOptions } from './raw.js';
export { isSilent, type Logger } from './logger.js';
export { RetryAsJson } from './negotiation.js';
export { PAGE_SIZE, readList } from './pager.js';
export { ownerNamespaces } from './owner-references.js';
export { trackWrites, withWriteContext, writeContext, type Subject, type Term, type Write } from './write-context.js';
export { withStringDataEncoded } from './string-data.js';
export { IF_ABSENT, SHARED_MANAGER } from './children.js';
