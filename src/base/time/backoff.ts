/** A source of numbers in [0, 1), like `Math.random`. */
export type Random = () => number;

/** `ms`, lengthened by up to `fraction` of itself, so that clients that failed together do not return together. */
export function jitter(ms: number, fraction: number, random: Random): number {
  return ms * (1 + fraction * random());
}

/** The delay after `failures` failures in a row: `initialMs` after the first, doubling up to `maxMs`. */
export function exponentialBackoff(failures: number, initialMs: number, maxMs: number): number {
  return Math.min(initialMs * 2 ** Math.min(failures - 1, 64), maxMs);
}
