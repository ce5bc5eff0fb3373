import { COLLECTION_RULES, toCollection, type CollectionOptions } from '../../client/cluster/index.js';
import { checkArgument, is, type Rule } from '../../base/arguments/index.js';
import { KubeError } from '../../base/errors/index.js';
import { SHAPE_RULES, type ShapeOptions } from '../reflector/index.js';
import { isNamespace, type KubeObject, type MetadataOf, type Resource } from '../../objects/resources/index.js';
import { labelSelectorText, type LabelSelectorInput } from '../../objects/selectors/index.js';

/** What the server sends for a query: whole objects, or their metadata. */
export type Received<T extends KubeObject, MetadataOnly extends boolean> = MetadataOnly extends true
  ? MetadataOf<T>
  : T;

/** Which objects to cache, and in what form. Informers with equal queries share one watch and one cache. */
export interface QueryOptions<Source, T, MetadataOnly extends boolean = boolean>
  extends Omit<CollectionOptions, 'namespace'>, ShapeOptions<Source, T> {
  /** One namespace, or several with a watch for each, so that no cluster-wide rights are needed. Default: all. */
  readonly namespace?: string | readonly string[] | undefined;
  /**
   * Instead of `namespace`: the namespaces with matching labels, which join and leave as their labels change. Each has a
   * watch of its own, so it takes only the right to watch namespaces, and a RoleBinding in each.
   */
  readonly namespaceSelector?: LabelSelectorInput | undefined;
  /** A kind that the server lacks is no error: the cache is empty and live until it arrives. `status.served` tells. */
  readonly optional?: boolean | undefined;
  /** Asks the server for `metadata` alone. Never `update` with such an object: that would erase the rest. */
  readonly metadataOnly?: MetadataOnly | undefined;
}

const isNamespaces: Rule = {
  expected: 'a namespace, or an array of at least one',
  test: (value) => typeof value === 'string' || (Array.isArray(value) && value.length > 0),
};

/** The rules for {@link QueryOptions}. */
export const QUERY_RULES = {
  ...COLLECTION_RULES,
  ...SHAPE_RULES,
  namespace: isNamespaces,
  namespaceSelector: is.checkedLater,
  optional: is.boolean,
};

/** A query in its one canonical form. */
export interface Query<T> extends ShapeOptions<KubeObject, T> {
  readonly resource: Resource;
  /** Sorted. Undefined for all. */
  readonly namespaces: readonly string[] | undefined;
  /** Undefined for none. */
  readonly namespaceSelector: string | undefined;
  readonly labelSelector: string;
  readonly fieldSelector: string;
  readonly optional: boolean;
}

/** Parses the options into a query. Throws for an invalid resource, namespace or selector. */
export function toQuery<Source, T>(resource: Resource, options: QueryOptions<Source, T>): Query<T> {
  const { labelSelector, fieldSelector, metadataOnly } = toCollection(resource, { ...options, namespace: undefined });
  const namespaces = options.namespace === undefined ? undefined : [...new Set([options.namespace].flat())].sort();
  for (const namespace of namespaces ?? []) checkArgument('namespace', namespace, isNamespace);
  if (namespaces && options.namespaceSelector !== undefined) {
    throw new KubeError('INVALID_ARGUMENT', 'Give namespace or namespaceSelector, and not both');
  }
  const namespaceSelector =
    options.namespaceSelector === undefined ? undefined : labelSelectorText(options.namespaceSelector);
  const { dropManagedFields = false, filter, transform } = options as ShapeOptions<KubeObject, T>;
  return {
    resource,
    namespaces: resource.namespaced ? namespaces : undefined,
    namespaceSelector: resource.namespaced ? namespaceSelector : undefined,
    labelSelector,
    fieldSelector,
    optional: options.optional ?? false,
    metadataOnly,
    dropManagedFields,
    filter,
    transform,
  };
}

const functionIds = new WeakMap<object, number>();
let lastFunctionId = 0;

/** Equal for equal queries. Functions count by identity. */
export function queryKey({ resource, ...rest }: Query<unknown>): string {
  const { group, version, plural, kind } = resource;
  return JSON.stringify([group, version, plural, kind, rest], (_key, value: unknown) => {
    if (typeof value !== 'function') return value;
    if (!functionIds.has(value)) functionIds.set(value, ++lastFunctionId);
    return functionIds.get(value);
  });
}
