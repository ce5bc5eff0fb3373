import { LRUCache } from 'lru-cache';
import { KubeError } from '../../base/errors/index.js';
import { show } from '../../base/arguments/index.js';
import type { JsonObject } from '../../base/formats/index.js';

/** Throws the error for a selector, given what is wrong with it. */
export type Reject = (problem: string) => never;

/** The {@link Reject} for one input. */
export function rejecter(sort: 'label' | 'field', input: unknown): Reject {
  return (problem) => {
    const quoted = typeof input === 'string' ? ` ${show(input)}` : '';
    throw new KubeError('INVALID_SELECTOR', `Invalid ${sort} selector${quoted}: ${problem}`);
  };
}

/** Whether `value` keeps its content in its own keys. A `Map` or a promise would read as empty, and select everything. */
export function isRecord(value: unknown): value is JsonObject {
  return Object.prototype.toString.call(value) === '[object Object]';
}

/** Whether `value` is a parsed selector. A label's or a field's value is never a function. */
export function isParsed(value: unknown): value is { matches: unknown; toString(): string } {
  return isRecord(value) && typeof value.matches === 'function';
}

/** Remembers the latest results of `parse`: a look-up in a cache names the same selector again and again. */
export function memoize<T extends object>(parse: (text: string) => T): (text: string) => T {
  const memo = new LRUCache<string, T>({
    max: 1000,
    maxSize: 250_000,
    sizeCalculation: (_selector, text) => text.length + 1,
    memoMethod: parse,
  });
  return (text) => memo.memo(text);
}

/** Go's order of strings, by their UTF-8 bytes. JavaScript's own differs beyond the basic plane. */
export function compareBytes(a: string, b: string): number {
  return Buffer.compare(Buffer.from(a), Buffer.from(b));
}

/** Joins terms so that neither their order nor a repeat shows. */
export function joinCanonically(terms: readonly string[]): string {
  return [...new Set(terms)].sort(compareBytes).join(',');
}
