import type { JsonObject } from '../../base/formats/index.js';
import type { Condition } from '../../controller/index.js';
import type { KubeObject } from '../../objects/resources/index.js';

/** What happened to a watched object. Entering the selection is `Added`, and leaving it is `Modified`. */
export type TriggerEvent = 'Added' | 'Modified' | 'Deleted';

/** Selects the objects of a kind: one by `name`, those with `matchLabels`, or else all. */
export interface ResourceSelector {
  readonly apiVersion: string;
  readonly kind: string;
  readonly namespace?: string | undefined;
  readonly name?: string | undefined;
  readonly matchLabels?: Readonly<Record<string, string>> | undefined;
}

/** Selects the OpenAPI schema of a kind. */
export type SchemaSelector = Pick<ResourceSelector, 'apiVersion' | 'kind'>;

/** One call of a function in a pipeline. */
export interface PipelineStep {
  readonly step: string;
  readonly functionRef: { readonly name: string };
  readonly input?: { readonly apiVersion: string; readonly kind: string; readonly [field: string]: unknown };
  readonly credentials?: readonly {
    readonly name: string;
    readonly source: 'None' | 'Secret';
    readonly secretRef?: { readonly namespace: string; readonly name: string };
  }[];
  readonly requirements?: {
    readonly requiredResources?: readonly (ResourceSelector & { readonly requirementName: string })[];
    readonly requiredSchemas?: readonly (SchemaSelector & { readonly requirementName: string })[];
  };
}

/** A pipeline, and how often it may fail. */
export interface OperationSpec {
  readonly mode?: 'Pipeline';
  readonly pipeline: readonly PipelineStep[];
  /** The number of failed attempts at which the Operation fails. Default: 5. */
  readonly retryLimit?: number;
}

/** Names one object. */
export interface ObjectRef extends SchemaSelector {
  readonly namespace?: string | undefined;
  readonly name: string;
}

/** The change for which a WatchOperation created an Operation. */
export interface Trigger extends ObjectRef {
  readonly event: TriggerEvent;
  readonly uid?: string | undefined;
  readonly resourceVersion?: string | undefined;
  /** How many Operations in a row, each triggered by what the one before applied, led to this one. */
  readonly depth?: number | undefined;
  /** The JSON of an object that is gone. Of a Secret or a very large object, it holds only what identifies it. */
  readonly lastKnownState?: string | undefined;
}

/** How far an Operation has come. */
export interface OperationStatus {
  /** `Succeeded`, `ValidPipeline` and `Synced`. */
  readonly conditions?: readonly Condition[];
  readonly failures?: number;
  readonly pipeline?: readonly { readonly step: string; readonly output: JsonObject }[] | undefined;
  readonly appliedResourceRefs?: readonly ObjectRef[] | undefined;
}

/** One run of a pipeline, with its retries. */
export interface Operation extends KubeObject {
  readonly spec: OperationSpec & { readonly trigger?: Trigger };
  readonly status?: OperationStatus;
}

/** Which objects a WatchOperation watches. */
export interface Selection extends SchemaSelector {
  readonly namespace?: string | undefined;
  readonly matchLabels?: Readonly<Record<string, string>>;
  readonly matchExpressions?: readonly {
    readonly key: string;
    readonly operator: 'In' | 'NotIn' | 'Exists' | 'DoesNotExist';
    readonly values?: readonly string[];
  }[];
  readonly fieldSelector?: string;
}

/** What to watch, and what to run. */
export interface WatchOperationSpec {
  readonly watch: Selection & {
    /** Default: all three. */
    readonly events?: readonly TriggerEvent[];
    /** Ignores a modification that leaves `metadata.generation` as it was, such as a write to the status. */
    readonly onlyGenerationChanges?: boolean;
  };
  /** Default: `Allow`. */
  readonly concurrencyPolicy?: 'Allow' | 'Forbid' | 'Replace';
  /** Default: 3. */
  readonly successfulHistoryLimit?: number;
  /** Default: 1. */
  readonly failedHistoryLimit?: number;
  /** Keeps a deleted object, with a finalizer, until the pipeline has succeeded for its deletion. */
  readonly holdDeletion?: boolean;
  readonly operationTemplate: {
    readonly metadata?: {
      readonly labels?: Readonly<Record<string, string>>;
      readonly annotations?: Readonly<Record<string, string>>;
    };
    readonly spec: OperationSpec;
  };
}

/** How far a WatchOperation has dealt with changes: where it carries on after a restart. */
export type Checkpoint = NonNullable<WatchOperationStatus['checkpoint']>;

/** What a WatchOperation is doing. */
export interface WatchOperationStatus {
  /** `Watching` and `Synced`. */
  readonly conditions?: readonly Condition[];
  readonly watchingResources?: number;
  /** The changes that wait for their Operation. */
  readonly queuedChanges?: number;
  readonly runningOperationRefs?: readonly { readonly name: string }[];
  readonly lastScheduleTime?: string | undefined;
  readonly lastSuccessfulTime?: string | undefined;
  /** Where it carries on after a restart. */
  readonly checkpoint?:
    | {
        /** The objects that it speaks of. */
        readonly selection: Selection;
        /** Every change up to this version has had its Operation, or needed none. */
        readonly resourceVersion: string;
        /** The version of the first list of this selection. Earlier history does not concern it. */
        readonly listedVersion: string;
        /** Every object created before this time has been seen. */
        readonly createdBefore?: string | undefined;
      }
    | undefined;
  /** Where objects may carry its finalizer. */
  readonly holding?:
    { readonly apiVersion: string; readonly kind: string; readonly namespace?: string | undefined } | undefined;
}

/** Creates an Operation whenever a watched object changes. */
export interface WatchOperation extends KubeObject {
  readonly spec: WatchOperationSpec;
  readonly status?: WatchOperationStatus;
}
