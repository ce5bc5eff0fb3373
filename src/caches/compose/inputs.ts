// What a derived cache makes of the caches that it depends on.
import { KubeError } from '../../base/errors/index.js';
import { errorOfPart, type Cache } from '../cache/index.js';
import type { CacheStatus } from '../reflector/index.js';

/** The status of each input, by its name. Those that share a name are numbered. */
export function statusOfEach(inputs: readonly Cache<unknown>[]): Record<string, CacheStatus> {
  const parts = new Map<string, CacheStatus>();
  for (const cache of new Set(inputs)) {
    const { status, description } = cache;
    let { name } = description;
    for (let number = 2; parts.has(name); number++) name = `${description.name} #${number}`;
    const cause = status.state === 'stopped' ? STOPPED : status.lastError;
    const problem = `The input ${name} is ${status.state}`;
    parts.set(name, { ...status, lastError: status.state === 'live' ? undefined : errorOfPart(cache, problem, cause) });
  }
  return Object.fromEntries(parts);
}

const STOPPED = new KubeError('STOPPED', 'it is no longer kept current');

/** The caches on a way from `cache` through its inputs to `target`, both ends included. */
export function pathTo(
  target: Cache<unknown>,
  cache: Cache<unknown>,
  visited = new Set<unknown>(),
): Cache<unknown>[] | undefined {
  if (cache === target) return [cache];
  visited.add(cache);
  for (const input of cache.inputs) {
    const rest = visited.has(input) ? undefined : pathTo(target, input, visited);
    if (rest) return [cache, ...rest];
  }
  return undefined;
}
