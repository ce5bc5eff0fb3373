import type { Scope } from '../base/cancellation/index.js';
import type { Cluster } from '../client/cluster/index.js';
import type { SharedInformerFactory } from '../caches/informer/index.js';
import type { KubeObject } from '../objects/resources/index.js';
import type { EngineStorage } from './storage/index.js';
import type { TriggerDepths } from './trigger-depths.js';
import type { OperationFunctions } from './pipeline/index.js';
import type { Problem } from './problem.js';

/** What the parts of one run of the engine share. */
export interface Context {
  readonly informers: SharedInformerFactory;
  readonly cluster: Cluster;
  readonly functions: OperationFunctions;
  readonly storage: EngineStorage;
  readonly depths: TriggerDepths;
  /** The object that each unfinished Operation was created for, by the Operation's name. It is never stored. */
  readonly lastSeen: Map<string, KubeObject>;
  /** How many unfinished Operations one WatchOperation may have. */
  readonly concurrencyPerWatch: number;
  /** The attempts under way, by the uid of their Operation. */
  readonly attempts: Map<string, Scope>;
  /** The run lasts as long as this. */
  readonly scope: Scope;
  /** Records an event about a WatchOperation or an Operation. */
  record(object: KubeObject, type: 'Normal' | 'Warning', reason: string, message: string): void;
  /** Records a problem as a warning event. */
  warn(object: KubeObject, problem: Problem): void;
}
