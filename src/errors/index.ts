export { ApiError, type Refusal, type Status, type StatusCause } from './api-error.js';
export { checkArgument, checkOptions, invalidArgument, is, oneOf, show, type Rule } from './arguments.js';
export type { ErrorCode } from './codes.js';
export { hasCode, isPermanent, KubeError, messageOf, type KubeErrorOptions } from './kube-error.js';
export { callbackError, callSafely, notAsync } from './callbacks.js';
export { processWarnings } from './warnings.js';
