// Controllers keep the world in line with a kind of object. `Controller` checks its options (definition.ts), and starts a
// `Run` for each cluster. A run's caches fill a `WorkQueue`, whose workers hand one object at a time to the `Reconciler`.
// That calls the user's functions, under a write context which the client enforces (client/cluster/write-context.ts).
// `declared/` brings about the children and status that they return.
// `leader/` runs work under a Lease, and `helpers/` has what a reconcile calls by itself.
export { controllerOf, type OwnerReference } from '../objects/resources/index.js';
export { Controller } from './controller.js';
export { annotationsChanged, generationChanged, labelsChanged, type UpdateFilter } from './filters.js';
export { findCondition, mergeConditions, type Condition, type ConditionInput } from './helpers/conditions.js';
export { retryOnConflict, type RetryOptions } from './helpers/conflict.js';
export { EventRecorder, type EventRecorderOptions } from './helpers/event-recorder.js';
export { addFinalizer, removeFinalizer, type FinalizerOptions } from './helpers/finalizers.js';
export { ownedBy } from './helpers/owners.js';
export type { LeaderOptions } from './leader/options.js';
export { runAsLeader } from './leader/run-as-leader.js';
export type {
  CacheControllerOptions,
  ControllerOptions,
  OwnedResource,
  ReconcileContext,
  Related,
  SourceOptions,
  Watched,
  WatchedCache,
} from './options.js';
export type { AddOptions, PaceOptions, Priority, WorkQueueOptions } from './queue/options.js';
export type { RateLimit } from './queue/token-bucket.js';
export { WorkQueue } from './queue/work-queue.js';
export type { Child, DeclaredStatus, ReconcileResult, ReconcileReturn, Stage } from './result.js';
export { shardOf, type Shard } from './shard.js';
export { TerminalError } from './terminal-error.js';
