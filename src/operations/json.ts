import { stringifyJson } from '../formats/index.js';

/** A copy that shares nothing with `value`, and holds only what JSON can. Throws for a cycle or a bigint. */
export function copyJson<T extends object>(value: T): T {
  return JSON.parse(stringifyJson(value)) as T;
}

/**
 * `value`, with bigints for the large integers that a write refuses because they may have been rounded. A function's
 * numbers are floats by the protocol, so an output has no further digits to lose.
 */
export function withBigInts(value: object): object {
  const text = stringifyJson(value);
  if (!/\d{16}/.test(text)) return value;
  return JSON.parse(text, (_key, member: unknown) => {
    if (typeof member !== 'number' || Math.abs(member) < 2 ** 53 || Math.abs(member) > 2 ** 63) return member;
    // The largest int64 reads as 2 ** 63, which is itself too large for one.
    return member === 2 ** 63 ? 2n ** 63n - 1n : BigInt(member);
  }) as object;
}
