import type { ObjectMeta } from '../resources/index.js';

/** The metadata that a cache needs in order to place, order and select an object, whatever a transform left of it. */
export type Identity = Pick<
  ObjectMeta,
  'name' | 'namespace' | 'uid' | 'resourceVersion' | 'labels' | 'deletionTimestamp' | 'finalizers'
>;

/** One version of one object in a store. */
export interface Entry<T> {
  readonly identity: Identity;
  readonly object: T;
}

/** One write to a store: an add, an update or a delete. */
export type Delta<T> =
  | { readonly previous: Entry<T> | undefined; readonly next: Entry<T> }
  | {
      readonly previous: Entry<T>;
      readonly next: undefined;
      /** The last state of the deleted object. Absent if the deletion was only inferred. */
      readonly final?: Entry<T> | undefined;
      /** The object still exists. It is left out only because a user's function has thrown for it. */
      readonly failed?: true | undefined;
    };

/** The identity of the object that a delta is about. */
export function identityIn<T>(delta: Delta<T>): Identity {
  return (delta.next ?? delta.previous).identity;
}
