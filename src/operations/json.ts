import { stringifyJson } from '../json/index.js';
import type { Clock } from '../time/index.js';

/** A copy that shares nothing with `value`, and holds only what JSON can. Throws for a cycle or a bigint. */
export function copyJson<T extends object>(value: T): T {
  return JSON.parse(stringifyJson(value)) as T;
}

/** The time as a server writes it, to the second, so that two timestamps compare as text. */
export function timestamp(clock: Clock): string {
  return clock
    .date()
    .toISOString()
    .replace(/\.\d+Z$/, 'Z');
}
