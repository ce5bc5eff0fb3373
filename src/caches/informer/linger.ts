// Keeps a cache running after its last handle has stopped, so that the next one need not list again.
import type { SharedCache } from './shared-cache.js';

const lingering = new WeakMap<object, { readonly until: number; end(): void }>();

/** Whether a handle that has stopped still keeps `cache` running. */
export function isLingering<T>(cache: SharedCache<T>): boolean {
  return (lingering.get(cache)?.until ?? -Infinity) > cache.cluster.clock.now();
}

/** Ends that now. */
export function stopLingering<T>(cache: SharedCache<T>): void {
  lingering.get(cache)?.end();
}

/** Keeps `cache` running for `ms`, even without a handle. One that has not synced has nothing worth keeping. */
export function linger<T>(cache: SharedCache<T>, ms: number): void {
  const { clock } = cache.cluster;
  const until = clock.now() + ms;
  const earlier = lingering.get(cache);
  if (!cache.synced || cache.state === 'stopped' || (earlier && earlier.until >= until)) return;
  const unsubscribe = cache.subscribe({ onStatus: () => cache.state === 'stopped' && end() });
  const cancel = clock.after(ms, end);
  function end(): void {
    cancel();
    unsubscribe();
  }
  lingering.set(cache, { until, end });
  earlier?.end();
}
