// Building objects key by key, without giving a large cache's memory away.
import type { JsonObject } from '../formats/index.js';

/** V8 holds at most this many values within an object that a constructor made. */
const MOST_VALUES_INLINE = 10;

// `{}` has room for four values, used or not, and keeps further ones in a second allocation. V8 fits the objects of a
// constructor to the number of keys that they turn out to get, so there is a constructor for each number.
const constructors = Array.from({ length: MOST_VALUES_INLINE + 1 }, () => {
  function Object(): void {}
  Object.prototype = globalThis.Object.prototype;
  return Object as unknown as new () => JsonObject;
});

/** A plain, empty object with room for exactly `size` keys. */
export function emptyObject(size: number): JsonObject {
  return new (constructors[Math.min(size, MOST_VALUES_INLINE)] as new () => JsonObject)();
}

/** The frozen object of keys and values that are given in turn. As in JSON, `__proto__` is a key like any other. */
export function frozenObject(members: readonly unknown[]): object {
  const object = emptyObject(members.length / 2);
  for (let index = 0; index < members.length; index += 2) {
    const key = members[index] as string;
    const value = members[index + 1];
    if (key === '__proto__') Object.defineProperty(object, key, { value, enumerable: true, configurable: true });
    else object[key] = value;
  }
  return Object.freeze(object);
}
