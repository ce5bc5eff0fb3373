import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { startControlPlane, type ControlPlane } from '../test/support/control-plane.js';
import {
  CLIENT_NODE,
  FLUENT,
  GO,
  GO_JSON,
  GO_PROTOBUF,
  LIBRARY,
  LIBRARY_JSON,
  LIBRARY_NODE_20,
  type Contender,
} from './contenders.js';
import { listOf, replica, restartsOf, stranger, type Pod } from './data/pods.js';
import { sitesPath } from './data/sites.js';
import { Truth } from './data/truth.js';
import { largeOperator, operator } from './operator.js';
import { environment, Puppet } from './puppet.js';
import { against, interleave, race, type Setup } from './race.js';
import { format, type Result, type Sample, type Samples, type Target } from './results.js';
import { createReadyDeployment, listAll, startWithPods, startWithSites } from './servers/real.js';
import { ReplayServer } from './servers/replay.js';

const SYNC_METRICS = ['wall', 'cpu', 'retained', 'rss', 'stall'] as const;
const REAL_SYNC_METRICS = [...SYNC_METRICS, 'serverCpu', 'wire'] as const;
const ON_EACH_NODE = [LIBRARY, LIBRARY_NODE_20] as const;
const UPDATES_PER_POD = 5;
const LISTENERS = 10;
const SCALE = 10;
const PODS_PER_SITE = 2;

export const SCENARIOS = {
  sync,
  custom,
  operator,
  'large-operator': largeOperator,
  distinct,
  updates,
  relist,
  scale,
  startup,
};

const informerOfPods = (contender: Contender) => `informers/${contender === LIBRARY_NODE_20 ? LIBRARY : contender}`;

async function sync(setup: Setup): Promise<Result> {
  await using server = await startWithPods(await setup.realServer(), setup.pods);
  const entrants = [LIBRARY, LIBRARY_NODE_20, LIBRARY_JSON, CLIENT_NODE, FLUENT, GO_JSON, GO_PROTOBUF] as const;
  const samples = await raceToSync(setup, entrants, server, '/api/v1/pods', informerOfPods);
  const targets = [
    ...ON_EACH_NODE.flatMap((row) => against(GO_PROTOBUF, '≤', { wall: 0.9, cpu: 1, retained: 0.27, rss: 1 }, row)),
    ...against(CLIENT_NODE, '≤', { wall: 0.35, cpu: 0.3, retained: 0.18, rss: 0.25, stall: 0.006 }),
    ...against(GO_JSON, '<', { wall: 1, cpu: 1, retained: 1, rss: 1 }),
  ];
  return {
    title: `Sync of ${format(setup.pods)} pods from kube-apiserver`,
    metrics: REAL_SYNC_METRICS,
    samples,
    targets,
  };
}

async function custom(setup: Setup): Promise<Result> {
  const sites = Math.ceil(setup.pods / PODS_PER_SITE);
  await using server = await startWithSites(await setup.realServer(), sites);
  const samples = await raceToSync(
    setup,
    [...ON_EACH_NODE, GO],
    server,
    sitesPath(),
    () => 'informers/kube-informers-sites',
  );
  const targets = ON_EACH_NODE.flatMap((row) => against(GO, '≤', { wall: 0.5, cpu: 0.55, retained: 0.22 }, row));
  const title = `Sync of ${format(sites)} custom objects from kube-apiserver`;
  return { title, metrics: REAL_SYNC_METRICS, samples, targets };
}

/** Has each entrant sync the collection at `path`, and checks what it then holds. */
async function raceToSync(
  setup: Setup,
  entrants: readonly Contender[],
  server: ControlPlane,
  path: string,
  scriptOf: (contender: Contender) => string,
): Promise<Samples> {
  // This also waits for the server's watch cache to fill.
  const truth = new Truth(await listAll(server, path));
  return await race(setup, entrants, async (contender) => {
    await using puppet = new Puppet(setup.field.puppet(contender, scriptOf(contender)), server.kubeConfig);
    const sample = await puppet.sync(1, server.pids);
    await puppet.check(truth);
    return sample;
  });
}

async function distinct(setup: Setup): Promise<Result> {
  const { pods } = setup;
  const list = listOf(pods, stranger);
  const deletions = list.map((_, index) => stranger(index, { version: pods + index + 1 }));
  ReplayServer.prepare(deletions);
  const truth = new Truth(list);
  const samples = await race(setup, [LIBRARY, CLIENT_NODE, FLUENT], (contender) =>
    replay(setup, contender, list, async (puppet, server) => {
      const sample = await puppet.sync();
      await puppet.check(truth);
      if (contender !== LIBRARY) return sample;
      // What is left with no objects is whatever the sharing holds on to.
      await puppet.measure(2 * pods, () => server.send('DELETED', deletions));
      await puppet.check(new Truth([]));
      return { ...sample, emptied: await puppet.retained() };
    }),
  );
  const targets: Target[] = [
    ...against(CLIENT_NODE, '≤', { wall: 1, cpu: 1, retained: 1, rss: 1, stall: 1 }),
    { cell: [LIBRARY, 'emptied'], over: [LIBRARY, 'retained'], bound: ['≤', 0.1] },
  ];
  const title = `Sync of ${format(pods)} pods with nothing in common, replayed`;
  return { title, metrics: [...SYNC_METRICS, 'emptied'], samples, targets };
}

async function updates(setup: Setup): Promise<Result> {
  const { pods } = setup;
  const count = pods * UPDATES_PER_POD;
  const list = listOf(pods, replica);
  const { updates, final } = restartsOf(pods, count);
  ReplayServer.prepare(updates);
  const truth = new Truth(final);
  const samples = await race(setup, [LIBRARY, CLIENT_NODE, FLUENT], async (contender) => {
    const sample = await replay(setup, contender, list, async (puppet, server) => {
      await puppet.sync(LISTENERS);
      const cost = await puppet.measure(pods + count, () => server.send('MODIFIED', updates));
      if (cost.events !== count * LISTENERS) throw new Error(`${contender} called its listeners ${cost.events} times`);
      const retained = await puppet.retained();
      await puppet.check(truth);
      return { ...cost, retained, cpuPerEvent: (cost.cpu * 1e6) / count };
    });
    if (contender !== LIBRARY) return sample;
    return { ...sample, fresh: (await replay(setup, contender, final, (puppet) => puppet.sync(LISTENERS))).retained };
  });
  const targets: Target[] = [
    ...against(CLIENT_NODE, '≤', { cpuPerEvent: 0.5 }),
    { cell: [LIBRARY, 'retained'], over: [LIBRARY, 'fresh'], bound: ['≤', 1.2] },
  ];
  const title = `${format(count)} updates to ${format(pods)} pods with ${LISTENERS} listeners, replayed`;
  return { title, metrics: ['wall', 'cpuPerEvent', 'stall', 'retained', 'fresh'], samples, targets };
}

async function relist(setup: Setup): Promise<Result> {
  const { pods } = setup;
  const list = listOf(pods, replica);
  // A relist that changes nothing tells no listener, so one update marks its end.
  const marker = replica(0, { version: pods + 1 });
  const marked = list.map((pod) => (pod.key === marker.key ? marker : pod));
  const truth = new Truth(marked);
  // fluent-client answers an expired watch with a second relist some seconds later, so it has no end to measure to.
  const samples = await race(setup, [LIBRARY, CLIENT_NODE], (contender) =>
    replay(setup, contender, list, async (puppet, server) => {
      const { retained } = await puppet.sync();
      const cost = await puppet.measure(pods + 1, async () => {
        await server.forceRelist(list);
        await server.send('MODIFIED', [marker]);
      });
      await puppet.check(truth);
      const sample: Sample = { ...cost, retained, events: cost.events - 1 };
      if (contender !== LIBRARY) return sample;
      // Once more, with a pause where the most is held: all of the list has been read, and none of it committed.
      await server.forceRelist(marked, async () => {
        await puppet.idle();
        sample.midRelist = await puppet.retained();
      });
      return sample;
    }),
  );
  const targets: Target[] = [
    { cell: [LIBRARY, 'events'], bound: ['≤', 0] },
    { cell: [LIBRARY, 'midRelist'], over: [LIBRARY, 'retained'], bound: ['<', 1.5] },
    ...against(CLIENT_NODE, '≤', { stall: 0.02 }),
  ];
  const title = `Relist of ${format(pods)} unchanged pods, replayed`;
  return { title, metrics: ['cpu', 'stall', 'events', 'retained', 'midRelist'], samples, targets };
}

async function scale(setup: Setup): Promise<Result> {
  const sizes = new Map(
    [setup.pods, setup.pods * SCALE].map((pods) => {
      const list = listOf(pods, replica);
      return [`${LIBRARY}, ${format(pods)} pods`, { list, truth: new Truth(list) }];
    }),
  );
  const [small, large] = [...sizes.keys()] as [string, string];
  const samples = await interleave(setup.rounds, setup.field.present.includes(LIBRARY) ? [small, large] : [], (row) =>
    replay(setup, LIBRARY, sizes.get(row)!.list, async (puppet) => {
      const sample = await puppet.sync();
      await puppet.check(sizes.get(row)!.truth);
      return sample;
    }),
  );
  const targets = SYNC_METRICS.map((metric): Target => ({
    cell: [large, metric],
    over: [small, metric],
    bound: ['≤', metric === 'stall' ? 2 : 11],
  }));
  return { title: `Sync of ${SCALE} times as many pods, replayed`, metrics: SYNC_METRICS, samples, targets };
}

async function startup(setup: Setup): Promise<Result> {
  await using server = await startControlPlane({ etcd: (await setup.realServer()).etcd });
  const uid = await createReadyDeployment(server);
  const samples = await race(setup, [LIBRARY, CLIENT_NODE], async (contender) => {
    const [program, ...args] = setup.field.wait(contender);
    const start = performance.now();
    const { stdout } = await promisify(execFile)(program, args, {
      env: environment(server.kubeConfig),
      timeout: 120_000,
    });
    if (stdout.trim() !== uid) throw new Error(`${contender} ended with another Deployment: ${stdout}`);
    return { wall: (performance.now() - start) / 1000 };
  });
  const title = 'A script that waits for a ready Deployment on kube-apiserver, from start to exit';
  return { title, metrics: ['wall'], samples, targets: against(CLIENT_NODE, '≤', { wall: 0.35 }) };
}

/** Runs a trial of one contender on a replay server of its own. */
async function replay<T>(
  { field, tls }: Setup,
  contender: Contender,
  list: readonly Pod[],
  trial: (puppet: Puppet, server: ReplayServer) => Promise<T>,
): Promise<T> {
  await using server = await ReplayServer.start(list, tls);
  await using puppet = new Puppet(field.puppet(contender, informerOfPods(contender)), server.kubeConfig);
  return await trial(puppet, server);
}
