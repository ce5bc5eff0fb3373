// An object as a flat list of fields, which is how runs and changes are compared.
import { isObject, stringifyJson } from '../../base/formats/index.js';
import type { Stored } from '../api/storage.js';

/** A change to one field. The values are JSON. */
export interface Edit {
  readonly path: string;
  readonly before: string | undefined;
  readonly after: string | undefined;
}

/** These tell how an object came to be, and not what it is. A condition's message often quotes such things. */
const HISTORY =
  /^metadata\.(name|namespace|uid|resourceVersion|generation|creationTimestamp|managedFields)$|\.conditions\[.*\]\.message$/;

/** An object's values by their paths. The order of a list is left out, since that of conditions depends on timing. */
export function leavesOf(object: Stored): [path: string, value: string][] {
  const visit = (value: unknown, path: string): [string, string][] => {
    if (value === undefined || value === null || HISTORY.test(path)) return [];
    if (Array.isArray(value)) return value.flatMap((item) => visit(item, `${path}[${nameOf(item)}]`));
    if (isObject(value)) return Object.entries(value).flatMap(([key, inner]) => visit(inner, `${path}.${key}`));
    if (!path.endsWith('.observedGeneration')) return [[path, stringifyJson(value)]];
    return [[path, value === object.metadata.generation ? 'up to date' : 'out of date']];
  };
  return Object.entries(object).flatMap(([key, value]) => visit(value, key));
}

/** The fields that differ between two states of an object. */
export function editsOf(before: Stored | undefined, after: Stored | undefined): Edit[] {
  const [old, now] = [new Map(before && leavesOf(before)), new Map(after && leavesOf(after))];
  return [...new Set([...old.keys(), ...now.keys()])]
    .map((path) => ({ path, before: old.get(path), after: now.get(path) }))
    .filter((edit) => edit.before !== edit.after);
}

function nameOf(item: unknown): string {
  const name = isObject(item) ? (item.name ?? item.type) : undefined;
  return typeof name === 'string' ? name : '';
}
