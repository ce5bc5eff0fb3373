export type { Cause, CauseCode } from './diagnosis/index.js';
export type { WaitOptions } from './options.js';
export { toGoals, type WaitGoal, type WantedCondition, type WantedField } from './goals/index.js';
export { causeLines, WaitError, type ObjectDiagnosis, type ObjectProgress, type WaitProgress } from './progress.js';
export type { NamedObject, WaitSelector, WaitTarget, Which } from './targets.js';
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
