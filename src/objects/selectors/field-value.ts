import { isObject, type JsonObject } from '../../base/formats/index.js';

type Reader = (object: JsonObject) => string;

/** JSON leaves out `false` and `0`, which the server still selects by. */
const withDefault =
  (path: string, absent: string): Reader =>
  (object) =>
    textAt(object, path) || absent;

/** The fields of built-in kinds that the server does not read straight from the JSON at their path. */
const DERIVED = new Map<string, Reader>([
  ['v1 Pod spec.host', (pod) => textAt(pod, 'spec.nodeName')],
  ['v1 Pod spec.hostNetwork', withDefault('spec.hostNetwork', 'false')],
  ['v1 Node spec.unschedulable', withDefault('spec.unschedulable', 'false')],
  ['v1 ReplicationController status.replicas', withDefault('status.replicas', '0')],
  ['v1 Event source', (event) => textAt(event, 'source.component') || textAt(event, 'reportingComponent')],
  ['apps/v1 ReplicaSet status.replicas', withDefault('status.replicas', '0')],
  ['batch/v1 Job status.successful', withDefault('status.succeeded', '0')],
]);

/** The text that the server compares with a selector's value. `object` may also be a flat map from paths to text. */
export function fieldValue(object: JsonObject, field: string): string {
  if (Object.hasOwn(object, field) && !isObject(object[field])) return toText(object[field]);
  const derive = DERIVED.get(`${toText(object.apiVersion)} ${toText(object.kind)} ${field}`);
  return derive ? derive(object) : textAt(object, field);
}

function textAt(object: JsonObject, path: string): string {
  let value: unknown = object;
  for (const key of path.split('.')) value = isObject(value) && Object.hasOwn(value, key) ? value[key] : undefined;
  return toText(value);
}

function toText(value: unknown): string {
  return typeof value === 'string' || typeof value === 'number' || typeof value === 'boolean' ? String(value) : '';
}
