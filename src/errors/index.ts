export { ApiError, type Refusal, type Status, type StatusCause } from './api-error.js';
export type { ErrorCode } from './codes.js';
export { hasCode, isPermanent, KubeError, messageOf, type KubeErrorOptions } from './kube-error.js';
export { callbackError, callbackStack, callSafely, notAsync, type ObjectOrigin } from './callbacks.js';
export { warn } from './warnings.js';
