import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Registry, RegistryContentType } from 'prom-client';
import type { Cache } from '../caches/cache/index.js';
import type { Member } from '../caches/compose/index.js';
import { callbackError, warn } from '../base/errors/index.js';
import type { Clock } from '../base/time/index.js';

/** A `node:http` listener, and middleware too: a path that is not its own goes to `next`, or without one gets 404. */
export type Handler = (request: IncomingMessage, response: ServerResponse, next?: () => void) => void;

interface Answer {
  readonly statusCode: number;
  readonly body: string;
  readonly headers?: Record<string, string>;
}

/** A factory, and the value of its `cluster` label if it has one. */
export type Labelled = Pick<Member, 'informers'> & Partial<Member>;

/** What the probes answer for. */
interface Watched {
  readonly factories: ReadonlySet<Labelled>;
  readonly clock: Clock;
  caches(): Cache<unknown>[];
}

const OK: Answer = { statusCode: 200, body: 'ok\n' };
const NOT_FOUND: Answer = { statusCode: 404, body: 'not found\n' };
const NOT_ALLOWED: Answer = { statusCode: 405, body: 'only GET and HEAD\n', headers: { allow: 'GET, HEAD' } };

/** The handler of `/healthz`, `/readyz` and `/metrics`. */
export function createHandler(registry: Registry<RegistryContentType>, watched: Watched): Handler {
  async function scrape(): Promise<Answer> {
    try {
      return { statusCode: 200, body: await registry.metrics(), headers: { 'content-type': registry.contentType } };
    } catch (thrown) {
      const error = callbackError({ role: "A metric's collect()" }, thrown);
      const [first] = watched.factories;
      first?.informers.cluster.logger.error({ code: error.code }, error.message);
      warn(error, registry, watched.clock);
      return { statusCode: 500, body: 'a metric could not be collected\n' };
    }
  }

  const routes = new Map<string | undefined, () => Answer | Promise<Answer>>([
    // A restart cures no outage of the API server, so liveness asks only that the event loop turns.
    ['/healthz', () => OK],
    ['/readyz', () => readiness(watched)],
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
function readiness(watched: Watched): Answer {
  const problems = [...[...watched.factories].flatMap(problemsOfFactory), ...watched.caches().flatMap(problemOfCache)];
  return problems.length === 0 ? OK : { statusCode: 503, body: problems.join('') };
}

function problemsOfFactory({ informers, name }: Labelled): string[] {
  const isClosed = informers.cluster.signal.aborted;
  const problems = isClosed ? ['the cluster is closed\n'] : informers.running.flatMap(problemOfCache);
  return name === undefined ? problems : problems.map((problem) => `cluster ${JSON.stringify(name)}: ${problem}`);
}

function problemOfCache({ description, status: { state, lastError } }: Cache<unknown>): string[] {
  return state === 'live' ? [] : [`${description.name} is ${state}${lastError ? ` (${lastError.code})` : ''}\n`];
}

function send(response: ServerResponse, { statusCode, body, headers }: Answer): void {
  // A framework's timeout may have answered during a slow scrape.
  if (response.headersSent) return;
  const defaults = { 'content-type': 'text/plain; charset=utf-8', 'cache-control': 'no-store' };
  response.writeHead(statusCode, { ...defaults, ...headers }).end(body);
}
