// The example operator, with a real kubelet to run its Job and its pods.
import {
  ConfigMaps,
  connect,
  Deployments,
  Ingresses,
  Jobs,
  SharedInformerFactory,
  type Resource,
} from 'kube-informers';
import { findCondition } from 'kube-informers/controller';
import { applyAll, readManifests } from 'kube-informers/manifests';
import { expect, onTestFinished, test } from 'vitest';
import { fooController } from '../../examples/foo-operator/controller.js';
import { Foos, type FooSpec } from '../../examples/foo-operator/generated/foos.v1.example.com.js';
import { startNode } from './machine/index.js';

test('the Foo operator migrates, rolls out, and removes nothing while a migration fails', async () => {
  const node = await startNode();
  onTestFinished(node.stop);
  await using cluster = await connect({ kubeConfig: node.controlPlane.kubeConfig, fieldManager: 'person' });
  await applyAll(cluster, await readManifests(['examples/foo-operator/manifests/crd.yaml']));
  void fooController(new SharedInformerFactory(cluster)).run();

  const namespace = await node.controlPlane.createNamespace();
  async function reaches(reason: string, spec: FooSpec) {
    const { generation } = (await cluster.api(Foos).apply({ metadata: { name: 'web', namespace }, spec })).metadata;
    const ready = async () => findCondition(await cluster.api(Foos).get('web', { namespace }), 'Ready');
    await expect
      .poll(ready, { timeout: 240_000, interval: 500 })
      .toMatchObject({ reason, observedGeneration: generation });
    return (await ready())?.message;
  }
  const names = async (resource: Resource) => {
    const { items } = await cluster.api(resource).list({ namespace, labelSelector: 'example.com/foo' });
    return items.map(({ metadata }) => metadata.name);
  };
  const image = async () =>
    (await cluster.api(Deployments).get('web', { namespace })).spec?.template.spec?.containers[0]?.image;
  const files = (...names: string[]) => names.map((name) => ({ name, text: name }));

  await reaches('Reconciled', { image: 'busybox:1', migrate: ['true'], host: 'example.com', files: files('a', 'b') });
  expect([await names(ConfigMaps), await names(Ingresses)]).toEqual([['web.a', 'web.b'], ['web']]);

  const next = { image: 'busybox:2', files: files('b', 'c') };
  expect(await reaches('ChildFailed', { ...next, migrate: ['false'] })).toMatch(/^Job \S+\/web has failed/);
  expect([await image(), await names(ConfigMaps)]).toEqual(['busybox:1', ['web.a', 'web.b', 'web.c']]);

  await reaches('Reconciled', { ...next, migrate: ['true'] });
  expect([await image(), await names(ConfigMaps)]).toEqual(['busybox:2', ['web.b', 'web.c']]);
  expect([await names(Ingresses), await names(Jobs)]).toEqual([[], ['web']]);
  expect((await cluster.api(Foos).get('web', { namespace })).status?.url).toBeUndefined();
}, 600_000);
