// Whether an object is ready, judged from the object alone. `readiness()` is the library's verdict, on any kind.
// `upstream/` gives the verdicts of kstatus and of `kubectl rollout status`, which it builds on.
export { isBuiltIn, jobOutcome } from './built-in.js';
export { outdated, partsOf } from './conditions.js';
export { byLibraryRules, readiness, type ReadinessOptions } from './readiness.js';
export { byCallersRules, checkRules, type ReadinessRule } from './rules.js';
export { resourceStatus, type ResourceStatus } from './upstream/resource-status.js';
export {
  deadlineCondition,
  deploymentCounts,
  hasRollouts,
  rolloutStatus,
  type RolloutStatus,
} from './upstream/rollout-status.js';
export type { Readiness } from './verdict.js';
