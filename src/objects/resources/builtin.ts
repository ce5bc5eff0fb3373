// Every stable built-in kind, as a resource (`Pods`) and as the type of its objects (`Pod`).
export * from './kinds/access.js';
export * from './kinds/control-plane.js';
export * from './kinds/core.js';
export * from './kinds/networking.js';
export * from './kinds/storage.js';
export * from './kinds/workloads.js';
