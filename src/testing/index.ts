// Tests without a cluster. `startTestServer` runs an API server in the test's process (`api/`, with `patch/` and
// `schema/`), or a real one (`real/`). The embedded one fails on demand (`faults.ts`, `listener.ts`) and runs on a manual
// clock (`clock/`). One contract suite holds it to the behaviour of the real one. `explore/` drives all that to
// search a controller for bugs.
export type { TestLogOptions } from './api/pod-logs.js';
export type { TestRequest, TestVerb } from './api/request.js';
export {
  explore,
  type Exploration,
  type ExploreProgress,
  type FaultType,
  type Finding,
  type Scenario,
  type ScenarioContext,
} from './explore/index.js';
export type { FailOptions, RequestFilter } from './faults.js';
export type { TestTls } from './listener.js';
export { ManualClock } from './clock/manual-clock.js';
export type { RbacRule } from './rbac.js';
export type { RealServerOptions } from './real/options.js';
export type { RolloutOptions, RolloutsOptions } from './rollout/play.js';
export type { RolloutOutcome } from './rollout/step.js';
export type { TestServerOptions } from './setup.js';
export { startTestServer, type TestServer } from './test-server.js';
