// What a wait learns of a kind from a real server's tables and discovery, and of a claim from its class.
import {
  ConfigMaps,
  connect,
  defineResource,
  Events,
  PersistentVolumeClaims,
  Pods,
  StorageClasses,
  waitForAll,
  waitForDeletion,
  waitForReady,
} from 'kube-informers';
import { expect, test } from 'vitest';
import { connectReal, controlPlane, freshNamespace, userWith } from '../support/real.js';
import { conditions, running, setStatus, template } from './fixtures.js';

const cluster = await connectReal();
const namespace = await freshNamespace();
const [here, once] = [{ namespace }, { namespace, timeoutMs: 0 }];

async function createOfNewKind(kind: string, version: object) {
  const [group, plural] = [`${namespace}.example.com`, `${kind.toLowerCase()}s`];
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  const versions = [{ name: 'v1', served: true, storage: true, schema, ...version }];
  const spec = { group, names: { kind, plural }, scope: 'Namespaced', versions };
  await controlPlane.installCrd({ metadata: { name: `${plural}.${group}` }, spec });
  const resource = defineResource({ group, version: 'v1', kind, plural, namespaced: true });
  await cluster.api(resource).create({ metadata: { name: 'a' } }, here);
  return resource;
}
const withColumn = (name: string, jsonPath: string) => ({
  subresources: { status: {} },
  additionalPrinterColumns: [{ name, type: 'string', jsonPath }],
});

test.concurrent('a kind with a Ready column is waited for, by a user who may only watch that one object', async () => {
  const resource = await createOfNewKind('Lamp', withColumn('READY', '.status.conditions[?(@.type=="Ready")].status'));
  const rule = { apiGroups: [resource.group], resources: ['lamps'], verbs: ['list', 'watch'], resourceNames: ['a'] };
  await using narrow = await connect({ kubeConfig: (await userWith([rule], here)).kubeConfig });
  await expect(waitForReady(narrow, resource, 'a', once)).rejects.toThrow(
    'no status, though its kind has the column READY',
  );

  const wait = running((options) => waitForReady(narrow, resource, 'a', { ...here, ...options }));
  await setStatus(cluster, resource, 'a', conditions(['Synced', 'True']), namespace);
  await wait.reaches('nothing in its status speaks of readiness, though its kind has the column READY');
  await setStatus(cluster, resource, 'a', conditions(['Ready', 'True']), namespace);
  expect((await wait.result).status).toEqual(conditions(['Ready', 'True']));
});

test.concurrent('a Ready column that shows another condition promises only that one', async () => {
  const resource = await createOfNewKind('Bell', withColumn('Ready', '.status.conditions[?(@.type=="Synced")].status'));
  await setStatus(cluster, resource, 'a', conditions(['Created', 'True']), namespace);
  await expect(waitForReady(cluster, resource, 'a', once)).rejects.toThrow('has the column Ready');
  await setStatus(cluster, resource, 'a', conditions(['Synced', 'True']), namespace);
  await waitForReady(cluster, resource, 'a', once);
});

test.concurrent('a column that shows the spec promises no status', async () => {
  const resource = await createOfNewKind('Switch', withColumn('State', '.spec.state'));
  const wait = running((options) => waitForReady(cluster, resource, 'a', { ...once, ...options }));
  await wait.result;
  expect(wait.progress.at(-1)?.objects[0]?.withoutEvidence).toBe(true);
});

test.concurrent('a kind without a status subresource is given no time', async () => {
  const resource = await createOfNewKind('Note', {});
  // Its clock stands still, so a wait that gave the object any time would never end.
  const clock = { now: () => 0, date: () => new Date(0), after: () => () => undefined };
  expect((await waitForReady(await connectReal({ clock }), resource, 'a', here)).metadata.name).toBe('a');
});

test.concurrent('a claim that binds for its first consumer is ready until a pod waits for it', async () => {
  const storageClass = { metadata: { name: namespace }, provisioner: 'example.com/disk' };
  const spec = {
    storageClassName: namespace,
    accessModes: ['ReadWriteOnce'],
    resources: { requests: { storage: '1Gi' } },
  };
  const claim = await cluster.api(PersistentVolumeClaims).create({ metadata: { name: 'data' }, spec }, here);
  const look = async (as = cluster) => {
    const wait = running((options) => waitForReady(as, PersistentVolumeClaims, 'data', { ...once, ...options }));
    await wait.result.catch(() => undefined);
    const { state, message } = wait.progress.at(-1)!.objects[0]!;
    return `${state}: ${message}`;
  };
  expect(await look()).toMatch(/^waiting: .* does not exist$/);
  await cluster.api(StorageClasses).create({ ...storageClass, volumeBindingMode: 'WaitForFirstConsumer' });
  expect(await look()).toMatch(/^done: no pod uses it yet.*WaitForFirstConsumer/);

  const rule = { apiGroups: [''], resources: ['persistentvolumeclaims', 'pods', 'events'], verbs: ['list', 'watch'] };
  await using narrow = await connect({ kubeConfig: (await userWith([rule], here)).kubeConfig });
  const involvedObject = { kind: claim.kind, namespace, name: 'data', uid: claim.metadata.uid };
  await cluster
    .api(Events)
    .create({ metadata: { name: 'data' }, reason: 'WaitForFirstConsumer', involvedObject }, here);
  expect(await look(narrow)).toMatch(/^done: no pod uses it yet/);

  const volumes = [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }];
  await cluster.api(Pods).create({ metadata: { name: 'db' }, spec: { ...template('db').spec, volumes } }, here);
  expect(await look()).toBe('waiting: status.phase is Pending: pod db waits for it');
});

test.concurrent('a wait for deletion takes the Status that delete() returned', async () => {
  const configMaps = cluster.api(ConfigMaps);
  await configMaps.create({ metadata: { name: 'a' } }, here);
  const status = await configMaps.delete('a', here);
  expect(status.kind).toBe('Status');
  await configMaps.create({ metadata: { name: 'a' } }, here);
  await waitForDeletion(cluster, ConfigMaps, status, once);
  await waitForDeletion(cluster, ConfigMaps, [status], once);
  await waitForAll(cluster, [status], 'delete', once);
  await expect(waitForDeletion(cluster, Pods, status)).rejects.toThrow('The Status is not that of a deleted Pod');
});
