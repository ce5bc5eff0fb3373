// What a cache tells its user of each change: the arguments of a listener, or the event of an iterator.
import type { KubeError } from '../../base/errors/index.js';
import type { CacheStatus } from '../reflector/index.js';
import type { Departure } from '../store/index.js';
import type { HeardDelta } from './cache.js';
import { keyIn, type CacheKey } from './key.js';

/** How an object has left its cache. */
export interface DeleteDetails extends CacheKey {
  readonly reason: Departure;
  /** True for any reason but `deleted`. The object is then only the last state that was seen. */
  readonly inferred: boolean;
  /** Whether the reason is `detached`. */
  readonly detached: boolean;
}

/** The events of a cache, and what their listeners are called with. */
export interface CacheEventMap<T> {
  /** An object has entered the cache. A late listener first hears of all that is cached already. */
  add: [object: T, key: CacheKey];
  /** An object has changed, or `resyncMs` repeats it. */
  update: [object: T, previous: T, details: CacheKey & { readonly resync: boolean }];
  /** An object has left the cache. */
  delete: [object: T, details: DeleteDetails];
  /** `status.state` or `status.served` has changed. A handle that was opened on a stale cache also says so to each new listener. */
  status: [status: CacheStatus];
  /** A request, an object or a listener has failed. The cache carries on. */
  error: [error: KubeError];
}

/** A change to a cache, with the key of its object. `resync` is set where `resyncMs` only repeats the object. */
export type WatchEvent<T> =
  | (CacheKey & { readonly type: 'ADDED'; readonly object: T })
  | (CacheKey & { readonly type: 'MODIFIED'; readonly object: T; readonly previous: T; readonly resync?: true })
  | (DeleteDetails & { readonly type: 'DELETED'; readonly object: T });

/**
 * What `events({ status: true })` gives besides changes. `SYNCED` comes once, at the end of the snapshot: every object
 * that was there at the start has been given. `STATUS` comes at the start, and whenever the `status` event would.
 */
export type StatusEvent = { readonly type: 'SYNCED' } | { readonly type: 'STATUS'; readonly status: CacheStatus };

/** The event for a write. A write of the same entry again is a resync. */
export function toEvent<T>(delta: HeardDelta<T>): WatchEvent<T> {
  if (!delta.next) return { type: 'DELETED', object: (delta.final ?? delta.previous).object, ...detailsOf(delta) };
  const { previous, next } = delta;
  const rest = { object: next.object, ...keyIn(delta) };
  if (!previous) return { type: 'ADDED', ...rest };
  return { type: 'MODIFIED', ...rest, previous: previous.object, ...(previous === next && { resync: true }) };
}

/** The arguments for a listener of one event, or `undefined` if a change does not concern it. */
export type ArgumentsFor<T> = (delta: HeardDelta<T>) => unknown[] | undefined;

/** The listeners' events that tell of changes. */
export const CHANGE_EVENTS = {
  add: (delta) => (delta.next && !delta.previous ? [delta.next.object, keyIn(delta)] : undefined),
  update: (delta) => {
    const { previous, next } = delta;
    return previous && next && [next.object, previous.object, { resync: previous === next, ...keyIn(delta) }];
  },
  delete: (delta) => (delta.next ? undefined : [(delta.final ?? delta.previous).object, detailsOf(delta)]),
} satisfies Record<string, ArgumentsFor<unknown>>;

function detailsOf<T>(delta: HeardDelta<T> & { readonly departure: Departure }): DeleteDetails {
  const reason = delta.departure;
  return { ...keyIn(delta), reason, inferred: reason !== 'deleted', detached: reason === 'detached' };
}
