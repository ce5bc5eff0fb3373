import fc from 'fast-check';
import { KubeError, parseFieldSelector, parseLabelSelector } from 'kube-informers';
import { describe, expect, test } from 'vitest';

const RUNS = { seed: 1, numRuns: 500 };

/** The selector, or nothing for input that is refused in the proper way. */
function attempt<T>(parse: (input: never) => T, input: unknown): T | undefined {
  try {
    return parse(input as never);
  } catch (error) {
    if (error instanceof KubeError && error.code === 'INVALID_SELECTOR') return undefined;
    throw error;
  }
}

const textOf = (...pieces: string[]) => fc.string({ unit: fc.constantFrom(...pieces), maxLength: 8 });

describe('label selectors', () => {
  // Few words, so that selectors and labels meet. Some are also keywords.
  const key = fc.constantFrom('a', 'b', 'in', 'example.com/a', 'constructor');
  const value = fc.constantFrom('', '1', 'x', 'notin');
  const labels = fc.dictionary(key, value, { maxKeys: 3 });
  const expression = fc.oneof(
    fc.record({ key, operator: fc.constantFrom('In', 'NotIn'), values: fc.uniqueArray(value, { minLength: 1 }) }),
    fc.record({ key, operator: fc.constantFrom('Exists', 'DoesNotExist') }),
  );
  const object = fc.record({ matchLabels: labels, matchExpressions: fc.array(expression, { maxLength: 2 }) });
  const text = textOf('a', 'b', '1', ',', '=', '!=', '==', '!', '>', ' in (', ' notin (', ')', ' ');

  test('parsing what was printed gives the same text and the same matches', () => {
    fc.assert(
      fc.property(fc.oneof(object, labels, text), fc.array(labels), (input, samples) => {
        const selector = typeof input === 'string' ? attempt(parseLabelSelector, input) : parseLabelSelector(input);
        fc.pre(selector !== undefined);
        const again = parseLabelSelector(selector.toString());
        expect(again.toString()).toBe(selector.toString());
        expect(samples.map(again.matches)).toEqual(samples.map(selector.matches));
      }),
      RUNS,
    );
  });

  test('a value in a map is refused, or selects exactly itself', () => {
    fc.assert(
      fc.property(textOf('a', 'b', '-', ',', '=', '!', ' ', ')'), (value) => {
        const printed = attempt(parseLabelSelector, { app: value })?.toString();
        fc.pre(printed !== undefined);
        const selector = parseLabelSelector(printed);
        expect([selector.matches({ app: value }), selector.matches({ app: `${value}a` })]).toEqual([true, false]);
      }),
      { ...RUNS, numRuns: 200 },
    );
  });
});

describe('field selectors', () => {
  const sorted = (requirements: readonly object[]) => requirements.map((one) => JSON.stringify(one)).sort();

  test('parsing what was printed gives the same requirements', () => {
    fc.assert(
      fc.property(textOf('a', 'b=', 'c!=', '=', ',', '\\,', '\\=', '\\\\', '!', ' ', 'é', '😀'), (text) => {
        const selector = attempt(parseFieldSelector, text);
        fc.pre(selector !== undefined);
        expect(sorted(parseFieldSelector(selector.toString()).requirements)).toEqual(sorted(selector.requirements));
      }),
      RUNS,
    );
  });

  test('any value in a map stays one value', () => {
    fc.assert(
      fc.property(fc.oneof(textOf('a', ',', '=', '!', '\\', '\n'), fc.string({ unit: 'binary' })), (value) => {
        const { requirements } = parseFieldSelector(parseFieldSelector({ 'metadata.name': value }).toString());
        expect(requirements).toEqual([{ field: 'metadata.name', operator: '=', value }]);
      }),
      RUNS,
    );
  });
});

describe.each([
  ['label', parseLabelSelector],
  ['field', parseFieldSelector],
])('any input gives a %s selector or the typed error', (_sort, parse) => {
  const isHandled = (input: unknown) =>
    ['string', 'undefined'].includes(typeof attempt<object>(parse, input)?.toString());

  test('values of any shape', () => {
    const key = fc.constantFrom(
      'matchLabels',
      'matchExpressions',
      'key',
      'operator',
      'values',
      'toString',
      '__proto__',
    );
    const values = [fc.constantFrom<unknown>('In', 'Exists', 'a', null, undefined, 1, 1n, Symbol('a')), fc.string()];
    const anything = fc.anything({ key, values, maxDepth: 3, maxKeys: 3, withMap: true, withNullPrototype: true });
    fc.assert(fc.property(fc.oneof(anything, fc.string({ unit: 'binary' })), isHandled), RUNS);
  });

  // Backtracking or recursion over this much text would not come back.
  test.each(['a', 'a-', 'a.', '(', '!', '=', '\\', ' ', 'a=b,'])('a long run of %j', (piece) => {
    const run = piece.repeat(200_000 / piece.length);
    for (const text of [run, `${run}/`, `a=${run}!`, `a in (${run})`]) expect(isHandled(text)).toBe(true);
  });
});
