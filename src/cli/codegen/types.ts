import { KubeError } from '../../base/errors/index.js';
import { isObject, type JsonObject } from '../../base/formats/index.js';
import { block, docComment, isScalar, literal, memberName } from './syntax.js';

/** Several times the deepest public CRD, and within what the TypeScript compiler can read. */
const MAX_DEPTH = 100;

const PRIMITIVES = new Map<unknown, string>([
  ['string', 'string'],
  ['integer', 'number'],
  ['number', 'number'],
  ['boolean', 'boolean'],
]);

/** The server requires the type of an embedded object, and keeps its metadata, whatever the schema says. */
const EMBEDDED = ['readonly apiVersion: string;', 'readonly kind: string;', 'readonly metadata?: Partial<ObjectMeta>;'];
const STANDARD_FIELDS = ['apiVersion', 'kind', 'metadata'];

/** Writes the types of one module from structural schemas, the subset of OpenAPI that a CRD may use. */
export class TypeWriter {
  /** Whether a type that was written refers to `ObjectMeta`. */
  usesObjectMeta = false;
  /** Whether a type that was written has a field that is required but has a default. */
  hasRequiredDefault = false;
  readonly #isInput: boolean;

  /** In the type of an `input`, such a field is optional. It repeats no comments. */
  constructor(purpose: 'object' | 'input') {
    this.#isInput = purpose === 'input';
  }

  /** The type of the values that `schema` allows. `path` is where it stands, for messages. */
  type(schema: unknown, path: readonly string[]): string {
    return this.#alternatives(schema, path).join(' | ');
  }

  /**
   * The members of an object's own type, without `apiVersion`, `kind` and `metadata`.
   * `named` holds the fields whose types are declared apart, and their names.
   */
  resourceMembers(schema: JsonObject, path: readonly string[], named?: ReadonlyMap<string, string>): string[] {
    return this.#members(schema, path, STANDARD_FIELDS, named);
  }

  #alternatives(schema: unknown, path: readonly string[]): string[] {
    if (path.length > MAX_DEPTH) throw invalid(path.slice(0, 3), `nests more than ${MAX_DEPTH} levels deep`);
    if (!isObject(schema)) throw invalid(path, 'is not a schema');
    const types = this.#nonNull(schema, path);
    return [...new Set(schema.nullable === true && types[0] !== 'unknown' ? [...types, 'null'] : types)];
  }

  #nonNull(schema: JsonObject, path: readonly string[]): string[] {
    const choices = Array.isArray(schema.enum) ? schema.enum : [];
    if (choices.length > 0 && choices.every(isScalar)) return choices.map(literal);
    if (schema['x-kubernetes-int-or-string'] === true) return ['number', 'string'];
    if (schema.type === 'object') return [this.#object(schema, path)];
    if (schema.type === 'array') {
      const items = this.#alternatives(schema.items ?? {}, [...path, '[]']);
      const item = items.join(' | ');
      return [items.length > 1 || item.startsWith('readonly ') ? `readonly (${item})[]` : `readonly ${item}[]`];
    }
    const primitive = PRIMITIVES.get(schema.type);
    if (!primitive && schema.type)
      throw invalid(path, 'has a type other than object, array, string, integer, number or boolean');
    return [primitive ?? 'unknown'];
  }

  #object(schema: JsonObject, path: readonly string[]): string {
    if (schema['x-kubernetes-embedded-resource'] === true) {
      this.usesObjectMeta = true;
      return block([...EMBEDDED, ...this.resourceMembers(schema, path)]);
    }
    const members = this.#members(schema, path, []);
    // The server prunes every field of such an object. `{}` would allow any value.
    return block(members.length > 0 ? members : [indexSignature('never')]);
  }

  #members(
    schema: JsonObject,
    path: readonly string[],
    omitted: readonly string[],
    named?: ReadonlyMap<string, string>,
  ): string[] {
    const { properties, required, additionalProperties: values } = schema;
    const fields = isObject(properties) ? properties : {};
    // The server sorts them too, so a file and a cluster give the same output.
    const names = Object.keys(fields).sort();
    const members = names
      .filter((name) => !omitted.includes(name))
      .map((name) => {
        const type = named?.get(name) ?? this.type(fields[name], [...path, name]);
        const isRequired = Array.isArray(required) && required.includes(name);
        const hasDefault = isObject(fields[name]) && fields[name].default != null;
        if (isRequired && hasDefault) this.hasRequiredDefault = true;
        const mark = isRequired && !(this.#isInput && hasDefault) ? '' : '?';
        return `${this.#isInput ? '' : describe(fields[name])}readonly ${memberName(name)}${mark}: ${type};`;
      });

    if (isObject(values) && names.length + omitted.length === 0)
      return [indexSignature(this.type(values, [...path, '*']))];
    const isOpen = Boolean(values) || schema['x-kubernetes-preserve-unknown-fields'] === true;
    return isOpen ? [...members, indexSignature('unknown')] : members;
  }
}

/** The doc comment for a schema. */
export function describe(schema: unknown): string {
  if (!isObject(schema)) return '';
  const { description, default: value } = schema;
  return isScalar(value) ? docComment(description, ['defaultValue', `\`${literal(value)}\``]) : docComment(description);
}

function indexSignature(type: string): string {
  return `readonly [key: string]: ${type};`;
}

function invalid(path: readonly string[], problem: string): KubeError {
  return new KubeError('INVALID_ARGUMENT', `${path.join('.')} ${problem}`);
}
