// Keeps one store equal to one collection on the server: it lists, watches, recovers from every failure, and says in its
// status whether the store can be trusted. Start at reflector.ts. What follows a failure is decided in recovery.ts.
export type { ReflectorOptions } from './options.js';
export { Reflector } from './reflector.js';
export { SHAPE_RULES, type ShapeOptions } from './shape.js';
export type { CacheStatus } from './status.js';
