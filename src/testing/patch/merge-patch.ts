import { isObject, type JsonObject } from '../../formats/index.js';
import { unimplemented } from '../api/status.js';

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

/** Applies a strategic merge patch that means the same as a merge patch. The others need each kind's schema. */
export function strategicMergePatch(target: unknown, patch: unknown): unknown {
  const isPlain = (old: unknown, value: unknown): boolean =>
    isObject(value)
      ? Object.entries(value).every(
          ([key, inner]) => !key.startsWith('$') && isPlain((Object(old) as JsonObject)[key], inner),
        )
      : !(Array.isArray(value) && Array.isArray(old));
  if (!isPlain(target, patch)) throw unimplemented('strategic merge patches that change a list or hold a $directive');
  return mergePatch(target, patch);
}
