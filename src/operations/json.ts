import { stringifyJson } from '../formats/index.js';

/** A copy that shares nothing with `value`, and holds only what JSON can. Throws for a cycle or a bigint. */
export function copyJson<T extends object>(value: T): T {
  return JSON.parse(stringifyJson(value)) as T;
}
