import { show } from '../../base/arguments/index.js';
import type { JsonObject } from '../../base/formats/index.js';
import { fieldValue } from './field-value.js';
import { compareBytes, isParsed, isRecord, joinCanonically, memoize, rejecter, type Reject } from './parsing.js';

/** One term of a field selector. */
interface FieldRequirement {
  /** A path such as `status.phase`. */
  readonly field: string;
  readonly operator: '=' | '!=';
  /** Without its escapes. */
  readonly value: string;
}

/** A parsed field selector. */
export interface FieldSelector {
  /** @internal */
  readonly requirements: readonly FieldRequirement[];
  /** Whether the server would select this object. An absent field reads as empty text. */
  matches(object: object): boolean;
  /** The selector as Kubernetes prints it. */
  toString(): string;
}

/** Text such as `status.phase!=Failed`, a plain map from paths to the values they must have, or a parsed selector. */
export type FieldSelectorInput = string | Readonly<Record<string, string | number | boolean>> | FieldSelector;

const printRequirement = ({ field, operator, value }: FieldRequirement): string =>
  field + operator + value.replace(/[\\,=]/g, '\\$&');

function selectorOf(requirements: FieldRequirement[]): FieldSelector {
  return Object.freeze<FieldSelector>({
    requirements: Object.freeze(requirements.map((requirement) => Object.freeze(requirement))),
    matches: (object) =>
      requirements.every(
        ({ field, operator, value }) => (fieldValue(object as JsonObject, field) === value) === (operator === '='),
      ),
    toString: () => requirements.map(printRequirement).join(','),
  });
}

const parseText = memoize((text) => {
  const requirements = splitTerms(text)
    .filter((term) => term !== '')
    .sort(compareBytes)
    .map((term) => readTerm(term, rejecter('field', text)));
  // Upstream drops a term that is only an operator.
  return selectorOf(requirements.filter(({ field, value }) => field !== '' || value !== ''));
});

/** Splits at each comma that is not escaped. */
function splitTerms(text: string): string[] {
  const terms: string[] = [];
  let start = 0;
  for (const { 0: token, index } of text.matchAll(/\\.|,/gs)) {
    if (token !== ',') continue;
    terms.push(text.slice(start, index));
    start = index + 1;
  }
  return [...terms, text.slice(start)];
}

function readTerm(term: string, reject: Reject): FieldRequirement {
  const operator = /!=|==?/.exec(term) ?? reject(`${show(term)} needs one of the operators =, == and !=`);
  const escaped = term.slice(operator.index + operator[0].length);
  const value = escaped.replace(/\\.?|[,=]/gsu, (token) => {
    if (/^\\[\\,=]$/.test(token)) return token.slice(1);
    return reject(
      `the value ${show(escaped)} holds ${show(token)}: write \\, = and a comma with a backslash before each`,
    );
  });
  return { field: term.slice(0, operator.index), operator: operator[0] === '!=' ? '!=' : '=', value };
}

function readEntry(field: string, value: unknown, reject: Reject): FieldRequirement {
  // A path has no escapes, so one that holds punctuation cannot be sent as it is meant.
  if (!/^[^\s\\,=!]+$/.test(field)) reject(`${show(field)} is not the path of a field, such as "status.phase"`);
  if (typeof value !== 'string' && typeof value !== 'boolean' && !Number.isSafeInteger(value)) {
    reject(`the value of ${show(field)} must be a string, a whole number, true or false, but is ${show(value)}`);
  }
  return { field, operator: '=', value: String(value) };
}

/**
 * Parses a field selector as Kubernetes does. Throws `INVALID_SELECTOR`, saying which part is wrong. Which fields a
 * resource can be selected by is for the server to say.
 *
 * @example
 * ```ts
 * parseFieldSelector('status.phase!=Failed').matches({ status: { phase: 'Running' } }); // true
 * ```
 */
export function parseFieldSelector(input: FieldSelectorInput): FieldSelector {
  if (typeof input === 'string' || isParsed(input)) return parseText(input.toString());
  const reject: Reject = rejecter('field', input);
  if (!isRecord(input)) reject(`expected text or a plain map of fields, but found ${show(input)}`);
  const requirements = Object.entries(input).map(([field, value]) => readEntry(field, value, reject));
  return parseText(requirements.map(printRequirement).join(','));
}

/** The text to send to a server. Selectors that differ only in order, repeats or spelling give the same text. */
export function fieldSelectorText(input: FieldSelectorInput | undefined): string {
  if (input === undefined) return '';
  const text = joinCanonically(parseFieldSelector(input).requirements.map(printRequirement));
  // A URL would carry U+FFFD in its place, and so select something else.
  if (/\p{Cs}/u.test(text)) rejecter('field', text)('it holds half of a surrogate pair');
  return text;
}
