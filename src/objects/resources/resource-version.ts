const DECIMAL = /^[1-9]\d*$/;

/**
 * Orders two resourceVersions of one resource: negative if `a` is older, 0 if they are the same, positive if `a` is
 * newer. `NaN`, for which every comparison is false, if either is absent or if they differ and are not both decimal,
 * as an extension server's may not be.
 */
export function compareVersions(a: string | undefined, b: string | undefined): number {
  if (!a || !b) return NaN;
  if (a === b) return 0;
  if (!DECIMAL.test(a) || !DECIMAL.test(b)) return NaN;
  // Their width is unbounded, so they are never turned into numbers.
  return a.length - b.length || (a < b ? -1 : 1);
}
