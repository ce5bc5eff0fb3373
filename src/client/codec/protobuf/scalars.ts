// The values that are not structs in JSON, each as Go would have written it there.
import { isUtf8 } from 'node:buffer';
import { KubeError } from '../../../base/errors/index.js';
import { spells, textOf } from '../texts.js';
import { FieldsV1Reader } from './fields-v1.js';
import type { Scalar } from './schema.js';
import { formatTime, withMicroseconds } from './time.js';
import { expect, type Cursor } from './wire.js';

/** Reads the scalars of one response. Throughout, `like` is a value to use again if it is equal. */
export class ScalarReader {
  #fieldsV1: FieldsV1Reader | undefined;

  /** Reads the value that follows a tag, and ends by `limit`. */
  read(type: Scalar, wire: Cursor, limit: number, like: unknown): unknown {
    if (type === 'int') return wire.int();
    if (type === 'bool') return readBool(wire.int());
    const end = wire.endOfValue(limit);
    if (type === 'string') return readText(wire, end, like);
    const value = this.#readContent(type, wire, end, like);
    expect(wire.at === end);
    // An equal string is still another copy in memory.
    return value === like ? like : value;
  }

  #readContent(type: Exclude<Scalar, 'int' | 'bool' | 'string'>, wire: Cursor, end: number, like: unknown): unknown {
    switch (type) {
      case 'bytes': {
        const start = wire.at;
        wire.at = end;
        return wire.bytes.toString('base64', start, end);
      }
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
        if (type === 'microTime') return withMicroseconds(time, nanos);
        expect(nanos === 0);
        return time;
      }
      case 'json': {
        if (wire.at === end) return null;
        const bytes = wire.bytesField(1, end);
        checkUtf8(bytes);
        return (this.#fieldsV1 ??= new FieldsV1Reader()).read(bytes, like);
      }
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
  const text = textOf(bytes, start, end);
  if (text.includes('\ufffd')) checkUtf8(bytes.subarray(start, end));
  return text === like ? like : text;
}

/** Go and Node replace bad bytes in different ways. */
function checkUtf8(bytes: Buffer): void {
  if (!isUtf8(bytes)) throw new KubeError('PROTOCOL', 'a text is not UTF-8');
}
