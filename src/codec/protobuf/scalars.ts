// The values that are not structs in JSON, each as Go would have written it there.
import { isUtf8 } from 'node:buffer';
import { LRUCache } from 'lru-cache';
import { KubeError } from '../../errors/index.js';
import { freezeDeep } from '../../formats/index.js';
import { DeltaParser } from '../json/delta.js';
import type { Scalar } from './schema.js';
import { formatTime } from './time.js';
import { expect, type Cursor } from './wire.js';

/** Short texts recur all over a list (nodes, addresses), and so are held once. `count` is a power of two. */
const SHORT_TEXTS = { length: 32, count: 16_384 };
/** Entries of managedFields that begin with the same bytes are most likely of the same manager. */
const MANAGERS = { prefixBytes: 24, count: 8 };

/** By a hash of their bytes. One that has the place of another replaces it. */
const shortTexts = new Array<string>(SHORT_TEXTS.count).fill('');

/** Reads the scalars of one response. Throughout, `like` is a value to use again if it is equal. */
export class ScalarReader {
  #jsonParsers: LRUCache<string, DeltaParser> | undefined;

  /** Reads the value that follows a tag, and ends by `limit`. */
  read(type: Scalar, wire: Cursor, limit: number, like: unknown): unknown {
    if (type === 'int') return wire.int();
    if (type === 'bool') return readBool(wire.int());
    const end = wire.endOfValue(limit);
    if (type === 'string') return readText(wire, end, like);
    const value = this.#readContent(type, wire, end, like);
    expect(wire.at === end);
    return value === like ? like : value;
  }

  #readContent(type: Exclude<Scalar, 'int' | 'bool' | 'string'>, wire: Cursor, end: number, like: unknown): unknown {
    switch (type) {
      case 'bytes':
        return wire.bytes.toString('base64', wire.at, (wire.at = end));
      case 'quantity':
        return readText(wire, wire.enter(1, end), like);
      case 'intOrString': {
        const isText = readBool(wire.intField(1));
        const number = wire.intField(2);
        const text = readText(wire, wire.enter(3, end), like);
        expect(isText ? number === 0 : text === '');
        return isText ? text : number;
      }
      case 'time':
      case 'microTime': {
        if (wire.at === end) return null;
        const time = formatTime(wire.intField(1));
        const nanos = wire.intField(2);
        expect(type === 'time' ? nanos === 0 : nanos >= 0 && nanos < 1e9);
        return type === 'time' ? time : `${time.slice(0, -1)}.${String(nanos).padStart(9, '0').slice(0, 6)}Z`;
      }
      case 'json': {
        if (wire.at === end) return null;
        const textEnd = wire.enter(1, end);
        return this.#parseJson(wire.bytes.subarray(wire.at, (wire.at = textEnd)), like);
      }
    }
  }

  /** managedFields is JSON within protobuf, and nearly half of a pod. It too is read by its difference from the last. */
  #parseJson(bytes: Buffer, like: unknown): unknown {
    checkUtf8(bytes);
    if (like !== undefined && JSON.stringify(like) === bytes.toString()) return like;
    const prefix = bytes.toString('latin1', 0, MANAGERS.prefixBytes);
    this.#jsonParsers ??= new LRUCache({ max: MANAGERS.count, memoMethod: () => new DeltaParser({ restFrames: 0 }) });
    try {
      const { value, isShared } = this.#jsonParsers.memo(prefix).parse(bytes);
      return isShared ? value : freezeDeep(value);
    } catch {
      throw new KubeError('PROTOCOL', 'managedFields is not JSON');
    }
  }
}

function readBool(number: number): boolean {
  expect(number === 0 || number === 1);
  return number === 1;
}

/** Reads the text up to `end`. */
export function readText(wire: Cursor, end: number, like?: unknown): string {
  const { bytes, at: start } = wire;
  wire.at = end;
  if (typeof like === 'string' && spells(bytes, start, end, like)) return like;
  if (end - start > SHORT_TEXTS.length) {
    const text = decodeUtf8(bytes, start, end);
    return text === like ? like : text;
  }
  let hash = 0;
  for (let at = start; at < end; at++) hash = (Math.imul(hash, 31) + (bytes[at] as number)) | 0;
  const place = (hash ^ (hash >>> 14)) & (SHORT_TEXTS.count - 1);
  const known = shortTexts[place] as string;
  return spells(bytes, start, end, known) ? known : (shortTexts[place] = decodeUtf8(bytes, start, end));
}

/** Whether the bytes are ASCII, and those of `text`. */
function spells(bytes: Buffer, start: number, end: number, text: string): boolean {
  if (text.length !== end - start) return false;
  for (let at = end - 1; at >= start; at--) {
    const byte = bytes[at] as number;
    if (byte >= 0x80 || byte !== text.charCodeAt(at - start)) return false;
  }
  return true;
}

function decodeUtf8(bytes: Buffer, start: number, end: number): string {
  const text = bytes.toString(undefined, start, end);
  if (text.includes('\ufffd')) checkUtf8(bytes.subarray(start, end));
  return text;
}

/** Go and Node replace bad bytes in different ways. */
function checkUtf8(bytes: Buffer): void {
  if (!isUtf8(bytes)) throw new KubeError('PROTOCOL', 'a text is not UTF-8');
}
