import type { V1ObjectMeta } from '@kubernetes/client-node/dist/gen/models/all.js' with { 'resolution-mode': 'import' };
import type { OwnerReference } from './parts.js';
import type { Wire } from './wire.js';

/** An object's metadata, as the server sends it. */
export interface ObjectMeta extends Wire<V1ObjectMeta> {
  readonly name: string;
}

/** What every object that comes from the server has. Extend it to describe a custom resource. */
export interface KubeObject {
  readonly apiVersion: string;
  readonly kind: string;
  readonly metadata: ObjectMeta;
}

/** An object of a kind that is known only at run time. */
export interface AnyObject extends KubeObject {
  readonly [field: string]: unknown;
}

/** What is left of an object under `metadataOnly`. */
export type MetadataOf<T extends KubeObject> = Pick<T, keyof KubeObject>;

/** An object to write: the resource supplies `apiVersion` and `kind`, and `generateName` may stand in for a name. */
export type Manifest<T extends KubeObject> = {
  readonly [K in keyof T as K extends keyof KubeObject ? never : K]: T[K];
} & {
  readonly apiVersion?: string;
  readonly kind?: string;
  readonly metadata?: Partial<ObjectMeta>;
};

/** The name and namespace that identify an object among those of its kind. */
export interface ObjectName {
  readonly name: string;
  readonly namespace?: string | undefined;
}

/** An object's key: `namespace/name`, or `name` for one that has no namespace. */
export function keyOf({ name, namespace }: ObjectName): string {
  return namespace ? `${namespace}/${name}` : name;
}

/** The reference to the one owner that manages an object, if it has one. */
export function controllerOf(object: { readonly metadata: Partial<ObjectMeta> }): OwnerReference | undefined {
  return object.metadata.ownerReferences?.find(({ controller }) => controller);
}
