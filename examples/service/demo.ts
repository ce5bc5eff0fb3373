// Gives a throwaway cluster something to show. None of this runs on a cluster of your own.
import { setTimeout as sleep } from 'node:timers/promises';
import { Deployments, Pods, watch, type Cluster, type Deployment } from 'kube-informers';
import type { TestServer } from 'kube-informers/testing';
import type { ExampleCluster } from '../support/cluster.js';

const NODES = ['node-a', 'node-b', 'node-c'];
const ROUND_MS = 20_000;
const OUTAGE_MS = 5_000;

/** Creates or changes a Deployment. */
export function deploy(cluster: Cluster, name: string, image: string, replicas: number) {
  const labels = { app: name };
  const template = { metadata: { labels }, spec: { containers: [{ name, image }] } };
  const manifest = { metadata: { name }, spec: { replicas, selector: { matchLabels: labels }, template } };
  return cluster.api(Deployments).apply(manifest, { fieldManager: 'service-example' });
}

/** Cuts the embedded server off until its `heal()`. */
export function startOutage(server: TestServer): void {
  server.failNext(503, { times: Infinity, message: 'the API server is restarting' });
  server.dropConnections();
}

/** Rolls out a new version in each round until `signal` aborts. A `flaky` cluster has bad images and outages. */
export async function playDemo(
  { cluster, server, signal }: ExampleCluster,
  { flaky }: { flaky: boolean },
): Promise<void> {
  const writer = server?.direct ?? cluster;
  if (server) {
    const outcome = ({ spec }: Deployment) =>
      spec?.template.spec?.containers[0]?.image?.endsWith(':typo') ? 'stall' : 'success';
    server.playRollouts({ stepMs: 600, outcome, signal });
    void schedule(writer, signal);
  }
  await deploy(writer, 'checkout', 'shop/checkout:1.8', 3);
  for (let round = 1; ; round++) {
    await deploy(writer, 'web', `shop/web:2.${round}`, 6);
    await sleep(ROUND_MS / 2, undefined, { signal });
    await deploy(writer, 'checkout', flaky && round % 2 ? 'shop/checkout:typo' : 'shop/checkout:1.8', 3);
    await sleep(ROUND_MS / 2, undefined, { signal });
    if (!server || !flaky || round % 2) continue;
    console.log(`One cluster now fails for ${OUTAGE_MS / 1000} s, to show how the page says so.`);
    startOutage(server);
    await sleep(OUTAGE_MS, undefined, { signal });
    server.heal();
  }
}

/** The embedded server has no scheduler, so this hands each new pod to the next node. */
async function schedule(cluster: Cluster, signal: AbortSignal): Promise<void> {
  let count = 0;
  for await (const { type, object } of watch(cluster, Pods, { signal })) {
    if (type !== 'ADDED') continue;
    const { name, namespace } = object.metadata;
    await cluster
      .api(Pods)
      .patch(name, { spec: { nodeName: NODES[count++ % NODES.length] } }, { namespace })
      .catch((error) => {
        if (error.code !== 'NOT_FOUND' && !signal.aborted) throw error;
      });
  }
}
