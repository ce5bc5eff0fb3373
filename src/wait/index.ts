// Waits until objects have reached a goal, and says why when they have not.
//
// `waits.ts` has the public functions, and `engine.ts` runs them all. It resolves what the caller named to targets, and
// follows those with informers (`target-*.ts`). A goal (`goals/`) gives a verdict on each version of each object, and
// `goal-wait.ts` ends the wait by these verdicts. `diagnosis/` looks at pods and events for the causes of a delay.
export type { WaitCause, CauseCode } from './diagnosis/index.js';
export type { WaitOptions } from './options.js';
export { toGoals, type WaitGoal, type WantedCondition, type WantedField } from './goals/index.js';
export type { ObjectProgress, WaitProgress } from './progress.js';
export { causeLines, WaitError } from './wait-error.js';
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

// For `logs`, which chooses its objects as a wait does.
export { hasPodEnded } from './goals/ended.js';
export { onLastingRefusal, REFUSAL_GRACE_MS } from './refusals.js';
export { isPodOf } from './revisions.js';
export { labelOf, targetsOf, type Target } from './targets.js';
