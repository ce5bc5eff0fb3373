// Plays each scenario on a real node, with a wait beside it. With RECORD=all it also renews the recordings, and with
// RECORD=missing it plays and records only the scenarios that have none.
import { connect, SharedInformerFactory, type Cluster } from 'kube-informers';
import { beforeAll, test } from 'vitest';
import { until } from '../support/until.js';
import { MOST_PODS, startNode, type RealNode } from './machine/index.js';
import { CAUSES } from './waits/causes.js';
import { NAME, workload } from './waits/manifests.js';
import { isRecorded, record } from './waits/recording.js';
import { ROLLOUTS } from './waits/rollouts.js';
import { expectEnd, startWait, titleOf, type Scenario } from './waits/scenario.js';
import { Stage } from './waits/stage.js';

const { RECORD } = process.env;

let node: RealNode;
let cluster: Cluster;
beforeAll(async () => {
  node = await startNode();
  cluster = await connect({ kubeConfig: node.controlPlane.kubeConfig });
  return () => cluster.close().then(node.stop);
});

let places = MOST_PODS;
let queue: Promise<unknown> = Promise.resolve();
/** Waits in line until the node has room for so many pods. */
async function takePlaces(pods: number): Promise<Disposable> {
  await (queue = queue
    .then(() => until('room on the node', () => places >= pods, Infinity))
    .then(() => (places -= pods)));
  return { [Symbol.dispose]: () => void (places += pods) };
}

async function run(scenario: Scenario): Promise<void> {
  using _places = await takePlaces(scenario.pods ?? 1);
  const namespace = await node.controlPlane.createNamespace();
  await using informers = new SharedInformerFactory(cluster);
  const recording = await record(informers, namespace);
  let wait: ReturnType<typeof startWait> | undefined;
  const stage = new Stage(node, informers, namespace, () => {
    recording.markWait();
    wait = startWait(cluster, scenario, { namespace });
  });
  try {
    await scenario.play(stage);
    if (RECORD) recording.save(scenario);
    expectEnd(scenario, await wait!.finish());
  } finally {
    const { apiVersion, kind } = workload(scenario.kind);
    const api = cluster.api(await cluster.resolve({ apiVersion, kind }));
    await api.delete(NAME, { namespace, propagationPolicy: 'Background' });
    await stage.untilNoPods();
  }
}

const scenarios = [...ROLLOUTS, ...CAUSES].filter((one) => RECORD !== 'missing' || !isRecorded(one));
for (const scenario of scenarios) test.concurrent(titleOf(scenario), () => run(scenario));
