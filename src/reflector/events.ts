import { keyOf } from '../resources/index.js';
import { identityIn, type Delta } from '../store/index.js';

/** A change to the set of watched objects. */
export type WatchEvent<T> =
  | { readonly type: 'ADDED'; readonly object: T }
  | {
      readonly type: 'MODIFIED';
      readonly object: T;
      readonly previous: T;
      /** Set where nothing has changed, and `resyncMs` only repeats the object. */
      readonly resync?: true;
    }
  | {
      /** The object has left the query. It was deleted, or it no longer matches. */
      readonly type: 'DELETED';
      readonly object: T;
      /** Whether the server sent no such event, so that `object` is only the last state that was seen. */
      readonly inferred: boolean;
    };

/** An event, and the `namespace/name` or `name` of its object. */
export interface Change<T> {
  readonly key: string;
  readonly event: WatchEvent<T>;
}

/** The event for a write to a store. A write of the same entry again is a resync. */
export function toEvent<T>(delta: Delta<T>): WatchEvent<T> {
  if (!delta.next) return { type: 'DELETED', object: (delta.final ?? delta.previous).object, inferred: !delta.final };
  const { previous, next } = delta;
  if (!previous) return { type: 'ADDED', object: next.object };
  return {
    type: 'MODIFIED',
    object: next.object,
    previous: previous.object,
    ...(previous === next && { resync: true }),
  };
}

/** The event for a write to a store, with its key. */
export function toChange<T>(delta: Delta<T>): Change<T> {
  return { key: keyOf(identityIn(delta)), event: toEvent(delta) };
}
