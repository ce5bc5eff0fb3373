import { checkArgument, type Rule } from '../../base/arguments/index.js';
import { CacheHandle } from './handle.js';
import type { ReadableCache } from './readable-cache.js';

/** Whether `value` is one of the library's caches. */
export function isReadableCache(value: unknown): value is ReadableCache {
  return value instanceof CacheHandle;
}

const isCache: Rule = { expected: 'a cache, such as an informer', test: isReadableCache };

/** The handle behind a cache that a user has passed as `name`. Throws for anything that the library has not made. */
export function toHandle<T, IndexName extends string>(
  name: string,
  cache: ReadableCache<T, IndexName>,
): CacheHandle<T, IndexName> {
  checkArgument(name, cache, isCache);
  return cache as unknown as CacheHandle<T, IndexName>;
}
