// Tests and benchmarks run programs of their own in the way that a real test server runs its.
export { Workspace, type Program } from '../../src/testing/real/workspace.js';
