export { Scope, sleep } from './scope.js';
export { abortable, onAbort } from './signals.js';
