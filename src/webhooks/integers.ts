// JavaScript rounds an integer beyond 2^53 when it reads it. A webhook that only passes one on must not change it.
import { KubeError } from '../errors/index.js';

const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.e+-]*/gi;

/** `JSON.stringify`, which gives each large integer that was read from the JSON `source` its digits back. */
export function stringifyExactly(value: unknown, source: string): string {
  const json = JSON.stringify(value);
  if (!/\d{16}/.test(json)) return json;

  const digitsByRounded = new Map<string, Set<string>>();
  for (const [token] of source.matchAll(STRING_OR_NUMBER)) {
    if (!/^-?\d{16,}$/.test(token)) continue;
    const rounded = String(Number(token));
    digitsByRounded.set(rounded, (digitsByRounded.get(rounded) ?? new Set<string>()).add(token));
  }
  return json.replace(STRING_OR_NUMBER, (token) => {
    const [digits = token, other] = digitsByRounded.get(token) ?? [];
    if (other === undefined) return digits;
    throw new KubeError(
      'BAD_OBJECT',
      `The webhook cannot tell ${digits} from ${other}, as JavaScript rounds them alike`,
    );
  });
}
