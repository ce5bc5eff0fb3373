import type { KubeError } from '../../base/errors/index.js';
import type { ObjectMeta } from '../../objects/resources/index.js';

/** The metadata that a cache needs in order to place, order and select an object, whatever a transform left of it. */
export type Identity = Pick<
  ObjectMeta,
  'name' | 'namespace' | 'uid' | 'resourceVersion' | 'labels' | 'ownerReferences' | 'deletionTimestamp' | 'finalizers'
>;

/** One version of one object in a store. */
export interface KnownEntry<T> {
  readonly identity: Identity;
  readonly object: T;
  readonly failure?: undefined;
}

/**
 * Holds the place of an object for which a user's function has thrown. Listeners and plain look-ups take it for absent.
 * A tracked look-up that finds it has no answer.
 */
export interface UnknownEntry<T> {
  readonly identity: Identity;
  /** What the object was before, if it was ever known. */
  readonly object: T | undefined;
  readonly failure: KubeError;
}

/** What a store holds under one key. */
export type Entry<T> = KnownEntry<T> | UnknownEntry<T>;

/**
 * Why an object has left a cache.
 *
 * - `deleted`: the server said that it was deleted, or that it has stopped matching.
 * - `inferred`: the same, but no event said so. The cache missed it, or a function of yours now leaves the object out.
 * - `detached`: its cluster or namespace has left the cache. It may well still exist.
 * - `unknown`: a function of yours has thrown for it, or for something that it is derived from.
 */
export type Departure = 'deleted' | 'inferred' | 'detached' | 'unknown';

/** One write to a store: an add, an update or a delete. */
export type Delta<T, E = Entry<T>> =
  | { readonly previous: E | undefined; readonly next: E; readonly departure?: undefined }
  | {
      readonly previous: E;
      readonly next: undefined;
      readonly departure: Departure;
      /** The last state of the deleted object, if the server has sent one. */
      readonly final?: KnownEntry<T> | undefined;
    };

/** The identity of the object that a delta is about. */
export function identityIn<T>(delta: Delta<T>): Identity {
  return (delta.next ?? delta.previous).identity;
}

/** The objects of these entries, without those that are not known. */
export function knownObjects<T>(entries: Iterable<Entry<T>>): T[] {
  const objects: T[] = [];
  for (const entry of entries) if (!entry.failure) objects.push(entry.object);
  return objects;
}
