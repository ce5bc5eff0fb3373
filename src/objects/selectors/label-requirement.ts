import { show } from '../../base/arguments/index.js';
import { isLabelName, isSubdomain } from '../resources/index.js';
import type { Reject } from './parsing.js';

/** An object's labels. */
export type Labels = Readonly<Record<string, string>>;

/** An operator, as selectors spell it. */
export type Operator = '=' | '==' | '!=' | 'in' | 'notin' | '>' | '<' | 'exists' | '!';

/** One term of a label selector. */
export interface LabelRequirement {
  readonly key: string;
  readonly operator: Operator;
  /** Sorted. */
  readonly values: readonly string[];
}

/** Builds a requirement from parts that are not yet known to be valid. */
export function labelRequirement(
  key: unknown,
  operator: Operator,
  values: readonly unknown[],
  reject: Reject,
): LabelRequirement {
  if (typeof key !== 'string') reject(`a key must be a string, but one is ${show(key)}`);
  const slash = key.indexOf('/');
  if (slash >= 0 && !isSubdomain.test(key.slice(0, slash))) {
    reject(`the prefix of the key ${show(key)} must be ${isSubdomain.expected}`);
  }
  if (!isLabelName.test(key.slice(slash + 1)))
    reject(`the key ${show(key)} must be ${isLabelName.expected}, after an optional "prefix/"`);

  const checked = Array.from(values, (value) => {
    if (typeof value !== 'string') reject(`the value of ${show(key)} must be a string, but is ${show(value)}`);
    if (value !== '' && !isLabelName.test(value))
      reject(`the value ${show(value)} of ${show(key)} must be ${isLabelName.expected}`);
    if ((operator === '>' || operator === '<') && toInt64(value) === undefined) {
      reject(`the value ${show(value)} after "${key}${operator}" must be a whole number that fits 64 bits`);
    }
    return value;
  });
  return { key, operator, values: checked.sort() };
}

function toInt64(text: string | undefined): bigint | undefined {
  if (text === undefined || !/^[+-]?\d+$/.test(text)) return undefined;
  const number = BigInt(text);
  return BigInt.asIntN(64, number) === number ? number : undefined;
}

/** Whether `labels` meet the requirement. */
export function isMet({ key, operator, values }: LabelRequirement, labels: Labels): boolean {
  const value = Object.hasOwn(labels, key) ? labels[key] : undefined;
  switch (operator) {
    case 'exists':
      return value !== undefined;
    case '!':
      return value === undefined;
    case '=':
    case '==':
    case 'in':
      return value !== undefined && values.includes(value);
    case '!=':
    case 'notin':
      return value === undefined || !values.includes(value);
    case '>':
    case '<': {
      const [actual, bound] = [toInt64(value), toInt64(values[0])];
      if (actual === undefined || bound === undefined) return false;
      return operator === '>' ? actual > bound : actual < bound;
    }
  }
}

/** The requirement as upstream prints it. */
export function printRequirement({ key, operator, values }: LabelRequirement): string {
  if (operator === 'exists') return key;
  if (operator === '!') return `!${key}`;
  if (operator === 'in' || operator === 'notin') return `${key} ${operator} (${values.join(',')})`;
  return `${key}${operator}${values.join(',')}`;
}

/** The one spelling of a requirement that has several: `a==b`, `a in (b)` and `a in (b,b)` are all `a=b`. */
export function simplify(requirement: LabelRequirement): LabelRequirement {
  const values = [...new Set(requirement.values)];
  const spellings: Partial<Record<Operator, Operator>> = values.length === 1 ? { '==': '=', in: '=', notin: '!=' } : {};
  return { key: requirement.key, operator: spellings[requirement.operator] ?? requirement.operator, values };
}
