// Which fields differ between two states of an object, for a person to read. It never gives a Secret's values.
import { isObject } from '../../base/formats/index.js';
import { groupKind, type KubeObject } from '../resources/index.js';

/** A field, and its values. `undefined` stands for absent. */
export interface FieldChange {
  /** Such as `spec.template.spec.containers[name=web].image`. */
  readonly path: string;
  readonly before: unknown;
  readonly after: unknown;
  /** Set for a Secret's content. Each of its values is then the text `(hidden)`. */
  readonly hidden?: true;
}

/** These change with every write, or repeat the rest of the object. */
const NOISE = [
  'metadata.resourceVersion',
  'metadata.managedFields',
  'metadata.annotations["kubectl.kubernetes.io/last-applied-configuration"]',
  'metadata.annotations["kube-informers/declared"]',
];

/** What may be shown of a Secret. Annotations are left out because deployment tools keep a copy of the data in them. */
const PUBLIC_IN_SECRETS = /^(type$|immutable$|metadata\.(?!annotations))/;

/** The innermost fields that differ. It keeps its own stack, as objects can nest deeper than calls can. */
export function changedFields(previous: object, object: KubeObject): FieldChange[] {
  const changes: FieldChange[] = [];
  const pending: FieldChange[] = [{ path: '', before: previous, after: object }];
  for (let field = pending.pop(); field; field = pending.pop()) {
    if (field.before === field.after || NOISE.includes(field.path)) continue;
    const parts = partsOf(field);
    if (parts) for (const part of parts.reverse()) pending.push(part);
    else changes.push(field);
  }
  return groupKind(object) === 'Secret' ? changes.map(withoutSecrets) : changes;
}

function withoutSecrets(change: FieldChange): FieldChange {
  const { path, before, after } = change;
  const hide = (value: unknown): unknown => (value === undefined ? undefined : '(hidden)');
  return PUBLIC_IN_SECRETS.test(path) ? change : { path, before: hide(before), after: hide(after), hidden: true };
}

/** The members of two objects or two arrays, side by side. Undefined for values that are shown whole. */
function partsOf({ path, before, after }: FieldChange): FieldChange[] | undefined {
  const [old, now] = membersOf(path, before, after) ?? [];
  if (!old || !now) return undefined;
  const steps = [...new Set([...old.keys(), ...now.keys()])];
  if (steps.length === 0 && (before === undefined || after === undefined)) return undefined;
  return steps.map((next) => ({ path: path + next, before: old.get(next), after: now.get(next) }));
}

/** Members by the step that leads to each, such as `.replicas` or `[0]`. */
type Members = Map<string, unknown>;

function membersOf(path: string, ...sides: [unknown, unknown]): Members[] | undefined {
  if (sides.every((side) => side === undefined || isObject(side))) {
    return sides.map((side) => new Map(Object.entries(side ?? {}).map(([key, value]) => [step(path, key), value])));
  }
  const lists = sides.map((side) => (side === undefined ? [] : side));
  return lists.every((list) => Array.isArray(list)) ? itemsOf(lists as unknown[][]) : undefined;
}

/** Matched by position, one new container or condition would make all that follow it look changed. */
function itemsOf(lists: readonly unknown[][]): Members[] {
  const key = ['name', 'type'].find((candidate) => lists.every((items) => identifies(candidate, items)));
  if (!key) return lists.map((items) => new Map(items.map((item, index) => [`[${index}]`, item])));

  const names = lists.map((items) => items.map((item) => memberOf(item, key) as string));
  const [old = new Set(), now = new Set()] = names.map((all) => new Set(all));
  return lists.map((items, side) => {
    const members: Members = new Map(items.map((item) => [`[${key}=${memberOf(item, key) as string}]`, item]));
    const order = names[side]?.filter((name) => old.has(name) && now.has(name)) ?? [];
    return order.length > 1 ? members.set('[order]', order.join(', ')) : members;
  });
}

function step(path: string, key: string): string {
  if (!/^[\w-]+$/.test(key)) return `[${JSON.stringify(key)}]`;
  return path === '' ? key : `.${key}`;
}

const memberOf = (item: unknown, key: string): unknown => (isObject(item) ? item[key] : undefined);

function identifies(key: string, items: readonly unknown[]): boolean {
  const values = items.map((item) => memberOf(item, key));
  return values.every((value) => typeof value === 'string') && new Set(values).size === items.length;
}
