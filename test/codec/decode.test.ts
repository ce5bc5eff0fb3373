import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { jsonDecoder } from '../../src/client/codec/index.js';

const decoder = jsonDecoder(1 << 20);

async function* split(text, cuts = []) {
  const bytes = Buffer.from(text);
  const points = [0, ...cuts.map((cut) => cut % (bytes.length + 1)).sort((a, b) => a - b), bytes.length];
  for (let i = 1; i < points.length; i++) yield bytes.subarray(points[i - 1], points[i]);
}

async function events(body, using = decoder) {
  const all = [];
  for await (const event of using.events(body)) all.push(event.value);
  return all;
}

async function list(body, using = decoder) {
  const items = [];
  const envelope = await using.list(body, (item) => items.push(item.value));
  return { ...envelope, items };
}

const tricky = fc.string({ unit: fc.constantFrom('"', '\\', '{', '}', '[', ']', ',', '\n', 'é', '😀', '"items":[') });
const value = fc.oneof(
  fc.jsonValue({ stringUnit: 'grapheme', maxDepth: 3 }),
  tricky,
  fc.dictionary(tricky, fc.array(tricky)),
);
const cuts = fc.array(fc.nat(), { size: 'large' });
const plain = (anything) => JSON.parse(JSON.stringify(anything));

describe('the JSON decoder', () => {
  it('gives the same events for any split of the bytes', async () => {
    const property = fc.asyncProperty(
      fc.array(value),
      fc.constantFrom('\n', '\r\n', '\n\n'),
      cuts,
      async (values, end, at) => {
        const text = values.map((one) => JSON.stringify(one) + end).join('');
        expect(await events(split(text, at))).toEqual(plain(values));
      },
    );
    await fc.assert(property, { seed: 1, numRuns: 300 });
  });

  it('gives the same list for any split of the bytes, wherever the items stand', async () => {
    const property = fc.asyncProperty(
      fc.array(value),
      value,
      value,
      fc.nat(2),
      cuts,
      async (items, before, after, indent, at) => {
        const whole = { before, nested: { items: [1] }, 'not"items': [2], items, after };
        expect(await list(split(JSON.stringify(whole, null, indent), at))).toEqual(plain(whole));
      },
    );
    await fc.assert(property, { seed: 1, numRuns: 300 });
  });

  it('never takes a list that is cut short for a whole one', async () => {
    const text = '{"kind":"List","items":[{"a":"]}"},{"b":[1,2]}],"metadata":{}}';
    for (let length = 1; length < text.length; length++) {
      await expect(list(split(text.slice(0, length))), text.slice(0, length)).rejects.toMatchObject({
        code: 'PROTOCOL',
      });
    }
  });

  it.each(['{"items":[{},,{}]}', '{"items":[{},]}', '{"items":[{}{}]}', '{"items":[{}}}', '{"items":[]}x'])(
    'refuses the malformed list %s',
    async (text) => {
      await expect(list(split(text))).rejects.toMatchObject({ code: 'PROTOCOL' });
    },
  );

  it('does not quote what it cannot parse', async () => {
    const error = await events(split('{"password":"hunter2" oops}\n')).catch((thrown) => thrown);
    expect(error.code).toBe('PROTOCOL');
    expect(`${error.message} ${error.cause}`).not.toContain('hunter2');
  });

  it('stops reading an endless frame as soon as it is past the limit', async () => {
    let bytes;
    async function* endless(start) {
      yield Buffer.from(start);
      for (bytes = 0; bytes < 1e6; bytes += 100) yield Buffer.alloc(100, 'x');
    }
    const small = jsonDecoder(1000);
    const reads = [() => events(endless('"'), small), () => list(endless('{"items":["'), small)];
    for (const read of reads) {
      await expect(read()).rejects.toMatchObject({ code: 'FRAME_TOO_LARGE' });
      expect(bytes).toBeLessThanOrEqual(1000);
    }
  });

  it('applies the limit to each item, and not to the whole list', async () => {
    const items = Array.from({ length: 500 }, (_, index) => ({ index }));
    expect(await list(split(JSON.stringify({ items })), jsonDecoder(100))).toEqual({ items });
  });
});
