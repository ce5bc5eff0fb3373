export { toEvent, type Change, type WatchEvent } from './events.js';
export type { ReflectorOptions } from './options.js';
export { Reflector } from './reflector.js';
export { SHAPE_RULES, type ShapeOptions } from './shape.js';
export type { CacheStatus } from './status.js';
