import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { ClusterSet } from 'kube-informers';
import { Metrics } from 'kube-informers/metrics';
import { Feed } from './feed.js';
import { openInventory } from './inventory.js';

const HEADERS = {
  'cache-control': 'no-store',
  'content-security-policy': "default-src 'self'; img-src data:; frame-ancestors 'none'",
  'x-content-type-options': 'nosniff',
};
/** Any other name means that a foreign site has pointed its own at this address, to read the answers. */
const LOOPBACK_HOST = /^(127\.0\.0\.1|localhost)(:\d+)?$/i;

type Route = (response: ServerResponse, query: URLSearchParams) => void;

export interface ServiceOptions {
  /** 0 takes a free one. */
  readonly port: number;
  /** Default: all. */
  readonly namespace?: string | undefined;
  readonly onError: (error: Error) => void;
}

/** Listens on loopback at once. Until the caches have synced it answers that it is not ready. */
export async function startService(clusters: ClusterSet, { port, namespace, onError }: ServiceOptions) {
  const server = createServer();
  await once(server.listen(port, '127.0.0.1'), 'listening');

  // Serves /readyz, which fails unless every cache of every cluster is live, and /healthz and /metrics.
  const metrics = new Metrics(clusters);
  const inventory = openInventory(clusters, namespace);
  const feed = new Feed(() => inventory.overview());
  for (const cache of inventory.caches) {
    for (const event of ['add', 'update', 'delete', 'status', 'error'] as const) cache.on(event, () => feed.changed());
    cache.on('error', onError);
  }

  const routes = new Map<string, Route>([
    ['/', file('index.html', 'text/html')],
    ['/page.css', file('page.css', 'text/css')],
    ['/page.js', file('page.js', 'text/javascript')],
    ['/events', (response) => feed.add(response)],
    ['/pods', pods(inventory)],
  ]);
  server.on('request', (request, response) => {
    response.setHeaders(new Map(Object.entries(HEADERS)));
    const url = URL.parse(request.url ?? '', 'http://localhost');
    const route = url && routes.get(url.pathname);
    if (!LOOPBACK_HOST.test(request.headers.host ?? '')) json(response, 403, { error: 'Ask for localhost' });
    else if (!route) metrics.handler(request, response);
    else if (request.method !== 'GET') json(response.setHeader('allow', 'GET'), 405, { error: 'Use GET' });
    else route(response, url.searchParams);
  });

  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    async [Symbol.asyncDispose]() {
      feed.close();
      metrics.stop();
      clusters.stop();
      server.close().closeAllConnections();
      await once(server, 'close');
    },
  };
}

/** A stale answer is still given, and says that it is stale. An unsynced cache is never passed off as empty. */
function pods(inventory: ReturnType<typeof openInventory>): Route {
  return (response, query) => {
    const node = query.get('node');
    const owner = query.get('owner') ?? '';
    const freshness = inventory.freshness();
    if (query.size !== 1 || !(node || /^[^/]+\/[^/]+\/[^/]+$/.test(owner))) {
      json(response, 400, { error: 'Give either node=NAME or owner=NAMESPACE/KIND/NAME' });
    } else if (freshness.state === 'syncing') json(response, 503, { freshness });
    else json(response, 200, { freshness, pods: inventory.podsBy(node ? 'node' : 'owner', node ?? owner) });
  };
}

function file(name: string, type: string): Route {
  const body = readFileSync(new URL(`page/${name}`, import.meta.url));
  return (response) => response.writeHead(200, { 'content-type': `${type}; charset=utf-8` }).end(body);
}

function json(response: ServerResponse, statusCode: number, body: object): void {
  response.writeHead(statusCode, { 'content-type': 'application/json' }).end(`${JSON.stringify(body, null, 2)}\n`);
}
