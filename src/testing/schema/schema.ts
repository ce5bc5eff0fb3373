// A CRD's `openAPIV3Schema`, and what a server does with it: it prunes and defaults an object (`coerce.ts`), validates
// it (`validate.ts`), and holds an apply to its types (`intent.ts`). Rules in CEL are not run.
import { isObject, type JsonObject } from '../../base/formats/index.js';

/** The keywords that are read by name. The others go to the validator as they are. */
export interface Schema extends JsonObject {
  readonly type?: string;
  readonly format?: string;
  readonly nullable?: boolean;
  readonly default?: unknown;
  readonly properties?: Readonly<Record<string, Schema>>;
  readonly additionalProperties?: Schema | boolean;
  readonly items?: Schema;
  readonly 'x-kubernetes-preserve-unknown-fields'?: boolean;
  readonly 'x-kubernetes-embedded-resource'?: boolean;
  readonly 'x-kubernetes-int-or-string'?: boolean;
  readonly 'x-kubernetes-list-type'?: 'atomic' | 'set' | 'map';
  readonly 'x-kubernetes-list-map-keys'?: readonly string[];
  readonly 'x-kubernetes-map-type'?: 'granular' | 'atomic';
}

/** What every resource has, whether or not its schema says so. */
export const RESOURCE_FIELDS = ['apiVersion', 'kind', 'metadata'];

/** What `metadata` may hold. */
export const METADATA_FIELDS = new Set([
  ...['name', 'generateName', 'namespace', 'selfLink', 'uid', 'resourceVersion', 'generation', 'creationTimestamp'],
  ...['deletionTimestamp', 'deletionGracePeriodSeconds', 'labels', 'annotations', 'ownerReferences', 'finalizers'],
  'managedFields',
]);

/** The schema of a field, or of a map's values. Undefined for a field that is not declared. */
export function fieldSchema(schema: Schema | undefined, name: string): Schema | undefined {
  const { properties = {}, additionalProperties } = schema ?? {};
  if (Object.hasOwn(properties, name)) return properties[name];
  // With `false` a field is not pruned either, but left for validation to refuse.
  return typeof additionalProperties === 'boolean' ? { nullable: true } : additionalProperties;
}

/** What tells an item from the others in a set or a keyed list. Undefined in a list that counts as one value. */
export function identityOf(list: Schema | undefined, item: unknown): unknown {
  if (list?.['x-kubernetes-list-type'] === 'set') return item;
  if (list?.['x-kubernetes-list-type'] !== 'map') return undefined;
  const keys = list['x-kubernetes-list-map-keys']?.toSorted() ?? [];
  const valueOf = (key: string): unknown =>
    isObject(item) && Object.hasOwn(item, key) ? item[key] : fieldSchema(list.items, key)?.default;
  return Object.fromEntries(keys.map((key) => [key, valueOf(key)]));
}

/** The path of a field, as messages give it. */
export const pathTo = (parent: string, name: string): string => (parent ? `${parent}.${name}` : name);
