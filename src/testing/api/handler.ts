import type { IncomingHttpHeaders, IncomingMessage, ServerResponse } from 'node:http';
import { messageOf } from '../../base/errors/index.js';
import { stringifyJson } from '../../base/formats/index.js';
import { Pods, resourceName } from '../../objects/resources/index.js';
import type { Clock } from '../../base/time/index.js';
import { discover } from './discovery.js';
import { isKind } from './kinds.js';
import { listPage, requireVersion } from './list.js';
import type { PodLogs } from './pod-logs.js';
import type { Registry } from './registry.js';
import { parseRequest, type TestRequest } from './request.js';
import { requireReplicas, scaleOf } from './scale.js';
import { Failure, noSuchPath, unimplemented } from './status.js';
import type { Stored } from './storage.js';
import { View } from './view.js';
import type { Watches } from './watches.js';
import { serveWrite, type CompletedWrite } from './writes.js';

/** The parts of one server. */
export interface Backend {
  readonly clock: Clock;
  readonly minorVersion: number;
  readonly registry: Registry;
  readonly watches: Watches;
  readonly logs: PodLogs;
}

/** Where faults come in, and where the code under test is observed. */
export interface Interceptor {
  /** Sees each request first, and may throw a `Failure`. */
  admit?(request: TestRequest, headers: IncomingHttpHeaders, body: string): void;
  /** Sees each object that a request has created or changed. */
  wrote?(write: CompletedWrite, headers: IncomingHttpHeaders): void;
  /** Sees each object's event in the watch that `request` opened, and returns what to send. */
  garble?(request: TestRequest, frame: string): string;
}

/** A real server's limit. */
const MAX_BODY_BYTES = 3 * 1024 * 1024;
const MAX_WARNING_BYTES = 4096;
const JSON_HEADERS = { 'content-type': 'application/json' };

/** Answers one HTTP request. Never rejects. */
export async function handle(
  { clock, minorVersion, registry, watches, logs }: Backend,
  interceptor: Interceptor,
  incoming: IncomingMessage,
  response: ServerResponse,
): Promise<void> {
  const reply = (statusCode: number, body: unknown, headers = {}): void => {
    response.writeHead(statusCode, { ...JSON_HEADERS, ...headers }).end(stringifyJson(body));
  };
  response.setHeader('date', clock.date().toUTCString());
  let isClosed = false as boolean;
  response.once('close', () => (isClosed = true));
  try {
    const body = await readBody(incoming);
    if (isClosed) return;
    const request = parseRequest(incoming.method ?? '', incoming.url ?? '', clock.now());
    // A client's proof of life is no more the doing of the code under test than a PING is.
    if (request.path === '/livez') {
      response.writeHead(200, { 'content-type': 'text/plain' }).end('ok');
      return;
    }
    interceptor.admit?.(request, incoming.headers, body);
    const { verb, resource, apiVersion, namespace, name, subresource, query } = request;
    if (resource === undefined && verb === 'get') {
      reply(200, discover(request.path, registry.kinds, minorVersion));
      return;
    }

    if (resource === 'watch') throw unimplemented('the deprecated /watch/ paths');
    const kind = registry.kinds.find((kind) => kind.plural === resource && kind.apiVersion === apiVersion);
    if (!kind || (namespace && !kind.namespaced) || (subresource === 'status' && !kind.hasStatus)) throw noSuchPath();
    if (subresource === 'log' && verb === 'get' && isKind(kind, Pods)) {
      logs.serve(request, response);
      return;
    }
    if (kind.isComputed) throw unimplemented(resourceName(kind));
    if (subresource === 'scale' && !kind.scale) throw noSuchPath();
    if (subresource && !['status', 'scale'].includes(subresource))
      throw unimplemented(`the subresource ${JSON.stringify(subresource)}`);
    const { accept, 'content-type': type = '', 'user-agent': userAgent = '' } = incoming.headers;
    const view = new View(kind, request, accept, clock);

    if (verb === 'get' || verb === 'list') requireVersion(registry.storage, query);
    if (verb === 'get') {
      const object = registry.get(kind, { name: name ?? '', namespace });
      if (subresource === 'scale') requireReplicas(kind, object);
      reply(200, subresource === 'scale' ? scaleOf(kind, object) : view.object(object));
    } else if (verb === 'list') reply(200, listPage(registry.storage, view, query));
    else if (verb === 'watch') {
      const open = (): ServerResponse => {
        response.writeHead(200, JSON_HEADERS).flushHeaders();
        return response;
      };
      watches.serve(view, query, open, (frame) => interceptor.garble?.(request, frame) ?? frame);
    } else {
      const contentType = type.replace(/;.*/, '');
      const before = name === undefined ? undefined : registry.storage.get(kind, { name, namespace });
      const call = { ...request, kind, contentType, userAgent, body, view, warn: warnerFor(response) };
      const { statusCode, object, intent } = serveWrite(registry, call);
      const isObjectOfKind = object.kind === kind.kind;
      if (isObjectOfKind && verb !== 'delete') {
        interceptor.wrote?.({ kind, before, after: object as Stored, intent }, incoming.headers);
      }
      reply(statusCode, isObjectOfKind ? view.object(object) : object);
    }
  } catch (error) {
    const { status } =
      error instanceof Failure ? error : new Failure(500, `The test server failed: ${messageOf(error)}`);
    const retryAfter = status.details?.retryAfterSeconds;
    if (response.headersSent) response.destroy();
    else reply(status.code, status, retryAfter === undefined ? {} : { 'retry-after': retryAfter });
  }
}

/** Returns the function that adds a `Warning` header. Like a real server, it keeps to a size that clients accept. */
function warnerFor(response: ServerResponse): (text: string) => void {
  const warnings: string[] = [];
  return (text) => {
    if (warnings.join().length > MAX_WARNING_BYTES) return;
    // Node sends each character of a header as one byte.
    warnings.push(Buffer.from(`299 - ${JSON.stringify(text.slice(0, 256))}`).toString('latin1'));
    response.setHeader('warning', warnings);
  };
}

async function readBody(incoming: AsyncIterable<Buffer>): Promise<string> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  // What is past the limit is read all the same: a client that is still sending would not see the answer.
  for await (const chunk of incoming) if ((bytes += chunk.length) <= MAX_BODY_BYTES) chunks.push(chunk);
  if (bytes > MAX_BODY_BYTES) throw new Failure(413, `Request entity too large: limit is ${MAX_BODY_BYTES}`);
  return Buffer.concat(chunks).toString();
}
