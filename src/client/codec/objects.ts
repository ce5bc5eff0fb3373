// Building objects key by key, without giving a large cache's memory away.
import type { JsonObject } from '../../base/formats/index.js';

/** V8 holds at most this many values within one of our objects: one for each `this.x =` below, and eight more. */
const MOST_VALUES_INLINE = 20;

// `{}` has room for four values, used or not, and keeps further ones in a second allocation. V8 fits the objects of a
// constructor to the number of keys that they turn out to get, so there is a constructor for each number. The assignments
// never run: V8 only counts them, to decide how much room the first objects get.
const constructors = Array.from({ length: MOST_VALUES_INLINE + 1 }, () =>
  Object.assign(
    function (this: JsonObject, never?: true) {
      if (never)
        this.a = this.b = this.c = this.d = this.e = this.f = this.g = this.h = this.i = this.j = this.k = this.l = 0;
    },
    { prototype: Object.prototype },
  ),
) as unknown as (new () => JsonObject)[];

/** A plain, empty object with room for exactly `size` keys. */
export function emptyObject(size: number): JsonObject {
  return new (constructors[Math.min(size, MOST_VALUES_INLINE)] as new () => JsonObject)();
}

/** Sets a key that came from the server. As in JSON, `__proto__` is a key like any other. */
export function setKey(object: JsonObject, key: string, value: unknown): void {
  if (key === '__proto__') Object.defineProperty(object, key, { value, enumerable: true, configurable: true });
  else object[key] = value;
}
