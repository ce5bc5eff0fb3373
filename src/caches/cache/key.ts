import { checkArgument, checkOptions, is, show } from '../../base/arguments/index.js';
import { KubeError } from '../../base/errors/index.js';
import { isNamespace, keyOf } from '../../objects/resources/index.js';
import { parseLabelSelector, type LabelSelector, type LabelSelectorInput } from '../../objects/selectors/index.js';
import { identityIn, type Delta } from '../store/index.js';

/** What names one object of a cache. */
export interface CacheKey {
  readonly name: string;
  /** Undefined for an object that has none. */
  readonly namespace?: string | undefined;
  /** Its cluster's name in a `ClusterSet`. Undefined in any other cache. */
  readonly cluster?: string | undefined;
}

/** Where to look for one object of a cache. An object's `metadata` will do, and so will a {@link CacheKey}. */
export interface LookupOptions {
  readonly namespace?: string | undefined;
  /** Required in a cache of a `ClusterSet`, and refused in any other. */
  readonly cluster?: string | undefined;
}

/** Which objects of a cache to list. */
export interface SelectOptions {
  /** Default: all. */
  readonly namespace?: string | undefined;
  readonly labelSelector?: LabelSelectorInput | undefined;
  /** One cluster of a `ClusterSet`. Default: all. */
  readonly cluster?: string | undefined;
}

/** What a look-up covers: one key, or many. What is left out means all. */
export type Region = { readonly [Part in keyof CacheKey]?: string | undefined };

/** The arguments of a `list`, checked. */
export interface ListQuery extends Region {
  readonly selector: LabelSelector | undefined;
}

/** Which parts the keys of a cache have, besides a name. */
export interface KeySpace {
  readonly hasNamespaces: boolean;
  readonly hasClusters: boolean;
  /** The namespace of a look-up that names none. */
  defaultNamespace(cluster: string | undefined): string | undefined;
}

/** The key of the object that a delta is about. */
export function keyIn<T>(delta: Delta<T> & Region): CacheKey {
  const { name, namespace } = identityIn(delta);
  return delta.cluster === undefined ? { name, namespace } : { name, namespace, cluster: delta.cluster };
}

/** A key as text, such as `shop/web`, or `shop/web in "east"`. Two keys of one cache never have the same. */
export function keyText(key: CacheKey): string {
  return key.cluster === undefined ? keyOf(key) : `${keyOf(key)} in ${JSON.stringify(key.cluster)}`;
}

const CLUSTER_RULE = { cluster: is.string };
const LOOKUP_RULES = { namespace: is.string };
const SELECT_RULES = { namespace: isNamespace, labelSelector: is.checkedLater };

/** Checks the arguments of a `get`, and fills in the defaults. Any text will do, as it is only ever a key. */
export function toCacheKey(space: KeySpace, name: string, options: LookupOptions, ownCluster?: string): CacheKey {
  checkArgument('name', name, is.string);
  checkArgument('options', options, is.object);
  // Metadata has many other fields, none of which is a misspelt option.
  const given = 'name' in options ? { namespace: options.namespace } : options;
  checkOptions<object>(given, space.hasClusters ? { ...LOOKUP_RULES, ...CLUSTER_RULE } : LOOKUP_RULES);
  const cluster = space.hasClusters ? (options.cluster ?? ownCluster) : undefined;
  if (space.hasClusters && cluster === undefined) {
    throw new KubeError('INVALID_ARGUMENT', `Say in which cluster to look for ${show(name)}: get(name, { cluster })`);
  }
  const namespace = space.hasNamespaces ? (options.namespace ?? space.defaultNamespace(cluster)) : undefined;
  return { name, namespace, cluster };
}

/** Checks the options of a `list`. */
export function toListQuery(space: KeySpace, options: SelectOptions): ListQuery {
  checkArgument('options', options, is.object);
  const given = space.hasNamespaces ? options : { ...options, namespace: undefined };
  checkOptions<object>(given, space.hasClusters ? { ...SELECT_RULES, ...CLUSTER_RULE } : SELECT_RULES);
  const { cluster, namespace, labelSelector } = given;
  return { cluster, namespace, selector: labelSelector === undefined ? undefined : parseLabelSelector(labelSelector) };
}
