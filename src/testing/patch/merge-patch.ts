import { isObject } from '../../base/formats/index.js';

/** Applies a JSON merge patch (RFC 7386), and leaves `target` as it is. */
export function mergePatch(target: unknown, patch: unknown): unknown {
  // Unlike the RFC, a real server drops the fields that are `null` within a list too.
  if (Array.isArray(patch) && !isObject(target)) return patch.map((item) => mergePatch(undefined, item));
  if (!isObject(patch)) return patch;
  const merged = new Map(Object.entries(isObject(target) ? target : {}));
  for (const [key, value] of Object.entries(patch)) {
    if (value === null) merged.delete(key);
    else merged.set(key, mergePatch(merged.get(key), value));
  }
  return Object.fromEntries(merged);
}
