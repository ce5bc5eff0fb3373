// Requests by path, for what `cluster.api()` does not cover: `/version`, a pod's log, a list as a table.
import { unescape } from 'node:querystring';
import { checkArgument, checkOptions, is, matching, oneOf, type Rule } from '../../base/arguments/index.js';
import { KubeError } from '../../base/errors/index.js';
import { isObject, readAtMost } from '../../base/formats/index.js';
import type { KubeObject } from '../../objects/resources/index.js';
import { jsonBody } from './body.js';
import type { ApiRequest } from './request.js';
import { writeContext } from './write-context.js';

/** Options of `cluster.request()`. */
export interface RequestOptions {
  /** Default: `GET`. */
  readonly method?: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE' | undefined;
  /** The parameters of the query. They are escaped, and empty or undefined ones are left out. */
  readonly query?: Readonly<Record<string, string | number | boolean | undefined>> | undefined;
  /** Text is sent as it is, and an object or array as JSON. */
  readonly body?: string | object | undefined;
  /** The type of `body`. Default: `application/json`. */
  readonly contentType?: string | undefined;
  /** The `Accept` header. Default: JSON, or else whatever the path has. */
  readonly accept?: string | undefined;
  /** With `text`, the answer is not parsed. Default: `json`. */
  readonly responseType?: 'json' | 'text' | undefined;
  readonly signal?: AbortSignal | undefined;
}

const VERBS = { GET: 'get', POST: 'create', PUT: 'update', PATCH: 'patch', DELETE: 'delete' } as const;

const isPath: Rule = {
  expected: 'an escaped path such as "/version", without a host or a ".." segment',
  test: (value) =>
    typeof value === 'string' && /^\/(?!\/)[!"$-~]*$/.test(value) && !/^[^?]*\/(\.|%2e){1,2}([/?]|$)/i.test(value),
};
const isMediaType = matching('a media type such as "application/json"', /^[ -~]+$/);
const isParameter = (value: unknown): boolean => ['string', 'number', 'boolean', 'undefined'].includes(typeof value);

const RULES: Readonly<Record<keyof RequestOptions, Rule>> = {
  method: oneOf(...Object.keys(VERBS)),
  query: {
    expected: 'a plain object of strings, numbers and booleans',
    test: (value) =>
      is.object.test(value) &&
      !(Symbol.iterator in (value as object)) &&
      Object.values(value as object).every(isParameter),
  },
  body: {
    expected: 'text, an object or an array',
    test: (value) =>
      is.string.test(value) || is.array.test(value) || (is.object.test(value) && !ArrayBuffer.isView(value)),
  },
  contentType: isMediaType,
  accept: isMediaType,
  responseType: oneOf('json', 'text'),
  signal: is.signal,
};

/** Checks the arguments of `cluster.request()`, and makes the request. */
export function rawRequest(path: string, options: RequestOptions): ApiRequest {
  checkArgument('path', path, isPath);
  checkOptions(options, RULES);
  const { method = 'GET', query, body, contentType = 'application/json', accept = 'application/json, */*' } = options;
  const request = { verb: VERBS[method], target: path, query, accept };
  if (body === undefined) return request;
  if (method === 'GET') throw new KubeError('INVALID_ARGUMENT', 'A GET request has no body. Pass a method as well');
  return {
    ...request,
    body: typeof body === 'string' ? { type: contentType, text: body } : jsonBody(body, contentType),
  };
}

/** The group, namespace, plural and name in the path of a resource. What follows them is a subresource. */
const RESOURCE_PATH = /^\/(?:api|apis\/([^/?]+))\/[^/?]+(?:\/namespaces\/([^/?]+))?\/([^/?]+)(?:\/([^/?]+))?/;

/** Tells whoever tracks the running code's writes, if `request` is one. */
export function noteRawWrite(server: string, { verb, target }: ApiRequest, sent: Promise<unknown>): void {
  const { onWrite } = writeContext();
  const [, group = '', namespace, plural, name] = RESOURCE_PATH.exec(target as string) ?? [];
  if (!onWrite || verb === 'get' || plural === undefined) return;
  // The answer may be a dry run's, or anything from a subresource. Without one, the server is asked for the named object.
  const answer = sent.then(
    (value) => (verb === 'create' && !name && isObject(value) ? (value as object) : {}) as KubeObject,
  );
  answer.catch(() => undefined);
  onWrite(server, { resource: { group, plural }, namespace, name: name && unescape(name), answer });
}

/** Reads a whole answer of up to `maxBytes`, as text or as JSON. */
export async function readAnswer(
  body: AsyncIterable<Buffer>,
  { responseType }: RequestOptions,
  maxBytes: number,
): Promise<unknown> {
  const cure = 'Ask for less, or raise maxFrameBytes in connect()';
  const tooLarge = (): KubeError =>
    new KubeError('FRAME_TOO_LARGE', `the answer is larger than the limit of ${maxBytes} bytes. ${cure}`);
  const text = (await readAtMost(body, maxBytes, tooLarge)).toString();
  if (responseType === 'text') return text;
  try {
    return JSON.parse(text);
  } catch {
    // The parser's own message quotes the text, which may be a Secret's.
    throw new KubeError('PROTOCOL', "the answer is not JSON. To read it as it is, pass responseType: 'text'");
  }
}
