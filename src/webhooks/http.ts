// The HTTP side of a review: which requests are read at all, and how they are answered.
import type { IncomingMessage, ServerResponse } from 'node:http';
import { readAtMost } from '../formats/index.js';

/** A review holds two objects of up to 3 MiB. controller-runtime has the same limit. */
const LARGEST_BODY = 7 * 1024 * 1024;

/** A request that is no review. It gets an HTTP error, which the webhook's `failurePolicy` then judges. */
export class HttpError extends Error {
  readonly statusCode: number;

  constructor(statusCode: number, message: string) {
    super(message);
    this.statusCode = statusCode;
  }
}

/** The body of a POST of JSON. Throws an {@link HttpError} for any other request, before it has read more than it must. */
export async function readBody(request: IncomingMessage): Promise<string> {
  const tooLarge = (): HttpError => new HttpError(413, 'A review must not be larger than 7 MiB');
  if (request.method !== 'POST') throw new HttpError(405, 'A review must be sent with POST');
  if (!/^application\/json\s*(;|$)/i.test(request.headers['content-type'] ?? '')) {
    throw new HttpError(415, 'A review must have the content type application/json');
  }
  if (Number(request.headers['content-length']) > LARGEST_BODY) throw tooLarge();
  if (request.readableEnded) {
    throw new HttpError(500, 'The body has been read. Mount the webhook before any body parser');
  }
  const chunks = request.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>;
  return (await readAtMost(chunks, LARGEST_BODY, tooLarge)).toString();
}

/** Answers with JSON, or with an error as text. */
export function respond(response: ServerResponse, answer: string | HttpError): void {
  // A framework's own timeout may have answered.
  if (response.headersSent) return;
  if (typeof answer === 'string') {
    response.writeHead(200, { 'content-type': 'application/json' }).end(answer);
    return;
  }
  const { statusCode, message } = answer;
  const headers = { 'content-type': 'text/plain; charset=utf-8', ...(statusCode === 405 && { allow: 'POST' }) };
  response.writeHead(statusCode, headers).end(`${message}\n`);
  // The rest of the body is discarded. Closing the connection instead could lose the answer.
  response.req.resume();
}

/** The path of a request. Express takes the part at which a handler is mounted out of `url`. */
export function pathOf({ url = '', originalUrl = url }: IncomingMessage & { readonly originalUrl?: string }): string {
  return originalUrl.replace(/\?.*/s, '');
}
