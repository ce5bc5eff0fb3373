export type { Change, WatchEvent } from './events.js';
export { Reflector, type ReflectorOptions } from './reflector.js';
export { SHAPE_RULES, type ShapeOptions } from './shape.js';
export type { CacheStatus } from './status.js';
