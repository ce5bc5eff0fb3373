import type { Decoder } from '../decoder.js';
import { DeltaParser } from './delta.js';
import { Frame, parseJson, type Parse } from './frame.js';
import { ListSplitter } from './list.js';
import { NEWLINE } from './punctuation.js';

const ADDED = Buffer.from('{"type":"ADDED"');

/** The decoder for JSON. It holds at most one object of up to `maxFrameBytes` at a time, and one small one before it. */
export function jsonDecoder(maxFrameBytes: number): Decoder {
  return {
    mediaType: 'application/json',

    value(body) {
      const frame = new Frame(maxFrameBytes);
      frame.add(body);
      return frame.take()?.value;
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
          if (event) yield event;
        }
        line.add(chunk.subarray(start));
      }
      const last = line.take();
      if (last) yield last;
    },
  };
}

/** New objects come in the order of their names or of their creation, so each is like the last. Changes come in any. */
function additionsByDelta(): Parse {
  const delta = new DeltaParser();
  return (bytes) => (ADDED.equals(bytes.subarray(0, ADDED.length)) ? delta.parse(bytes) : parseJson(bytes));
}
