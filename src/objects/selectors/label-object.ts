import { show } from '../../base/arguments/index.js';
import type { JsonObject } from '../../base/formats/index.js';
import { labelRequirement, type LabelRequirement, type Operator } from './label-requirement.js';
import { isRecord, type Reject } from './parsing.js';

const OPERATORS = new Map<unknown, Operator>([
  ['In', 'in'],
  ['NotIn', 'notin'],
  ['Exists', 'exists'],
  ['DoesNotExist', '!'],
]);

/** Reads the requirements of a `LabelSelector` object or of a plain map of labels. */
export function readLabelObject(object: JsonObject, reject: Reject): LabelRequirement[] {
  // "matchLabels" is also a valid label key, but a label's value is a string.
  const holds = (field: string): boolean => Object.hasOwn(object, field) && typeof object[field] !== 'string';
  if (!holds('matchLabels') && !holds('matchExpressions')) return readMap(object, reject);

  const { matchLabels, matchExpressions, ...rest } = object;
  const [stray] = Object.keys(rest);
  if (stray !== undefined) reject(`${show(stray)} cannot stand beside matchLabels or matchExpressions`);
  const [labels, expressions] = [matchLabels ?? {}, matchExpressions ?? []];
  if (!isRecord(labels)) reject(`matchLabels must be a plain object, but is ${show(labels)}`);
  if (!Array.isArray(expressions)) reject(`matchExpressions must be an array, but is ${show(expressions)}`);
  return [
    ...readMap(labels, reject),
    ...Array.from(expressions, (expression, index) =>
      readExpression(expression, (problem) => reject(`in matchExpressions[${index}], ${problem}`)),
    ),
  ];
}

function readMap(labels: JsonObject, reject: Reject): LabelRequirement[] {
  return Object.entries(labels).map(([key, value]) => labelRequirement(key, '=', [value], reject));
}

function readExpression(expression: unknown, reject: Reject): LabelRequirement {
  if (!isRecord(expression)) reject(`expected { key, operator, values }, but found ${show(expression)}`);
  const operator = OPERATORS.get(expression.operator);
  if (!operator) reject(`the operator must be In, NotIn, Exists or DoesNotExist, but is ${show(expression.operator)}`);
  const values = expression.values ?? [];
  if (!Array.isArray(values)) reject(`values must be an array, but is ${show(values)}`);
  const takesValues = operator === 'in' || operator === 'notin';
  if (takesValues !== values.length > 0) {
    reject(`${show(expression.operator)} takes ${takesValues ? 'at least one value' : 'no values'}`);
  }
  return labelRequirement(expression.key, operator, values, reject);
}
