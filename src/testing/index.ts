export type { TestRequest, TestVerb } from './api/request.js';
export type { FailOptions, RequestFilter } from './faults.js';
export type { TestTls } from './listener.js';
export { ManualClock } from './clock/manual-clock.js';
export type { RolloutOptions, RolloutsOptions } from './rollout/play.js';
export type { RolloutOutcome } from './rollout/step.js';
export type { TestServerOptions } from './setup.js';
export { startTestServer, type TestServer } from './test-server.js';
