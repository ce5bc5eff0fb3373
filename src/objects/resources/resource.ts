import { checkArgument, is, matching, type Rule } from '../../base/arguments/index.js';
import type { AnyObject, KubeObject } from './object.js';

/** Where a kind of object lives in the API. */
export interface ResourceDefinition {
  /** The API group, such as `apps`. Empty for the core group. */
  readonly group: string;
  /** The version, such as `v1`. */
  readonly version: string;
  /** The kind, such as `Deployment`. */
  readonly kind: string;
  /** The name in URLs and RBAC rules, such as `deployments`. */
  readonly plural: string;
  /** Whether its objects live in namespaces. */
  readonly namespaced: boolean;
}

/** A kind of object, as a plain value that carries the type of its objects. `Input` is a looser type that may be written too. */
export interface Resource<T extends KubeObject = KubeObject, Input = never> extends ResourceDefinition {
  /** The `apiVersion` of its objects, such as `apps/v1`. */
  readonly apiVersion: string;
  /** Never set: it only carries the type. */
  readonly objectType?: T;
  /** Never set: it only carries the type. */
  readonly inputType?: (input: Input) => void;
}

/** The type of a resource's objects: `ObjectOf<typeof Pods>` is `Pod`. */
export type ObjectOf<R> = R extends Resource<infer T> ? T : never;

/** The looser type that may be written to a resource, or `never` if it has none. */
export type InputOf<R> = R extends Resource<KubeObject, infer Input extends KubeObject> ? Input : never;

const RULES: Readonly<Record<keyof ResourceDefinition, Rule>> = {
  group: matching('a DNS name such as "example.com", or "" for the core group', /^([a-z\d]([a-z\d.-]*[a-z\d])?)?$/),
  version: matching('a version such as "v1"', /^[a-z\d][a-z\d-]*$/),
  kind: matching('a kind such as "Foo"', /^[a-z][a-z\d-]*$/i),
  plural: matching('a lower-case plural such as "foos"', /^[a-z\d][a-z\d.-]*$/),
  namespaced: is.boolean,
};

/** Throws unless `resource` describes a resource whose parts are safe in a URL. */
export function checkResource(resource: ResourceDefinition): void {
  checkArgument('resource', resource, {
    expected: 'a resource such as Pods, or one from defineResource()',
    test: is.object.test,
  });
  for (const [field, rule] of Object.entries(RULES)) {
    checkArgument(`resource.${field}`, resource[field as keyof ResourceDefinition], rule);
  }
}

/**
 * Describes a custom resource. `T` is the type of its objects; `apiVersion`, `kind` and `metadata` are added to it.
 * If the server fills in fields that `T` requires, `Input` is the type in which they are optional, for writing.
 *
 * @example
 * ```ts
 * interface Foo extends KubeObject { readonly spec: { readonly replicas: number } }
 * const Foos = defineResource<Foo>({ group: 'example.com', version: 'v1', kind: 'Foo', plural: 'foos', namespaced: true });
 * ```
 */
export function defineResource<T extends object = AnyObject, Input extends KubeObject = never>(
  definition: ResourceDefinition,
): Resource<T extends KubeObject ? T : T & KubeObject, Input> {
  checkResource(definition);
  const { group, version, kind, plural, namespaced } = definition;
  const apiVersion = group ? `${group}/${version}` : version;
  return Object.freeze({ group, version, kind, plural, namespaced, apiVersion });
}

/** A resource's name as kubectl writes it: `pods`, `deployments.apps`. */
export function resourceName({ plural, group }: Pick<ResourceDefinition, 'plural' | 'group'>): string {
  return group ? `${plural}.${group}` : plural;
}

/** Whether the resource's objects hold data that must stay out of messages and logs. */
export function holdsSecrets({ plural, group }: ResourceDefinition): boolean {
  return group === '' && plural === 'secrets';
}

/** The two parts of an `apiVersion`. The core group, as in `v1`, is empty. */
export function splitApiVersion(apiVersion: string): { group: string; version: string } {
  const slash = apiVersion.indexOf('/');
  return { group: apiVersion.slice(0, Math.max(slash, 0)), version: apiVersion.slice(slash + 1) };
}
