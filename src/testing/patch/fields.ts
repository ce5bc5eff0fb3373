// An object as server-side apply sees it: a tree of fields, in which each step has a name in the notation of
// `managedFields`. That is `f:name` for a field, `k:{"name":"app"}` for an item of a keyed list, and `v:"x"` for a
// member of a set. A path is a JSON array of steps.
import { isObject, type JsonObject } from '../../base/formats/index.js';
import type { Kind } from '../api/kinds.js';
import { fieldSchema, identityOf, type Schema } from '../schema/schema.js';

/** A place in an object. */
export interface Field {
  readonly value: unknown;
  /** Undefined where the value counts as a whole. */
  readonly children: ReadonlyMap<string, Field> | undefined;
  /** Whether the schema names it. Such a field is there for the sake of its content, and a map's entry for its own. */
  readonly isDeclared: boolean;
}

const keyedBy = (key: string): Schema => ({ 'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': [key] });
const ATOMIC: Schema = { 'x-kubernetes-map-type': 'atomic' };
const METADATA: Schema = {
  properties: {
    labels: {},
    annotations: {},
    finalizers: { 'x-kubernetes-list-type': 'set' },
    ownerReferences: { ...keyedBy('uid'), items: ATOMIC },
  },
};
/** Built-in kinds have no schemas here, so their commonest keyed lists are known by name. Any other is one value. */
export const LIST_KEYS = new Map([
  ...['containers', 'initContainers', 'env', 'volumes', 'imagePullSecrets', 'secrets', 'webhooks'].map(
    (list) => [list, 'name'] as const,
  ),
  ['conditions', 'type'],
  ['hostAliases', 'ip'],
  ['volumeDevices', 'devicePath'],
  ['volumeMounts', 'mountPath'],
]);
const BUILT_IN_LISTS = new Map([...LIST_KEYS].map(([list, key]) => [list, keyedBy(key)]));
/** What lies deeper counts as one value, so that the depth of an object is no matter here. */
const MAX_DEPTH = 32;

/** Takes an object apart. */
export function toFields(kind: Kind, object: JsonObject): Field {
  const visit = (value: unknown, schema: Schema | undefined, isDeclared: boolean, depth: number): Field => {
    const field = ([name, inner]: [string, unknown]): [string, Field] => {
      const isResource = depth === 0 || schema?.['x-kubernetes-embedded-resource'];
      if (isResource && name === 'metadata') return ['f:metadata', visit(inner, METADATA, true, depth + 1)];
      const innerSchema = fieldSchema(schema, name) ?? (kind.isCustom ? undefined : BUILT_IN_LISTS.get(name));
      const isNamed = !kind.isCustom || Object.hasOwn(schema?.properties ?? {}, name);
      return [`f:${name}`, visit(inner, innerSchema, isNamed, depth + 1)];
    };
    const listType = schema?.['x-kubernetes-list-type'] ?? 'atomic';
    const item = (inner: unknown): [string, Field] => [
      `${listType === 'map' ? 'k' : 'v'}:${JSON.stringify(identityOf(schema, inner))}`,
      visit(inner, listType === 'map' ? schema?.items : ATOMIC, false, depth + 1),
    ];
    let children: [string, Field][] | undefined;
    if (depth < MAX_DEPTH && isObject(value) && schema?.['x-kubernetes-map-type'] !== 'atomic') {
      children = Object.entries(value).flatMap((entry) => (entry[1] === undefined ? [] : [field(entry)]));
    } else if (Array.isArray(value) && listType !== 'atomic') children = value.map(item);
    return { value, children: children && new Map(children), isDeclared };
  };
  return visit(object, kind.schemas?.served, true, 0);
}

/** The field with other children, and the value that they make. */
export function withChildren(field: Field, children: readonly (readonly [string, Field])[]): Field {
  const value = Array.isArray(field.value)
    ? children.map(([, child]) => child.value)
    : Object.fromEntries(children.map(([step, child]) => [step.slice(2), child.value]));
  return { ...field, value, children: new Map(children) };
}

/** Every field beneath `root`, by its path. */
export function byPath(root: Field): Map<string, Field> {
  const fields = new Map<string, Field>();
  const visit = ({ children = new Map<string, Field>() }: Field, path: string[]): void => {
    for (const [step, child] of children) {
      fields.set(JSON.stringify([...path, step]), child);
      visit(child, [...path, step]);
    }
  };
  visit(root, []);
  return fields;
}

/** Writes paths as the `fieldsV1` of a manager. There `.` stands for a field whose children are listed too. */
export function toFieldsV1(paths: readonly string[]): JsonObject {
  const root: JsonObject = {};
  const nodes = paths.map((path) =>
    (JSON.parse(path) as string[]).reduce((parent, step) => (parent[step] ??= {}) as JsonObject, root),
  );
  for (const node of nodes) if (Object.keys(node).length > 0) node['.'] = {};
  return root;
}

/** Reads the paths in a manager's `fieldsV1`. */
export function fromFieldsV1(node: object, path: string[] = []): string[] {
  const children = Object.entries(node as Record<string, object>);
  if (children.length === 0) return [JSON.stringify(path)];
  return children.flatMap(([step, inner]) => fromFieldsV1(inner, step === '.' ? path : [...path, step]));
}

/** A path as a message shows it: `.spec.containers[name="app"].image`. */
export function describePath(path: string): string {
  const describe = (step: string): string => {
    if (step.startsWith('f:')) return `.${step.slice(2)}`;
    if (step.startsWith('v:')) return `[=${step.slice(2)}]`;
    const keys = Object.entries(JSON.parse(step.slice(2)) as JsonObject);
    return `[${keys.map(([key, value]) => `${key}=${JSON.stringify(value)}`).join()}]`;
  };
  return (JSON.parse(path) as string[]).map(describe).join('');
}
