import type { Cache as AnyCache } from '../cache/index.js';
import type { Instruments, Sample } from './instruments.js';

type Cache = AnyCache<unknown>;

/** A metric that every `Metrics` has from the start. */
export const CACHE_OBJECTS = 'kube_informers_cache_objects';

const LABELS = ['resource', 'namespaces'];

/** The size and health of caches. Those that differ only in selectors or shape share a series. */
export function measureCaches(caches: () => Cache[], instruments: Instruments): void {
  const each = (read: (cache: Cache) => number) => (): Sample[] =>
    caches().map((cache) => {
      const { name, namespaces = [] } = cache.description;
      return [{ resource: name, namespaces: namespaces.join(',') }, read(cache)];
    });

  instruments.gauge(
    CACHE_OBJECTS,
    'Cached objects.',
    LABELS,
    each(({ size }) => size),
  );
  instruments.gauge(
    'kube_informers_cache_stale',
    '1 while a cache is unsynced or stale, and 0 while it is live.',
    LABELS,
    each(({ state }) => Number(state !== 'live')),
    Math.max,
  );
  instruments.gauge(
    'kube_informers_cache_stale_seconds',
    'How long a cache has been unsynced or stale.',
    LABELS,
    each(({ state, since, description: { clock } }) =>
      state === 'live' ? 0 : (clock.date().getTime() - since.getTime()) / 1000,
    ),
    Math.max,
  );
  instruments.counter(
    'kube_informers_cache_relists_total',
    'Times that a cache read its whole collection again.',
    LABELS,
    each(growthOf('relists')),
  );
  instruments.counter(
    'kube_informers_cache_reconnects_total',
    'Times that a cache went live again after being stale.',
    LABELS,
    each(growthOf('reconnects')),
  );
}

/** Reads how much a count has grown since the last scrape. A plain sum would fall when one cache of a series stops. */
function growthOf(count: 'relists' | 'reconnects'): (cache: Cache) => number {
  const counted = new WeakMap<Cache, number>();
  return (cache) => {
    const [before, now] = [counted.get(cache) ?? 0, cache.status[count]];
    counted.set(cache, now);
    // The count of a whole falls when one of its parts leaves.
    return Math.max(0, now - before);
  };
}
