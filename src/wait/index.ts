export type { Cause, CauseCode } from './diagnosis/index.js';
export type { WaitOptions } from './options.js';
export type { WaitGoal, WantedCondition, WantedField } from './goals.js';
export { WaitError, type ObjectDiagnosis, type ObjectProgress, type WaitProgress } from './progress.js';
export type { NamedObject, WaitSelector, WaitTarget, Which } from './targets.js';
export {
  readiness,
  resourceStatus,
  rolloutStatus,
  type Readiness,
  type ReadinessOptions,
  type ReadinessRule,
  type ResourceStatus,
  type RolloutStatus,
} from '../readiness/index.js';
export {
  waitFor,
  waitForAll,
  waitForCondition,
  waitForDeletion,
  waitForDeploymentReady,
  waitForJob,
  waitForReady,
  waitForRollout,
  type Waited,
} from './waits.js';
