import { is, type Rule } from '../base/arguments/index.js';
import type { KubeError } from '../base/errors/index.js';
import {
  isGroup,
  type Operation,
  type OperationSpec,
  type WatchOperation,
  type WatchOperationSpec,
} from './objects/index.js';
import type { OperationFunctions } from './pipeline/index.js';

/** A WatchOperation or an Operation, as a file states it. The group in `apiVersion` may be any. */
export type OperationsManifest = {
  readonly apiVersion: string;
  readonly metadata: {
    readonly name: string;
    readonly labels?: Readonly<Record<string, string>>;
    readonly annotations?: Readonly<Record<string, string>>;
  };
} & (
  | { readonly kind: 'WatchOperation'; readonly spec: WatchOperationSpec }
  | { readonly kind: 'Operation'; readonly spec: OperationSpec }
);

/** Options of an {@link OperationsEngine}. */
export interface EngineOptions {
  /** The functions that pipelines can call, by `functionRef.name`. */
  readonly functions: OperationFunctions;
  /** The API group whose custom resources it runs. Without it, the engine is embedded. */
  readonly group?: string | undefined;
  /** What an embedded engine starts with. */
  readonly manifests?: readonly OperationsManifest[] | undefined;
  /** How many attempts may be under way in all. Default: 50. */
  readonly concurrency?: number | undefined;
  /** How many unfinished Operations a WatchOperation may have under `Allow`. Further changes wait. Default: 10. */
  readonly concurrencyPerWatch?: number | undefined;
}

/** The rules for {@link EngineOptions}. */
export const ENGINE_RULES: Readonly<Record<keyof EngineOptions, Rule>> = {
  functions: is.checkedLater,
  group: isGroup,
  manifests: is.array,
  concurrency: is.count,
  concurrencyPerWatch: is.count,
};

/** What `kubectl get events` would show about a WatchOperation or an Operation. */
export interface EngineEvent {
  readonly type: 'Normal' | 'Warning';
  /** One word, such as `RunPipelineStep` or `EstablishWatched`. */
  readonly reason: string;
  readonly message: string;
  /** The kind of the object that it is about. */
  readonly kind: 'WatchOperation' | 'Operation';
  /** The name of that object. */
  readonly name: string;
}

/** The events of an engine, and what their listeners are called with. */
export interface EngineEvents {
  /** A WatchOperation was there when the run began, or has been created, changed or deleted since. */
  watchOperation: [watchOperation: WatchOperation, details: { readonly isGone: boolean }];
  /** The same for an Operation. */
  operation: [operation: Operation, details: { readonly isGone: boolean }];
  /** A function's result, or a problem. In an embedded engine, a problem that nobody hears is a process warning. */
  event: [event: EngineEvent];
  /** The engine could not read or write its own objects, or a listener has failed. It carries on. */
  error: [error: KubeError];
}
