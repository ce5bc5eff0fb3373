/** @internal */
export { problemWith } from './check.js';
export { OperationsEngine } from './engine.js';
export { grpcFunction, type GrpcFunctionOptions } from './grpc/index.js';
/** @internal */
export { checkCrds } from './storage/index.js';
export {
  operationCrds,
  operationResources,
  outcomeOf,
  type Checkpoint,
  type HoldScope,
  type ObjectRef,
  type Operation,
  type OperationCondition,
  type OperationSpec,
  type OperationStatus,
  type PipelineStep,
  type ResourceSelector,
  type SchemaSelector,
  type Selection,
  type Trigger,
  type TriggerEvent,
  type WatchOperation,
  type WatchOperationSpec,
  type WatchOperationStatus,
} from './objects/index.js';
export type { EngineEvent, EngineEvents, EngineOptions, OperationsManifest } from './options.js';
export type {
  DesiredObject,
  FunctionRequest,
  FunctionResponse,
  FunctionResult,
  OperationFunction,
  OperationFunctions,
} from './pipeline/index.js';
