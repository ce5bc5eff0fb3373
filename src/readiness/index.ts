export { isBuiltIn, jobOutcome } from './built-in.js';
export { outdated, partsOf } from './conditions.js';
export * from './fields.js';
export * from './phrases.js';
export { byLibraryRules, readiness, type ReadinessOptions } from './readiness.js';
export { byCallersRules, checkRules, type ReadinessRule } from './rules.js';
export { hasKstatusRule, resourceStatus } from './upstream/resource-status.js';
export {
  deadlineCondition,
  deploymentCounts,
  hasRollouts,
  rolloutStatus,
  type RolloutStatus,
} from './upstream/rollout-status.js';
export type { ResourceStatus } from './upstream/status.js';
export type { Readiness } from './verdict.js';
