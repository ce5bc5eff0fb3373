import type { Cache } from '../caches/cache/index.js';
import { Instruments, type Site } from './instruments.js';

/** A metric that every `Metrics` has from the start. */
export const CACHE_OBJECTS = 'kube_informers_cache_objects';

/** The size and health of caches. Those that differ only in selectors or shape share a series. */
export function measureCaches(site: Site, caches: () => Cache<unknown>[]): void {
  const each = new Instruments(site, ['resource', 'namespaces'], () =>
    caches().map((cache) => {
      const { name, namespaces = [] } = cache.description;
      return { resource: name, namespaces: namespaces.join(','), cache };
    }),
  );
  const [relists, reconnects] = [growthOf('relists'), growthOf('reconnects')];
  each.gauge(CACHE_OBJECTS, 'Cached objects.', ({ cache }) => cache.size);
  each.gauge(
    'kube_informers_cache_stale',
    '1 while a cache is unsynced or stale, and 0 while it is live.',
    ({ cache }) => Number(cache.state !== 'live'),
    Math.max,
  );
  each.gauge('kube_informers_cache_stale_seconds', 'How long a cache has been unsynced or stale.', age, Math.max);
  each.counter('kube_informers_cache_relists_total', 'Times that a cache read its whole collection again.', relists);
  each.counter(
    'kube_informers_cache_reconnects_total',
    'Times that a cache went live again after being stale.',
    reconnects,
  );
}

function age({ cache: { state, since, description } }: { cache: Cache<unknown> }): number {
  return state === 'live' ? 0 : (description.clock.date().getTime() - since.getTime()) / 1000;
}

/** Reads how much a count has grown since the last scrape. A plain sum would fall when one cache of a series stops. */
function growthOf(count: 'relists' | 'reconnects'): (row: { cache: Cache<unknown> }) => number {
  const counted = new WeakMap<object, number>();
  return ({ cache }) => {
    const [before, now] = [counted.get(cache) ?? 0, cache.status[count]];
    counted.set(cache, now);
    // The count of a whole falls when one of its parts leaves.
    return Math.max(0, now - before);
  };
}
