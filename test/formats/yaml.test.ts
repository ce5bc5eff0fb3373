import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parse, parseDocument, stringify } from 'yaml';
import { parseYaml } from '../../src/base/formats/yaml.js';

const text = fc.string({ unit: fc.constantFrom(...'ab "\'\\[]{}#:-|\n,', 'long words '), maxLength: 12 });
const { value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    text,
    fc.integer(),
    fc.array(tie('value'), { maxLength: 3 }),
    fc.dictionary(text, tie('value'), { maxKeys: 3, noNullPrototype: true }),
  ),
}));
const style = fc.record({
  collectionStyle: fc.constantFrom('block', 'flow'),
  defaultStringType: fc.constantFrom('PLAIN', 'QUOTE_DOUBLE', 'QUOTE_SINGLE'),
  indentSeq: fc.boolean(),
  lineWidth: fc.constantFrom(20, 80),
});

test('valid YAML keeps its meaning, however its quotes and brackets are spread over lines', () => {
  fc.assert(
    fc.property(value, value, style, (first, second, options) => {
      const written = [{ first, second }, [second, first]].map((one) =>
        stringify(one, { ...options, minContentWidth: 5 }),
      );
      // Some mixes of styles make the writer break its own rules.
      fc.pre(written.every((one) => parseDocument(one).errors.length === 0));
      const documents = parseYaml(written.join('---\n'), (line, problem) => new Error(`${line}: ${problem}`));
      expect(Array.from(documents, (document) => document.value)).toEqual(written.map((one) => parse(one)));
    }),
    { seed: 1, numRuns: 200 },
  );
});
