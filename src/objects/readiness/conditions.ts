// Where an object keeps its conditions. Most have `status.conditions`. A route has a list for each of its parents, and a
// Gateway one for each listener.
import { isObject, oneLine } from '../../base/formats/index.js';
import { conditionsIn, generationAt, integerAt, itemsAt, textAt, valueAt, type Condition } from '../resources/index.js';

/** The conditions of one part of an object. */
export interface Part {
  /** The field of `status` that lists the part, such as `parents`. */
  readonly field: string;
  /** What messages call it: `status.parents[0]`. */
  readonly path: string;
  /** None if it has not reported yet. */
  readonly conditions: readonly Condition[];
}

/** Whether a field's name says that it is not about the present. */
export const isPastOrWish = (field: string): boolean =>
  /^(last|prev|old|deprecated|desired|expected|target|requested|next)|history|events|^logs?$/i.test(field);

/** The parts that have conditions of their own. */
export function partsOf(object: unknown): Part[] {
  const status = valueAt(object, 'status');
  const parts = Object.entries(isObject(status) ? status : {}).flatMap(([field, value]) => {
    if (field === 'parents' || isPastOrWish(field)) return [];
    const entries: unknown[] = Array.isArray(value) ? value : [value];
    if (!entries.some((entry) => Array.isArray(valueAt(entry, 'conditions')))) return [];
    return entries.map((entry, index) => toPart(field, entry, Array.isArray(value) ? index : undefined));
  });
  return [...currentParents(object), ...parts];
}

function toPart(field: string, entry: unknown, index: number | undefined): Part {
  const path = oneLine(`status.${field}${index === undefined ? '' : `[${index}]`}`);
  return { field, path, conditions: conditionsIn(entry) };
}

/** The parents that a route asks for. The entry of one that it has left stays until that controller removes it. */
function currentParents(route: unknown): Part[] {
  const reported = itemsAt(route, 'status.parents').map((entry, index) => ({
    ...toPart('parents', entry, index),
    reference: valueAt(entry, 'parentRef'),
  }));
  const preferCurrent = (parts: Part[]): Part[] => {
    const current = parts.filter(({ conditions }) => conditions.some((one) => !outdated(route, one)));
    return current.length > 0 ? current : parts;
  };
  const wanted = itemsAt(route, 'spec.parentRefs');
  if (wanted.length === 0) return preferCurrent(reported);
  return wanted.flatMap((reference, index) => {
    const entries = reported.filter((entry) => isSameParent(route, reference, entry.reference));
    const silent = { field: 'parents', path: `spec.parentRefs[${index}]`, conditions: [] };
    return entries.length > 0 ? preferCurrent(entries) : silent;
  });
}

/** Controllers differ in which optional fields they repeat, so only those that both references have must agree. */
function isSameParent(route: unknown, wanted: unknown, reported: unknown): boolean {
  const defaults: Record<string, unknown> = { namespace: textAt(route, 'metadata.namespace') || undefined };
  return ['kind', 'namespace', 'name', 'sectionName', 'port'].every((field) => {
    const [a, b] = [wanted, reported].map((reference) => valueAt(reference, field) ?? defaults[field]);
    return a === undefined || b === undefined || a === b;
  });
}

/** Says so if the condition, or without one the whole status, was written for an earlier generation. */
export function outdated(object: unknown, condition?: Condition): string | undefined {
  const generation = integerAt(object, 'metadata.generation');
  const observed = condition?.observedGeneration ?? generationAt(object, 'status.observedGeneration');
  if (generation === undefined || observed === undefined || observed >= generation) return undefined;
  return notObserved(generation, observed);
}

/** Why the status says nothing yet about the current spec. */
export function notObserved(generation: number, observed: number | undefined): string {
  return `its controller has not observed generation ${generation}${observed ? ` (it is at ${observed})` : ''}`;
}
