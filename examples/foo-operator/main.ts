// Takes one Foo through its life. operator.ts is the program to deploy.
// On a cluster of your own, first: kubectl apply -f examples/foo-operator/manifests/crd.yaml
import { readFile } from 'node:fs/promises';
import {
  CustomResourceDefinitions,
  Deployments,
  SharedInformerFactory,
  waitFor,
  waitForDeletion,
} from 'kube-informers';
import { EventRecorder, findCondition, runAsLeader } from 'kube-informers/controller';
import { parse } from 'yaml';
import { exampleCluster } from '../support/cluster.js';
import { fooController } from './controller.js';
import { Foos, type Foo } from './generated/foos.v1.example.com.js';

await using example = await exampleCluster();
const { cluster, server, throwaway, signal } = example;
server?.playRollouts();
if (throwaway) await installCrd();

await using events = new EventRecorder(cluster, { component: 'foo-operator' });
const controller = fooController(new SharedInformerFactory(cluster), events);
await runAsLeader(cluster, { name: 'foo-operator', signal }, async (leading) => {
  const finished = new AbortController();
  const signal = AbortSignal.any([leading, finished.signal]);
  await Promise.all([controller.run({ signal }), demonstrate(signal).finally(() => finished.abort())]);
});

async function demonstrate(signal: AbortSignal): Promise<void> {
  const options = { signal, timeoutMs: 120_000 };
  const spec = { image: 'nginx:1.27', replicas: 2 };
  const { name } = (await cluster.api(Foos).create({ metadata: { generateName: 'demo-' }, spec })).metadata;
  console.log(`Created the Foo ${name}`);

  const isReady = (foo: Foo) => findCondition(foo, 'Ready')?.status === 'True';
  const { status } = await waitFor(cluster, Foos, name, isReady, options);
  console.log(`It is ready, with ${status?.availableReplicas} pods`);

  const { uid } = (await cluster.api(Deployments).get(name)).metadata;
  await cluster.api(Deployments).delete(name);
  await waitFor(cluster, Deployments, name, ({ metadata }) => metadata.uid !== uid, options);
  console.log('Deleted its Deployment, and the operator made a new one');

  await cluster.api(Foos).delete(name);
  await waitForDeletion(cluster, Foos, name, options);
  console.log('Deleted the Foo, and the operator cleaned up');
}

async function installCrd(): Promise<void> {
  const manifest = parse(await readFile(new URL('manifests/crd.yaml', import.meta.url), 'utf8'));
  const { name } = (await cluster.api(CustomResourceDefinitions).apply(manifest)).metadata;
  await waitFor(
    cluster,
    CustomResourceDefinitions,
    name,
    (crd) => findCondition(crd, 'Established')?.status === 'True',
  );
}
