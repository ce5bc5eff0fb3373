import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Registry, RegistryContentType } from 'prom-client';
import { callbackError, warn } from '../errors/index.js';
import type { SharedInformerFactory } from '../informer/index.js';
import { resourceName } from '../resources/index.js';

/** A `node:http` listener, and middleware too: a path that is not its own goes to `next`, or without one gets 404. */
export type Handler = (request: IncomingMessage, response: ServerResponse, next?: () => void) => void;

interface Answer {
  readonly statusCode: number;
  readonly body: string;
  readonly headers?: Record<string, string>;
}

const OK: Answer = { statusCode: 200, body: 'ok\n' };
const NOT_FOUND: Answer = { statusCode: 404, body: 'not found\n' };
const NOT_ALLOWED: Answer = { statusCode: 405, body: 'only GET and HEAD\n', headers: { allow: 'GET, HEAD' } };

/** The handler of `/healthz`, `/readyz` and `/metrics`. */
export function createHandler(informers: SharedInformerFactory, registry: Registry<RegistryContentType>): Handler {
  const { clock, logger } = informers.cluster;

  async function scrape(): Promise<Answer> {
    try {
      return { statusCode: 200, body: await registry.metrics(), headers: { 'content-type': registry.contentType } };
    } catch (thrown) {
      const error = callbackError({ role: "A metric's collect()" }, thrown);
      logger.error({ code: error.code }, error.message);
      warn(error, registry, clock);
      return { statusCode: 500, body: 'a metric could not be collected\n' };
    }
  }

  const routes = new Map<string | undefined, () => Answer | Promise<Answer>>([
    // A restart cures no outage of the API server, so liveness asks only that the event loop turns.
    ['/healthz', () => OK],
    ['/readyz', () => readiness(informers)],
    ['/metrics', scrape],
  ]);

  return ({ url, method }, response, next) => {
    const route = routes.get(url?.split('?', 1)[0]);
    if (!route && next) {
      next();
      return;
    }
    const answer = !route ? NOT_FOUND : method === 'GET' || method === 'HEAD' ? route() : NOT_ALLOWED;
    void Promise.resolve(answer).then((ready) => send(response, ready));
  };
}

/** Anyone who reaches the port can read this, so it gives an error's code and not its message. */
function readiness(informers: SharedInformerFactory): Answer {
  if (informers.cluster.signal.aborted) return { statusCode: 503, body: 'the cluster is closed\n' };
  const problems = informers
    .caches()
    .filter(({ status }) => status.state !== 'live')
    .map(({ resource, status: { state, lastError } }) => {
      return `${resourceName(resource)} is ${state}${lastError ? ` (${lastError.code})` : ''}\n`;
    });
  return problems.length === 0 ? OK : { statusCode: 503, body: problems.join('') };
}

function send(response: ServerResponse, { statusCode, body, headers }: Answer): void {
  // A framework's timeout may have answered during a slow scrape.
  if (response.headersSent) return;
  const defaults = { 'content-type': 'text/plain; charset=utf-8', 'cache-control': 'no-store' };
  response.writeHead(statusCode, { ...defaults, ...headers }).end(body);
}
