export { CAUSE_CODES, type Cause, type CauseCode, type Diagnosis } from './cause.js';
export { canBeDiagnosed, diagnose } from './diagnose.js';
