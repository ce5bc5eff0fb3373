export type { Cause, CauseCode } from './cause.js';
export { diagnose } from './diagnose.js';
