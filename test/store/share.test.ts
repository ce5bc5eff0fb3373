import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { share } from '../../src/caches/store/index.js';
import { isDeeplyFrozen, json, observed } from '../support/json.js';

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
