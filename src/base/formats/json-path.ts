// kubectl's JSONPath, for one path: fields, `*`, `..`, indexes, slices, unions and filters. It is a dialect of its own
// (`a\.b` escapes a dot, and RFC 9535 came later), so no JSONPath library reads what users copy from kubectl.
import { show } from '../arguments/index.js';
import { KubeError } from '../errors/index.js';
import { isObject } from './json.js';

/** Gives all that a path, or one step of it, matches in a value. */
export type JsonPath = (value: unknown) => unknown[];

const NAME = String.raw`(?:\\.|[^\s.,[\]$@{}\\])+`;
const QUOTED = String.raw`"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'`;

/** What a step looks like, and how to make it of the text in its group. */
const STEPS: readonly [RegExp, (text: string) => JsonPath][] = [
  [/^\.(?=\.[^.])/, () => descendants],
  [new RegExp(String.raw`^\.(${NAME})`), (name) => (name === '*' ? children : field(name))],
  [new RegExp(String.raw`^\.?\[\?\(((?:${QUOTED}|[^"')])+)\)\]`), filter],
  [/^\.?\[([^\]]+)\]/, union],
];

/** Parses a path such as `{.status.conditions[?(@.type=="Ready")].status}`. The braces and the first dot are optional. */
export function parseJsonPath(text: string): JsonPath {
  const bare = (/^\{(.*)\}$/s.exec(text.trim())?.[1] ?? text).trim().replace(/^[$@]/, '');
  try {
    return parseSteps(/^[.[]/.test(bare) ? bare : `.${bare}`);
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    throw new KubeError(
      'INVALID_ARGUMENT',
      `${show(text)} is not a JSONPath such as {.status.phase}: ${error.message}`,
    );
  }
}

function parseSteps(path: string): JsonPath {
  const steps: JsonPath[] = [];
  for (let rest = path.trim(); rest !== '';) {
    const [pattern, toStep] = STEPS.find(([pattern]) => pattern.test(rest)) ?? unreadable(rest);
    const [whole = '', group = ''] = pattern.exec(rest) ?? [];
    steps.push(toStep(group));
    rest = rest.slice(whole.length).trimStart();
  }
  return (value) => steps.reduce<unknown[]>((values, step) => values.flatMap(step), [value]);
}

function unreadable(text: string): never {
  throw new SyntaxError(`cannot read ${show(text)}`);
}

const itemsOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);
const children: JsonPath = (value) => (isObject(value) ? Object.values(value) : itemsOf(value));
const descendants: JsonPath = (value) => [value, ...children(value).flatMap(descendants)];

function field(escaped: string): JsonPath {
  const name = escaped.replaceAll('\\', '');
  return (value) => (isObject(value) && Object.hasOwn(value, name) ? [value[name]] : []);
}

function union(text: string): JsonPath {
  const members = text.split(',').map((member) => subscript(member.trim()));
  return (value) => members.flatMap((member) => member(value));
}

function subscript(text: string): JsonPath {
  const key = /^'([^']+)'$/.exec(text)?.[1];
  if (key !== undefined) {
    // To kubectl a dot separates fields even here. A key that has the dots in it is what most people mean.
    const [whole, dotted] = [field(key), new RegExp(`^${NAME}(\\.${NAME})*$`).test(key) && parseSteps(`.${key}`)];
    return (value) => (whole(value).length > 0 || !dotted ? whole(value) : dotted(value));
  }
  if (/^-?\d+$/.test(text)) return (value) => [itemsOf(value).at(Number(text))].filter((item) => item !== undefined);
  const [, start, end, step] = /^(?:\*|(-?\d+)?:(-?\d+)?(?::([1-9]\d*)?)?)$/.exec(text) ?? unreadable(`[${text}]`);
  return (value) =>
    itemsOf(value)
      .slice(Number(start ?? 0), Number(end ?? Infinity))
      .filter((_, index) => index % Number(step ?? 1) === 0);
}

const COMPARISONS = new Map<string, (a: string | number, b: string | number) => boolean>([
  ['==', (a, b) => a === b],
  ['!=', (a, b) => a !== b],
  ['<', (a, b) => a < b],
  ['<=', (a, b) => a <= b],
  ['>', (a, b) => a > b],
  ['>=', (a, b) => a >= b],
]);

function filter(text: string): JsonPath {
  const [, leftText = text, operator, rightText = ''] = /^([^!<>=]+)([!<>=]+)(.+)$/s.exec(text) ?? [];
  const left = operand(leftText.trim());
  if (operator === undefined) return (value) => itemsOf(value).filter((item) => left(item).length > 0);
  const [compare, right] = [COMPARISONS.get(operator) ?? unreadable(operator), operand(rightText.trim())];
  return (value) =>
    itemsOf(value).filter((item) => {
      const [[a], [b]] = [left(item), right(item)];
      return typeof a === typeof b && !['object', 'undefined'].includes(typeof a) && compare(a as string, b as string);
    });
}

function operand(text: string): JsonPath {
  if (new RegExp(`^(${QUOTED})$`).test(text)) return () => [text.slice(1, -1).replace(/\\(.)/g, '$1')];
  if (text === 'true' || text === 'false') return () => [text === 'true'];
  return /^[+-]?\d+(\.\d*)?$/.test(text) ? () => [Number(text)] : parseSteps(text.replace(/^[$@]/, ''));
}
