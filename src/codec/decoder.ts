import { DeltaParser } from './json/delta.js';
import { Frame, parseJson, type Parse } from './json/frame.js';
import { ListSplitter } from './json/list.js';

/** What the reader of a list or watch can put up with. */
export interface DecodeOptions {
  /** Objects may come deeply frozen, and share parts with each other. That takes less time and memory. */
  readonly mayFreeze?: boolean | undefined;
}

/** Turns the bytes of a response into values, as they arrive. Nothing else in the library knows the wire format. */
export interface Decoder {
  /** The media type to ask for. */
  readonly mediaType: string;
  /** Reads a response that is one value. */
  value(body: AsyncIterable<Buffer>): Promise<unknown>;
  /** Reads a list, handing over its items one by one. Resolves to the list without them. */
  list(body: AsyncIterable<Buffer>, onItem: (item: unknown) => void, options?: DecodeOptions): Promise<unknown>;
  /** Reads the events of a watch. */
  events(body: AsyncIterable<Buffer>, options?: DecodeOptions): AsyncIterable<unknown>;
}

const NEWLINE = 0x0a;
const ADDED = Buffer.from('{"type":"ADDED"');

/** The decoder for JSON. It holds at most one object of up to `maxFrameBytes` at a time, and one small one before it. */
export function jsonDecoder(maxFrameBytes: number): Decoder {
  return {
    mediaType: 'application/json',

    async value(body) {
      const frame = new Frame(maxFrameBytes);
      for await (const chunk of body) frame.add(chunk);
      return frame.take();
    },

    async list(body, onItem, { mayFreeze } = {}) {
      const splitter = new ListSplitter(maxFrameBytes, mayFreeze ? new DeltaParser().parse : parseJson, onItem);
      for await (const chunk of body) splitter.push(chunk);
      return splitter.end();
    },

    async *events(body, { mayFreeze } = {}) {
      const line = new Frame(maxFrameBytes, mayFreeze ? additionsByDelta() : parseJson);
      for await (const chunk of body) {
        let start = 0;
        for (let end = chunk.indexOf(NEWLINE); end >= 0; end = chunk.indexOf(NEWLINE, start)) {
          line.add(chunk.subarray(start, end));
          start = end + 1;
          const event = line.take();
          if (event !== undefined) yield event;
        }
        line.add(chunk.subarray(start));
      }
      const last = line.take();
      if (last !== undefined) yield last;
    },
  };
}

/** New objects come in the order of their names or of their creation, so each is like the last. Changes come in any. */
function additionsByDelta(): Parse {
  const delta = new DeltaParser();
  return (bytes) => (ADDED.equals(bytes.subarray(0, ADDED.length)) ? delta.parse(bytes) : parseJson(bytes));
}
