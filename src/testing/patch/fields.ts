import { isObject, type JsonObject } from '../../formats/index.js';
import type { Kind } from '../api/kinds.js';

/**
 * An object as a map from the path of each leaf to its value. A path is a JSON array of steps in the notation of
 * `managedFields`: `f:name` for a field, `k:{"name":"app"}` for an item of a keyed list, `v:"x"` for a member of a set.
 */
export type Fields = Map<string, unknown>;

/** The fields that tell a list's items apart; none for a set. A list that is not named here is one value. */
const METADATA_KEYS = new Map([
  ['finalizers', []],
  ['ownerReferences', ['uid']],
]);
const BUILT_IN_KEYS = new Map([
  ...['containers', 'initContainers', 'env', 'volumes'].map((list): [string, string[]] => [list, ['name']]),
  ['conditions', ['type']],
  ['volumeMounts', ['mountPath']],
]);
/** What lies deeper counts as one value, so that the depth of an object is no matter here. */
const MAX_DEPTH = 32;

/** Takes an object apart. */
export function toFields(kind: Kind, object: JsonObject): Fields {
  const fields: Fields = new Map();
  const visit = (value: unknown, path: string[]): void => {
    const keyed = path[0] === 'f:metadata' ? METADATA_KEYS : kind.isCustom ? undefined : BUILT_IN_KEYS;
    const children = path.length < MAX_DEPTH ? childrenOf(value, keyed?.get(path.at(-1)?.slice(2) ?? '')) : [];
    if (children.length === 0) fields.set(JSON.stringify(path), value);
    for (const [step, inner] of children) visit(inner, [...path, step]);
  };
  visit(object, []);
  return fields;
}

function childrenOf(value: unknown, keys: readonly string[] | undefined): (readonly [string, unknown])[] {
  if (isObject(value)) {
    return Object.entries(value).flatMap(([name, inner]) => (inner === undefined ? [] : [[`f:${name}`, inner]]));
  }
  if (!keys || !Array.isArray(value)) return [];
  return value.map((item) =>
    keys.length > 0 ? [`k:${JSON.stringify(item, [...keys])}`, item] : [`v:${JSON.stringify(item)}`, item],
  );
}

type Tree = Map<string, unknown>;

/** Where paths collide the later one wins, except that an empty object or list takes nothing away. */
function toTree(fields: Iterable<readonly [string, unknown]>): Tree {
  const root: Tree = new Map();
  for (const [path, value] of fields) {
    const steps = JSON.parse(path) as string[];
    const last = steps.pop() ?? '';
    const parent = steps.reduce((tree, step) => {
      if (!(tree.get(step) instanceof Map)) tree.set(step, new Map());
      return tree.get(step) as Tree;
    }, root);
    const isEmpty = typeof value === 'object' && value !== null && Object.keys(value).length === 0;
    if (!(isEmpty && parent.get(last) instanceof Map)) parent.set(last, value);
  }
  return root;
}

/** Puts an object together from `base` and, over it, `top`. The list items that `top` names come in its order. */
export function fromFields(base: Fields, top: Fields): JsonObject {
  const build = (node: unknown, guide: unknown): unknown => {
    if (!(node instanceof Map)) return node;
    const named: Tree = guide instanceof Map ? (guide as Tree) : new Map<string, unknown>();
    const inner = (step: string): unknown => build((node as Tree).get(step), named.get(step));
    const steps = [...(node as Tree).keys()];
    if (steps.every((step) => step.startsWith('f:'))) {
      return Object.fromEntries(steps.map((step) => [step.slice(2), inner(step)]));
    }
    const ordered = [...named.keys()];
    return steps.map((step) => inner(named.has(step) ? (ordered.shift() ?? step) : step));
  };
  return build(toTree([...base, ...top]), toTree(top)) as JsonObject;
}

/** Writes paths as the `fieldsV1` of a manager. */
export function toFieldsV1(paths: Iterable<string>): JsonObject {
  const build = (tree: Tree): JsonObject =>
    Object.fromEntries([...tree].map(([step, inner]) => [step, inner instanceof Map ? build(inner as Tree) : {}]));
  return build(toTree([...paths].map((path) => [path, {}])));
}

/** Reads the paths in a manager's `fieldsV1`. */
export function fromFieldsV1(node: object, path: string[] = []): string[] {
  const children = Object.entries(node as Record<string, object>);
  if (children.length === 0) return [JSON.stringify(path)];
  return children.flatMap(([step, inner]) => fromFieldsV1(inner, [...path, step]));
}

/** For the path of a field that identifies a list item, what the paths of all that item's fields begin with. */
export function itemKeyedBy(path: string): string | undefined {
  const steps = JSON.parse(path) as string[];
  const field = steps.pop()?.slice(2) ?? '';
  return steps.at(-1)?.startsWith(`k:{"${field}":`) ? JSON.stringify(steps).slice(0, -1) : undefined;
}

/** A path as a message shows it: `.spec.containers[name="app"].image`. */
export function describePath(path: string): string {
  const describe = (step: string): string => {
    if (step.startsWith('f:')) return `.${step.slice(2)}`;
    return step.startsWith('v:') ? `[=${step.slice(2)}]` : step.replace(/^k:\{"(\w+)":(.*)\}$/s, '[$1=$2]');
  };
  return (JSON.parse(path) as string[]).map(describe).join('');
}
