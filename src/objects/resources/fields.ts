import { isObject, oneLine } from '../../base/formats/index.js';
import { splitApiVersion } from './resource.js';

// A custom resource can hold anything, and a manifest has no defaults. These readers take any value, and never throw.

/** One of `status.conditions`. Text that is absent reads as empty. */
export interface Condition {
  readonly type: string;
  readonly status: string;
  readonly reason: string;
  readonly message: string;
  readonly lastUpdateTime: string;
  readonly lastTransitionTime: string;
  readonly observedGeneration: number | undefined;
}

/** One member of an object, by a key that may hold dots. Undefined for anything but an object. */
export const memberOf = (parent: unknown, key: string): unknown => (isObject(parent) ? parent[key] : undefined);

/** What every reconcile reads many times is read without a path, which takes several times as long. */
type Head = { readonly [Field in 'apiVersion' | 'kind']?: unknown } & {
  readonly metadata?: { readonly annotations?: unknown; readonly deletionTimestamp?: unknown };
};

const headOf = (object: unknown): Head => (isObject(object) ? object : {});
const asText = (value: unknown): string => (typeof value === 'string' ? value : '');

const BOOLEAN_STATUSES = new Map<unknown, string>([
  [true, 'True'],
  [false, 'False'],
]);

/** The value at a path such as `status.phase`. `null` counts as absent. */
export function valueAt(object: unknown, path: string): unknown {
  return path.split('.').reduce((value, key) => (isObject(value) ? value[key] : undefined), object) ?? undefined;
}

/** The text at a path, or empty text. */
export function textAt(object: unknown, path: string): string {
  return asText(valueAt(object, path));
}

/** The whole number at a path, if there is one. */
export function integerAt(object: unknown, path: string): number | undefined {
  const value = valueAt(object, path);
  return Number.isInteger(value) ? (value as number) : undefined;
}

/** A generation, which some controllers write as text. */
export function generationAt(object: unknown, path: string): number | undefined {
  return integerAt(object, path) ?? (/^\d+$/.test(textAt(object, path)) ? Number(textAt(object, path)) : undefined);
}

/** A count in `status`. The server leaves out those that are 0. */
export function statusCount(object: unknown, field: string): number {
  return integerAt(object, `status.${field}`) ?? 0;
}

/** The items of the array at a path, or none. */
export function itemsAt(object: unknown, path: string): readonly unknown[] {
  const value = valueAt(object, path);
  return Array.isArray(value) ? value : [];
}

/** The value of an annotation, or empty text. A path cannot name one, since its key has dots. */
export function annotationOf(object: unknown, key: string): string {
  const annotations = headOf(object).metadata?.annotations;
  return isObject(annotations) ? asText(annotations[key]) : '';
}

/** An object's API group. The core group is empty. */
export function groupOf(object: unknown): string {
  return splitApiVersion(asText(headOf(object).apiVersion)).group;
}

/** An object's kind with its group, such as `Pod` or `Deployment.apps`: another group may use the same kind. */
export function groupKind(object: unknown): string {
  const group = groupOf(object);
  return asText(headOf(object).kind) + (group && `.${group}`);
}

/** Whether the object's deletion has been asked for. That cannot be undone. */
export function isTerminating(object: unknown): boolean {
  return asText(headOf(object).metadata?.deletionTimestamp) !== '';
}

/** The object's conditions, in their order. */
export function conditionsOf(object: unknown): Condition[] {
  return conditionsIn(valueAt(object, 'status'));
}

/** The conditions of a status, or of a part of one. */
export function conditionsIn(status: unknown): Condition[] {
  return itemsAt(status, 'conditions').map((condition) => ({
    type: textAt(condition, 'type'),
    status: BOOLEAN_STATUSES.get(valueAt(condition, 'status')) ?? textAt(condition, 'status'),
    reason: textAt(condition, 'reason'),
    message: textAt(condition, 'message'),
    lastUpdateTime: textAt(condition, 'lastUpdateTime'),
    lastTransitionTime: textAt(condition, 'lastTransitionTime'),
    observedGeneration: generationAt(condition, 'observedGeneration'),
  }));
}

/** The first condition of that type, and of that status if one is given. */
export function findCondition(object: unknown, type: string, status?: string): Condition | undefined {
  return conditionsOf(object).find((one) => one.type === type && one.status === (status ?? one.status));
}

/** `Ready is False (Pending: no address yet)`. */
export function describeCondition({ type, status, reason, message }: Condition): string {
  const why = [reason, message].filter(Boolean).join(': ');
  return oneLine(`${type} is ${status || 'empty'}${why && ` (${why})`}`);
}
