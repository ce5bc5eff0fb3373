// `npm run bench:compose`: Services joined by selector to their pods, with `derive` and by hand.
// This process serves the objects. Each join runs in a process of its own, whose whole CPU time counts.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { parseArgs } from 'node:util';
import { replica } from './data/pods.js';

const { values: flags } = parseArgs({
  options: {
    services: { type: 'string', default: '2000' },
    updates: { type: 'string', default: '100000' },
    rounds: { type: 'string', default: '3' },
  },
});
const [SERVICES, UPDATES, ROUNDS] = [flags.services, flags.updates, flags.rounds].map(Number) as [
  number,
  number,
  number,
];
const PODS_PER_SERVICE = 10;
/** A prime, so that neighbours in the stream belong to different Services. */
const STRIDE = 7919;

type PodMaker = (index: number, version: number, restarts: number) => string;

const fullPod: PodMaker = (index, version, restarts) => replica(index, { version, restarts }).json.toString();

/** With so little to decode, the join itself is most of the work. */
const barePod: PodMaker = (index, version, restarts) => {
  const { name, namespace } = serviceOf(Math.floor(index / PODS_PER_SERVICE));
  const metadata = { name: `${name}-${index}`, namespace, uid: `${index}`, resourceVersion: `${version}` };
  const status = {
    podIP: `10.${index >> 16}.${(index >> 8) & 255}.${index & 255}`,
    containerStatuses: [{ restartCount: restarts }],
  };
  return JSON.stringify({ apiVersion: 'v1', kind: 'Pod', metadata: { ...metadata, labels: { app: name } }, status });
};

const serviceOf = (index: number) => ({ name: `service-${index}`, namespace: `tenant-${index % 50}` });
const event = (type: string, json: string) => `{"type":"${type}","object":${json}}\n`;
const times = <T>(count: number, make: (index: number) => T) =>
  Array.from({ length: count }, (_, index) => make(index));

/** What the server sends, in chunks. Each update restarts a pod, and so changes its Service's output. */
function script(makePod: PodMaker, services: number) {
  const pods = services * PODS_PER_SERVICE;
  const chunks = (count: number, line: (index: number) => string) =>
    times(Math.ceil(count / 50), (chunk) =>
      Buffer.from(times(Math.min(50, count - chunk * 50), (index) => line(chunk * 50 + index)).join('')),
    );
  const service = (index: number) => {
    const metadata = { ...serviceOf(index), uid: `${index}`, resourceVersion: '1' };
    return JSON.stringify({ apiVersion: 'v1', kind: 'Service', metadata, spec: { selector: { app: metadata.name } } });
  };
  const annotations = { 'k8s.io/initial-events-end': 'true' };
  const end = Buffer.from(event('BOOKMARK', JSON.stringify({ metadata: { resourceVersion: `${pods}`, annotations } })));
  return {
    services: [...chunks(services, (index) => event('ADDED', service(index))), end],
    pods: [...chunks(pods, (index) => event('ADDED', makePod(index, index + 1, 0))), end],
    updates: chunks(UPDATES, (turn) =>
      event('MODIFIED', makePod((turn * STRIDE) % pods, pods + turn + 1, 1 + Math.floor(turn / pods))),
    ),
  };
}

async function run(join: string, { services, pods, updates }: ReturnType<typeof script>) {
  let podWatch: ServerResponse;
  const send = async (response: ServerResponse, chunks: Buffer[]) => {
    for (const chunk of chunks) if (!response.write(chunk)) await once(response, 'drain');
  };
  const server = createServer(({ url = '' }, response) => {
    response.setHeader('content-type', 'application/json');
    if (!url.includes('sendInitialEvents')) response.writeHead(404).end();
    else void send(url.includes('/pods') ? (podWatch = response) : response, url.includes('/pods') ? pods : services);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const child = fork(new URL('contenders/joins.mjs', import.meta.url), [join, url, `${UPDATES}`], {
    execArgv: ['--expose-gc'],
  });
  const failed = once(child, 'exit').then(([code]) =>
    Promise.reject(new Error(`The join ${join} exited with ${code}`)),
  );
  const next = async () => (await Promise.race([once(child, 'message'), failed]))[0];
  const memory = await next();
  void send(podWatch!, updates);
  const result: { cpuMs: number; digest: string; recordBytes: number; indexBytes: number } = {
    ...memory,
    ...(await next()),
  };
  child.kill();
  server.close().closeAllConnections();
  return result;
}

/** The median CPU time of an update in each join, in microseconds. */
async function compare(title: string, makePod: PodMaker, services: number) {
  const events = script(makePod, services);
  const rounds = [];
  for (let round = 0; round < ROUNDS; round++)
    rounds.push([await run('derive', events), await run('byHand', events)] as const);
  if (new Set(rounds.flat().map(({ digest }) => digest)).size > 1) throw new Error('The joins disagree');
  const [derived, byHand] = [0, 1].map((side) => {
    const costs = rounds.map((round) => (round[side]!.cpuMs * 1000) / UPDATES).sort((a, b) => a - b);
    return costs[Math.floor(ROUNDS / 2)]!;
  }) as [number, number];
  const { recordBytes, indexBytes } = rounds[0]![0];
  const ratio = (derived / byHand).toFixed(2);
  console.log(
    `| ${title} | ${services} | ${derived.toFixed(1)} µs | ${byHand.toFixed(1)} µs | ${ratio} | ${recordBytes} B | ${indexBytes} B |`,
  );
  return derived;
}

console.log(`${UPDATES} updates, ${PODS_PER_SERVICE} pods to a Service, median of ${ROUNDS}\n`);
console.log('| Pods | Services | `derive` | By hand | Ratio | Record for each output | Label index for each pod |');
console.log('|---|---|---|---|---|---|---|');
await compare('Full', fullPod, SERVICES);
const small = await compare('Bare', barePod, SERVICES);
const large = await compare('Bare', barePod, SERVICES * 10);
console.log(`\nAt ten times the size, an update takes ${(large / small).toFixed(2)} times as long.`);
