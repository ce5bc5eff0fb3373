// Checks what callers pass. Each option has a `Rule`, and a wrong or unknown one throws `INVALID_ARGUMENT` at once.
export { checkArgument, checkOptions, invalidArgument, is, matching, oneOf, show, type Rule } from './check.js';
