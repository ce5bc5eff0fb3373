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
