import { isObject, type JsonObject } from '../../base/formats/index.js';
import { fieldSchema, METADATA_FIELDS, pathTo, RESOURCE_FIELDS, type Schema } from './schema.js';

/** The object without the fields that its schema does not know, and without `null` where that is not allowed. */
export function prune<T extends JsonObject>(root: Schema, object: T, onUnknown?: (path: string) => void): T {
  const visit = (schema: Schema | undefined, value: unknown, path: string, isInOpenList = false): unknown => {
    const isOpen = isInOpenList || schema?.['x-kubernetes-preserve-unknown-fields'];
    if (isOpen && !schema) return value;
    if (Array.isArray(value)) return value.map((item, n) => visit(schema?.items, item, `${path}[${n}]`, isOpen));
    if (!isObject(value)) return value;

    const isResource = schema === root || schema?.['x-kubernetes-embedded-resource'];
    const kept = Object.entries(value).flatMap(([name, inner]): [string, unknown][] => {
      const [field, innerPath] = [fieldSchema(schema, name), pathTo(path, name)];
      if (isResource && name === 'metadata' && isObject(inner)) return [[name, pruneMetadata(inner, innerPath)]];
      if (isResource && RESOURCE_FIELDS.includes(name)) return [[name, inner]];
      if (!field && isOpen) return [[name, inner]];
      if (!field && inner !== undefined) onUnknown?.(innerPath);
      if (!field || (inner === null && !field.nullable && field.default === undefined)) return [];
      return [[name, visit(field, inner, innerPath)]];
    });
    return Object.fromEntries(kept);
  };
  const pruneMetadata = (metadata: JsonObject, path: string): JsonObject => {
    for (const name of Object.keys(metadata)) if (!METADATA_FIELDS.has(name)) onUnknown?.(pathTo(path, name));
    return Object.fromEntries(Object.entries(metadata).filter(([name]) => METADATA_FIELDS.has(name)));
  };
  return visit(root, object, '') as T;
}

/** The value with a default for whatever is missing, or is `null` where that is not allowed. */
export function withSchemaDefaults<T>(schema: Schema | undefined, given: T): T {
  if (!schema) return given;
  const value: unknown =
    given === undefined || (given === null && !schema.nullable) ? (schema.default ?? given) : given;
  if (Array.isArray(value)) return value.map((item: unknown) => withSchemaDefaults(schema.items, item)) as T;
  if (!isObject(value)) return value as T;

  const fields = new Map(Object.entries(value));
  const names = [...new Set([...fields.keys(), ...Object.keys(schema.properties ?? {})])];
  const entries = names.map((name) => [name, withSchemaDefaults(fieldSchema(schema, name), fields.get(name))]);
  return Object.fromEntries(entries.filter(([, inner]) => inner !== undefined)) as T;
}
