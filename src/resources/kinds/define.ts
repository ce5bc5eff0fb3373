import type { KubeObject, ObjectMeta } from '../object.js';
import { defineResource, splitApiVersion, type Resource } from '../resource.js';
import type { Wire } from '../wire.js';

/** The objects of a built-in kind, from client-node's model. `Nullable` are lists that the server sends as `null`. */
export type BuiltIn<Model, Kind extends string, Nullable extends keyof Wire<Model> = never> = {
  readonly apiVersion: string;
  readonly kind: Kind;
  readonly metadata: ObjectMeta;
} & {
  readonly [K in keyof Wire<Model> as Exclude<K, keyof KubeObject>]:
    Wire<Model>[K] | (K extends Nullable ? null : never);
};

/** Defines a built-in resource. */
export function builtIn<T extends KubeObject>(
  apiVersion: string,
  kind: T['kind'],
  plural: string,
  scope: 'Namespaced' | 'Cluster',
): Resource<T> {
  const { group, version } = splitApiVersion(apiVersion);
  const resource: Resource = defineResource({ group, version, kind, plural, namespaced: scope === 'Namespaced' });
  return resource as Resource<T>;
}
