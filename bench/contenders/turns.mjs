// One scenario of `../turns.ts`, on the built package. It measures from the first sync of its inputs, or from the start.
import assert from 'node:assert';
import { setImmediate, setTimeout as sleep } from 'node:timers/promises';
import {
  compute,
  ConfigMaps,
  connect,
  derive,
  MemoryCache,
  Pods,
  Services,
  SharedInformerFactory,
} from '../../dist/index.cjs';

const [scenario, server, burst] = process.argv.slice(2);
const informers = new SharedInformerFactory(await connect({ server }));
const restartsOf = ({ status }) => status.containerStatuses[0].restartCount;
let runs = 0;

async function synced(...caches) {
  await Promise.all(caches.map((cache) => cache.synced()));
  return caches;
}

/** Asks for the burst, and resolves when listeners hear of its last change. */
function burstOf(informer) {
  runs = 0;
  process.send('ready');
  const isLast = ({ metadata }) => Number(metadata.resourceVersion) > Number(burst);
  return new Promise((resolve) => informer.on('update', (object) => isLast(object) && resolve()));
}

/** Each prepares, and returns the work to measure. That includes the first computation of the derived cache. */
const SCENARIOS = {
  plainSync: () => () => synced(informers.informer(Pods), informers.informer(Services)),

  async hotObject() {
    const [pods, configMaps] = await synced(informers.informer(Pods), informers.informer(ConfigMaps));
    return async () => {
      const hosts = derive(pods, ({ metadata }, read) => {
        runs++;
        return `${metadata.name}.${read(configMaps).get('configmaps-0', { namespace: 'tenant-0' }).data.domain}`;
      });
      await hosts.synced();
      await burstOf(configMaps);
      assert.equal(hosts.size, pods.size);
    };
  },

  namespaces: () => async () => {
    const [services, pods] = [Services, Pods].map((kind) =>
      informers.informer(kind, { namespaceSelector: 'team=shop' }),
    );
    const counts = derive(services, ({ metadata, spec }, read) => {
      runs++;
      return read(pods).list({ namespace: metadata.namespace, labelSelector: spec.selector }).length;
    });
    await synced(services, pods, counts);
    assert.deepEqual([counts.size * 10, new Set(counts.list())], [pods.size, new Set([10])]);
  },

  async wholeList() {
    const [pods] = await synced(informers.informer(Pods));
    return async () => {
      const total = compute((read) => {
        runs++;
        return read(pods)
          .list()
          .reduce((sum, pod) => sum + restartsOf(pod), 0);
      });
      await burstOf(pods);
      assert.equal(total.value, Number(burst));
    };
  },

  /** A burst would be computed only once. So here each update is written by hand, and its result is awaited. */
  async labelIndex() {
    const [pods] = await synced(informers.informer(Pods));
    const switches = new MemoryCache();
    return async () => {
      const found = compute((read) => {
        runs++;
        return read(switches).get('on') ? read(pods).list({ labelSelector: 'app=none' }).length : -1;
      });
      for (let update = 0; update < 1000; update++) {
        if (!switches.delete('on')) switches.set({ metadata: { name: 'on' } });
        assert.equal(found.value, update % 2 ? -1 : 0);
        await setImmediate();
      }
    };
  },
};

const cpuMs = () => Object.values(process.cpuUsage()).reduce((user, system) => user + system) / 1000;
const work = await SCENARIOS[scenario]();
const start = cpuMs();
let [turnMs, lastWall, lastCpu] = [0, performance.now(), start];
setInterval(() => {
  const [wall, cpu] = [performance.now(), cpuMs()];
  // Neither the time in which another process ran counts, nor that of the garbage collector's threads.
  turnMs = Math.max(turnMs, Math.min(wall - lastWall, cpu - lastCpu));
  [lastWall, lastCpu] = [wall, cpu];
}, 1);
await work();
const used = cpuMs() - start;
await sleep(2);
process.send({ turnMs, cpuMs: used, runs });
