export { exponentialBackoff, jitter, type Random } from './backoff.js';
export { every, systemClock, type Clock } from './clock.js';
export { formatDuration, formatTimestamp } from './format.js';
export { Watchdog } from './watchdog.js';
export { onWake } from './wake.js';
