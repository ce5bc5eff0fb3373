export { CAUSE_CODES, type Cause, type CauseCode } from './cause.js';
export { diagnose } from './diagnose.js';
