// Rolls out a Deployment while two listeners share one informer, and waits until it is ready.
import { Deployments, SharedInformerFactory, waitForDeploymentReady } from 'kube-informers';
import { exampleCluster } from '../support/cluster.js';

await using example = await exampleCluster();
const { cluster, namespace, server, signal } = example;
server?.playRollouts({ stepMs: 150 });
console.log(`Watching Deployments in namespace "${namespace}" on ${cluster.server}`);

// Equal queries, so both handles are served by one watch and one cache.
using informers = new SharedInformerFactory(cluster);
const query = { namespace, labelSelector: 'app=rollout-example' };
const events = informers.informer(Deployments, query);
const replicas = informers.informer(Deployments, query);

events
  .on('add', ({ metadata }) => console.log(`[events]   added ${metadata.name}`))
  .on('update', ({ metadata }) =>
    console.log(`[events]   updated ${metadata.name} to version ${metadata.resourceVersion}`),
  )
  .on('delete', ({ metadata }) => console.log(`[events]   deleted ${metadata.name}`))
  .on('status', ({ state }) => console.log(`[cache]    ${state}`))
  .on('error', (error) => console.log(`[cache]    ${error.message}`));
replicas
  .on('update', ({ spec, status }, previous) => {
    if (status?.readyReplicas === previous.status?.readyReplicas) return;
    console.log(`[replicas] ${status?.readyReplicas ?? 0} of ${spec?.replicas} ready`);
    // On the embedded server, show that a failure in the middle of a rollout loses nothing.
    if (status?.readyReplicas === 1) server?.dropConnections();
  })
  .on('error', () => {});
await events.synced({ timeoutMs: 30_000, signal });

const labels = { app: 'rollout-example' };
const { metadata } = await cluster.api(Deployments).create({
  metadata: { generateName: 'web-', namespace, labels },
  spec: {
    replicas: 3,
    selector: { matchLabels: labels },
    template: { metadata: { labels }, spec: { containers: [{ name: 'app', image: 'registry.k8s.io/pause:3.10' }] } },
  },
});
try {
  const ready = await waitForDeploymentReady(cluster, metadata.name, { namespace, timeoutMs: 120_000, signal });
  await events.caughtUp(ready);
  console.log(`Deployment ${metadata.name} is ready`);
} finally {
  await events.caughtUp(await cluster.api(Deployments).delete(metadata.name, { namespace }));
}
