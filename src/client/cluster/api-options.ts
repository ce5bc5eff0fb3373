import { is, matching, oneOf, type Rule } from '../../base/arguments/index.js';
import { isNamespace } from '../../objects/resources/index.js';
import { COLLECTION_RULES, type CollectionOptions } from './collection.js';

/** Options of every call that names one object. */
export interface ObjectOptions {
  /** Default: the object's own, or else the context's. A resource without namespaces ignores it. */
  readonly namespace?: string | undefined;
  /** A subresource that speaks JSON, such as `status`, `scale` or `eviction`. */
  readonly subresource?: string | undefined;
  readonly signal?: AbortSignal | undefined;
}

/** Options of `get`. */
export interface GetOptions extends ObjectOptions {
  /** Resolves to undefined if there is no such object. If the whole resource is missing, the call still rejects. */
  readonly ignoreNotFound?: boolean | undefined;
}

/** Options of `list`. */
export interface ListOptions extends CollectionOptions {
  /** Asks for at most this many objects. If there may be more, the result has `metadata.continue`. */
  readonly limit?: number | undefined;
  /** The `metadata.continue` of an earlier list, to read on. After some minutes it is refused with `EXPIRED`. */
  readonly continue?: string | undefined;
  readonly signal?: AbortSignal | undefined;
}

/** Options of `create` and `update`. */
export interface WriteOptions extends ObjectOptions {
  /**
   * Who owns the written fields. Default: the `name` of the controller whose reconcile writes, or else the
   * `fieldManager` of `connect()`. An apply must have one, unless it is of a child of the object being reconciled.
   */
  readonly fieldManager?: string | undefined;
  /** What the server does about an unknown or repeated field: refuse the write, warn, or say nothing. Default: `Warn`. */
  readonly fieldValidation?: 'Strict' | 'Warn' | 'Ignore' | undefined;
  /** Has the server check the write and store nothing. */
  readonly dryRun?: boolean | undefined;
}

/** Options of `apply`. */
export interface ApplyOptions extends WriteOptions {
  /** Takes over fields that another manager owns, instead of failing with `CONFLICT`. */
  readonly force?: boolean | undefined;
  /** Lets the owner that is applied take an existing object which has no controller, instead of failing with `NOT_OWNED`. */
  readonly adopt?: boolean | undefined;
}

/** Options of `patch`. */
export interface PatchOptions extends WriteOptions {
  /** Default: `json` for an array of operations, and otherwise `merge`. */
  readonly type?: 'merge' | 'json' | 'strategic' | undefined;
}

/** Options of `delete`. */
export interface DeleteOptions extends Omit<GetOptions, 'subresource'> {
  /** What happens to the object's dependents. Default: the kind's own. */
  readonly propagationPolicy?: 'Background' | 'Foreground' | 'Orphan' | undefined;
  /** How long a pod has to shut down. It becomes a field of the pod, hence the unit. */
  readonly gracePeriodSeconds?: number | undefined;
  /** Fails with `CONFLICT` unless the object still has this uid or version. */
  readonly preconditions?: { readonly uid?: string | undefined; readonly resourceVersion?: string | undefined };
  /** Has the server check the deletion and delete nothing. */
  readonly dryRun?: boolean | undefined;
}

/** Options of `deleteCollection`. */
export interface DeleteCollectionOptions
  extends Omit<DeleteOptions, 'preconditions' | 'ignoreNotFound'>, Omit<CollectionOptions, 'namespace'> {}

const isSubresource = matching('a subresource such as "status"', /^[a-z][a-z\d-]*$/i);
/** The rule for a field manager. The server takes an empty one for none. */
export const isFieldManager: Rule = {
  expected: 'a name of 1 to 128 characters, such as "my-operator"',
  test: (value) => typeof value === 'string' && value.length > 0 && value.length <= 128,
};
const common = { namespace: isNamespace, signal: is.signal };
const patchStatus = {
  ...common,
  fieldManager: isFieldManager,
  fieldValidation: oneOf('Strict', 'Warn', 'Ignore'),
  dryRun: is.boolean,
};
const write = { ...patchStatus, subresource: isSubresource };
const deletion = {
  ...common,
  propagationPolicy: oneOf('Background', 'Foreground', 'Orphan'),
  gracePeriodSeconds: {
    expected: 'a whole number, 0 or more',
    test: (value) => value === 0 || is.count.test(value),
  } satisfies Rule,
  dryRun: is.boolean,
};

/** The rules for the options of each call. */
export const API_RULES = {
  get: { ...common, subresource: isSubresource, ignoreNotFound: is.boolean },
  write,
  list: { ...COLLECTION_RULES, metadataOnly: is.boolean, limit: is.count, continue: is.string, signal: is.signal },
  apply: { ...write, force: is.boolean, adopt: is.boolean },
  patch: { ...write, type: oneOf('merge', 'json', 'strategic') },
  patchStatus,
  delete: { ...deletion, preconditions: is.object, ignoreNotFound: is.boolean },
  deleteCollection: { ...deletion, ...COLLECTION_RULES },
};
