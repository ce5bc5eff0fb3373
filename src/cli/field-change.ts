import { stringifyJson } from '../base/formats/index.js';
import type { FieldChange } from '../objects/diff/index.js';
import type { Span } from './output.js';

/** In characters: the longest text that is shown whole (an image with its digest fits), and what stays around a change. */
const LONG_TEXT = 200;
const CONTEXT = 30;

/** A changed field, as an indented line. */
export function describeFieldChange({ path, before, after, hidden }: FieldChange): Span {
  const show = hidden ? String : stringifyJson;
  if (before === undefined) return ['green', `  + ${path}: ${show(after)}`];
  if (after === undefined) return ['red', `  - ${path}: ${show(before)}`];
  return ['yellow', `  ~ ${path}: ${aroundDifference(before, after).map(show).join(' → ')}`];
}

/** Cuts from two long texts, such as a ConfigMap's file, most of what they share at either end. */
function aroundDifference(before: unknown, after: unknown): unknown[] {
  if (typeof before !== 'string' || typeof after !== 'string') return [before, after];
  const shorter = Math.min(before.length, after.length);
  if (shorter <= LONG_TEXT) return [before, after];
  let [head, tail] = [0, 0];
  while (head < shorter && before[head] === after[head]) head++;
  while (head + tail < shorter && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  const [start, end] = [Math.max(0, head - CONTEXT), Math.max(0, tail - CONTEXT)];
  return [before, after].map((text) => `${start ? '…' : ''}${text.slice(start, text.length - end)}${end ? '…' : ''}`);
}
