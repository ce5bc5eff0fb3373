export type { ResponseRecord, Write } from './activity.js';
export type {
  ApplyOptions,
  DeleteCollectionOptions,
  DeleteOptions,
  ListOptions,
  ObjectOptions,
  PatchOptions,
  WriteOptions,
} from './api-options.js';
export type { ObjectList, ResourceApi } from './api.js';
export type { DeepPartial, MergePatch } from './write-types.js';
export type { KubeConfigLike, TokenFunction } from '../connection/index.js';
export type { OpenWatch } from './client.js';
export { checkCluster, type Cluster, type ClusterOptions } from './cluster.js';
export {
  COLLECTION_RULES,
  collectionError,
  collectionRequest,
  toCollection,
  versionIn,
  withType,
  type Collection,
  type CollectionOptions,
} from './collection.js';
export { connect, type ConnectOptions } from './connect.js';
export type { ResourcesOptions, ServedResource, TypeMeta } from './discovery.js';
export type { ImpersonationOptions } from './impersonation.js';
export type { RequestOptions } from './raw.js';
export { isSilent, type Logger } from './logger.js';
export { RetryAsJson } from './negotiation.js';
export { PAGE_SIZE, readList } from './pager.js';
