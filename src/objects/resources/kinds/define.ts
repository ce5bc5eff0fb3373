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

const definer =
  (namespaced: boolean) =>
  <T extends KubeObject>(apiVersion: string, kind: T['kind']): Resource<T> => {
    const { group, version } = splitApiVersion(apiVersion);
    const resource: Resource = defineResource({ group, version, kind, plural: pluralOf(kind), namespaced });
    return resource as Resource<T>;
  };

/** Defines a built-in resource whose objects live in namespaces. */
export const namespaced = definer(true);
/** Defines a built-in resource whose objects do not. */
export const clusterScoped = definer(false);

/** Built-in plurals are regular, but for `Endpoints`, which is one already. */
function pluralOf(kind: string): string {
  const name = kind.toLowerCase();
  if (name === 'endpoints') return name;
  return name.endsWith('s') ? `${name}es` : `${name.replace(/y$/, 'ie')}s`;
}
