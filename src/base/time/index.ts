// Time. All of it comes from a `Clock`, so that a test can move it by hand.
export { exponentialBackoff, jitter, type Random } from './backoff.js';
export { every, systemClock, type Clock } from './clock.js';
export { formatDuration, formatTimestamp } from './format.js';
export { Watchdog } from './watchdog.js';
export { onWake } from './wake.js';
