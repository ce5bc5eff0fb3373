import { isObject, stringifyJson } from '../../formats/index.js';
import type { WatchEvent } from '../../reflector/index.js';
import { holdsSecrets, keyOf, type AnyObject, type Resource } from '../../resources/index.js';
import type { Span } from '../output.js';
import type { Session } from '../session.js';
import { eventLabel } from './event-label.js';

/** A field, and its values. `undefined` stands for absent. */
interface FieldChange {
  readonly path: string;
  readonly before: unknown;
  readonly after: unknown;
}

/** These change with every write, or repeat the rest of the object. */
const NOISE = ['metadata.resourceVersion', 'metadata.annotations["kubectl.kubernetes.io/last-applied-configuration"]'];

/** What may be shown of a Secret. Annotations are left out because deployment tools keep a copy of the data in them. */
const PUBLIC_IN_SECRETS = /^(type$|immutable$|metadata\.(?!annotations))/;

/** In characters: the longest text that is shown whole (an image with its digest fits), and what stays around a change. */
const LONG_TEXT = 200;
const CONTEXT = 30;

/** Prints a line for each event, and beneath a modification one for each field that changed. */
export function diffPrinter({ out, clock }: Session, resource: Resource): (event: WatchEvent<AnyObject>) => void {
  const describe = ({ path, before, after }: FieldChange): Span => {
    const hidden = holdsSecrets(resource) && !PUBLIC_IN_SECRETS.test(path);
    const show = (value: unknown): string => (hidden ? '(hidden)' : stringifyJson(value));
    if (before === undefined) return ['green', `  + ${path}: ${show(after)}`];
    if (after === undefined) return ['red', `  - ${path}: ${show(before)}`];
    return ['yellow', `  ~ ${path}: ${aroundDifference(before, after).map(show).join(' → ')}`];
  };
  return (event) => {
    const changes = event.type === 'MODIFIED' ? changedFields(event.previous, event.object) : undefined;
    if (changes?.length === 0) return;
    out.line(...eventLabel(event, clock), ['bold', keyOf(event.object.metadata)]);
    for (const change of changes ?? []) out.line(describe(change));
  };
}

/** Cuts from two long texts, such as a ConfigMap's file, most of what they share at either end. */
function aroundDifference(before: unknown, after: unknown): unknown[] {
  if (typeof before !== 'string' || typeof after !== 'string') return [before, after];
  const shorter = Math.min(before.length, after.length);
  if (shorter <= LONG_TEXT) return [before, after];
  let [head, tail] = [0, 0];
  while (head < shorter && before[head] === after[head]) head++;
  while (head + tail < shorter && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  const [start, end] = [Math.max(0, head - CONTEXT), Math.max(0, tail - CONTEXT)];
  return [before, after].map((text) => `${start ? '…' : ''}${text.slice(start, text.length - end)}${end ? '…' : ''}`);
}

/** The innermost fields that differ. It keeps its own stack, as objects can nest deeper than calls can. */
function changedFields(previous: AnyObject, object: AnyObject): FieldChange[] {
  const changes: FieldChange[] = [];
  const pending: FieldChange[] = [{ path: '', before: previous, after: object }];
  for (let field = pending.pop(); field; field = pending.pop()) {
    if (field.before === field.after || NOISE.includes(field.path)) continue;
    const parts = partsOf(field);
    if (parts) for (const part of parts.reverse()) pending.push(part);
    else changes.push(field);
  }
  return changes;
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
