import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { equalJson, stringifyJson } from '../../src/base/formats/index.js';

const nested = (inner) => `${'{"a":['.repeat(5000)}${inner}${']}'.repeat(5000)}`;

describe('JSON values of any depth', () => {
  it('are written as JSON.stringify would write them', () => {
    const property = fc.property(fc.jsonValue(), (value) => {
      const text = nested(JSON.stringify(value));
      expect(stringifyJson(JSON.parse(text))).toBe(text);
    });
    fc.assert(property, { seed: 1, numRuns: 20 });
  });

  it('are compared by content, in any key order', () => {
    const equal = (a, b) => equalJson(JSON.parse(nested(a)), JSON.parse(nested(b)));
    expect(equal('{"x":1,"y":2}', '{"y":2,"x":1}')).toBe(true);
    expect(equal('{"x":1}', '{"x":1,"y":2}')).toBe(false);
    expect(equal('{"__proto__":{}}', '{"y":{}}')).toBe(false);
    expect(equal('[]', '{}')).toBe(false);
  });
});
