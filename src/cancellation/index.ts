export { Scope, sleep } from './scope.js';
export { abortable, droppableSignal, onAbort } from './signals.js';
