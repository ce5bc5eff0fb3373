import { once } from 'node:events';
import { createServer, type ServerResponse } from 'node:http';
import { createRequire } from 'node:module';
import type { AddressInfo } from 'node:net';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import type * as ClientNode from '@kubernetes/client-node';
import { ConfigMaps, connect, SharedInformerFactory } from 'kube-informers';
import { Controller, WorkQueue } from 'kube-informers/controller';

const KEYS = 1_000_000;
const ROUNDS = 3;
const WARM_UP = 2000;
const EVENTS = 5000;

/** Prints the queue's throughput, and the delay from an event to its reconcile. */
export async function benchController(): Promise<void> {
  console.log(`Work queue: add, take and done for ${format(KEYS)} keys on 4 workers, median of ${ROUNDS} runs`);
  for (const depth of [1000, 100_000, KEYS]) {
    const keys = Array.from({ length: depth }, (_, index) => `namespace-${index % 100}/object-${index}`);
    const rates: [number[], number[]] = [[], []];
    for (let round = 0; round < ROUNDS; round++) {
      rates[0].push(await throughput(keys, throughQueue(new WorkQueue())));
      rates[1].push(await throughput(keys, throughSet(new Set())));
    }
    const [queue, set] = rates.map((runs) => format(quantile(runs, 0.5)).padStart(10));
    console.log(`  ${format(depth).padStart(9)} waiting ${queue} keys/s   a bare Set ${set} keys/s`);
  }

  console.log(`From the server's write of an event to the callback, over loopback, ${format(EVENTS)} events`);
  for (const [name, subject] of Object.entries(SUBJECTS)) {
    const delays = await eventDelays(subject);
    const [median, tail] = [0.5, 0.99].map((share) => quantile(delays, share).toFixed(3));
    console.log(`  ${name.padEnd(40)} median ${median} ms  p99 ${tail} ms`);
  }
}

/** Puts every key in, and takes every key out. */
type Pass = (keys: readonly string[]) => Promise<unknown>;

function throughQueue(queue: WorkQueue): Pass {
  async function work(): Promise<void> {
    while (queue.size > 0) queue.done((await queue.take())!);
  }
  return (keys) => {
    for (const key of keys) queue.add(key);
    return Promise.all([work(), work(), work(), work()]);
  };
}

/** Not a peer but a ceiling: the least that any queue must do to know a key again, and to hand it to async code. */
function throughSet(set: Set<string>): Pass {
  return async (keys) => {
    for (const key of keys) set.add(key);
    for (const key of keys) set.delete(await key);
  };
}

async function throughput(keys: readonly string[], pass: Pass): Promise<number> {
  const startedAt = performance.now();
  for (let passed = 0; passed < KEYS; passed += keys.length) await pass(keys);
  return KEYS / ((performance.now() - startedAt) / 1000);
}

/** Starts to watch ConfigMaps, and resolves to the way to stop. */
type Subject = (kubeConfig: ClientNode.KubeConfig, onEvent: () => void) => Promise<() => Promise<unknown>>;

/** client-node has no queue or controller, so its bare listener stands beside both of ours. */
const SUBJECTS: Record<string, Subject> = {
  async 'kube-informers, reconcile'(kubeConfig, reconcile) {
    const cluster = await connect({ kubeConfig });
    const running = new Controller(new SharedInformerFactory(cluster), ConfigMaps, { reconcile }).run();
    return () => cluster.close().then(() => running);
  },
  async 'kube-informers, listener'(kubeConfig, onEvent) {
    const cluster = await connect({ kubeConfig });
    new SharedInformerFactory(cluster).informer(ConfigMaps).on('add', onEvent).on('update', onEvent);
    return () => cluster.close();
  },
  async 'client-node 1.4, listener'(kubeConfig, onEvent) {
    const { CoreV1Api, makeInformer } = await loadClientNode();
    const list = () => kubeConfig.makeApiClient(CoreV1Api).listConfigMapForAllNamespaces();
    const informer = makeInformer(kubeConfig, '/api/v1/configmaps', list);
    informer.on('add', onEvent);
    informer.on('update', onEvent);
    await informer.start();
    return () => informer.stop();
  },
};

/** Sends one event at a time from this process, so that both ends of the delay are read from one clock. */
async function eventDelays(subject: Subject): Promise<number[]> {
  const frame = (type: string, metadata: object) =>
    `${JSON.stringify({ type, object: { apiVersion: 'v1', kind: 'ConfigMap', metadata } })}\n`;
  const server = createServer(({ url = '' }, response) => {
    response.setHeader('content-type', 'application/json');
    if (!url.includes('watch=')) return response.end('{"metadata":{"resourceVersion":"1"},"items":[]}');
    const annotations = url.includes('sendInitialEvents') ? { 'k8s.io/initial-events-end': 'true' } : {};
    response.write(frame('BOOKMARK', { resourceVersion: '1', annotations }));
    return server.emit('watch', response);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const kubeConfig = new (await loadClientNode()).KubeConfig();
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  kubeConfig.loadFromClusterAndUser({ name: 'bench', server: url, skipTLSVerify: true }, { name: 'bench' });

  let heard: (at: number) => void = () => {};
  const watching = once(server, 'watch') as Promise<[ServerResponse]>;
  const stop = await subject(kubeConfig, () => heard(performance.now()));
  const [watch] = await watching;
  const delays: number[] = [];
  for (let index = 0; index < WARM_UP + EVENTS; index++) {
    const metadata = { name: 'a', namespace: 'default', uid: 'a', resourceVersion: String(index + 2) };
    const event = frame(index === 0 ? 'ADDED' : 'MODIFIED', metadata);
    const hearing = new Promise<number>((resolve) => (heard = resolve));
    const sentAt = performance.now();
    watch.write(event);
    delays.push((await hearing) - sentAt);
    await nextTurn();
  }
  await stop();
  server.close().closeAllConnections();
  return delays.slice(WARM_UP);
}

/** The library's own copy, as the one among the peers does not load on Node 20. */
function loadClientNode(): Promise<typeof ClientNode> {
  const path = createRequire(new URL('../package.json', import.meta.url)).resolve('@kubernetes/client-node');
  return import(pathToFileURL(path).href);
}

function quantile(values: number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length * share)]!;
}

function format(count: number): string {
  return Math.round(count).toLocaleString('en-US');
}
