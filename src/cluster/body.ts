// The body of a write: JSON that the server stores exactly as it was meant, or else an error.
import { KubeError, messageOf } from '../errors/index.js';
import { stringifyWithBigInts } from '../formats/index.js';
import type { ApiRequest } from './request.js';

/** The server reads the body of an apply as YAML, which takes these for line breaks or refuses them, unless escaped. */
const UNSAFE_IN_YAML = /[\u007f-\u009f\u2028\u2029\ufeff\ufffe\uffff]/g;
/** An escaped backslash, or half of a surrogate pair. `JSON.stringify` escapes only the halves that stand alone. */
const BACKSLASH_OR_SURROGATE = /\\\\|\\ud[89a-f][\da-f]{2}/g;
/** The server keeps a whole number up to here as an int64, and a larger one as a float, as JavaScript does. */
const INT64_LIMIT = 2 ** 63;

/** A value as the body of a request. */
export function jsonBody(value: unknown, type = 'application/json'): ApiRequest['body'] {
  let text: string;
  try {
    text = stringifyWithBigInts(value);
  } catch (error) {
    throw new KubeError('INVALID_ARGUMENT', `The object cannot be written as JSON: ${messageOf(error)}`);
  }
  if (/\d{16}/.test(text)) checkIntegers(value);
  text = text
    .replace(UNSAFE_IN_YAML, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`)
    // Half a pair is no character. As JSON the server would replace it in this way, but as YAML it would refuse it.
    .replace(BACKSLASH_OR_SURROGATE, (escape) => (escape === '\\\\' ? escape : '\ufffd'));
  return { type, text };
}

/** Throws for an integer that may have lost digits when it was read, or that would lose them on the server. */
function checkIntegers(root: unknown): void {
  const seen = new Set<object>();
  const pending: [value: unknown, path: string][] = [[root, '']];
  for (let next = pending.pop(); next; next = pending.pop()) {
    const [value, path] = next;
    const problem = integerProblem(value);
    if (problem) throw new KubeError('INVALID_ARGUMENT', `Cannot write ${path.replace(/^\./, '')}: ${problem}`);
    if (typeof value !== 'object' || value === null || seen.has(value)) continue;
    seen.add(value);
    for (const [key, member] of Object.entries(value)) pending.push([member, path + stepTo(key, value)]);
  }
}

function integerProblem(value: unknown): string | undefined {
  if (typeof value === 'bigint' && BigInt.asIntN(64, value) !== value) return 'it does not fit in 64 bits';
  if (typeof value !== 'number' || !(Math.abs(value) > Number.MAX_SAFE_INTEGER && Math.abs(value) <= INT64_LIMIT)) {
    return undefined;
  }
  return 'a number of 2^53 or more may have lost its last digits. Give it as a bigint, or patch only the other fields';
}

function stepTo(key: string, parent: object): string {
  if (Array.isArray(parent)) return `[${key}]`;
  return /^[\w-]+$/.test(key) ? `.${key}` : `[${JSON.stringify(key)}]`;
}
