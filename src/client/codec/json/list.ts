import { KubeError } from '../../../base/errors/index.js';
import type { Decoded } from '../decoder.js';
import { Frame, type Parse } from './frame.js';
import { BACKSLASH, CLOSE_BRACE, CLOSE_BRACKET, COMMA, OPEN_BRACE, OPEN_BRACKET, QUOTE } from './punctuation.js';

/** Inside the list's own braces, and inside the brackets of one of its fields. */
const ITEM_DEPTH = 2;

/**
 * Cuts a list into its items as the bytes arrive. It only finds the boundaries: every byte but the commas between
 * items is parsed, as part of an item or of the envelope around them.
 */
export class ListSplitter {
  readonly #envelope: Frame;
  readonly #item: Frame;
  readonly #onItem: (item: Decoded) => void;
  #depth = 0;
  #inString = false;
  /** 1 if the last chunk ended in the backslash of an escape. */
  #skip = 0;
  #inItems = false;
  #hasItems = false;

  constructor(maxFrameBytes: number, parseItem: Parse, onItem: (item: Decoded) => void) {
    this.#envelope = new Frame(maxFrameBytes);
    this.#item = new Frame(maxFrameBytes, parseItem);
    this.#onItem = onItem;
  }

  /** Reads the next bytes, and hands over each item that they complete. */
  push(chunk: Buffer): void {
    let start = 0;
    for (let at = this.#nextBoundary(chunk, this.#skip); at >= 0; at = this.#nextBoundary(chunk, at + 1)) {
      const byte = chunk[at];
      if (this.#inItems) {
        this.#item.add(chunk.subarray(start, at));
        this.#inItems = byte === COMMA;
        this.#endItem();
        start = this.#inItems ? at + 1 : at;
      } else if (byte === OPEN_BRACKET) {
        this.#envelope.add(chunk.subarray(start, at + 1));
        this.#inItems = /[{,]\s*"items"\s*:\s*\[$/.test(this.#envelope.peek().toString());
        start = at + 1;
      }
    }
    (this.#inItems ? this.#item : this.#envelope).add(chunk.subarray(start));
  }

  /** The list without its items. Throws if it is incomplete. */
  end(): unknown {
    return this.#envelope.take()?.value;
  }

  #endItem(): void {
    const item = this.#item.take();
    if (item) this.#onItem(item);
    else if (this.#inItems || this.#hasItems) throw new KubeError('PROTOCOL', 'the list has a gap among its items');
    this.#hasItems = true;
  }

  /** The position of the next bracket that opens or closes a field's value, or comma between its elements; or -1. */
  #nextBoundary(chunk: Buffer, from: number): number {
    let depth = this.#depth;
    let inString = this.#inString;
    let at = from;
    for (; at < chunk.length; at++) {
      const byte = chunk[at];
      if (inString) {
        if (byte === QUOTE) inString = false;
        else if (byte === BACKSLASH) at++;
      } else if (byte === QUOTE) inString = true;
      else if (byte === OPEN_BRACE || byte === OPEN_BRACKET) {
        if (++depth === ITEM_DEPTH) break;
      } else if (byte === CLOSE_BRACE || byte === CLOSE_BRACKET) {
        if (depth-- === ITEM_DEPTH) break;
      } else if (byte === COMMA && depth === ITEM_DEPTH) break;
    }
    this.#depth = depth;
    this.#inString = inString;
    this.#skip = Math.max(0, at - chunk.length);
    return at < chunk.length ? at : -1;
  }
}
