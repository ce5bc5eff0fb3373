// The root entry point: connecting, reading and writing, caches, and waits. What needs more has an entry point of its own
// (`controller`, `manifests`, `operations` and so on), so that a script loads only what it uses.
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
  type GetOptions,
  type ImpersonationOptions,
  type JsonPatch,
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
  type StatusOf,
  type StrategicPatch,
  type TokenFunction,
  type TypeMeta,
  type WholeObject,
  type WithBigInts,
  type WriteOptions,
} from './client/cluster/index.js';
export type { CacheMessage, ReconcileMessage, RequestMessage, WebhookMessage } from './base/diagnostics/index.js';
export type {
  CacheEventMap,
  CacheKey,
  LookupOptions,
  CacheReader,
  SelectOptions,
  DeadlineOptions,
  DeleteDetails,
  EventsOptions,
  StatusEvent,
  ReadableCache,
  WatchEvent,
} from './caches/cache/index.js';
export {
  ClusterSet,
  compute,
  derive,
  groupBy,
  MemoryCache,
  type ClusterSetOptions,
  type Computed,
  type ComputedEvents,
  type DeriveOptions,
  type MemoryCacheOptions,
  type Read,
  type ReadOptions,
} from './caches/compose/index.js';
export {
  ApiError,
  KubeError,
  type ErrorCode,
  type KubeErrorOptions,
  type Status,
  type StatusCause,
} from './base/errors/index.js';
export {
  SharedInformerFactory,
  watch,
  type CacheSummary,
  type Informer,
  type InformerOptions,
  type Received,
  type WatchOptions,
} from './caches/informer/index.js';
export { Reflector, type CacheStatus, type ReflectorOptions } from './caches/reflector/index.js';
export * from './objects/resources/builtin.js';
export type * from './objects/resources/parts.js';
export {
  defineResource,
  type AnyObject,
  type InputOf,
  type KubeObject,
  type Manifest,
  type MetadataOf,
  type ObjectMeta,
  type ObjectName,
  type ObjectOf,
  type Resource,
  type ResourceDefinition,
  type Wire,
} from './objects/resources/index.js';
export {
  parseFieldSelector,
  parseLabelSelector,
  type FieldSelector,
  type FieldSelectorInput,
  type Labels,
  type LabelSelector,
  type LabelSelectorInput,
} from './objects/selectors/index.js';
export {
  Store,
  type Departure,
  type IndexFunction,
  type IndexFunctions,
  type StoreOptions,
} from './caches/store/index.js';
export type { Clock, Random } from './base/time/index.js';
export type { JsonObject } from './base/formats/index.js';
export {
  watchStream,
  type Bookmark,
  type EventIterator,
  type RawEvent,
  type WatchStreamOptions,
} from './client/watch-stream/index.js';
export {
  readiness,
  resourceStatus,
  rolloutStatus,
  type Readiness,
  type ReadinessOptions,
  type ReadinessRule,
  type ResourceStatus,
  type RolloutStatus,
} from './objects/readiness/index.js';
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
  type CauseCode,
  type NamedObject,
  type ObjectProgress,
  type WaitCause,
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
export { followLogs, type LogEntry, type LogGap, type LogLine, type LogOptions } from './logs/index.js';
