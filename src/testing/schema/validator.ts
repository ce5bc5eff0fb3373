// Ajv checks the values. This file gives it a CRD's schema as JSON Schema, and puts its findings in Kubernetes' words.
import { Ajv, type ErrorObject, type ValidateFunction } from 'ajv';
import { LRUCache } from 'lru-cache';
import { RE2JS } from 're2js';
import { isObject, stringifyJson, type JsonObject } from '../../base/formats/index.js';
import type { FieldProblem } from '../api/status.js';
import { FORMATS } from './formats.js';
import { pathTo, type Schema } from './schema.js';

/** The keywords that mean the same in both dialects. */
const SHARED = [
  ...['enum', 'required', 'pattern', 'multipleOf', 'minLength', 'maxLength'],
  ...['minItems', 'maxItems', 'minProperties', 'maxProperties'],
];

const validators = new WeakMap<Schema, ValidateFunction>();
/** `explore` starts hundreds of servers, each with its own copy of the same schemas. */
const byText = new LRUCache<string, ValidateFunction, Schema>({
  max: 100,
  memoMethod: (_text, _old, { context }) => newAjv().compile(toJsonSchema(context)),
});

/** Compiles a schema once. Throws if it is malformed. */
export function validatorFor(schema: Schema): ValidateFunction {
  const validator = validators.get(schema) ?? byText.memo(stringifyJson(schema), { context: schema });
  validators.set(schema, validator);
  return validator;
}

/** One for each schema, since an instance keeps all that it has ever compiled. */
function newAjv(): Ajv {
  return new Ajv({
    allErrors: true,
    verbose: true,
    ownProperties: true,
    strict: false,
    meta: false,
    validateSchema: false,
    multipleOfPrecision: 9,
    formats: FORMATS,
    code: { regExp: Object.assign(goRegExp, { code: 'goRegExp' }), optimize: false },
  });
}

/** A pattern is in Go's syntax, which has `(?i)` and `[[:alpha:]]`. Ajv tells two of them apart by `toString()`. */
function goRegExp(pattern: string): { test(text: string): boolean; toString(): string } {
  const compiled = RE2JS.compile(pattern);
  return { test: (text) => compiled.matcher(text).find(), toString: () => pattern };
}

function toJsonSchema(schema: Schema): JsonObject {
  const { type, nullable, properties, additionalProperties, items, not } = schema;
  if (Object.keys(properties ?? {}).length > 0 && (additionalProperties ?? true) !== true) {
    throw new Error('additionalProperties and properties are mutual exclusive');
  }
  const types = schema['x-kubernetes-int-or-string'] ? ['integer', 'string'] : type && [type];
  const format = schema.format?.replaceAll('-', '') ?? '';
  const isChecked = Object.hasOwn(FORMATS, format);
  // A real server lets an array pass for a string that has a format.
  const alsoAllowed = [...(nullable ? ['null'] : []), ...(isChecked && type === 'string' ? ['array'] : [])];
  const each = (schemas: unknown): unknown => (schemas as Schema[] | undefined)?.map(toJsonSchema);
  return {
    ...Object.fromEntries(SHARED.map((keyword) => [keyword, schema[keyword]])),
    type: types ? [...types, ...alsoAllowed] : undefined,
    format: isChecked ? format : undefined,
    [schema.exclusiveMinimum ? 'exclusiveMinimum' : 'minimum']: schema.minimum,
    [schema.exclusiveMaximum ? 'exclusiveMaximum' : 'maximum']: schema.maximum,
    properties:
      properties && Object.fromEntries(Object.entries(properties).map(([name, field]) => [name, toJsonSchema(field)])),
    additionalProperties: isObject(additionalProperties) ? toJsonSchema(additionalProperties) : additionalProperties,
    items: items && toJsonSchema(items),
    not: not && toJsonSchema(not as Schema),
    allOf: each(schema.allOf),
    anyOf: each(schema.anyOf),
    oneOf: each(schema.oneOf),
    // For messages, which name the format as the CRD does.
    source: schema,
  };
}

/** What a value "should" do, by the keyword that it breaks. `%` stands for the keyword's value. */
const DEMANDS: Readonly<Record<string, string>> = {
  minimum: 'should be greater than or equal to %',
  maximum: 'should be less than or equal to %',
  exclusiveMinimum: 'should be greater than %',
  exclusiveMaximum: 'should be less than %',
  multipleOf: 'should be a multiple of %',
  minLength: 'should be at least % chars long',
  minItems: 'should have at least % items',
  minProperties: 'should have at least % properties',
  pattern: "should match '%'",
  anyOf: 'must validate at least one schema (anyOf)',
  oneOf: 'must validate one and only one schema (oneOf)',
  not: 'must not validate the schema (not)',
};

/** A finding about the value at `field`, as a real server reports it. */
export function toCause(
  { keyword, params, data, schema: limit, parentSchema }: ErrorObject,
  field: string,
): FieldProblem {
  const source = parentSchema?.source as Schema;
  const mustBe = (type: string, actual: string): FieldProblem => {
    const found = JSON.stringify(actual);
    return { type: 'TypeInvalid', field, problem: `${found}: ${field} in body must be of type ${type}: ${found}` };
  };
  switch (keyword) {
    case 'required':
      return { type: 'Required', field: pathTo(field, String(params.missingProperty)) };
    case 'additionalProperties': {
      const name = String(params.additionalProperty);
      const problem = `${JSON.stringify(name)}: ${field}.${name} in body is a forbidden property`;
      return { type: 'Invalid', field, problem };
    }
    case 'type':
      return mustBe(source.type ?? 'integer,string', typeOf(data));
    case 'format':
      return mustBe(source.format ?? '', String(data));
    case 'enum': {
      const supported = (limit as unknown[]).map((one) => JSON.stringify(String(one))).join(', ');
      return { type: 'NotSupported', field, problem: `${stringifyJson(data)}: supported values: ${supported}` };
    }
    case 'maxLength':
      return { type: 'TooLong', field, problem: `may not be more than ${String(limit)} bytes` };
    case 'maxItems':
    case 'maxProperties': {
      const count = Object.keys(data as object).length;
      return { type: 'TooMany', field, problem: `${count}: must have at most ${String(limit)} items` };
    }
    default: {
      const demand = DEMANDS[keyword]?.replace('%', () => String(limit)) ?? keyword;
      if (typeof limit === 'object') return { type: 'Invalid', field: '', problem: `"": "${field}" ${demand}` };
      const shown = typeof data === 'object' ? Object.keys(data as object).length : JSON.stringify(data);
      return { type: 'Invalid', field, problem: `${shown}: ${field} in body ${demand}` };
    }
  }
}

/** The name of a value's type in JSON Schema. */
export function typeOf(value: unknown): string {
  if (value === null) return 'null';
  if (Array.isArray(value)) return 'array';
  return Number.isInteger(value) ? 'integer' : typeof value;
}
