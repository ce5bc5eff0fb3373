export { checkArgument, checkOptions, invalidArgument, is, oneOf, show, type Rule } from './check.js';
