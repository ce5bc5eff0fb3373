export * from './fields.js';
export * from './phrases.js';
export { resourceStatus } from './upstream/resource-status.js';
export {
  deadlineCondition,
  deploymentCounts,
  hasRollouts,
  rolloutStatus,
  type RolloutStatus,
} from './upstream/rollout-status.js';
export type { ResourceStatus } from './upstream/status.js';
export { readiness, type ReadinessOptions } from './readiness.js';
export { checkRules, type ReadinessRule } from './rules.js';
export type { Readiness } from './verdict.js';
