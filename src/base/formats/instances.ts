import { isDeepStrictEqual } from 'node:util';
import { isPlain, type JsonObject } from './json.js';

/** Their whole state can be seen. That of any other class, or of a subclass of these, may be private. */
const TRANSPARENT = new Set<unknown>([Date.prototype, RegExp.prototype, Buffer.prototype, Uint8Array.prototype]);
const ORDERED = new Set<unknown>([Map.prototype, Set.prototype]);

/**
 * Whether two values of the user's making are surely the same. What cannot be compared has changed.
 * Unlike `equalJson` it recurses, so a value that contains itself is an error and no hang.
 */
export function isSameValue(a: unknown, b: unknown): boolean {
  if (Object.is(a, b)) return true;
  if (typeof a !== 'object' || typeof b !== 'object' || a === null || b === null) return false;
  const prototype: unknown = Object.getPrototypeOf(a);
  if (prototype !== Object.getPrototypeOf(b)) return false;
  if (TRANSPARENT.has(prototype)) return isDeepStrictEqual(a, b);
  if (ORDERED.has(prototype)) return isSameValue([...(a as Set<unknown>)], [...(b as Set<unknown>)]);
  if (prototype !== null && !isPlain(a)) return false;
  if (Array.isArray(a) && Array.isArray(b)) {
    return a.length === b.length && a.findIndex((part, index) => !isSameValue(part, b[index])) < 0;
  }
  const keys = Reflect.ownKeys(a) as string[];
  return (
    keys.length === Reflect.ownKeys(b).length &&
    keys.every((key) => Object.hasOwn(b, key) && isSameValue((a as JsonObject)[key], (b as JsonObject)[key]))
  );
}
