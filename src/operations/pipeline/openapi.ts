import type { Cluster } from '../../client/cluster/index.js';
import { hasCode } from '../../base/errors/index.js';
import { equalJson, isObject, type JsonObject } from '../../base/formats/index.js';
import type { SchemaSelector } from '../objects/index.js';

/** The OpenAPI v3 schema of a kind, with its references written out. `undefined` if the cluster has no such kind. */
export async function fetchSchema(
  cluster: Cluster,
  { apiVersion, kind }: SchemaSelector,
  signal: AbortSignal,
): Promise<JsonObject | undefined> {
  try {
    const { group, version } = await cluster.resolve({ apiVersion, kind }, { signal });
    const target = `/openapi/v3/${group ? 'apis' : 'api'}/${apiVersion}`;
    const { components } = await cluster.client.object({ verb: 'get', target }, signal);
    const schemas = isObject(components) && isObject(components.schemas) ? components.schemas : {};
    const name = Object.keys(schemas).find((candidate) => {
      const kinds = (schemas[candidate] as JsonObject)['x-kubernetes-group-version-kind'];
      return Array.isArray(kinds) && kinds.some((other) => equalJson(other, { group, version, kind }));
    });
    return name === undefined ? undefined : (inline(schemas[name], schemas, [name]) as JsonObject);
  } catch (error) {
    if (hasCode(error, 'UNKNOWN_RESOURCE', 'NOT_FOUND')) return undefined;
    throw error;
  }
}

/** `within` names the schemas that are being written out. One that contains itself ends in a plain object. */
function inline(node: unknown, schemas: JsonObject, within: readonly string[]): unknown {
  if (Array.isArray(node)) return node.map((item) => inline(item, schemas, within));
  if (!isObject(node)) return node;
  // The server wraps a reference in `allOf` to give it a description or a default.
  const { allOf, ...beside } = node;
  const [wrapper, rest] = Array.isArray(allOf) && allOf.length === 1 ? [allOf[0] as unknown, beside] : [node, {}];
  if (isObject(wrapper) && typeof wrapper.$ref === 'string') {
    const name = wrapper.$ref.slice(wrapper.$ref.lastIndexOf('/') + 1);
    const target = within.includes(name) ? { type: 'object' } : inline(schemas[name], schemas, [...within, name]);
    return { ...(target as JsonObject), ...rest };
  }
  return Object.fromEntries(Object.entries(node).map(([key, value]) => [key, inline(value, schemas, within)]));
}
