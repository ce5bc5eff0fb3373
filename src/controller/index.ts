export { Controller } from './controller.js';
export { annotationsChanged, generationChanged, labelsChanged, type UpdateFilter } from './filters.js';
export { findCondition, mergeConditions, type Condition, type ConditionInput } from './helpers/conditions.js';
export { retryOnConflict, type RetryOptions } from './helpers/conflict.js';
export { EventRecorder, type EventRecorderOptions } from './helpers/event-recorder.js';
export { addFinalizer, removeFinalizer, type FinalizerOptions } from './helpers/finalizers.js';
export { controllerOf, ownedBy, type OwnerReference } from './helpers/owners.js';
export type { LeaderOptions } from './leader/options.js';
export { runAsLeader } from './leader/run-as-leader.js';
export type {
  CacheControllerOptions,
  ControllerContext,
  ControllerOptions,
  ReconcileContext,
  ReconcileResult,
  Related,
  ResourceControllerOptions,
  SourceOptions,
  Watched,
  WatchedCache,
  WithoutContent,
} from './options.js';
export type { AddOptions, PaceOptions, Priority, WorkQueueOptions } from './queue/options.js';
export type { RateLimit } from './queue/token-bucket.js';
export { WorkQueue } from './queue/work-queue.js';
/** @internal */
export { runWorkers } from './queue/workers.js';
export { shardOf, type Shard } from './shard.js';
/** @internal */
export { telemetryOf, type ControllerState } from './telemetry.js';
export { TerminalError } from './terminal-error.js';
/** @internal */
export { trackWrites } from './track-writes.js';
