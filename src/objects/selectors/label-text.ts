import { show } from '../../base/arguments/index.js';
import { labelRequirement, type LabelRequirement, type Operator } from './label-requirement.js';
import type { Reject } from './parsing.js';

/** A symbol or a word. Only these four characters are white space; any other is part of a word, and fails as one. */
const TOKEN = /[!=]=|[=!(),<>]|[^ \t\r\n=!(),<>]+/g;
const SYMBOL = /^[=!(),<>]/;
const OPERATORS: readonly Operator[] = ['=', '==', '!=', 'in', 'notin', '>', '<'];

/** Reads the requirements of a label selector in text form, such as `app=web,tier in (edge,core),!canary`. */
export function readLabelText(text: string, reject: Reject): LabelRequirement[] {
  const tokens: string[] = text.match(TOKEN) ?? [];
  let position = 0;

  const take = (token: string): boolean => tokens[position] === token && ++position > 0;
  const takeWord = (): string | undefined => (SYMBOL.test(tokens[position] ?? ',') ? undefined : tokens[position++]);
  const expected = (what: string): never => {
    const place = position === 0 ? 'at the start' : `after ${show(tokens[position - 1])}`;
    return reject(
      `expected ${what} ${place}, but found ${position < tokens.length ? show(tokens[position]) : 'nothing'}`,
    );
  };

  const readSet = (): string[] => {
    if (!take('(')) expected('"("');
    const values = new Set<string>();
    do values.add(takeWord() ?? '');
    while (take(','));
    return take(')') ? [...values] : expected('"," or ")"');
  };

  const readRequirement = (): LabelRequirement => {
    const isNegated = take('!');
    const key = takeWord() ?? expected('a label key');
    if (isNegated) return labelRequirement(key, '!', [], reject);
    if ((tokens[position] ?? ',') === ',') return labelRequirement(key, 'exists', [], reject);
    const operator = OPERATORS.find(take) ?? expected(`an operator (${OPERATORS.join(', ')})`);
    const values = operator === 'in' || operator === 'notin' ? readSet() : [takeWord() ?? ''];
    return labelRequirement(key, operator, values, reject);
  };

  if (tokens.length === 0) return [];
  const requirements: LabelRequirement[] = [];
  do requirements.push(readRequirement());
  while (take(','));
  return position === tokens.length ? requirements : expected('"," or the end');
}
