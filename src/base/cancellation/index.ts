// Ending work. A `Scope` is a signal with its clean-up, and leaves nothing behind on the signals that it follows.
export { Scope, sleep } from './scope.js';
export { abortable, droppableSignal, onAbort } from './signals.js';
export { SharedAnswers } from './shared-answers.js';
