// The server's record of who owns which field. A manager's `fieldsV1` is a tree whose steps are `f:NAME` for a field,
// `k:{KEY}` for an item of a keyed list, and `v:VALUE` for an item of a set. A leaf is owned whole.
import type { ObjectMeta } from './object.js';

/** One entry of `managedFields`. */
export type ManagerEntry = NonNullable<ObjectMeta['managedFields']>[number];

/** Whether the entry holds what `manager` has applied to the object itself, or else to that subresource. */
export function isApplyBy(manager: string | undefined, entry: ManagerEntry, subresource = ''): boolean {
  return entry.manager === manager && entry.operation === 'Apply' && (entry.subresource ?? '') === subresource;
}

/** The steps that lead on from one place in a `fieldsV1`. */
export function stepsOf(fields: unknown): string[] {
  return Object.keys(fields ?? {}).filter((step) => step !== '.');
}
