import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { share } from '../../src/store/index.js';

// Few keys and few values, so that neighbours are often nearly equal.
const { json } = fc.letrec((tie) => ({
  json: fc.oneof(
    { maxDepth: 4 },
    fc.constantFrom('null', 'true', '0', '-0', '1', '"1"', '""', '"a"', '[]', '{}'),
    fc.array(tie('json'), { maxLength: 3 }).map((items) => `[${items.join()}]`),
    fc
      .array(fc.tuple(fc.constantFrom('a', 'b', '0', '1', 'length', '__proto__', 'constructor'), tie('json')), {
        maxLength: 3,
      })
      .map((members) => `{${members.map(([key, value]) => `"${key}":${value}`).join()}}`),
  ),
}));

/** Everything that can be observed of a value: key order, the sign of zero, and prototypes. */
const observed = (value) =>
  typeof value === 'object' && value
    ? [Object.getPrototypeOf(value).constructor.name, Object.entries(value).map(([key, part]) => [key, observed(part)])]
    : value;
const isDeeplyFrozen = (value) =>
  typeof value !== 'object' || !value || (Object.isFrozen(value) && Object.values(value).every(isDeeplyFrozen));

describe('sharing', () => {
  it('gives what JSON.parse gives, deeply frozen, for any JSON and whatever came before it', () => {
    const property = fc.property(fc.array(fc.oneof(json, fc.json()), { minLength: 2 }), (texts) => {
      let last;
      const results = texts.map((text) => (last = share(JSON.parse(text), last)));
      expect(results.map(observed)).toEqual(texts.map((text) => observed(JSON.parse(text))));
      expect(results.every(isDeeplyFrozen)).toBe(true);
    });
    fc.assert(property, { seed: 1, numRuns: 1000 });
  });

  it('reuses equal parts, but not those whose keys are in another order', () => {
    const first = share(JSON.parse('{"same":{"a":[1]},"order":{"a":1,"b":2},"name":"x"}'), undefined);
    const second = share(JSON.parse('{"same":{"a":[1]},"order":{"b":2,"a":1},"name":"y"}'), first);
    expect(second.same).toBe(first.same);
    expect(Object.keys(second.order)).toEqual(['b', 'a']);
  });
});
