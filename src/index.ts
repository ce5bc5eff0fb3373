export {
  connect,
  type ApplyOptions,
  type Cluster,
  type ClusterOptions,
  type CollectionOptions,
  type ConnectOptions,
  type DeepPartial,
  type DeleteCollectionOptions,
  type DeleteOptions,
  type ImpersonationOptions,
  type KubeConfigLike,
  type ListOptions,
  type Logger,
  type MergePatch,
  type ObjectList,
  type ObjectOptions,
  type PatchOptions,
  type RequestOptions,
  type ResourceApi,
  type ResourcesOptions,
  type ServedResource,
  type TokenFunction,
  type TypeMeta,
  type WriteOptions,
} from './cluster/index.js';
export type { CacheMessage, ReconcileMessage, RequestMessage, WebhookMessage } from './diagnostics/index.js';
export type {
  CacheEvent,
  CacheEventMap,
  CacheKey,
  CacheLookupOptions,
  CacheReader,
  CacheSelectOptions,
  ComposedCache,
  KeyedAdds,
  DeadlineOptions,
  InformerEvents,
  ReadableCache,
} from './cache/index.js';
export {
  ClusterSet,
  compute,
  derive,
  groupBy,
  type ClusterSetOptions,
  type Computed,
  type ComputedEvents,
  type DeriveOptions,
  type Read,
} from './compose/index.js';
export { ApiError, KubeError, type ErrorCode, type Status, type StatusCause } from './errors/index.js';
export {
  SharedInformerFactory,
  watch,
  type CacheSummary,
  type Informer,
  type InformerOptions,
  type MetadataOf,
  type WatchOptions,
} from './informer/index.js';
export { Reflector, type CacheStatus, type Change, type ReflectorOptions, type WatchEvent } from './reflector/index.js';
export * from './resources/builtin.js';
export type * from './resources/parts.js';
export {
  defineResource,
  type AnyObject,
  type KubeObject,
  type Manifest,
  type ObjectMeta,
  type ObjectOf,
  type Resource,
  type ResourceDefinition,
  type Wire,
} from './resources/index.js';
export {
  parseFieldSelector,
  parseLabelSelector,
  type FieldSelector,
  type FieldSelectorInput,
  type LabelSelector,
  type LabelSelectorInput,
} from './selectors/index.js';
export { Store, type IndexFunction, type LookupOptions, type SelectOptions, type StoreOptions } from './store/index.js';
export type { Clock } from './time/index.js';
export {
  watchStream,
  type Bookmark,
  type EventIterator,
  type RawEvent,
  type WatchStreamOptions,
} from './watch-stream/index.js';
export {
  readiness,
  resourceStatus,
  rolloutStatus,
  type Readiness,
  type ReadinessOptions,
  type ReadinessRule,
  type ResourceStatus,
  type RolloutStatus,
} from './readiness/index.js';
export {
  WaitError,
  waitFor,
  waitForAll,
  waitForCondition,
  waitForDeletion,
  waitForDeploymentReady,
  waitForJob,
  waitForReady,
  waitForRollout,
  type Cause,
  type CauseCode,
  type NamedObject,
  type ObjectDiagnosis,
  type ObjectProgress,
  type Waited,
  type WaitGoal,
  type WaitOptions,
  type WaitProgress,
  type WaitSelector,
  type WaitTarget,
  type WantedCondition,
  type WantedField,
  type Which,
} from './wait/index.js';
