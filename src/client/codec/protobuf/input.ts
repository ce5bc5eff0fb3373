import { KubeError } from '../../../base/errors/index.js';
import { checkFrameSize } from '../decoder.js';
import { expect, tagOf } from './wire.js';

/** A longer length would not be exact as a number. */
const MAX_LENGTH_BYTES = 7;

/** The body of a response, read in pieces of known lengths. It holds only bytes that have arrived, whatever a length claims. */
export class Input {
  readonly #chunks: AsyncIterator<Buffer>;
  readonly #maxFrameBytes: number;
  #chunk: Buffer = Buffer.alloc(0);
  #at = 0;
  /** How many bytes have been taken. */
  position = 0;

  constructor(body: AsyncIterable<Buffer>, maxFrameBytes: number) {
    this.#chunks = body[Symbol.asyncIterator]();
    this.#maxFrameBytes = maxFrameBytes;
  }

  /** Waits for another byte. Resolves to false if the body ends instead. */
  async hasMore(): Promise<boolean> {
    while (this.#at === this.#chunk.length) {
      const next = await this.#chunks.next();
      if (next.done) return false;
      this.#chunk = next.value;
      this.#at = 0;
    }
    return true;
  }

  /** The next `length` bytes, if they have arrived. Most have, and need no `await`. */
  takeAtHand(length: number): Buffer | undefined {
    checkFrameSize(length, this.#maxFrameBytes);
    if (this.#at + length > this.#chunk.length) return undefined;
    this.position += length;
    return this.#chunk.subarray(this.#at, (this.#at += length));
  }

  /** The next `length` bytes. */
  async take(length: number): Promise<Buffer> {
    const atHand = this.takeAtHand(length);
    if (atHand) return atHand;
    this.position += length;
    const pieces: Buffer[] = [];
    for (let missing = length; missing > 0;) {
      if (!(await this.hasMore())) throw new KubeError('PROTOCOL', 'the answer is cut short. Is a proxy in the way?');
      const piece = this.#chunk.subarray(this.#at, this.#at + missing);
      pieces.push(piece);
      this.#at += piece.length;
      missing -= piece.length;
    }
    return Buffer.concat(pieces);
  }

  /** Reads up to the content of the field that must come next, and resolves to its length. */
  async enter(number: number): Promise<number> {
    expect((this.#byteAtHand() ?? (await this.#byteToCome())) === tagOf(number));
    let length = 0;
    for (let index = 0, byte = 0x80; byte >= 0x80; index++) {
      expect(index < MAX_LENGTH_BYTES);
      byte = this.#byteAtHand() ?? (await this.#byteToCome());
      length += (byte & 0x7f) * 0x80 ** index;
    }
    return length;
  }

  /** The next byte, if it has arrived. */
  #byteAtHand(): number | undefined {
    if (this.#at === this.#chunk.length) return undefined;
    this.position++;
    return this.#chunk[this.#at++];
  }

  async #byteToCome(): Promise<number> {
    return (await this.take(1)).readUInt8();
  }
}
