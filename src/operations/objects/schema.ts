// Builds the schemas of the CRDs, and checks a value against one. A JSON Schema validator would not shorten this:
// dropping nulls, the keys of lists, the rules in CEL and messages that name the allowed fields would all remain.
import { show } from '../../base/arguments/index.js';
import { isObject, type JsonObject } from '../../base/formats/index.js';

/** The part of OpenAPI that the CRDs use. One schema makes both a CRD and the engine's own check. */
export interface Schema {
  readonly type: 'object' | 'array' | 'string' | 'integer' | 'boolean';
  readonly description?: string;
  readonly default?: unknown;
  readonly enum?: readonly string[];
  readonly format?: string;
  readonly minLength?: 1;
  readonly maxLength?: number;
  readonly properties?: Readonly<Record<string, Schema>>;
  readonly additionalProperties?: Schema;
  readonly required?: readonly string[];
  readonly items?: Schema;
  readonly minItems?: number;
  readonly maxItems?: number;
  readonly 'x-kubernetes-list-type'?: 'map';
  readonly 'x-kubernetes-list-map-keys'?: readonly [string];
  readonly 'x-kubernetes-preserve-unknown-fields'?: true;
  readonly 'x-kubernetes-validations'?: readonly Validation[];
}

/** A rule in CEL, for the server. `holds` says the same to the engine, and being a function, stays out of JSON. */
interface Validation {
  readonly rule: string;
  readonly message: string;
  readonly holds?: (self: JsonObject) => boolean;
}

/** Any string. */
export const text: Schema = { type: 'string' };
/** A string that is not empty. */
export const word: Schema = { type: 'string', minLength: 1 };
/** A whole number. */
export const integer: Schema = { type: 'integer' };
/** An object with any fields. */
export const anyObject: Schema = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true };

/** One of a few words. */
export const choice = (...words: string[]): Schema => ({ type: 'string', enum: words });
/** An object with any keys, and values of one schema. */
export const mapOf = (additionalProperties: Schema): Schema => ({ type: 'object', additionalProperties });
/** An array. With `key`, no two items may have the same value in that field. */
export const listOf = (items: Schema, key?: string): Schema => ({
  type: 'array',
  items,
  ...(key && { 'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': [key] }),
});
/** An object with these fields and no others. */
export const fields = (required: Record<string, Schema>, optional: Record<string, Schema> = {}): Schema => ({
  type: 'object',
  properties: { ...required, ...optional },
  ...(Object.keys(required).length > 0 && { required: Object.keys(required) }),
});
/** A schema with the text that `kubectl explain` shows. */
export const described = (description: string, schema: Schema): Schema => ({ description, ...schema });

const TYPES = {
  object: ['an object', isObject],
  array: ['an array', Array.isArray],
  string: ['a string', (value: unknown) => typeof value === 'string'],
  integer: ['a whole number', Number.isInteger],
  boolean: ['true or false', (value: unknown) => typeof value === 'boolean'],
} as const;

/**
 * `value` as a server would store it: with defaults, and without the fields that are `null`. Whatever is wrong with it
 * is added to `problems`, each with its `path`.
 */
export function conform(schema: Schema, value: unknown, path: string, problems: string[]): unknown {
  const [expected, hasType] = TYPES[schema.type];
  if (!hasType(value) || (schema.enum && !schema.enum.includes(value as string))) {
    problems.push(
      `${path} must be ${schema.enum ? `one of ${schema.enum.join(', ')}` : expected}, but is ${show(value)}`,
    );
    return value;
  }
  if (schema.minLength && value === '') problems.push(`${path} must not be empty`);
  if (Array.isArray(value)) return conformArray(schema, value, path, problems);
  return isObject(value) ? conformObject(schema, value, path, problems) : value;
}

function conformArray(schema: Schema, items: unknown[], path: string, problems: string[]): unknown[] {
  const { minItems = 0, maxItems = Infinity, 'x-kubernetes-list-map-keys': [key] = [] } = schema;
  if (items.length < minItems) problems.push(`${path} must not be empty`);
  if (items.length > maxItems) problems.push(`${path} must have at most ${maxItems} entries, but has ${items.length}`);
  const seen = new Set<unknown>();
  return items.map((item, index) => {
    const id = key && isObject(item) ? item[key] : undefined;
    if (id !== undefined && seen.has(id)) problems.push(`${path} has the ${key ?? ''} ${show(id)} twice`);
    seen.add(id);
    return conform(schema.items ?? anyObject, item, `${path}[${index}]`, problems);
  });
}

function conformObject(schema: Schema, object: JsonObject, path: string, problems: string[]): JsonObject {
  const { properties = {}, required = [], 'x-kubernetes-preserve-unknown-fields': isOpen } = schema;
  const defaults = Object.entries(properties).map(([name, field]) => [name, field.default] as const);
  const given = new Map([...defaults, ...Object.entries(object)].filter(([, value]) => value != null));
  for (const name of required) if (!given.has(name)) problems.push(`${path}.${name} is required`);

  const entries = Array.from(given, ([name, value]) => {
    const field = Object.hasOwn(properties, name) ? properties[name] : schema.additionalProperties;
    if (!field && !isOpen) {
      problems.push(`${path} has no field ${show(name)} (its fields are ${Object.keys(properties).join(', ')})`);
    }
    return [name, field ? conform(field, value, `${path}.${name}`, problems) : value] as const;
  });
  const result = Object.fromEntries(entries);
  for (const { holds, message } of schema['x-kubernetes-validations'] ?? []) {
    if (holds && !holds(result)) problems.push(`${path}: ${message}`);
  }
  return result;
}
