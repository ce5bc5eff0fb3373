import { readFileSync } from 'node:fs';
import { parseFieldSelector, parseLabelSelector } from 'kube-informers';
import { describe, expect, test } from 'vitest';

interface Case {
  selector: never;
  valid: boolean;
  canonical: string;
  requirements?: object[];
  matches: { labels?: never; fields?: never; result: boolean }[];
}

// Each file says which version of Kubernetes' own Go code decided its cases.
const casesOf = (file: string): Case[] =>
  JSON.parse(readFileSync(new URL(`vectors/${file}.json`, import.meta.url), 'utf8')).cases;

describe.each([
  ['label-selectors', parseLabelSelector],
  ['label-selector-objects', parseLabelSelector],
  ['field-selectors', parseFieldSelector],
])('%s', (file, parse) => {
  const cases = casesOf(file);

  test.each(cases.filter(({ valid }) => valid))('reads $selector as upstream does', (expected) => {
    const selector = parse(expected.selector);
    expect(selector.toString()).toBe(expected.canonical);
    if (parse === parseFieldSelector) expect(selector.requirements).toEqual(expected.requirements);
    const matches = expected.matches.map((one) => ({ ...one, result: selector.matches((one.labels ?? one.fields)!) }));
    expect(matches).toEqual(expected.matches);
  });

  test.each(cases.filter(({ valid }) => !valid))('refuses $selector', ({ selector }) => {
    expect(() => parse(selector)).toThrow(expect.objectContaining({ code: 'INVALID_SELECTOR' }));
  });
});
