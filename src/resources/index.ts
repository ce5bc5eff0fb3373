export * from './builtin.js';
export { isName, isNamespace } from './names.js';
export { keyOf, type AnyObject, type KubeObject, type Manifest, type ObjectMeta, type ObjectName } from './object.js';
export { compareVersions } from './resource-version.js';
export {
  checkResource,
  defineResource,
  holdsSecrets,
  resourceName,
  splitApiVersion,
  type ObjectOf,
  type Resource,
  type ResourceDefinition,
} from './resource.js';
export type { Wire } from './wire.js';
