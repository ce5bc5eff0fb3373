import { Comparison } from '../comparison.js';
import type { Decoded } from '../decoder.js';
import { emptyObject, setKey } from '../objects.js';
import { textOf } from '../texts.js';
import { parseJson } from './frame.js';
import {
  BACKSLASH,
  CLOSE_BRACE,
  CLOSE_BRACKET,
  COLON,
  COMMA,
  OPEN_BRACE,
  OPEN_BRACKET,
  QUOTE,
  SPACE,
} from './punctuation.js';

/** Bounds what the parser keeps of the last frame. */
const MAX_KEPT_BYTES = 256 * 1024;
const MAX_DEPTH = 64;
/** How many keys to look past, for the counterpart of a key whose predecessors have gone. */
const LOOKAHEAD = 8;
/** Where less than half of a frame is like the last one, `JSON.parse` is faster, and gets this many frames. */
const REST_FRAMES = 16;

/** A value, and how its text divides. */
interface Part {
  readonly bytes: number;
  readonly value: unknown;
  /** An array's elements, or an object's keys and values in turn. One byte of punctuation precedes each. */
  readonly parts: readonly Part[];
}

const NO_PARTS: readonly Part[] = [];

/**
 * Parses the items of a list by their difference from the one before. Neighbours are mostly the same bytes, and
 * wherever the bytes are the same, the frozen value from last time is used again, unparsed and uncopied.
 *
 * It only finds the boundaries of what differs: each number, and each string with an escape, is still read by
 * `JSON.parse`, and so is any frame that is not plain, compact JSON.
 */
export class DeltaParser {
  readonly #reader = new Reader();
  #last: Part | undefined;
  readonly #restFrames: number;
  #resting = 0;

  constructor({ restFrames = REST_FRAMES } = {}) {
    this.#restFrames = restFrames;
  }

  /** Gives what `JSON.parse` gives, and throws where it throws. */
  readonly parse = (bytes: Buffer): Decoded => {
    if (this.#resting-- > 0 || bytes.length > MAX_KEPT_BYTES) return parseJson(bytes);
    try {
      const root = this.#reader.readAll(bytes, this.#last);
      this.#resting = this.#last && this.#reader.reusedBytes < bytes.length / 2 ? this.#restFrames : 0;
      this.#last = root;
      return { value: root.value, isShared: true };
    } catch {
      this.#resting = this.#restFrames;
      this.#last = undefined;
      return parseJson(bytes);
    }
  };
}

/** Reads each frame beside the last. Throughout, `like` is the counterpart of a value there, and `likeAt` its offset. */
class Reader {
  readonly #comparison = new Comparison();
  /** The parts of the arrays and objects that are under way. An array for each would grow, and leave much garbage. */
  readonly #stack: Part[] = [];
  #top = 0;
  #bytes: Buffer = Buffer.alloc(0);
  #at = 0;
  reusedBytes = 0;

  readAll(bytes: Buffer, like: Part | undefined): Part {
    this.#comparison.next(bytes);
    this.#bytes = bytes;
    this.#at = this.#top = this.reusedBytes = 0;
    const root = this.#read(like, 0, 0);
    expect(this.#at === this.#bytes.length);
    return root;
  }

  #read(like: Part | undefined, likeAt: number, depth: number): Part {
    // One byte more, or the number 12 would pass for a 1.
    if (like && this.#comparison.matches(this.#at, likeAt, like.bytes + 1)) {
      this.#at += like.bytes;
      this.reusedBytes += like.bytes;
      return like;
    }
    expect(depth < MAX_DEPTH);
    const first = this.#bytes[this.#at];
    if (first === OPEN_BRACE) return this.#readObject(like?.parts ?? NO_PARTS, likeAt + 1, depth + 1);
    if (first === OPEN_BRACKET) return this.#readArray(like?.parts ?? NO_PARTS, likeAt + 1, depth + 1);
    return this.#readScalar();
  }

  #readArray(likes: readonly Part[], likeAt: number, depth: number): Part {
    const start = this.#at++;
    const base = this.#top;
    while (!this.#skip(CLOSE_BRACKET)) {
      expect(this.#top === base || this.#skip(COMMA));
      const like = likes[this.#top - base];
      this.#push(this.#read(like, likeAt, depth));
      likeAt += span(like);
    }
    const parts = this.#popFrom(base);
    return { bytes: this.#at - start, value: Object.freeze(parts.map(({ value }) => value)), parts };
  }

  #readObject(likes: readonly Part[], likeAt: number, depth: number): Part {
    const start = this.#at++;
    const base = this.#top;
    let next = 0;
    while (!this.#skip(CLOSE_BRACE)) {
      expect(this.#top === base || this.#skip(COMMA));
      const key = this.#read(likes[next], likeAt, depth);
      expect(typeof key.value === 'string' && this.#skip(COLON));
      const found = indexOfKey(likes, next, key.value);
      while (next < found) likeAt += span(likes[next++]);
      // A key that is new may stand in for the one in its place, as in managedFields, so that value is tried too.
      this.#push(key);
      this.#push(this.#read(likes[next + 1], likeAt + span(likes[next]), depth));
      if (found >= 0) likeAt += span(likes[next++]) + span(likes[next++]);
    }
    const parts = this.#popFrom(base);
    return { bytes: this.#at - start, value: objectOf(parts), parts };
  }

  #push(part: Part): void {
    this.#stack[this.#top++] = part;
  }

  #popFrom(base: number): Part[] {
    const parts = this.#stack.slice(base, this.#top);
    this.#top = base;
    return parts;
  }

  #readScalar(): Part {
    const bytes = this.#bytes;
    const start = this.#at;
    let at = start;
    let isPlainText = bytes[at] === QUOTE;
    if (isPlainText) {
      for (at++; bytes[at] !== QUOTE; at++) {
        const byte = bytes[at] as number;
        expect(byte >= SPACE);
        if (byte !== BACKSLASH) continue;
        isPlainText = false;
        at++;
      }
      at++;
    } else {
      while (at < bytes.length && bytes[at] !== COMMA && bytes[at] !== CLOSE_BRACE && bytes[at] !== CLOSE_BRACKET) at++;
    }
    this.#at = at;
    const value: unknown = isPlainText
      ? textOf(bytes, start + 1, at - 1)
      : JSON.parse(bytes.toString('utf8', start, at));
    return { bytes: at - start, value, parts: NO_PARTS };
  }

  #skip(byte: number): boolean {
    if (this.#bytes[this.#at] !== byte) return false;
    this.#at++;
    return true;
  }
}

function expect(holds: boolean): void {
  if (!holds) throw new SyntaxError('not compact JSON');
}

/** From the start of a part to the start of the next. */
function span(part: Part | undefined): number {
  return part ? part.bytes + 1 : 0;
}

function indexOfKey(parts: readonly Part[], from: number, key: unknown): number {
  const end = Math.min(parts.length, from + 2 * LOOKAHEAD);
  for (let index = from; index < end; index += 2) if (parts[index]?.value === key) return index;
  return -1;
}

function objectOf(parts: readonly Part[]): object {
  const object = emptyObject(parts.length / 2);
  for (let index = 0; index < parts.length; index += 2)
    setKey(object, parts[index]?.value as string, parts[index + 1]?.value);
  return Object.freeze(object);
}
