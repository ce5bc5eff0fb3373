import { KubeError } from '../../../base/errors/index.js';
import { BinaryAnswer, checkFrameSize, type Decoded } from '../decoder.js';

/** Turns the bytes of one JSON value into that value. */
export type Parse = (bytes: Buffer) => Decoded;

/** Bytes become text only here, so a character that is split over two pieces stays whole. */
export const parseJson: Parse = (bytes) => ({ value: JSON.parse(bytes.toString()), isShared: false });

/** Collects the bytes of one JSON value, which may arrive in any number of pieces, and parses it. */
export class Frame {
  readonly #maxBytes: number;
  readonly #parse: Parse;
  #pieces: Buffer[] = [];
  #bytes = 0;

  constructor(maxBytes: number, parse = parseJson) {
    this.#maxBytes = maxBytes;
    this.#parse = parse;
  }

  /** Adds a piece. Throws as soon as the frame is past the limit, so memory stays bounded. */
  add(piece: Buffer): void {
    if (piece.length === 0) return;
    this.#bytes += piece.length;
    checkFrameSize(this.#bytes, this.#maxBytes);
    this.#pieces.push(piece);
  }

  /** The bytes so far. */
  peek(): Buffer {
    return this.#pieces.length === 1 ? (this.#pieces[0] as Buffer) : Buffer.concat(this.#pieces);
  }

  /** Parses the frame and starts the next. A blank frame gives `undefined`. */
  take(): Decoded | undefined {
    const bytes = this.peek();
    this.#pieces = [];
    this.#bytes = 0;
    try {
      return this.#parse(bytes);
    } catch {
      if (bytes.toString().trim() === '') return undefined;
      // The parser's own message quotes the text, which may be a Secret's.
      throw new (bytes.includes(0) ? BinaryAnswer : KubeError)(
        'PROTOCOL',
        'the answer is cut short or is not JSON. Is a proxy in the way?',
      );
    }
  }
}
