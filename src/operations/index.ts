// Runs a pipeline of functions whenever an object changes. `OperationsEngine` runs two controllers (run.ts). That of
// WatchOperations (`watching/`) turns changes into Operations, and that of Operations runs their `pipeline/`.
// `objects/` defines the two kinds, and `storage/` keeps them in the cluster or in memory.
export { OperationsEngine } from './engine.js';
export { grpcFunction, type GrpcFunctionOptions } from './grpc/index.js';
export {
  operationCrds,
  operationResources,
  outcomeOf,
  type ObjectRef,
  type Operation,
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
