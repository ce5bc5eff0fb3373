// `npm run bench:turns`: whether a derived cache blocks the event loop for longer than a plain sync of the same objects.
// This process serves the objects. Each run has a process of its own, in `contenders/turns.mjs`.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { parseArgs } from 'node:util';

const { values: flags } = parseArgs({
  options: { rounds: { type: 'string', default: '3' }, only: { type: 'string' } },
});

interface Scenario {
  readonly title: string;
  /** The larger of its two sizes. */
  readonly size: number;
  readonly namespaces: (size: number) => number;
  readonly pods: (size: number) => number;
  /** What the server sends, all at once, when the derived cache has synced. */
  readonly burst?: { readonly resource: 'configmaps' | 'pods'; readonly count: number };
}

const amongPods = { size: 50_000, namespaces: () => 50, pods: (size: number) => size };
const SCENARIOS: Record<string, Scenario> = {
  hotObject: {
    title: '30 changes to an object that every output reads',
    ...amongPods,
    burst: { resource: 'configmaps', count: 30 },
  },
  namespaces: {
    title: 'The start of a join over a `namespaceSelector`',
    size: 2000,
    namespaces: (size) => size,
    pods: (size) => size * 10,
  },
  wholeList: {
    title: '1,000 updates under a `compute` over `list()`',
    ...amongPods,
    burst: { resource: 'pods', count: 1000 },
  },
  labelIndex: { title: '1,000 updates with which a read by label comes and goes', ...amongPods },
};

const KINDS = { namespaces: 'Namespace', services: 'Service', pods: 'Pod', configmaps: 'ConfigMap' };
type Plural = keyof typeof KINDS;

const line = (type: string, object: object) => `${JSON.stringify({ type, object })}\n`;

/** Objects are numbered, and dealt to the namespaces in turn. */
function makeObject(plural: Plural, index: number, namespaces: number, version: number) {
  const namespace = `tenant-${index % namespaces}`;
  const labels = { team: 'shop', app: namespace };
  const name = plural === 'namespaces' ? { name: namespace } : { name: `${plural}-${index}`, namespace };
  const metadata = { ...name, labels, uid: `${plural}-${index}`, resourceVersion: `${version}` };
  const content = {
    namespaces: {},
    services: { spec: { selector: { app: namespace } } },
    pods: {
      status: { podIP: `10.0.${index >> 8}.${index & 255}`, containerStatuses: [{ restartCount: version - 1 }] },
    },
    configmaps: { data: { domain: 'example.com', ignored: `${version}` } },
  }[plural];
  return { apiVersion: 'v1', kind: KINDS[plural], metadata, ...content };
}

interface Result {
  readonly turnMs: number;
  readonly cpuMs: number;
  readonly runs: number;
}

/** Runs one contender against a server that has only streaming lists. */
async function run(contender: string, scenario: Scenario, size: number): Promise<Result> {
  const namespaces = scenario.namespaces(size);
  const counts = { namespaces, services: namespaces, pods: scenario.pods(size), configmaps: 1 };
  const watches = new Map<string, ServerResponse>();
  const server = createServer(({ url = '' }, response) => {
    const [, tenant, plural] = /^\/api\/v1(?:\/namespaces\/tenant-(\d+))?\/(\w+)\?.*sendInitialEvents/.exec(url) ?? [];
    if (!plural) return void response.writeHead(404).end();
    watches.set(plural, response.setHeader('content-type', 'application/json'));
    let body = '';
    for (let index = Number(tenant ?? 0); index < counts[plural as Plural]; index += tenant ? namespaces : 1) {
      body += line('ADDED', makeObject(plural as Plural, index, namespaces, 1));
    }
    const metadata = { resourceVersion: '1', annotations: { 'k8s.io/initial-events-end': 'true' } };
    response.write(body + line('BOOKMARK', { metadata }));
  });
  await once(server.listen({ port: 0, host: '127.0.0.1', backlog: 8192 }), 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const { resource = 'pods', count = 0 } = scenario.burst ?? {};
  const child = fork(new URL('contenders/turns.mjs', import.meta.url), [contender, url, `${count}`]);
  const failed = once(child, 'exit').then(([code]) => Promise.reject(new Error(`${contender} exited with ${code}`)));
  const next = async () => (await Promise.race([once(child, 'message'), failed]))[0];
  let result = await next();
  if (result === 'ready') {
    const update = (_: unknown, turn: number) => line('MODIFIED', makeObject(resource, 0, namespaces, turn + 2));
    watches.get(resource)?.write(Array.from({ length: count }, update).join(''));
    result = await next();
  }
  child.kill();
  server.close().closeAllConnections();
  return result;
}

async function median(...args: Parameters<typeof run>): Promise<Result> {
  const results: Result[] = [];
  for (let round = 0; round < Number(flags.rounds); round++) results.push(await run(...args));
  const of = (field: keyof Result) => results.map((one) => one[field]).sort((a, b) => a - b)[results.length >> 1]!;
  return { turnMs: of('turnMs'), cpuMs: of('cpuMs'), runs: of('runs') };
}

console.log(
  '| Scenario | Size | Runs | Longest turn | In a plain sync | Ratio | CPU | Times that at a tenth of the size |',
);
console.log('|---|---|---|---|---|---|---|---|');
for (const [name, scenario] of Object.entries(SCENARIOS)) {
  if (flags.only && name !== flags.only) continue;
  const { title, size } = scenario;
  const plain = await median('plainSync', scenario, size);
  const { turnMs, cpuMs, runs } = await median(name, scenario, size);
  const small = await median(name, scenario, size / 10);
  const [turn, plainTurn, cpu] = [turnMs, plain.turnMs, cpuMs].map((ms) => `${ms.toFixed(0)} ms`);
  const [ratio, growth] = [turnMs / plain.turnMs, cpuMs / small.cpuMs].map((times) => times.toFixed(1));
  console.log(
    `| ${[title, size.toLocaleString('en'), runs.toLocaleString('en'), turn, plainTurn, ratio, cpu, growth].join(' | ')} |`,
  );
}
