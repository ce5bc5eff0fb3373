import { KubeError } from '../errors/index.js';

/** A value as a message shows it: text is quoted, escaped and cut short, and an object's content stays out. */
export function show(value: unknown): string {
  if (typeof value === 'string') return JSON.stringify(value.length > 300 ? `${value.slice(0, 300)}…` : value);
  if (typeof value === 'function') return 'a function';
  if (value instanceof Promise) return 'a promise: await it';
  if (Array.isArray(value)) return value.length > 0 ? 'an array' : 'an empty array';
  if (typeof value === 'object' && value !== null) return 'an object';
  return String(value);
}

/** The error for an argument or option `name` that should have been `expected`. */
export function invalidArgument(name: string, expected: string, value: unknown): KubeError {
  return new KubeError('INVALID_ARGUMENT', `${name} must be ${expected}, but is ${show(value)}`);
}

/** What an argument or option must be. */
export interface Rule {
  /** The words that follow "must be" in a message. */
  readonly expected: string;
  readonly test: (value: unknown) => boolean;
}

/** The rules that most options need. */
export const is = {
  string: { expected: 'a string', test: (value) => typeof value === 'string' },
  text: { expected: 'a string that is not empty', test: (value) => typeof value === 'string' && value !== '' },
  boolean: { expected: 'true or false', test: (value) => typeof value === 'boolean' },
  function: { expected: 'a function', test: (value) => typeof value === 'function' },
  object: {
    expected: 'an object',
    test: (value) =>
      typeof value === 'object' && value !== null && !Array.isArray(value) && !(value instanceof Promise),
  },
  array: { expected: 'an array', test: Array.isArray },
  duration: {
    expected: 'a number of milliseconds, 0 or more',
    test: (value) => typeof value === 'number' && value >= 0,
  },
  interval: { expected: 'a number of milliseconds above 0', test: (value) => typeof value === 'number' && value > 0 },
  count: { expected: 'a whole number above 0', test: (value) => Number.isSafeInteger(value) && (value as number) > 0 },
  signal: {
    expected: 'an AbortSignal',
    test: (value) => typeof (value as Partial<AbortSignal> | null)?.addEventListener === 'function',
  },
  /** For an option that its own parser checks. */
  checkedLater: { expected: '', test: () => true },
} as const satisfies Record<string, Rule>;

/** The rule for an option that takes one of a few words. */
export function oneOf(...words: readonly string[]): Rule {
  return { expected: `one of ${words.join(', ')}`, test: (value) => words.includes(value as string) };
}

/** The rule for text of a certain form. */
export function matching(expected: string, pattern: RegExp): Rule {
  return { expected, test: (value) => typeof value === 'string' && pattern.test(value) };
}

/** Throws unless a required argument obeys its rule. */
export function checkArgument(name: string, value: unknown, { expected, test }: Rule): void {
  if (!test(value)) throw invalidArgument(name, expected, value);
}

/**
 * Throws unless every option is known and obeys its rule; `undefined` counts as left out. Unknown options are refused
 * because a misspelt `labelSelector` would otherwise select everything.
 */
export function checkOptions<T extends object>(options: T, rules: Readonly<Record<keyof T, Rule>>): void {
  checkArgument('options', options, is.object);
  // A signal has no keys of its own, so it would pass for no options, and never be heeded.
  if (is.signal.test(options)) throw new KubeError('INVALID_ARGUMENT', 'Pass a signal as an option: { signal }');
  for (const name of Object.keys(options)) {
    const value = options[name as keyof T];
    if (value === undefined) continue;
    if (!Object.hasOwn(rules, name)) {
      const known = Object.keys(rules).join(', ');
      throw new KubeError('INVALID_ARGUMENT', `Unknown option ${show(name)}. The options are: ${known}`);
    }
    checkArgument(name, value, rules[name as keyof T]);
  }
}
