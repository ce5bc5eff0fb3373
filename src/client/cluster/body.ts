// The body of a write: JSON that the server stores exactly as it was meant, or else an error.
import { stringifyExactly } from '../../base/formats/index.js';
import type { ApiRequest } from './request.js';

/** The server reads the body of an apply as YAML, which takes these for line breaks or refuses them, unless escaped. */
const UNSAFE_IN_YAML = /[\u007f-\u009f\u2028\u2029\ufeff\ufffe\uffff]/g;
/** An escaped backslash, or half of a surrogate pair. `JSON.stringify` escapes only the halves that stand alone. */
const BACKSLASH_OR_SURROGATE = /\\\\|\\ud[89a-f][\da-f]{2}/g;

/** A value as the body of a request. */
export function jsonBody(value: unknown, type = 'application/json'): ApiRequest['body'] {
  const text = stringifyExactly(value)
    .replace(UNSAFE_IN_YAML, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`)
    // Half a pair is no character. As JSON the server would replace it in this way, but as YAML it would refuse it.
    .replace(BACKSLASH_OR_SURROGATE, (escape) => (escape === '\\\\' ? escape : '\ufffd'));
  return { type, text };
}
