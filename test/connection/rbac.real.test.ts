// The rights that docs/connecting.md lists are enough.
import { ConfigMaps, SharedInformerFactory, waitFor, watchStream } from 'kube-informers';
import { addFinalizer, runAsLeader } from 'kube-informers/controller';
import { expect, test } from 'vitest';
import { connectReal, controlPlane, freshNamespace, userWith } from '../support/real.js';

const namespace = await freshNamespace();
const object = await controlPlane.request('POST', `/api/v1/namespaces/${namespace}/configmaps`, {
  metadata: { name: 'a' },
});

async function connectWith(verbs, rule = {}) {
  const { kubeConfig } = await userWith([{ resources: ['configmaps'], verbs, ...rule }], { namespace });
  return connectReal({ kubeConfig });
}

test('discovery, an informer and a wait, each on one object by name', async () => {
  const cluster = await connectWith(['list', 'watch'], { resourceNames: ['a'] });
  const query = { namespace, fieldSelector: 'metadata.name=a' };
  const informer = new SharedInformerFactory(cluster).informer(await cluster.resolve('cm'), query);
  await informer.synced();
  expect(informer.size).toBe(1);
  expect((await waitFor(cluster, ConfigMaps, 'a', () => true)).metadata.uid).toBe(object.metadata.uid);
});

test('a raw watch', async () => {
  await controlPlane.request('PATCH', `/api/v1/namespaces/${namespace}/configmaps/a`, { data: { watched: 'yes' } });
  const { resourceVersion } = object.metadata;
  const events = watchStream(await connectWith(['watch']), ConfigMaps, { namespace, resourceVersion });
  expect((await events.next()).value).toMatchObject({ type: 'MODIFIED' });
});

test('apply, which needs create only for a new object', async () => {
  const apply = async (verbs) => (await connectWith(verbs)).api(ConfigMaps).apply({ metadata: { name: 'b' } });
  await expect(apply(['patch'])).rejects.toMatchObject({ code: 'FORBIDDEN' });
  const { metadata } = await apply(['patch', 'create']);
  expect((await apply(['patch'])).metadata.uid).toBe(metadata.uid);
});

test('a finalizer, on an object that has changed since', async () => {
  const path = `/api/v1/namespaces/${namespace}/configmaps/a`;
  await controlPlane.request('PATCH', path, { data: { changed: 'yes' } });
  const stale = { ...object, apiVersion: 'v1', kind: 'ConfigMap' };
  await addFinalizer(await connectWith(['get', 'patch']), ConfigMaps, stale, 'example.com/a');
  expect((await controlPlane.request('GET', path)).metadata.finalizers).toEqual(['example.com/a']);
});

test('leader election', async () => {
  const cluster = await connectWith(['get', 'create', 'update'], {
    apiGroups: ['coordination.k8s.io'],
    resources: ['leases'],
  });
  const lease = () => controlPlane.request('GET', `/apis/coordination.k8s.io/v1/namespaces/${namespace}/leases/a`);
  const holders = [];
  await runAsLeader(cluster, { name: 'a', identity: 'me' }, async () =>
    holders.push((await lease()).spec.holderIdentity),
  );
  expect(holders).toEqual(['me']);
  expect((await lease()).spec.holderIdentity).not.toBe('me');
});
