// Protobuf's wire format. A message is a run of fields. Each is a tag, and then a number, or a length and that many bytes.
import { KubeError } from '../../../base/errors/index.js';

/** The wire type of a field that is a number. */
export const VARINT = 0;
/** The wire type of a field that has a length. */
export const LENGTH_DELIMITED = 2;

/** The tag that precedes a field. */
export const tagOf = (number: number, wireType = LENGTH_DELIMITED): number => (number << 3) | wireType;

/** Throws unless the bytes are as Kubernetes writes them. */
export function expect(holds: boolean): asserts holds {
  if (!holds) throw new KubeError('PROTOCOL', 'the protobuf is malformed');
}

/** A position in the bytes of a message. It never reads past their end. */
export class Cursor {
  readonly bytes: Buffer;
  at = 0;

  constructor(bytes: Buffer) {
    this.bytes = bytes;
  }

  /** Reads a tag or a length. */
  uint(): number {
    const first = this.bytes[this.at] as number;
    if (first < 0x80) {
      this.at++;
      return first;
    }
    const value = this.int();
    // Go writes no more bytes than it needs.
    expect(value >= 0x80 && value < 2 ** 30 && this.bytes[this.at - 1] !== 0);
    return value | 0;
  }

  /** Reads a signed 64-bit integer. Beyond 2^53 it gives the nearest number, as `JSON.parse` does. */
  int(): number {
    const { bytes, at: start } = this;
    let value = 0;
    for (let scale = 1, byte = 0x80; byte >= 0x80; scale *= 0x80) {
      expect(this.at < bytes.length && this.at - start < 10);
      byte = bytes[this.at++] as number;
      value += (byte & 0x7f) * scale;
    }
    if (value <= Number.MAX_SAFE_INTEGER) return value;
    const exact = bytes.subarray(start, this.at).reduceRight((sum, byte) => (sum << 7n) | BigInt(byte & 0x7f), 0n);
    return Number(BigInt.asIntN(64, exact));
  }

  /** Reads a length, and returns where that many bytes end. That must not be past `limit`. */
  endOfValue(limit: number): number {
    const end = this.uint() + this.at;
    expect(end <= limit);
    return end;
  }

  /** Reads up to the content of the field that must come next, and returns where it ends. */
  enter(number: number, limit: number): number {
    expect(this.uint() === tagOf(number));
    return this.endOfValue(limit);
  }

  /** Reads the content of the field that must come next. */
  bytesField(number: number, limit: number): Buffer {
    const end = this.enter(number, limit);
    const content = this.bytes.subarray(this.at, end);
    this.at = end;
    return content;
  }

  /** Moves past bytes that must come next. */
  skipExactly(bytes: Buffer): void {
    for (const byte of bytes) expect(this.bytes[this.at++] === byte);
  }

  /** Reads the integer field that must come next. */
  intField(number: number): number {
    expect(this.uint() === tagOf(number, VARINT));
    return this.int();
  }

  /** Moves past the next tag if that is `tag`, and comes before `limit`. */
  skipTag(tag: number, limit: number): boolean {
    const start = this.at;
    if (start < limit && this.uint() === tag) return true;
    this.at = start;
    return false;
  }

  /** Moves from `from` to the first field that has `tag` or a higher one, or else to `end`. Returns where that is. */
  seek(tag: number, from: number, end: number): number {
    this.at = from;
    let start = from;
    for (let found; start < end && (found = this.uint()) < tag;) start = this.skipValue(found, end);
    return (this.at = start);
  }

  /** Moves past the value that follows `tag`, and returns where that is. */
  skipValue(tag: number, limit: number): number {
    if ((tag & 7) === VARINT) this.int();
    else this.at = this.endOfValue(limit);
    return this.at;
  }
}
