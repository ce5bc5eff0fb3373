// One join of Services to their pods, on the built package. `../compose.ts` starts it.
import { createHash } from 'node:crypto';
import { compute, connect, derive, Pods, Services, SharedInformerFactory } from '../../dist/index.cjs';

const [join, server, updates] = process.argv.slice(2);
const informers = new SharedInformerFactory(await connect({ server }));
const [services, pods] = [informers.informer(Services), informers.informer(Pods)];
await Promise.all([services.synced(), pods.synced()]);

const backendsOf = (selected) =>
  selected.map(({ status }) => `${status.podIP} restarted ${status.containerStatuses[0].restartCount}`).sort();
const select = (read, { metadata, spec }) =>
  read(pods).list({ namespace: metadata.namespace, labelSelector: spec.selector });

/** Each calls `onOutput` for every output that is new or has changed, and returns the cache that it listens to. */
const JOINS = {
  derive(onOutput) {
    return derive(services, (service, read) => backendsOf(select(read, service)))
      .on('add', (backends, { name }) => onOutput(name, backends))
      .on('update', (backends, _previous, { name }) => onOutput(name, backends));
  },

  /** As fast as such code gets: it knows that Services never change, and that each selects by `app` alone. */
  byHand(onOutput) {
    const rows = new Map();
    for (const { metadata, spec } of services.list()) {
      rows.set(`${metadata.namespace}/${spec.selector.app}`, { name: metadata.name, pods: new Map(), backends: [] });
    }
    const rowOf = (pod) => pod && rows.get(`${pod.metadata.namespace}/${pod.metadata.labels.app}`);
    const refresh = (row) => {
      const backends = backendsOf([...row.pods.values()]);
      if (backends.length === row.backends.length && backends.every((one, index) => one === row.backends[index]))
        return;
      onOutput(row.name, (row.backends = backends));
    };
    const move = (pod, previous) => {
      const [from, to] = [rowOf(previous), rowOf(pod)];
      if (from && from !== to && from.pods.delete(previous.metadata.name)) refresh(from);
      if (to?.pods.set(pod.metadata.name, pod)) refresh(to);
    };
    return pods
      .on('add', (pod) => move(pod))
      .on('update', move)
      .on('delete', (pod) => move(undefined, pod));
  },
};

/** What a cache adds to the heap while it runs. */
function weigh(open) {
  globalThis.gc();
  const before = process.memoryUsage().heapUsed;
  const cache = open();
  // A look-up has all of it computed now.
  cache.list();
  globalThis.gc();
  const bytes = process.memoryUsage().heapUsed - before;
  cache.stop();
  return bytes;
}

// One read builds the label index, which stays. The outputs are numbers here, so what the join adds is its record.
const [first] = services.list();
const index = weigh(() => compute((read) => select(read, first).length));
const records = weigh(() => derive(services, (service, read) => select(read, service).length));

const outputs = new Map();
const cache = JOINS[join]((name, backends) => outputs.set(name, backends));
await cache.synced();
globalThis.gc();
const start = process.cpuUsage();
let heard = 0;
// `synced()` waits until listeners have heard of everything.
pods.on('update', () => ++heard === Number(updates) && cache.synced().then(finish));
process.send({ recordBytes: Math.round(records / services.size), indexBytes: Math.round(index / pods.size) });

function finish() {
  const { user, system } = process.cpuUsage(start);
  const digest = createHash('sha256')
    .update([...outputs].sort().join())
    .digest('hex');
  process.send({ cpuMs: (user + system) / 1000, digest });
}
