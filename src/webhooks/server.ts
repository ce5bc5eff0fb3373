// An HTTPS server for webhooks: it routes by path, follows its certificate, and lets requests end when it closes.
import { once } from 'node:events';
import type { ServerResponse } from 'node:http';
import { createServer, type Server } from 'node:https';
import type { AddressInfo } from 'node:net';
import type { Duplex } from 'node:stream';
import { checkArgument, checkOptions, is, matching, show, type Rule } from '../base/arguments/index.js';
import { onAbort, Scope } from '../base/cancellation/index.js';
import { KubeError, messageOf } from '../base/errors/index.js';
import { followKeyPair, readKeyPair } from './certificate.js';
import type { WebhookHandler } from './handler.js';
import { HttpError, pathOf, respond } from './http.js';
import { WEBHOOK_RULES, withDefaults, type WebhookOptions } from './options.js';

/** Options of {@link serveWebhooks}. Its `onError` hears of the server's own failures, and not of a handler's. */
export interface ServeWebhooksOptions extends WebhookOptions {
  /** A folder with `tls.crt` and `tls.key`, such as a mounted Secret. They are read again each second. */
  readonly certDir: string;
  /** The address to listen on. Default: all. */
  readonly host?: string | undefined;
  /** Default: 9443. With 0, the system chooses a free one. */
  readonly port?: number | undefined;
  /** Closes the server. */
  readonly signal?: AbortSignal | undefined;
}

/** A server that is listening. */
export interface WebhookServer extends AsyncDisposable {
  readonly port: number;
  /** Takes no more connections, and resolves when the running requests have been answered. */
  close(): Promise<void>;
}

const isPort: Rule = {
  expected: 'a port from 0 to 65535',
  test: (value) => Number.isInteger(value) && (value as number) >= 0 && (value as number) <= 65_535,
};
const isPath = matching('a path such as "/validate"', /^\/[^\s?#]*$/);
const RULES = { ...WEBHOOK_RULES, certDir: is.string, host: is.string, port: isPort, signal: is.signal };

/** The API server keeps an idle connection for 90 s. If this side closed it first, a review could be lost. */
const KEEP_ALIVE_MS = 120_000;

/**
 * Serves webhooks over HTTPS, each at its path. Rejects if the certificate cannot be used, or the port is taken.
 *
 * @example
 * ```ts
 * await using server = await serveWebhooks({ '/validate': validating(Pods, validate) }, { certDir: '/tls' });
 * ```
 */
export async function serveWebhooks(
  handlers: Readonly<Record<string, WebhookHandler>>,
  options: ServeWebhooksOptions,
): Promise<WebhookServer> {
  checkArgument('handlers', handlers, is.object);
  const routes = new Map(Object.entries(handlers));
  for (const [path, handler] of routes) {
    checkArgument('Each key of handlers', path, isPath);
    checkArgument(`The handler of ${show(path)}`, handler, is.function);
  }
  checkOptions(options, RULES);
  const { certDir, host, port = 9443, signal } = options;
  checkArgument('certDir', certDir, is.string);
  const { clock, report } = withDefaults(options);

  const pair = await readKeyPair(certDir);
  signal?.throwIfAborted();
  const server = createServer({ ...pair, keepAliveTimeout: KEEP_ALIVE_MS });
  const scope = new Scope();
  const closed = closeGracefully(server, scope.signal);
  server.on('request', (request, response) => {
    const handler = routes.get(pathOf(request));
    if (handler) handler(request, response);
    else respond(response, new HttpError(404, 'No webhook is served at this path'));
  });
  const failure = (cause: unknown): KubeError =>
    new KubeError('CONNECTION', `Cannot serve webhooks on port ${port}: ${messageOf(cause)}`, { cause });
  try {
    await once(server.listen({ host, port }), 'listening');
  } catch (cause) {
    throw failure(cause);
  }
  server.on('error', (cause) => report(failure(cause)));
  const address = server.address() as AddressInfo;
  void followKeyPair(certDir, pair, (next) => server.setSecureContext(next), { clock, report, signal: scope.signal });
  scope.defer(onAbort(signal, scope.abort));

  const close = (): Promise<void> => {
    scope.abort();
    return closed;
  };
  return { port: address.port, close, [Symbol.asyncDispose]: close };
}

/**
 * Closes a server when `signal` aborts, and resolves when it has. Node's own `close` would also wait for each connection
 * that is kept alive after its last answer, or has not sent a request.
 */
function closeGracefully(server: Server, signal: AbortSignal): Promise<void> {
  const sockets = new Set<Duplex>();
  const running = new Set<ServerResponse>();
  const drain = (): void => {
    if (!signal.aborted) return;
    for (const response of running) response.shouldKeepAlive = false;
    if (running.size === 0) for (const socket of sockets) socket.destroy();
  };
  server.on('connection', (socket: Duplex) => sockets.add(socket.once('close', () => sockets.delete(socket))));
  server.on('request', (_request, response: ServerResponse) => {
    running.add(response);
    drain();
    response.once('close', () => {
      running.delete(response);
      drain();
    });
  });
  return new Promise((resolve) => {
    onAbort(signal, () => {
      server.close(() => resolve());
      drain();
    });
  });
}
