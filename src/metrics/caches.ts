import type { SharedCache, SharedInformerFactory } from '../informer/index.js';
import { resourceName } from '../resources/index.js';
import type { Instruments, Sample } from './instruments.js';

type Cache = SharedCache<unknown>;

const LABELS = ['resource', 'namespaces'];

/** The size and health of a factory's caches. Those that differ only in selectors or shape share a series. */
export function measureCaches(informers: SharedInformerFactory, instruments: Instruments): void {
  const each = (read: (cache: Cache) => number) => (): Sample[] =>
    Array.from(new Set(informers.caches().flatMap(({ resource }) => informers.cachesOf(resource))), (cache) => {
      const { resource, namespaces = [] } = cache.query;
      return [{ resource: resourceName(resource), namespaces: namespaces.join(',') }, read(cache)];
    });

  instruments.gauge(
    'kube_informers_cache_objects',
    'Cached objects.',
    LABELS,
    each(({ size }) => size),
  );
  instruments.gauge(
    'kube_informers_cache_stale',
    '1 while a cache is unsynced or stale, and 0 while it is live.',
    LABELS,
    each(({ status }) => Number(status.state !== 'live')),
    Math.max,
  );
  instruments.gauge(
    'kube_informers_cache_stale_seconds',
    'How long a cache has been unsynced or stale.',
    LABELS,
    each(({ status, cluster }) =>
      status.state === 'live' ? 0 : (cluster.clock.date().getTime() - status.since.getTime()) / 1000,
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
    return now - before;
  };
}
