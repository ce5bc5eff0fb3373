// The HTTP side of a review: which requests are read at all, and how they are answered.
import type { IncomingMessage, ServerResponse } from 'node:http';

/** Enough to hold a review's `uid`. */
const BEGINNING_BYTES = 1024;

/** A request that is no review. It gets an HTTP error, which the webhook's `failurePolicy` then judges. */
export class HttpError extends Error {
  readonly statusCode: number;

  constructor(statusCode: number, message: string) {
    super(message);
    this.statusCode = statusCode;
  }
}

/** The body of a request, or only its beginning if it is too large. */
export interface Body {
  readonly text: string;
  readonly isWhole: boolean;
}

/** Reads a POST of JSON, and stops past `maxBytes`. Throws an {@link HttpError} for any other request. */
export async function readBody(request: IncomingMessage, maxBytes: number): Promise<Body> {
  if (request.method !== 'POST') throw new HttpError(405, 'A review must be sent with POST');
  if (!/^application\/json\s*(;|$)/i.test(request.headers['content-type'] ?? '')) {
    throw new HttpError(415, 'A review must have the content type application/json');
  }
  if (request.readableEnded) {
    throw new HttpError(500, 'The body has been read. Mount the webhook before any body parser');
  }
  const isWhole = (size: number): boolean => Math.max(size, Number(request.headers['content-length'] ?? 0)) <= maxBytes;
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of request.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
    chunks.push(chunk);
    size += chunk.length;
    if (isWhole(size) || size < BEGINNING_BYTES) continue;
    return { text: Buffer.concat(chunks, BEGINNING_BYTES).toString(), isWhole: false };
  }
  return { text: Buffer.concat(chunks).toString(), isWhole: true };
}

/** Answers with JSON, or with an error as text. */
export function respond(response: ServerResponse, answer: string | HttpError): void {
  // A framework's own timeout may have answered.
  if (response.headersSent) return;
  // The rest of the body is discarded. Closing the connection instead could lose the answer.
  response.req.resume();
  if (typeof answer === 'string') {
    response.writeHead(200, { 'content-type': 'application/json' }).end(answer);
    return;
  }
  const { statusCode, message } = answer;
  const headers = { 'content-type': 'text/plain; charset=utf-8', ...(statusCode === 405 && { allow: 'POST' }) };
  response.writeHead(statusCode, headers).end(`${message}\n`);
}

/** The path of a request. Express takes the part at which a handler is mounted out of `url`. */
export function pathOf({ url = '', originalUrl = url }: IncomingMessage & { readonly originalUrl?: string }): string {
  return originalUrl.replace(/\?.*/s, '');
}
