// An operator's whole job on kube-apiserver: it gives each site three ConfigMaps and a status, and is then restarted.
import { isDeepStrictEqual } from 'node:util';
import type { Access } from '../test/support/access.js';
import { startControlPlane } from '../test/support/control-plane.js';
import { GO, LIBRARY, LIBRARY_NODE_20, type Contender } from './contenders.js';
import { bareSite, SITE_CRD, sitesPath } from './data/sites.js';
import { Puppet } from './puppet.js';
import { against, race, type Setup } from './race.js';
import { format, type Result } from './results.js';
import { inParallel, listAll, NO_COMPACTION } from './servers/real.js';

const PARTS = ['settings', 'routes', 'limits'];
const WORKERS = 8;
/** The CPU time and the writes of this long after the last status count too, since events cause further reconciles. */
const SETTLE_MS = 500;
const PODS_PER_SITE = 20;

export const operator = (setup: Setup) => operate(setup, [LIBRARY, LIBRARY_NODE_20, GO], 1);
/** It takes minutes, over which noise evens out, so it has one round. */
export const largeOperator = (setup: Setup) => operate({ ...setup, rounds: 1 }, [LIBRARY, GO], 10);

async function operate(setup: Setup, entrants: readonly Contender[], scale: number): Promise<Result> {
  const sites = scale * Math.ceil(setup.pods / PODS_PER_SITE);
  await using server = await startControlPlane({ etcd: (await setup.realServer()).etcd, flags: [NO_COMPACTION] });
  await server.installCrd(SITE_CRD);

  const samples = await race(setup, entrants, async (contender) => {
    const namespace = await server.createNamespace();
    await inParallel(sites, (index) => server.request('POST', sitesPath(namespace), bareSite(index)));
    async function run() {
      const writesBefore = await countWrites(server);
      await using puppet = new Puppet(setup.field.puppet(contender, 'operators/kube-informers'), server.kubeConfig);
      const cost = await puppet.operate({ namespace, sites, workers: WORKERS, settleMs: SETTLE_MS });
      return { ...cost, writes: (await countWrites(server)) - writesBefore };
    }
    const [first, restart] = [await run(), await run()];
    await checkOutcome(contender, server, namespace, sites);
    return { ...first, restartWrites: restart.writes, restartWall: restart.wall, restartCpu: restart.cpu };
  });

  const needed = sites * (PARTS.length + 1);
  const targets = entrants
    .filter((entrant) => entrant !== GO)
    .flatMap((row) => [
      { cell: [row, 'writes'], bound: ['≤', Math.floor(needed * 1.02)] } as const,
      { cell: [row, 'restartWrites'], bound: ['≤', 0] } as const,
      ...against(GO, '≤', { wall: 1.3, cpu: 1.5, restartWall: 3 }, row),
    ]);
  const title = `An operator of ${format(sites)} custom objects, each with ${PARTS.length} ConfigMaps and a status`;
  const metrics = ['writes', 'wall', 'cpu', 'rss', 'restartWrites', 'restartWall', 'restartCpu'] as const;
  return { title, metrics, samples, targets };
}

/** The requests to write sites and ConfigMaps so far, refused ones included, as the server counts them. */
async function countWrites(server: Access): Promise<number> {
  const counters = /^apiserver_request_total\{.*resource="(?:sites|configmaps)".*verb="(?!GET|LIST|WATCH).*\} (\S+)$/gm;
  const metrics: string = await server.request('GET', '/metrics');
  return [...metrics.matchAll(counters)].reduce((sum, [, count]) => sum + Number(count), 0);
}

/** Throws unless each site has its status, and owns the right ConfigMaps. */
async function checkOutcome(contender: Contender, server: Access, namespace: string, count: number): Promise<void> {
  const configMaps = await listAll(server, `/api/v1/namespaces/${namespace}/configmaps`);
  const byName = new Map(configMaps.map((child) => [child.metadata.name, child]));
  if (byName.size !== count * PARTS.length) throw new Error(`${contender} made ${byName.size} ConfigMaps`);
  for (const { metadata, spec, status } of await listAll(server, sitesPath(namespace))) {
    const hasChild = (part: string) => {
      const child = byName.get(`${metadata.name}-${part}`);
      const isOwned = child?.metadata.ownerReferences?.[0].uid === metadata.uid;
      return isOwned && isDeepStrictEqual(child.data, { host: spec.host, part });
    };
    if (status?.url !== `https://${spec.host}` || !PARTS.every(hasChild))
      throw new Error(`${contender} left ${metadata.name} wrong`);
  }
}
