import { isDeepStrictEqual } from 'node:util';

/** Compares what is not JSON: a Date, a Map or a class's instance. One that shows none of its state counts as changed. */
export function isSameInstance(a: unknown, b: unknown): boolean {
  if (typeof a !== 'object' || a === null) return Object.is(a, b);
  return isDeepStrictEqual(a, b) && !isDeepStrictEqual(a, Object.create(Object.getPrototypeOf(a) as object | null));
}
