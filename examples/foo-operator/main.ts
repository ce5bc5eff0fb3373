// Takes one Foo through its life. operator.ts is the program to deploy.
// On a cluster of your own, first: kubectl apply -f examples/foo-operator/manifests/crd.yaml
import { fileURLToPath } from 'node:url';
import { Deployments, SharedInformerFactory, waitFor, waitForDeletion, waitForReady } from 'kube-informers';
import { runAsLeader } from 'kube-informers/controller';
import { applyAll, readManifests } from 'kube-informers/manifests';
import { exampleCluster } from '../support/cluster.js';
import { fooController } from './controller.js';
import { Foos } from './generated/foos.v1.example.com.js';

await using example = await exampleCluster();
const { cluster, server, throwaway, signal } = example;
server?.playRollouts();
const crds = await readManifests([fileURLToPath(new URL('manifests/crd.yaml', import.meta.url))]);
if (throwaway) await applyAll(cluster, crds, { fieldManager: 'demo' });

const controller = fooController(new SharedInformerFactory(cluster));
await runAsLeader(cluster, { name: 'foo-operator', signal }, async (leading) => {
  const finished = new AbortController();
  const signal = AbortSignal.any([leading, finished.signal]);
  await Promise.all([controller.run({ signal }), demonstrate(signal).finally(() => finished.abort())]);
});

async function demonstrate(signal: AbortSignal): Promise<void> {
  const options = { signal, timeoutMs: 120_000 };
  const spec = { image: 'nginx:1.27', replicas: 2, files: [{ name: 'motd', text: 'Hello' }] };
  const { name } = (await cluster.api(Foos).create({ metadata: { generateName: 'demo-' }, spec })).metadata;
  console.log(`Created the Foo ${name}`);

  await waitForReady(cluster, Foos, name, { ...options, requireEvidence: true });
  console.log('It is ready');

  const { uid } = (await cluster.api(Deployments).get(name)).metadata;
  await cluster.api(Deployments).delete(name);
  await waitFor(cluster, Deployments, name, ({ metadata }) => metadata.uid !== uid, options);
  console.log('Deleted its Deployment, and the operator made a new one');

  await cluster.api(Foos).delete(name);
  await waitForDeletion(cluster, Foos, name, options);
  console.log('Deleted the Foo, which takes its children along');
}
