// Kubernetes has integers of 64 bits, and a JavaScript number is exact only below 2^53. The library has one rule for the
// rest: such an integer is exact as a bigint, and as a number it is never written, since it may have been rounded.
import { randomUUID } from 'node:crypto';
import { KubeError, messageOf } from '../errors/index.js';
import { stringifyWithBigInts, type JsonObject } from './json.js';

const INT64 = { min: -(2n ** 63n), max: 2n ** 63n - 1n };
/** Most texts have no such number, and this finds that out quickly. */
const LONG_NUMBER = /[:,[]\s*-?\d(\d{15}|[\d.]*e\+?1[5-8]\b)/i;

/** Whether a number may be an int64 that lost its last digits. The server keeps a still larger one as a float, too. */
export function isInexact(value: unknown): boolean {
  return typeof value === 'number' && Math.abs(value) > Number.MAX_SAFE_INTEGER && Math.abs(value) <= 2 ** 63;
}

/** The nearest int64. Tools that round print its limits as ±9223372036854776000, and many a CRD has been through one. */
export function nearestInt64(value: bigint): bigint {
  return value < INT64.min ? INT64.min : value > INT64.max ? INT64.max : value;
}

/** `JSON.parse`, except that each integer which it would round becomes a bigint. */
export function parseExactly(json: string): unknown {
  const root: JsonObject = { value: JSON.parse(json) };
  if (!LONG_NUMBER.test(json)) return root.value;

  // Node 20 does not tell a reviver the digits that it read, so they pass through the parser as marked strings.
  const mark = randomUUID();
  let isInString = false;
  const marked = json.replace(/\\.|"|-?\d[\d.e+-]*/gi, (token) => {
    if (token === '"') isInString = !isInString;
    if (isInString || !isInexact(Number(token))) return token;
    return `"${mark}${BigInt(/[.e]/i.test(token) ? Number(token) : token).toString()}"`;
  });
  root.value = JSON.parse(marked);
  for (const { parent, key, value } of membersOf(root)) {
    if (typeof value !== 'string' || !value.startsWith(mark)) continue;
    parent[key] = nearestInt64(BigInt(value.slice(mark.length)));
  }
  return root.value;
}

/** JSON in which every integer has the digits that were meant. Throws, with its path, for one that may not have. */
export function stringifyExactly(root: unknown): string {
  let json: string;
  try {
    json = stringifyWithBigInts(root);
  } catch (error) {
    throw new KubeError('INVALID_ARGUMENT', `The object cannot be written as JSON: ${messageOf(error)}`);
  }
  if (!LONG_NUMBER.test(json)) return json;
  for (const { value, path } of membersOf(root as object)) {
    const refusal = (problem: string): KubeError =>
      new KubeError('INVALID_ARGUMENT', `Cannot write ${path.replace(/^\./, '')}: ${problem}`);
    if (typeof value === 'bigint' && nearestInt64(value) !== value) throw refusal('it does not fit in 64 bits');
    if (!isInexact(value)) continue;
    const cure = 'Give it as a bigint, or patch only the other fields';
    throw refusal(`a number of 2^53 or more may have lost its last digits. ${cure}`);
  }
  return json;
}

/** Every value within `root`, at any depth. */
function* membersOf(root: object): Generator<{ parent: JsonObject; key: string; value: unknown; path: string }> {
  const paths = new Map([[root as JsonObject, '']]);
  for (const [parent, parentPath] of paths) {
    for (const [key, value] of Object.entries(parent)) {
      const step = Array.isArray(parent) ? `[${key}]` : /^[\w-]+$/.test(key) ? `.${key}` : `[${JSON.stringify(key)}]`;
      const path = parentPath + step;
      yield { parent, key, value, path };
      if (typeof value === 'object' && value !== null) paths.set(value as JsonObject, path);
    }
  }
}
