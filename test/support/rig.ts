// The embedded server on a manual clock, behind a front that can answer any request in its place.
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { mkdtemp, rm } from 'node:fs/promises';
import { createServer, request as forward, type IncomingMessage, type ServerResponse } from 'node:http';
import { createSecureServer, type ServerHttp2Session } from 'node:http2';
import type { AddressInfo, Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { ConfigMaps, connect, SharedInformerFactory, type ClusterOptions } from 'kube-informers';
import { ManualClock, startTestServer, type TestServerOptions } from 'kube-informers/testing';
import { onTestFinished } from 'vitest';
import { createServerCertificate } from './certificates.js';

/** A request as the front saw it. A `stream` is a streaming list, and a `probe` is a list of one item. */
export interface Seen {
  readonly kind: 'stream' | 'watch' | 'list' | 'probe' | 'version' | 'write';
  readonly path: string;
  readonly query: Record<string, string>;
  readonly headers: IncomingMessage['headers'];
  readonly at: number;
}

/** Answers a request in the server's place. One that it leaves alone hangs. */
export type Answer = (response: ServerResponse, request: Seen) => unknown;

/** Options of {@link startRig}. With `tls`, the front speaks HTTP/2. */
export type RigOptions = TestServerOptions & Omit<ClusterOptions, 'clock'> & { maxConcurrentStreams?: number };

export const configMap = (name: string, resourceVersion: string | number, rest = {}) => ({
  kind: 'ConfigMap',
  apiVersion: 'v1',
  metadata: { name, namespace: 'default', uid: `uid-${name}`, resourceVersion: String(resourceVersion) },
  ...rest,
});
export const status = (code: number, rest = {}) => ({
  kind: 'Status',
  apiVersion: 'v1',
  status: 'Failure',
  code,
  ...rest,
});
export const line = (type: string, object: unknown) => `${JSON.stringify({ type, object })}\n`;
export const bookmark = (resourceVersion: string | number, annotations?: object) =>
  line('BOOKMARK', { metadata: { resourceVersion: String(resourceVersion), annotations } });
export const endOfList = (resourceVersion: string | number) =>
  bookmark(resourceVersion, { 'k8s.io/initial-events-end': 'true' });

/** Answers with a status and a body. */
export const reply =
  (code: number, body: unknown = status(code), headers = {}): Answer =>
  (response) =>
    response
      .writeHead(code, headers)
      .end(typeof body === 'string' || Buffer.isBuffer(body) ? body : JSON.stringify(body));
/** Accepts a watch, sends these lines, and stays open. */
export const hold =
  (...lines: (string | Buffer)[]): Answer =>
  (response) => {
    response.writeHead(200).write('');
    for (const text of lines) response.write(text);
  };
/** Accepts a watch, sends these lines, and ends it cleanly. */
export const send = (...lines: string[]): Answer => reply(200, lines.join(''));
/** Cuts the connection, or under HTTP/2 the stream, without an answer. */
export const reset: Answer = (response) => response.destroy(new Error('reset'));
/** Answers with a list. */
export const page = (items: unknown[], metadata: object): Answer =>
  reply(200, { kind: 'ConfigMapList', metadata, items });

/** The sorted names of some objects. */
export const names = (objects) => objects.map(({ metadata }) => metadata.name).sort();

/** A key and a self-signed certificate, for the `tls` option. */
export async function loopbackTls() {
  const dir = await mkdtemp(join(tmpdir(), 'kube-informers-'));
  const files = await createServerCertificate(dir);
  const tls = { key: readFileSync(files.key), cert: readFileSync(files.cert) };
  await rm(dir, { recursive: true });
  return tls;
}

/** Starts a rig whose caches begin with a streaming list, so that one response carries a whole script. */
export const startStreamingRig = (options: RigOptions = {}) => startRig({ minorVersion: 32, ...options });

/** Starts a rig that ends with the test. */
export async function startRig({
  tls,
  maxConcurrentStreams,
  logger,
  maxFrameBytes,
  maxBackoffMs,
  wireFormat,
  random,
  ...options
}: RigOptions = {}) {
  const clock = new ManualClock();
  const server = await startTestServer({ clock, ...options });
  const requests: Seen[] = [];
  const sockets = new Set<Socket>();
  const sessions = new Set<ServerHttp2Session>();
  const watches = new Set<ServerResponse>();
  const health = { checks: 0, answer: reply(200, 'ok') };
  let rules: { kinds: string; answer: Answer; times: number }[] = [];

  function handle(incoming: IncomingMessage, response: ServerResponse): void {
    const request = classify(incoming, clock.now());
    if (request.path === '/livez') {
      health.checks++;
      return void health.answer(response, request);
    }
    // A cache asks for the version by itself. That is on the record only for a test that answers the question, and
    // uses up no other answer.
    if (request.kind === 'version' && !rules.some(({ kinds }) => kinds === 'version')) {
      const outage = rules.find(({ kinds, times }) => kinds === '*' && times === Infinity);
      return void (outage ? outage.answer(response, request) : relay(server.url, incoming, response));
    }
    requests.push(request);
    if (request.query.watch) watches.add(response.on('close', () => watches.delete(response)));
    const rule = rules.find(({ kinds, times }) => times > 0 && (kinds === '*' || kinds.includes(request.kind)));
    if (!rule) return relay(server.url, incoming, response);
    rule.times--;
    rule.answer(response, request);
  }

  const front = tls
    ? createSecureServer({ ...tls, settings: { maxConcurrentStreams } }, handle as () => void)
    : createServer({ keepAliveTimeout: 0 }, handle);
  front.on('connection', (socket: Socket) => sockets.add(socket.on('close', () => sockets.delete(socket))));
  front.on('session', (session: ServerHttp2Session) =>
    sessions.add(session.on('close', () => sessions.delete(session))),
  );
  await once(front.listen(0, '127.0.0.1'), 'listening');

  const kubeConfig = `${server.kubeConfig}.front`;
  const url = `${tls ? 'https' : 'http'}://127.0.0.1:${(front.address() as AddressInfo).port}`;
  writeFileSync(
    kubeConfig,
    JSON.stringify({
      'current-context': 'front',
      clusters: [{ name: 'front', cluster: { server: url, 'insecure-skip-tls-verify': true } }],
      users: [{ name: 'front', user: { token: 'the-secret-token' } }],
      contexts: [{ name: 'front', context: { cluster: 'front', user: 'front' } }],
    }),
  );
  const cluster = await connect({
    kubeConfig,
    fieldManager: 'rig',
    clock,
    logger,
    maxFrameBytes,
    maxBackoffMs,
    wireFormat,
    random: random ?? (() => 0),
  });
  const informers = new SharedInformerFactory(cluster);
  const cut = () => sockets.forEach((socket) => socket.destroy());
  onTestFinished(async () => {
    await cluster.close();
    cut();
    front.close();
    await server.close();
  });

  const api = server.direct.api(ConfigMaps);
  const settled = async <T>(write: Promise<T>) => (await Promise.all([write, write.then(() => clock.advance(0))]))[0];
  return {
    clock,
    server,
    cluster,
    informers,
    kubeConfig,
    requests,
    sockets,
    sessions,
    /** How often `/livez` was asked, and what it answers. It is not among the requests. */
    health,
    /** The watches that are open at the front, to write to or to end. */
    watches,
    /** Cuts every connection to the front. */
    cut,
    /** The kinds of the requests since the last call. */
    takeRequests: () => requests.splice(0).map(({ kind }) => kind),
    /** Answers the next requests of these kinds (`'stream watch'`, `'*'`) in the server's place. */
    answer: (kinds: string, answer: Answer, times = 1) => void rules.push({ kinds, answer, times }),
    heal: () => void (rules = []),
    /** Creates or changes a ConfigMap on the server, and lets its event arrive. */
    put: (name: string, value = '', metadata = {}) =>
      settled(api.apply({ metadata: { name, ...metadata }, data: { value } })),
    remove: (name: string, namespace?: string) => settled(api.delete(name, { namespace })),
    /** An informer on ConfigMaps, with a record of what it says. It has synced if it can without waiting. */
    async observe(informerOptions = {}) {
      const informer = informers.informer(ConfigMaps, informerOptions);
      const heard = record(informer);
      await clock.advance(0);
      await clock.advance(0);
      return { informer, ...heard };
    },
  };
}

/** What an informer says: events as `add a=1`, states, and errors. */
export function record(informer) {
  const events: string[] = [];
  const states: string[] = [];
  const errors = [];
  const describe = (object) => object.metadata?.name + (object.data?.value ? `=${object.data.value}` : '');
  informer
    .on('add', (object) => events.push(`add ${describe(object)}`))
    .on('update', (object, _previous, { resync }) => events.push(`${resync ? 'resync' : 'update'} ${describe(object)}`))
    .on('delete', (object, { inferred }) => events.push(`${inferred ? 'inferred ' : ''}delete ${describe(object)}`))
    .on('status', ({ state }) => states.push(state))
    .on('error', (error) => errors.push(error));
  return { events, states, errors, codes: () => errors.map(({ code }) => code) };
}

function classify({ url = '', method, headers }: IncomingMessage, at: number): Seen {
  const { pathname: path, searchParams } = new URL(url, 'http://front');
  const query = Object.fromEntries(searchParams);
  const read = query.sendInitialEvents ? 'stream' : query.watch ? 'watch' : query.limit === '1' ? 'probe' : 'list';
  if (path === '/version') return { kind: 'version', path, query, headers, at };
  return { kind: method === 'GET' ? read : 'write', path, query, headers, at };
}

function relay(url: string, incoming: IncomingMessage, response: ServerResponse): void {
  const headers = Object.fromEntries(Object.entries(incoming.headers).filter(([name]) => !name.startsWith(':')));
  const upstream = forward(url + incoming.url, { method: incoming.method, headers, agent: false }, (answer) => {
    const { 'content-type': type = '', 'retry-after': retryAfter } = answer.headers;
    response.writeHead(answer.statusCode ?? 502, {
      'content-type': type,
      ...(retryAfter && { 'retry-after': retryAfter }),
    });
    response.write('');
    answer.on('error', () => response.destroy()).pipe(response);
  });
  response.on('close', () => upstream.destroy());
  incoming.pipe(upstream.on('error', () => response.destroy()));
}
