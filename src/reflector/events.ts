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
