type Container = Record<string, unknown>;

/** Deeper parts are frozen but not shared, which keeps the recursion far from the stack's limit. */
const MAX_DEPTH = 64;

function isContainer(value: unknown): value is Container {
  if (typeof value !== 'object' || value === null) return false;
  return Array.isArray(value) || Object.getPrototypeOf(value) === Object.prototype;
}

/**
 * Freezes a freshly parsed value deeply, with each part that equals the same part of `like` replaced by that part.
 * Pods of one workload, and two versions of one object, are nearly identical, so most of a cache is then held once.
 *
 * Equal means the same values under the same keys in the same order. Parts are compared, never hashed.
 * `value` is changed in place; `like` must itself have come from here.
 */
export function share<T>(value: T, like: unknown, depth = 0): T {
  // Even an equal string is worth swapping, for the one that is already in memory.
  if (!isContainer(value)) return Object.is(value, like) ? (like as T) : value;
  if (!isContainer(like) || Array.isArray(value) !== Array.isArray(like) || depth === MAX_DEPTH) {
    return freezeDeep(value);
  }

  const fields: Container = value;
  const keys = Object.keys(fields);
  const likeKeys = Object.keys(like);
  let equal = keys.length === likeKeys.length;
  for (const [position, key] of keys.entries()) {
    const part = share(fields[key], like[key], depth + 1);
    equal &&= key === likeKeys[position] && Object.is(part, like[key]);
    fields[key] = part;
  }
  return equal ? (like as T) : Object.freeze(value);
}

/** Freezes a value's plain objects and arrays, at any depth. */
export function freezeDeep<T>(value: T): T {
  const pending: unknown[] = [value];
  while (pending.length > 0) {
    const part = pending.pop();
    if (!isContainer(part) || Object.isFrozen(part)) continue;
    for (const child of Object.values(Object.freeze(part))) if (typeof child === 'object') pending.push(child);
  }
  return value;
}

/** A copy that `share` may change, of a value whose parts may be frozen, used twice, or somebody else's. */
export function copyForSharing<T>(value: T, ancestors: unknown[] = []): T {
  if (!isContainer(value) || ancestors.length === MAX_DEPTH) return value;
  if (ancestors.includes(value)) throw new TypeError('the result contains itself');
  ancestors.push(value);
  const copy = Array.isArray(value)
    ? Array.from(value, (part: unknown) => copyForSharing(part, ancestors))
    : Object.fromEntries(Object.entries(value).map(([key, part]) => [key, copyForSharing(part, ancestors)]));
  ancestors.pop();
  return copy as T;
}
