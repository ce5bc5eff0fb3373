// The `fieldsV1` of managedFields is JSON within protobuf, and nearly half of a pod. It needs the same reuse as the rest.
import { LRUCache } from 'lru-cache';
import { KubeError } from '../../../base/errors/index.js';
import { freezeDeep, isObject } from '../../../base/formats/index.js';
import { DeltaParser } from '../json/delta.js';
import { BACKSLASH, CLOSE_BRACE, COLON, COMMA, OPEN_BRACE, QUOTE } from '../json/punctuation.js';

/** Entries that begin with the same bytes are most likely of the same manager. */
const MANAGERS = { prefixBytes: 24, count: 8 };
/** Keeps the recursion far from the stack's limit. What is deeper is parsed anew. */
const MAX_DEPTH = 64;
const DIFFERS = -1;

/** Reads the `fieldsV1` of one response, each by its difference from the last one of its manager. */
export class FieldsV1Reader {
  readonly #parsers = new LRUCache<string, DeltaParser>({
    max: MANAGERS.count,
    memoMethod: () => new DeltaParser({ restFrames: 0 }),
  });

  /** The deeply frozen value, which is `like` if that is equal. */
  read(bytes: Buffer, like: unknown): unknown {
    if (skipEqual(bytes, 0, like, 0) === bytes.length) return like;
    const parser = this.#parsers.memo(bytes.toString('latin1', 0, MANAGERS.prefixBytes));
    try {
      const { value, isShared } = parser.parse(bytes);
      return isShared ? value : freezeDeep(value);
    } catch {
      throw new KubeError('PROTOCOL', 'managedFields is not JSON');
    }
  }
}

/**
 * Where the JSON of `like` ends, if that is what stands at `at`, or else `DIFFERS`. It is quicker than `JSON.stringify`.
 * It knows only what a set of fields is usually made of: objects within objects, under keys in ASCII.
 */
function skipEqual(bytes: Buffer, at: number, like: unknown, depth: number): number {
  if (!isObject(like) || depth === MAX_DEPTH || bytes[at++] !== OPEN_BRACE) return DIFFERS;
  let isFirst = true;
  for (const key in like) {
    if ((!isFirst && bytes[at++] !== COMMA) || bytes[at++] !== QUOTE) return DIFFERS;
    isFirst = false;
    for (let index = 0; index < key.length; index++) {
      const code = key.charCodeAt(index);
      if (code < 0x20 || code >= 0x80) return DIFFERS;
      if ((code === QUOTE || code === BACKSLASH) && bytes[at++] !== BACKSLASH) return DIFFERS;
      if (bytes[at++] !== code) return DIFFERS;
    }
    if (bytes[at++] !== QUOTE || bytes[at++] !== COLON) return DIFFERS;
    at = skipEqual(bytes, at, like[key], depth + 1);
    if (at === DIFFERS) return DIFFERS;
  }
  return bytes[at] === CLOSE_BRACE ? at + 1 : DIFFERS;
}
