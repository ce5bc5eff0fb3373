import type { JsonObject } from '../../base/formats/index.js';
import type { AnyObject, KubeObject } from '../../objects/resources/index.js';
import type { ResourceSelector, SchemaSelector, TriggerEvent } from '../objects/index.js';

/** An object to apply. It needs a name, and a namespace if its kind has them. */
export interface DesiredObject {
  readonly apiVersion: string;
  readonly kind: string;
  readonly metadata: {
    readonly name: string;
    readonly namespace?: string | undefined;
    readonly [field: string]: unknown;
  };
  readonly [field: string]: unknown;
}

/** What a function is called with. Each call gets its own copy. */
export interface FunctionRequest<Watched = AnyObject | undefined, Input = JsonObject | undefined> {
  /**
   * The watched object as it is now. If it is gone, its last known state with a `deletionTimestamp`. An Operation that
   * was created by hand has none.
   */
  readonly watched: Watched;
  /** What happened to the watched object. */
  readonly event: TriggerEvent | undefined;
  /** The step's `input`. */
  readonly input: Input;
  /** The objects for each requirement of the step and of the previous call. Empty where nothing matches. */
  readonly required: Readonly<Record<string, AnyObject[]>>;
  /** The OpenAPI schema for each schema requirement. Undefined where the cluster has no such kind. */
  readonly schemas: Readonly<Record<string, JsonObject | undefined>>;
  /** What the earlier steps want applied. */
  readonly desired: Record<string, DesiredObject>;
  /** What the earlier steps, and the earlier calls of this one, have passed on. */
  readonly context: JsonObject;
  /** The data of the Secret behind each of the step's credentials. */
  readonly credentials: Readonly<Record<string, Readonly<Record<string, Buffer>>>>;
  /** Aborts when the Operation is replaced or deleted, the attempt has taken two minutes, or the engine stops. */
  readonly signal: AbortSignal;
}

/** Something that a function has to say. `fatal` fails the attempt, and the others become events. */
export interface FunctionResult {
  readonly severity: 'fatal' | 'warning' | 'normal';
  readonly message: string;
}

/** What a function answers. */
export interface FunctionResponse {
  /** Stored in the Operation's `status.pipeline`. */
  readonly output?: object | undefined;
  readonly results?: readonly FunctionResult[] | undefined;
  /** Replaces what is to be applied after the last step. Left out, that stays as it was. */
  readonly desired?: Readonly<Record<string, DesiredObject | KubeObject>> | undefined;
  /** Replaces the context. Left out, that stays as it was. */
  readonly context?: object | undefined;
  /** The function is called again with these in `required`, until it asks for the same twice in a row. */
  readonly requirements?: Readonly<Record<string, ResourceSelector>> | undefined;
  /** The same, for `schemas`. */
  readonly schemaRequirements?: Readonly<Record<string, SchemaSelector>> | undefined;
}

/**
 * A step of a pipeline. It runs at least once for each Operation, so it must be safe to repeat. The type parameters
 * state what its manifests give it, and are not checked: `OperationFunction<ConfigMap, { limit: number }>`.
 */
export type OperationFunction<Watched = AnyObject | undefined, Input = JsonObject | undefined> = {
  // A method's parameters are compared both ways, so that functions of different types fit in one map.
  // eslint-disable-next-line @typescript-eslint/no-invalid-void-type -- a function may have no return statement
  call(request: FunctionRequest<Watched, Input>): FunctionResponse | void | Promise<FunctionResponse | void>;
}['call'];

/** The functions that pipelines can call, by `functionRef.name`. */
export type OperationFunctions = Readonly<Record<string, OperationFunction>>;
