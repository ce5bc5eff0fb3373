// The library's errors, each with a stable code, and what becomes of an error that a caller's function throws or that
// nobody listens for.
export { ApiError, type Status, type StatusCause } from './api-error.js';
export type { ErrorCode } from './codes.js';
export { hasCode, isPermanent, KubeError, messageOf, type KubeErrorOptions } from './kube-error.js';
export { callbackError, callbackStack, callSafely, notAsync, type ObjectOrigin } from './callbacks.js';
export { emitWarning, warn } from './warnings.js';
