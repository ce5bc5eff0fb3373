import { isObject, type JsonObject } from '../../base/formats/index.js';
import { Failure } from '../api/status.js';
import { fieldSchema, identityOf, METADATA_FIELDS, RESOURCE_FIELDS, type Schema } from './schema.js';
import { duplicatesIn } from './validate.js';
import { typeOf } from './validator.js';

/**
 * Refuses an apply if one side cannot be merged. A real server does this before it prunes or validates, so an unknown field or
 * a wrong type gets a 500, where any other write would get a warning or a 422.
 */
export function checkMergeable(root: Schema, object: JsonObject, role: 'patch' | 'live'): void {
  const refusal = (path: string, problem: string): Failure =>
    new Failure(500, `failed to create typed ${role} object: ${path}: ${problem}`);
  const visit = (schema: Schema, value: unknown, path: string, isInOpenObject: boolean): void => {
    if (value === null || value === undefined) return;
    const { type, items } = schema;
    const [actual, expected] = [typeOf(value), type].map((name) => (name === 'integer' ? 'number' : name));
    // To the merge, a string in any format but these is just some scalar.
    const isAnyScalar = type === 'string' && !['', 'byte'].includes(schema.format ?? '');
    const fits = isAnyScalar ? typeof value !== 'object' : actual === expected;
    if (expected && !fits) throw refusal(path, `expected ${expected}, got ${typeOf(value)}`);
    const isOpen = isInOpenObject || schema['x-kubernetes-preserve-unknown-fields'] === true;

    if (Array.isArray(value) && items) {
      if (!value.every((item) => isIdentifiable(schema, item))) throw refusal(path, 'an element has no key');
      const [duplicate] = duplicatesIn(schema, value, path);
      if (duplicate) throw refusal(path, `duplicate entries for key ${duplicate.problem ?? ''}`);
      value.forEach((item, index) => visit(items, item, `${path}[${index}]`, isOpen));
    }
    const isResource = schema === root || schema['x-kubernetes-embedded-resource'];
    for (const [name, inner] of isObject(value) && type ? Object.entries(value) : []) {
      const strays = isResource && name === 'metadata' ? Object.keys(inner ?? {}) : [];
      const stray = strays.find((key) => !METADATA_FIELDS.has(key));
      if (stray) throw refusal(`${path}.metadata.${stray}`, 'field not declared in schema');
      if (isResource && RESOURCE_FIELDS.includes(name)) continue;
      const field = fieldSchema(schema, name);
      if (field) visit(field, inner, `${path}.${name}`, isOpen);
      else if (schema.properties && !isOpen) throw refusal(`${path}.${name}`, 'field not declared in schema');
    }
  };
  visit(root, object, '', false);
}

function isIdentifiable(list: Schema, item: unknown): boolean {
  if (list['x-kubernetes-list-type'] === 'set') return item !== null;
  if (list['x-kubernetes-list-type'] !== 'map') return true;
  return isObject(item) && Object.values(identityOf(list, item) as JsonObject).some((key) => key !== undefined);
}
