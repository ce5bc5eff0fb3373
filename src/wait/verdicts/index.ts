export * from './fields.js';
export * from './phrases.js';
export { resourceStatus } from './resource-status.js';
export {
  deadlineCondition,
  deploymentCounts,
  hasRollouts,
  rolloutStatus,
  type RolloutStatus,
} from './rollout-status.js';
export type { ResourceStatus } from './status.js';
