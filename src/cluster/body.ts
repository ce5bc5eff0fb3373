import { KubeError, messageOf } from '../errors/index.js';
import { stringifyJson } from '../formats/index.js';
import type { ApiRequest } from './request.js';

/** A value as the body of a request. */
export function jsonBody(value: unknown, type = 'application/json'): ApiRequest['body'] {
  try {
    return { type, text: stringifyJson(value) };
  } catch (error) {
    throw new KubeError('INVALID_ARGUMENT', `The object cannot be written as JSON: ${messageOf(error)}`);
  }
}
