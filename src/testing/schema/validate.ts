import type { ErrorObject } from 'ajv';
import { equalJson, isObject, stringifyJson, type JsonObject } from '../../base/formats/index.js';
import type { FieldProblem } from '../api/status.js';
import { embeddedMetadataProblems } from '../api/validate.js';
import { fieldSchema, identityOf, pathTo, type Schema } from './schema.js';
import { toCause, validatorFor } from './validator.js';

const STRING_KEYWORDS = ['maxLength', 'minLength', 'pattern'];

/**
 * What is wrong with an object, or with its status alone. As since Kubernetes 1.30, an update is not refused for a value
 * that it leaves as it was, so that a stricter schema does not freeze the objects that exist.
 */
export function schemaCauses(
  schema: Schema,
  object: JsonObject,
  before: JsonObject | undefined,
  isStatus: boolean,
): FieldProblem[] {
  const hadDuplicates = before && causesWithin(schema, before, '', duplicatesIn).length > 0;
  const duplicates = hadDuplicates ? [] : causesWithin(schema, object, '', duplicatesIn);
  if (!isStatus) {
    const values = valueCauses(schema, object, before).map((cause) => ({ ...cause, field: cause.field || '<nil>' }));
    return [...values, ...causesWithin(schema, object, '', embeddedResourceProblems), ...duplicates];
  }
  const statusSchema = fieldSchema(schema, 'status');
  const values = statusSchema && 'status' in object ? valueCauses(statusSchema, object.status, before?.status) : [];
  const inStatus = (cause: FieldProblem): FieldProblem => ({
    ...cause,
    field: cause.field ? `status.${cause.field}` : 'status',
  });
  return [...values.map(inStatus), ...duplicates];
}

function valueCauses(schema: Schema, value: unknown, before: unknown): FieldProblem[] {
  const validator = validatorFor(schema);
  validator(value);
  const errors = validator.errors ?? [];
  return errors.flatMap((error) => {
    const { field, isUnchanged } = locate(error.instancePath, schema, value, before);
    return isReported(error, errors) && !isUnchanged ? [toCause(error, field)] : [];
  });
}

/** A real server reports one alternative that has failed, the first fault of a string, and no alternatives for `null`. */
function isReported({ keyword, data, instancePath, schemaPath }: ErrorObject, all: readonly ErrorObject[]): boolean {
  if (/\/(anyOf|oneOf)\/[1-9]/.test(schemaPath)) return false;
  if (data === null) return !/\/(allOf|anyOf|oneOf|not)(\/\d+\/\w+)?$/.test(schemaPath);
  const earlier = STRING_KEYWORDS.slice(0, Math.max(0, STRING_KEYWORDS.indexOf(keyword)));
  return !all.some((other) => other.instancePath === instancePath && earlier.includes(other.keyword));
}

/** Follows a JSON pointer through an object and its predecessor. */
function locate(
  pointer: string,
  root: Schema,
  object: unknown,
  before: unknown,
): { field: string; isUnchanged: boolean } {
  let [schema, value, old, field]: [Schema | undefined, unknown, unknown, string] = [root, object, before, ''];
  for (const escaped of pointer.split('/').slice(1)) {
    const step = escaped.replaceAll('~1', '/').replaceAll('~0', '~');
    if (Array.isArray(value)) {
      const item: unknown = value[Number(step)];
      old = equalJson(value, old) ? item : itemLike(item, schema, old);
      [schema, value, field] = [schema?.items, item, `${field}[${step}]`];
    } else {
      old = isObject(old) ? old[step] : undefined;
      [schema, value, field] = [fieldSchema(schema, step), (value as JsonObject)[step], pathTo(field, step)];
    }
  }
  return { field, isUnchanged: equalJson(value, old) };
}

/** The item of a keyed list that has the same key. */
function itemLike(item: unknown, schema: Schema | undefined, list: unknown): unknown {
  if (schema?.['x-kubernetes-list-type'] !== 'map' || !Array.isArray(list)) return undefined;
  return list.find((other) => equalJson(identityOf(schema, other), identityOf(schema, item)));
}

type Check = (schema: Schema, value: unknown, path: string) => FieldProblem[];

/** Runs a check that Kubernetes adds to JSON Schema on a value, and on all within it that has a schema. */
function causesWithin(schema: Schema | undefined, value: unknown, path: string, check: Check): FieldProblem[] {
  if (!schema || typeof value !== 'object' || value === null) return [];
  const inner = Object.entries(value).flatMap(([key, child]) => {
    const childSchema = Array.isArray(value) ? schema.items : fieldSchema(schema, key);
    return causesWithin(childSchema, child, schema.properties ? pathTo(path, key) : `${path}[${key}]`, check);
  });
  return [...check(schema, value, path), ...inner];
}

/** An embedded resource must state its type, and have valid metadata. */
function embeddedResourceProblems(schema: Schema, value: unknown, path: string): FieldProblem[] {
  if (!schema['x-kubernetes-embedded-resource'] || !isObject(value)) return [];
  const missing = ['apiVersion', 'kind'].filter((name) => !value[name]);
  return [
    ...missing.map((name): FieldProblem => ({ type: 'Required', field: pathTo(path, name) })),
    ...embeddedMetadataProblems(value.metadata, pathTo(path, 'metadata')),
  ];
}

/** Each identity that a set or a keyed list has more than once is reported at its second item. */
export function duplicatesIn(schema: Schema, items: unknown, path: string): FieldProblem[] {
  if (!Array.isArray(items)) return [];
  const counts = new Map<string, number>();
  return items.flatMap((item, index): FieldProblem[] => {
    const identity = identityOf(schema, item);
    if (identity === undefined) return [];
    const text = stringifyJson(identity);
    counts.set(text, (counts.get(text) ?? 0) + 1);
    return counts.get(text) === 2 ? [{ type: 'Duplicate', field: `${path}[${index}]`, problem: text }] : [];
  });
}
