// Kinds of objects and their types. A `Resource` such as `Pods` is a plain value that says where a kind lives in the
// API, and carries the type of its objects.
export * from './builtin.js';
export * from './fields.js';
export { isApplyBy, stepsOf, type ManagerEntry } from './managed-fields.js';
export { isLabelName, isName, isNamespace, isSubdomain } from './names.js';
export {
  controllerOf,
  keyOf,
  type AnyObject,
  type KubeObject,
  type Manifest,
  type MetadataOf,
  type ObjectMeta,
  type ObjectName,
} from './object.js';
export type { OwnerReference } from './parts.js';
export { compareVersions } from './resource-version.js';
export {
  checkResource,
  defineResource,
  holdsSecrets,
  resourceName,
  splitApiVersion,
  type InputOf,
  type ObjectOf,
  type Resource,
  type ResourceDefinition,
} from './resource.js';
export type { Wire } from './wire.js';
