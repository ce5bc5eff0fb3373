import { freezeDeep, isPlain } from '../../base/formats/index.js';

type Fields = Record<string, unknown>;

/** Deeper parts are frozen but not shared, which keeps the recursion far from the stack's limit. */
const MAX_DEPTH = 64;

/**
 * Freezes a freshly parsed value deeply, with each part that equals the same part of `like` replaced by that part.
 * Pods of one workload, and two versions of one object, are nearly identical, so most of a cache is then held once.
 *
 * Equal means the same values under the same keys in the same order. Parts are compared, never hashed.
 * `value` is changed in place; `like` must be deeply frozen.
 */
export function share<T>(value: T, like: unknown, depth = 0): T {
  // Even an equal string is worth swapping, for the one that is already in memory.
  if (typeof value !== 'object' || value === null) return Object.is(value, like) ? (like as T) : value;
  if (typeof like !== 'object' || like === null || depth === MAX_DEPTH) return freezeDeep(value);
  if (Array.isArray(value)) return (Array.isArray(like) ? shareItems(value, like, depth + 1) : freezeDeep(value)) as T;
  if (Array.isArray(like) || !isPlain(value) || !isPlain(like)) return freezeDeep(value);
  return shareFields(value as Fields, like as Fields, depth + 1) as T;
}

function shareItems(items: unknown[], like: readonly unknown[], depth: number): readonly unknown[] {
  let equal = items.length === like.length;
  for (let index = 0; index < items.length; index++) {
    items[index] = share(items[index], like[index], depth);
    equal &&= Object.is(items[index], like[index]);
  }
  return equal ? like : Object.freeze(items);
}

/** This is half the cost of an update. Most objects turn out equal, so nothing is written until one does not. */
function shareFields(fields: Fields, like: Fields, depth: number): Fields {
  const likeKeys = Object.keys(like);
  let equal = true;
  let count = 0;
  for (const key in fields) {
    // V8 drops this check from a for-in loop, which it does not do for `Object.hasOwn`.
    if (!Object.prototype.hasOwnProperty.call(fields, key)) continue;
    const isInPlace = key === likeKeys[count];
    const other = isInPlace || Object.hasOwn(like, key) ? like[key] : undefined;
    const part = share(fields[key], other, depth);
    if (equal && !(isInPlace && Object.is(part, other))) {
      equal = false;
      adopt(fields, like, likeKeys.slice(0, count));
    }
    if (!equal) fields[key] = part;
    count++;
  }
  if (equal && count === likeKeys.length) return like;
  if (equal) adopt(fields, like, likeKeys.slice(0, count));
  return Object.freeze(fields);
}

function adopt(fields: Fields, like: Fields, keys: readonly string[]): void {
  for (const key of keys) fields[key] = like[key];
}

/** A copy that `share` may change, of a value whose parts may be frozen, used twice, or somebody else's. */
export function copyForSharing<T>(value: T, ancestors: unknown[] = []): T {
  if (!isPlain(value) || ancestors.length === MAX_DEPTH) return value;
  if (ancestors.includes(value)) throw new TypeError('the result contains itself');
  ancestors.push(value);
  const copy = Array.isArray(value)
    ? Array.from(value, (part: unknown) => copyForSharing(part, ancestors))
    : Object.fromEntries(Object.entries(value).map(([key, part]) => [key, copyForSharing(part, ancestors)]));
  ancestors.pop();
  return copy as T;
}
