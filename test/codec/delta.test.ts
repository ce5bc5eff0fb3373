import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { DeltaParser } from '../../src/client/codec/json/delta.js';
import { isDeeplyFrozen, json, observed } from '../support/json.js';

/** Most of each frame stays the same, as in a list. Otherwise the parser would hand over to `JSON.parse`. */
const frame = (text) => `{"before":"${'x'.repeat(2000)}","body":${text},"after":[1,{"a":2}]}`;

function deltaParse() {
  const { parse } = new DeltaParser();
  return (bytes) => {
    const { value, isShared } = parse(bytes);
    if (isShared) expect(isDeeplyFrozen(value)).toBe(true);
    return value;
  };
}

function outcome(parse, bytes) {
  try {
    return observed(parse(bytes));
  } catch (error) {
    return error.name;
  }
}

describe('parsing by difference', () => {
  it('gives what JSON.parse gives, deeply frozen, for any JSON and whatever came before it', () => {
    const property = fc.property(fc.array(fc.oneof(json, fc.json({ maxDepth: 2 })), { minLength: 2 }), (bodies) => {
      const texts = bodies.filter(({ length }) => length < 1000).map(frame);
      const parse = deltaParse();
      const results = texts.map((text) => parse(Buffer.from(text)));
      expect(results.map(observed)).toEqual(texts.map((text) => observed(JSON.parse(text))));
      expect(results.every(isDeeplyFrozen)).toBe(true);
    });
    fc.assert(property, { seed: 1, numRuns: 500 });
  });

  it('agrees with JSON.parse on a frame that differs from the last by any edit, valid or not', () => {
    const edit = fc.record({
      at: fc.nat(),
      cut: fc.nat(3),
      bytes: fc.array(fc.constantFrom(...Buffer.from('{}[],:"\\ 12ae-\n'), 0xc3, 0xff), { maxLength: 2 }),
    });
    const property = fc.property(json, json, edit, (first, second, { at, cut, bytes }) => {
      const last = Buffer.from(`{"a":${first},"b":[${second},${first}]}`);
      const start = at % (last.length + 1);
      const edited = Buffer.concat([last.subarray(0, start), Buffer.from(bytes), last.subarray(start + cut)]);
      const parse = deltaParse();
      parse(last);
      expect(outcome(parse, edited)).toEqual(outcome((text) => JSON.parse(text.toString()), edited));
    });
    fc.assert(property, { seed: 1, numRuns: 5000 });
  });

  it('reuses what has not changed, past keys that came, went or were renamed', () => {
    const parse = deltaParse();
    const first = parse(Buffer.from(frame('{"gone":1,"a":{"x":[1]},"old":{"y":2},"b":{"z":3},"n":1}'))).body;
    const second = parse(Buffer.from(frame('{"a":{"x":[1]},"new":{"y":2},"more":0,"b":{"z":3},"n":12}'))).body;
    expect(second).toEqual({ a: { x: [1] }, new: { y: 2 }, more: 0, b: { z: 3 }, n: 12 });
    expect([second.a === first.a, second.new === first.old, second.b === first.b]).toEqual([true, true, true]);
  });

  it('keeps a key with an escape apart from an earlier one with a backslash, as JSON.parse of Node 24.16 does not', () => {
    const parse = deltaParse();
    parse(Buffer.from(frame(String.raw`{"z":1,"\\":1}`)));
    const { body } = parse(Buffer.from(frame(String.raw`{"z":1,"\n":2}`)));
    expect(Object.entries(body)).toEqual([
      ['z', 1],
      ['\n', 2],
    ]);
  });

  it('reads a frame that is too deep for it', () => {
    const value = deltaParse()(Buffer.from(`${'['.repeat(10_000)}${']'.repeat(10_000)}`));
    let depth = 0;
    for (let part = value; part; part = part[0]) depth++;
    expect(depth).toBe(10_000);
  });
});
