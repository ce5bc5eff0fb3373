import { callbackError, KubeError, notAsync } from '../../base/errors/index.js';
import { is } from '../../base/arguments/index.js';
import { freezeDeep } from '../../base/formats/index.js';
import { keyOf, type KubeObject, type ObjectMeta } from '../../objects/resources/index.js';
import { copyForSharing, share, type Entry, type Identity } from '../store/index.js';

/** What to keep of each object. `Source` is what the server sends, and `T` what is cached. */
export interface ShapeOptions<Source, T> {
  /** Asks the server for `metadata` alone. Never `update` with such an object: that would erase the rest. */
  readonly metadataOnly?: boolean | undefined;
  /** Drops `metadata.managedFields`, often a third of an object. */
  readonly dropManagedFields?: boolean | undefined;
  /** Keeps only the objects for which it returns true. Unlike a selector it saves memory, but not traffic. */
  readonly filter?: ((object: Source) => boolean) | undefined;
  /** Turns each object into what is cached. An object for which it throws is reported and left out of the cache. */
  readonly transform?: ((object: Source) => T) | undefined;
}

/** The rules for {@link ShapeOptions}. */
export const SHAPE_RULES = {
  metadataOnly: is.boolean,
  dropManagedFields: is.boolean,
  filter: is.function,
  transform: is.function,
};

/** Turns the server's objects into frozen entries that share their equal parts. */
export class EntryMaker<T> {
  readonly #options: ShapeOptions<KubeObject, T>;
  readonly #onError: (error: KubeError) => void;
  /** Lists are sorted by name, so the last object is usually of the same workload as the next. */
  #last: Entry<T> | undefined;

  constructor(options: ShapeOptions<KubeObject, T>, onError: (error: KubeError) => void) {
    this.#options = options;
    this.#onError = onError;
  }

  /**
   * The entry for a freshly decoded object, which is used up. Undefined if the filter does not want it.
   * `isShared` is the decoder's word that it has frozen the object and shared its parts already.
   */
  make(source: KubeObject, isShared: boolean, cached: Entry<T> | undefined): Entry<T> | undefined {
    const { dropManagedFields, filter, transform } = this.#options;
    const { kind, metadata } = source;
    const like = cached ?? this.#last;
    const object = dropManagedFields ? { ...source, metadata: withoutManagedFields(metadata) } : source;
    // Taken first, as a transform may change its argument.
    const identity = transform ? identityOf(metadata, like) : undefined;
    let role = 'The filter';
    try {
      if (filter && !notAsync(filter(object))) return undefined;
      role = 'The transform';
      if (transform && identity) this.#last = { identity, object: transformed(object, transform, like) };
      else this.#last = whole(isShared ? freezeDeep(object) : share(object, like?.object));
      return this.#last;
    } catch (thrown) {
      const failure = callbackError({ role, kind, key: keyOf(identity ?? metadata) }, thrown);
      this.#onError(failure);
      const last = cached?.identity.uid === (identity ?? metadata).uid ? cached?.object : undefined;
      return { identity: identity ?? identityOf(metadata, like), object: last, failure };
    }
  }
}

function whole<T>(object: KubeObject): Entry<T> {
  return { identity: object.metadata, object: object as T };
}

function transformed<T>(source: KubeObject, transform: (object: KubeObject) => T, like: Entry<T> | undefined): T {
  const result = notAsync(transform(source));
  if (result === undefined) throw new KubeError('INVALID_ARGUMENT', 'it must return the value to cache');
  return share(copyForSharing(result), like?.object);
}

function identityOf(metadata: ObjectMeta, like: Entry<unknown> | undefined): Identity {
  const { name, namespace, uid, resourceVersion, labels, ownerReferences, deletionTimestamp, finalizers } = metadata;
  const identity = { name, namespace, uid, resourceVersion, labels, ownerReferences, deletionTimestamp, finalizers };
  return share(copyForSharing(identity), like?.identity);
}

function withoutManagedFields({ managedFields, ...rest }: ObjectMeta): ObjectMeta {
  return rest;
}
