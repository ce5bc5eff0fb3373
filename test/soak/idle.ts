// What idle informers cost a real kube-apiserver, by its own metrics. Run it with `npx tsx test/soak/idle.ts [MINUTES]`.
import { setTimeout as sleep } from 'node:timers/promises';
import { ConfigMaps, connect, Events, SharedInformerFactory } from 'kube-informers';
import { startControlPlane } from '../support/control-plane.js';

const minutes = Number(process.argv[2] ?? 5);
const INFORMERS_OF_EACH_KIND = 500;
const COUNTERS = {
  'Watches ended': /^apiserver_request_total\{.*resource="(configmaps|events)".*verb="WATCH"/,
  'Health checks': /^apiserver_request_total\{.*subresource="\/livez"/,
  Lists: /^apiserver_request_total\{.*resource="(configmaps|events)".*verb="LIST"/,
  'Events read from etcd': /^apiserver_storage_list_fetched_objects_total\{.*resource="events"/,
};

// Compaction comes sooner than the usual 5 minutes, so that a short run meets it.
await using controlPlane = await startControlPlane({ flags: ['--etcd-compaction-interval=3m'] });
await using proxy = await controlPlane.startProxy();
await using cluster = await connect({ kubeConfig: proxy.kubeConfig });
for (let n = 0; n < 200; n++) {
  const event = { metadata: { name: `old-${n}` }, involvedObject: { namespace: 'default' } };
  await controlPlane.request('POST', '/api/v1/namespaces/default/events', event);
}

const factory = new SharedInformerFactory(cluster);
const informers = Array.from({ length: INFORMERS_OF_EACH_KIND }, (_, n) => ({ labelSelector: `n=${n}` })).flatMap(
  (query) => [factory.informer(ConfigMaps, query), factory.informer(Events, query)],
);
await Promise.all(informers.map((informer) => informer.synced()));
let alarms = 0;
for (const informer of informers) informer.on('status', ({ state }) => state === 'stale' && alarms++);

async function readCounters(): Promise<number[]> {
  const lines: string[] = (await controlPlane.request('GET', '/metrics')).split('\n');
  const total = (pattern: RegExp) =>
    lines.filter((line) => pattern.test(line)).reduce((sum, line) => sum + Number(line.split(' ').at(-1)), 0);
  return Object.values(COUNTERS).map(total);
}

const before = await readCounters();
await sleep(minutes * 60_000);
const after = await readCounters();
console.log(`${informers.length} informers on ${proxy.open} connections, in ${minutes} minutes:`);
console.table({
  ...Object.fromEntries(Object.keys(COUNTERS).map((name, index) => [name, after[index]! - before[index]!])),
  Relists: informers.reduce((sum, { status }) => sum + status.relists, 0),
  'Times stale': alarms,
});
