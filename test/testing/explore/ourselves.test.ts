// The library's own controllers, under `explore`. The guide's operator is explored by the guide's own test.
import assert from 'node:assert/strict';
import { ConfigMaps, Jobs, Secrets, SharedInformerFactory } from 'kube-informers';
import { Controller } from 'kube-informers/controller';
import { operationCrds, operationResources, OperationsEngine } from 'kube-informers/operations';
import { explore } from 'kube-informers/testing';
import { expect, test } from 'vitest';
import { watchOperation } from '../../operations/fixture.js';
import { change, create, jobSpec, remove, scenario, Sites } from './fixtures.js';

const LONG = { timeout: 300_000 };
/** For the programs with many writes: one type of fault at each, to save time. */
const SOME_FAULTS = ['crash-after', 'down', 'missed-state', 'lag', 'long-lag', 'slow-sync'] as const;
const messagesOf = async (search: ReturnType<typeof explore>) => (await search).findings.map(({ message }) => message);

test('a finalizer cleans up after an object that has left its selector', LONG, async () => {
  const finalizers = scenario(
    (informers, { world }) => [
      new Controller(informers, Sites, {
        labelSelector: 'managed',
        finalizer: { name: 'example.com/database', cleanup: ({ metadata }) => void world.delete(metadata.uid!) },
        reconcile: ({ metadata }) => void world.set(metadata.uid!, {}),
      }),
    ],
    [
      ({ cluster }) => cluster.api(Sites).create({ metadata: { name: 'shop', labels: { managed: '' } }, spec: {} }),
      ({ cluster }) => cluster.api(Sites).patch('shop', { metadata: { labels: { managed: null } } }),
      remove,
    ],
    async ({ cluster, world }) => assert.deepEqual([world.size, (await cluster.api(Sites).list()).items], [0, []]),
  );
  expect(await messagesOf(explore(finalizers))).toEqual([]);
});

test('declared children are made in stages, replaced and pruned', LONG, async () => {
  const children = scenario(
    (informers) => [
      new Controller(informers, Sites, {
        name: 'sites',
        owns: [ConfigMaps, Jobs],
        readyCondition: true,
        replace: ['Job'],
        reconcile: ({ spec: { v } }) => ({
          children: [
            [{ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: `settings-${v}` } }],
            [{ apiVersion: 'batch/v1', kind: 'Job', metadata: { name: 'migrate' }, spec: jobSpec(`migrate:${v}`) }],
          ],
          status: { v },
        }),
      }),
    ],
    [
      create({ v: 1 }),
      change({ v: 2 }),
      ({ cluster }) => cluster.api(Jobs).patchStatus('migrate', { conditions: [{ type: 'Complete', status: 'True' }] }),
    ],
    async ({ cluster }) => {
      const names = (await cluster.api(ConfigMaps).list()).items.map(({ metadata }) => metadata.name);
      const { status } = await cluster.api(Sites).get('shop');
      assert.deepEqual([names, status.conditions[0].status], [['settings-2'], 'True']);
    },
  );
  expect(await messagesOf(explore({ ...children, faults: SOME_FAULTS }))).toEqual([]);
});

test('a WatchOperation runs for each object, and holds its deletion until it has run again', LONG, async () => {
  const group = 'ops.example.com';
  const search = explore({
    crds: operationCrds(group),
    // An Operation is the record of a change that was seen, and changes that wait are merged.
    ignore: /^Operation /,
    faults: SOME_FAULTS,
    world: () => new Map<string, boolean>(),
    program: ({ cluster, signal, world }) =>
      new OperationsEngine(new SharedInformerFactory(cluster), {
        group,
        functions: {
          f({ watched }) {
            const { uid, name, namespace, deletionTimestamp } = watched!.metadata;
            world.set(uid!, deletionTimestamp === undefined);
            const report = { apiVersion: 'v1', kind: 'Secret', metadata: { name, namespace } };
            return { desired: { report: { ...report, stringData: { gone: `${deletionTimestamp !== undefined}` } } } };
          },
        },
      })
        .on('error', () => undefined)
        .run({ signal }),
    steps: [
      async ({ cluster }) => {
        const manifest = watchOperation({ group, holdDeletion: true });
        await cluster.api(operationResources(group).WatchOperations).create(manifest);
        await cluster.api(ConfigMaps).create({ metadata: { name: 'a' } });
      },
      ({ cluster }) => cluster.api(ConfigMaps).delete('a'),
    ],
    async check({ cluster, world }) {
      assert.ok(![...world.values()].includes(true), 'a deletion was missed');
      for (const { data } of (await cluster.api(Secrets).list()).items) assert.equal(atob(data!.gone!), 'true');
    },
  });
  expect(await messagesOf(search)).toEqual([]);
});
