import { ClusterSet, ConfigMaps, Secrets, type KubeError } from 'kube-informers';
import { Controller, type ControllerOptions } from 'kube-informers/controller';
import { Metrics } from 'kube-informers/metrics';
import { ManualClock, startTestServer } from 'kube-informers/testing';
import { expect, onTestFinished, test } from 'vitest';
import { aborted, gate, track, Widgets, type Widget } from './fixtures.js';

/** Two clusters that each have the Widget `a`, and an empty set. */
async function startFleet() {
  const clock = new ManualClock();
  async function start() {
    const server = await startTestServer({ clock, resources: [Widgets] });
    onTestFinished(() => server.close());
    await server.direct.api(Widgets).create({ metadata: { name: 'a' } });
    return Object.assign(await server.connect(), { testServer: server });
  }
  const [east, west] = [await start(), await start()];
  const clusters = new ClusterSet({ clock });
  onTestFinished(() => clusters.stop());
  async function settle(): Promise<void> {
    for (let round = 0; round < 6; round++) await clock.advance(0);
  }
  async function run(options: Partial<ControllerOptions<Widget>> = {}) {
    const log: unknown[] = [];
    const errors: KubeError[] = [];
    const controller = new Controller(clusters, Widgets, {
      onError: (error) => errors.push(error),
      onGone: () => log.push('gone'),
      ...options,
      reconcile: (widget, context) => (log.push(context.clusterName), options.reconcile?.(widget, context)),
    });
    const running = track(controller.run());
    await settle();
    return { controller, running, errors, take: () => log.splice(0).sort() };
  }
  return { clock, clusters, east, west, settle, run };
}

test('equal names in two clusters are two objects, and each reconcile gets its own cluster', async () => {
  const { clusters, east, west, run, settle } = await startFleet();
  clusters.add('east', east);
  const secrets = clusters.informer(Secrets);
  const { registry } = new Metrics(clusters);
  const { take, controller, running } = await run({
    name: 'widget',
    async reconcile({ metadata }, { cluster, clusterName, read }) {
      read(secrets).get('token', metadata);
      await cluster.api(ConfigMaps).apply({ metadata: { name: `in-${clusterName}` } });
    },
  });
  clusters.add('west', west);
  await settle();
  take();
  expect((await west.api(ConfigMaps).list()).items).toMatchObject([{ metadata: { name: 'in-west' } }]);
  await west
    .api(Secrets)
    .create({ metadata: { name: 'token' } })
    .then(settle);
  expect(take()).toEqual(['west']);
  controller.enqueue({ name: 'a', cluster: 'east' });
  await settle();
  expect(take()).toEqual(['east']);
  expect(await registry.metrics()).toMatch(/^controller_runtime_reconcile_total\{.*cluster="west".* [1-9]$/m);
  expect(() => controller.enqueue({ name: 'a' })).toThrow('cluster must be');
  clusters.stop();
  await settle();
  expect(running.outcome).toBe('resolved');
});

test('a cluster that leaves takes its work with it, and is no deletion', async () => {
  const { clusters, east, west, run, clock, settle } = await startFleet();
  clusters.add('east', east).add('west', west);
  const cleaned: unknown[] = [];
  const { take, running } = await run({
    finalizer: { name: 'example.com/tidy', cleanup: (widget) => cleaned.push(widget) },
    reconcile: () => ({ requeueAfterMs: 1000 }),
  });
  take();
  clusters.remove('east');
  await clock.advance(1000).then(settle);
  expect([take(), cleaned, running.outcome, east.testServer.openWatches]).toEqual([['west'], [], 'pending', 0]);
});

test('a cluster that comes back waits for the reconcile that was running when it left', async () => {
  const { clusters, east, run, settle } = await startFleet();
  clusters.add('east', east);
  const { open, opened } = gate();
  const { take } = await run({ reconcile: (_widget, { signal }) => aborted(signal).then(() => opened) });
  clusters.remove('east');
  clusters.add('east', east);
  await settle();
  expect(take()).toEqual(['east']);
  open();
  await settle();
  expect(take()).toEqual(['east']);
});

test('a cluster that refuses is reported by name and heals, and neither it nor a hanging reconcile delays another', async () => {
  const { clusters, east, west, run, clock, settle } = await startFleet();
  east.testServer.failNext(403, { times: Infinity });
  clusters.add('east', east).add('west', west);
  const { take, errors } = await run({ reconcile: (_widget, { signal }) => aborted(signal) });
  expect(take()).toEqual(['west']);
  expect(errors[0]).toMatchObject({ code: 'FORBIDDEN', message: expect.stringMatching(/^In the cluster "east": /) });
  east.testServer.heal();
  await clock.advance(60_000).then(settle);
  expect(take()).toEqual(['east']);
});

test("a set's cache concerns the objects of the cluster that changed, and can be reconciled itself", async () => {
  const { clusters, east, west, run, settle } = await startFleet();
  clusters.add('east', east).add('west', west);
  const secrets = clusters.informer(Secrets);
  const { take, running } = await run({ watches: [{ cache: secrets, map: () => [{ name: 'a' }] }] });
  const keys: unknown[] = [];
  track(new Controller(clusters, secrets, { reconcile: (_secret, { key }) => void keys.push(key) }).run());
  take();
  await west
    .api(Secrets)
    .create({ metadata: { name: 'token' } })
    .then(settle);
  expect([take(), keys]).toEqual([['west'], [{ name: 'token', namespace: 'default', cluster: 'west' }]]);
  secrets.stop();
  await settle();
  expect(running.outcome).toBe('resolved');
});

test("declared children and a status go to their owner's cluster", async () => {
  const { clusters, east, west, run, settle } = await startFleet();
  clusters.add('east', east);
  clusters.add('west', west);
  const { errors } = await run({
    name: 'widget',
    owns: [ConfigMaps],
    reconcile: (_widget, { clusterName }) => ({
      children: [{ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: `in-${clusterName}` } }],
      status: { clusterName },
    }),
  });
  await settle();
  for (const [clusterName, cluster] of Object.entries({ east, west })) {
    expect((await cluster.api(ConfigMaps).list()).items).toMatchObject([{ metadata: { name: `in-${clusterName}` } }]);
    expect((await cluster.api(Widgets).get('a')).status).toEqual({ clusterName });
  }
  expect(errors).toEqual([]);
});
