import {
  ClusterRoles,
  ConfigMaps,
  Events,
  Leases,
  Secrets,
  SharedInformerFactory,
  type KubeError,
} from 'kube-informers';
import { Controller, controllerOf, EventRecorder, ownedBy, runAsLeader, shardOf } from 'kube-informers/controller';
import { expect, test } from 'vitest';
import { uniqueName } from '../support/access.js';
import { connectReal, controlPlane, freshNamespace, freshResource } from '../support/real.js';
import { until } from '../support/until.js';

const admin = await connectReal();
const Widgets = await freshResource();

test('three shards reconcile every object, each on exactly one, and make each child once', async () => {
  const namespace = await freshNamespace();
  const names = Array.from({ length: 30 }, (_, index) => `w${index}`);
  const reconciledBy = new Map(names.map((name) => [name, new Set<number>()]));
  const settled = new Set<string>();
  const errors: KubeError[] = [];
  const stop = new AbortController();

  const replicas = [0, 1, 2].map(async (index) => {
    const shard = { index, count: 3 };
    const cluster = await connectReal();
    const controller = new Controller(new SharedInformerFactory(cluster), Widgets, {
      namespace,
      shard,
      owns: [ConfigMaps],
      concurrency: 4,
      onError: (error) => errors.push(error),
      async reconcile(widget, { owned }) {
        reconciledBy.get(widget.metadata.name)?.add(index);
        if (owned(ConfigMaps).length > 0) return void settled.add(widget.metadata.name);
        await cluster.api(ConfigMaps).create({ metadata: ownedBy(widget, { generateName: 'child-' }) });
        // At once, so that it races the child's event.
        return { requeueAfterMs: 0 };
      },
    });
    await runAsLeader(cluster, { name: 'lock', namespace, shard, signal: stop.signal }, (signal) =>
      controller.run({ signal }),
    );
  });
  await Promise.all(names.map((name) => admin.api(Widgets).create({ metadata: { name, namespace } })));
  await until('every object to settle', () => settled.size === names.length);
  stop.abort();
  await Promise.all(replicas);

  expect(errors).toEqual([]);
  for (const [name, shards] of reconciledBy) expect([...shards]).toEqual([shardOf({ name, namespace }, 3)]);
  const children = (await admin.api(ConfigMaps).list({ namespace })).items;
  expect(children.flatMap((child) => controllerOf(child)?.name ?? []).sort()).toEqual(names.sort());
  const leases = (await admin.api(Leases).list({ namespace })).items;
  expect(leases.map(({ metadata }) => metadata.name)).toEqual(['lock-0', 'lock-1', 'lock-2']);
});

test('a finalizer cleans up once, and onGone hears of the end', async () => {
  const namespace = await freshNamespace();
  const cluster = await connectReal();
  const log: unknown[] = [];
  const running = new Controller(new SharedInformerFactory(cluster), Widgets, {
    namespace,
    finalizer: { name: 'example.com/tidy', cleanup: () => log.push('cleanup') },
    reconcile: () => void log.push('reconcile'),
    onGone: () => log.push('gone'),
    onError: (error) => log.push(error),
  }).run();
  await admin.api(Widgets).create({ metadata: { name: 'a', namespace } });
  await until('a reconcile', () => log.length);
  await admin.api(Widgets).delete('a', { namespace });
  await until('onGone', () => log.includes('gone'));
  await cluster.close().then(() => running);
  expect(log.filter((entry) => entry !== 'reconcile')).toEqual(['cleanup', 'gone']);
});

test('onGone hears of a deletion, but not of an object for which the transform throws', async () => {
  const namespace = await freshNamespace();
  const cluster = await connectReal();
  const configMaps = admin.api(ConfigMaps);
  const [reconciled, gone]: [string[], string[]] = [[], []];
  const errors: KubeError[] = [];
  const running = new Controller(new SharedInformerFactory(cluster), ConfigMaps, {
    namespace,
    labelSelector: 'parsed',
    transform: ({ metadata, data }) => ({ metadata, data: JSON.parse(data!.json!) }),
    reconcile: ({ metadata }) => void reconciled.push(metadata.name),
    onGone: ({ metadata }) => gone.push(metadata.name),
    onError: (error) => errors.push(error),
  }).run();
  const put = (name: string, json: string) =>
    configMaps.apply({ metadata: { name, namespace, labels: { parsed: '' } }, data: { json } });
  await put('broken', '{}');
  await put('deleted', '{}');
  await until('both reconciles', () => reconciled.length === 2);
  await put('broken', '{');
  await configMaps.delete('deleted', { namespace });
  await until('onGone', () => gone.includes('deleted'));
  await cluster.close().then(() => running);
  expect(gone).toEqual(['deleted']);
  expect(errors).toMatchObject([{ code: 'CALLBACK_FAILED', key: `${namespace}/broken` }]);
});

test.each([
  ['orphan', 1],
  ['foreground', 0],
])('a deletion with --cascade=%s leaves %i children, and none is adopted or made again', async (cascade, left) => {
  const namespace = await freshNamespace();
  const cluster = await connectReal();
  const log: unknown[] = [];
  let answered = 0;
  // The garbage collector takes up to 30 s to notice a new kind, so both are built in.
  const running = new Controller(new SharedInformerFactory(cluster), ConfigMaps, {
    namespace,
    owns: [Secrets],
    async reconcile(owner, { owned }) {
      log.push(owned(Secrets).length);
      await cluster.api(Secrets).apply({ metadata: ownedBy(owner, { name: 'child' }) });
      answered++;
    },
    onGone: () => log.push('gone'),
    onError: (error) => log.push(error),
  }).run();
  await admin.api(ConfigMaps).create({ metadata: { name: 'owner', namespace } });
  await until('the child', () => answered === 2);
  await controlPlane.kubectl(['delete', 'configmap', 'owner', '-n', namespace, `--cascade=${cascade}`]);
  await until('onGone', () => log.includes('gone'));
  await cluster.close().then(() => running);
  expect(log).toEqual([0, 1, 'gone']);
  const { items } = await admin.api(Secrets).list({ namespace });
  expect(items.map(controllerOf)).toEqual(Array(left).fill(undefined));
});

test('kubectl shows recorded Events, also of an object with no namespace and an odd name', async () => {
  const namespace = await freshNamespace();
  const map = await admin.api(ConfigMaps).create({ metadata: { name: 'a', namespace } });
  const role = await admin.api(ClusterRoles).create({ metadata: { name: uniqueName('Odd:name') } });
  const events = new EventRecorder(admin, { component: 'tester' });
  events.warning(map, 'Failed', 'no luck');
  await until('the Event', async () => (await admin.api(Events).list({ namespace })).items.length);
  events.warning(map, 'Failed', 'no luck');
  events.normal(role, 'Checked', 'long'.repeat(1000));
  await events.close();
  expect(await controlPlane.kubectl(['describe', 'configmap', 'a', '-n', namespace])).toMatch(
    /Warning +Failed .*x2 over.* tester +no luck/,
  );
  const fieldSelector = `involvedObject.uid=${role.metadata.uid}`;
  expect((await admin.api(Events).list({ fieldSelector })).items).toMatchObject([{ reason: 'Checked' }]);
});
