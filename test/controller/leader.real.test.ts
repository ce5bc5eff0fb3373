import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { ConfigMaps, Events, Leases, SharedInformerFactory, watch, type Cluster } from 'kube-informers';
import { Controller, runAsLeader } from 'kube-informers/controller';
import { test } from 'vitest';
import { connectReal, controlPlane, freshNamespace } from '../support/real.js';
import { until } from '../support/until.js';
import { Workspace } from '../support/workspace.js';
import { aborted, gate, track } from './fixtures.js';
import { runReplica, TIMING } from './replica.js';

async function setUp() {
  const namespace = await freshNamespace();
  const kubeConfig = controlPlane.writeKubeConfig({ namespace });
  const cluster = await connectReal({ kubeConfig });
  await cluster.api(ConfigMaps).create({ metadata: { name: 'work' } });
  return { namespace, kubeConfig, cluster };
}

/** Resolves when the Lease has been written for longer than it lasts, to all who held it meanwhile. */
async function holdersOverOneLease(cluster: Cluster): Promise<unknown[]> {
  const holders = new Set();
  const end = performance.now() + TIMING.leaseDurationMs + 2 * TIMING.retryPeriodMs;
  for await (const { object } of watch(cluster, Leases, { namespace: cluster.namespace })) {
    holders.add(object.spec?.holderIdentity);
    if (performance.now() > end) break;
  }
  return [...holders];
}

test.concurrent('when the leader is killed the other takes over, and never before', async ({ expect }) => {
  const { cluster, kubeConfig } = await setUp();
  await using workspace = new Workspace(join(tmpdir(), 'kube-informers-'));
  const leader = workspace.start(process.execPath, ['--import', 'tsx', 'test/controller/replica-main.ts', kubeConfig]);
  const lastWork = () => BigInt(leader.tail().match(/\d+$/)?.[0] ?? 0);
  await until('the leader to work', lastWork);

  const work: bigint[] = [];
  track(runReplica(cluster, (at) => work.push(at)));
  expect(await holdersOverOneLease(cluster)).toHaveLength(1);
  await leader.kill();
  await until('the other to work', () => work.length);
  expect(work[0]).toBeGreaterThan(lastWork());
  expect((await cluster.api(Leases).get('lock')).spec?.leaseTransitions).toBe(1);
  await cluster.close();
});

test.concurrent('when the leader is cut off it stops working before the other takes over', async ({ expect }) => {
  const { cluster, namespace } = await setUp();
  await using proxy = await controlPlane.startProxy({ namespace });
  const [before, after]: [bigint[], bigint[]] = [[], []];
  const leading = track(runReplica(await connectReal({ kubeConfig: proxy.kubeConfig }), (at) => before.push(at)));
  await until('the leader to work', () => before.length);

  track(runReplica(cluster, (at) => after.push(at)));
  proxy.blackHole();
  await until('the other to work for a while', () => after.length > 20);
  expect(leading.outcome).toMatchObject({ code: 'LEADERSHIP_LOST' });
  expect(after[0]).toBeGreaterThan(before.at(-1)!);
  await cluster.close();
});

test.concurrent(
  'three warm replicas outlast kills, partitions and an outage, and two never work at once',
  async ({ expect }) => {
    const { namespace } = await setUp();
    const timing = { leaseDurationMs: 2000, renewDeadlineMs: 1500, retryPeriodMs: 200 };
    const working = new Set<unknown>();
    let [mostAtOnce, reconciles] = [0, 0];
    let leader!: Awaited<ReturnType<typeof startReplica>>;

    async function startReplica() {
      const proxy = await controlPlane.startProxy({ namespace });
      const cluster = await connectReal({
        kubeConfig: proxy.kubeConfig,
        logger: { debug() {}, info() {}, warn() {}, error() {} },
      });
      const informers = new SharedInformerFactory(cluster);
      const controller = new Controller(informers, ConfigMaps, {
        namespace,
        async reconcile(_object, { signal }) {
          // It works for as long as it may, so that any overlap shows.
          mostAtOnce = Math.max(mostAtOnce, working.add(replica).size);
          leader = replica;
          reconciles++;
          await aborted(signal);
          working.delete(replica);
        },
      });
      controller.keepWarm();
      const call = track(
        runAsLeader(cluster, { name: 'lock', regain: true, ...timing }, (signal) => controller.run({ signal })),
      );
      // A closed cluster releases no Lease, just as a killed process does not.
      const replica = { proxy, informers, call, kill: () => cluster.close().then(() => proxy.close()) };
      await until('its cache', () => informers.caches()[0]?.status.state === 'live');
      return replica;
    }

    const replicas = new Set([await startReplica(), await startReplica(), await startReplica()]);
    const heal = ({ proxy }: typeof leader) => (proxy.heal(), proxy.reset());
    await until('a leader', () => working.size);
    for (const fault of ['partition', 'kill', 'partition', 'kill', 'outage', 'outage']) {
      const [victim, before] = [leader, reconciles];
      if (fault === 'partition') victim.proxy.blackHole();
      if (fault === 'kill') {
        replicas.delete(victim);
        await victim.kill();
        replicas.add(await startReplica());
      }
      if (fault === 'outage') {
        for (const { proxy } of replicas) proxy.refuse();
        await until('the work to end', () => working.size === 0);
        replicas.forEach(heal);
      }
      await until(`work after the ${fault}`, () => reconciles > before && working.size > 0);
      if (fault === 'partition') heal(victim);
      // Outages this close together make any cache try a list, as its watches get nowhere.
      if (fault !== 'outage') expect(leader.informers.caches()[0]?.status.relists).toBe(0);
    }

    expect(mostAtOnce).toBe(1);
    for (const { call, kill } of replicas) {
      expect(call.outcome).toBe('pending');
      await kill();
    }
  },
);

test.concurrent("shares a Lease with kube-controller-manager, which elects by client-go's code", async ({ expect }) => {
  const { cluster, namespace, kubeConfig } = await setUp();
  const holder = async () => (await cluster.api(Leases).get('lock')).spec?.holderIdentity ?? '';
  let terms = 0;
  const campaign = (signal?: AbortSignal) =>
    runAsLeader(cluster, { name: 'lock', identity: 'ours', signal, ...TIMING }, (signal) => (terms++, aborted(signal)));
  const stop = new AbortController();
  const first = campaign(stop.signal);
  await until('us to lead', () => terms === 1);

  await using workspace = new Workspace(join(tmpdir(), 'kube-informers-'));
  const rival = workspace.start(join(controlPlane.bin, 'kube-controller-manager'), [
    `--kubeconfig=${kubeConfig}`,
    '--controllers=ttl',
    '--secure-port=0',
    `--leader-elect-resource-namespace=${namespace}`,
    '--leader-elect-resource-name=lock',
    `--leader-elect-lease-duration=${TIMING.leaseDurationMs}ms`,
    `--leader-elect-renew-deadline=${TIMING.renewDeadlineMs}ms`,
    `--leader-elect-retry-period=${TIMING.retryPeriodMs}ms`,
  ]);
  await until('client-go to campaign', () => /attempting to acquire/i.test(rival.tail()));
  expect(await holdersOverOneLease(cluster)).toEqual(['ours']);

  stop.abort();
  await first;
  await until('client-go to lead', holder);
  track(campaign());
  expect([await holdersOverOneLease(cluster), terms]).toEqual([[await holder()], 1]);

  await rival.kill();
  await until('us to lead again', () => terms === 2);
  expect((await cluster.api(Leases).get('lock')).spec).toMatchObject({ holderIdentity: 'ours', leaseTransitions: 2 });
  await cluster.close();
});

test.concurrent('a former leader can read and record Events, but no write of its work is sent', async ({ expect }) => {
  const { cluster, kubeConfig, namespace } = await setUp();
  const other = await connectReal({ kubeConfig });
  const maps = cluster.api(ConfigMaps);
  let outcomes: unknown[] = [];
  const leading = runAsLeader(cluster, { name: 'lock', retryPeriodMs: 200 }, async (signal) => {
    await cluster.api(Leases).patch('lock', { spec: { holderIdentity: 'usurper' } });
    await aborted(signal);
    const calls = [
      maps.create({ metadata: { name: 'late' } }),
      other.api(ConfigMaps).patch('work', { data: { late: '' } }),
      maps.deleteCollection(),
      cluster.request(`/api/v1/namespaces/${namespace}/configmaps/work`, { method: 'DELETE' }),
      maps.get('work'),
      cluster.api(Events).create({ metadata: { name: 'lost' }, involvedObject: { namespace } }),
    ];
    outcomes = await Promise.all(
      calls.map((call) =>
        call.then(
          () => 'sent',
          (error) => error.code,
        ),
      ),
    );
  });
  await expect(leading).rejects.toMatchObject({ code: 'LEADERSHIP_LOST' });
  expect(outcomes).toEqual([...Array(4).fill('LEADERSHIP_LOST'), 'sent', 'sent']);
  expect((await maps.get('work')).data).toBeUndefined();
  await maps.create({ metadata: { name: 'late' } });
});

test.concurrent('what the work leaves running cannot write once the Lease is released', async ({ expect }) => {
  const { cluster } = await setUp();
  const released = gate();
  let late: Promise<unknown> | undefined;
  await runAsLeader(cluster, { name: 'lock' }, () => {
    late = released.opened.then(() => cluster.api(ConfigMaps).delete('work'));
  });
  released.open();
  await expect(late).rejects.toMatchObject({ code: 'LEADERSHIP_LOST' });
});

test.concurrent('when one controller fails, the Lease is held until the other has drained', async ({ expect }) => {
  const { cluster, namespace } = await setUp();
  const [began, failure] = [gate(), new Error('b cannot start')];
  let holders: unknown[] = [];
  const a = new Controller(new SharedInformerFactory(cluster), ConfigMaps, {
    namespace,
    fieldSelector: 'metadata.name=work',
    async reconcile(_work, { signal }) {
      began.open();
      await aborted(signal);
      holders = await holdersOverOneLease(cluster);
      await cluster.api(ConfigMaps).patch('work', { data: { drained: 'yes' } });
    },
  });
  const b = began.opened.then(() => Promise.reject(failure));
  const leading = runAsLeader(cluster, { name: 'lock', identity: 'me', ...TIMING }, (signal) =>
    Promise.all([a.run({ signal }), b]),
  );
  await expect(leading).rejects.toBe(failure);
  expect(holders).toEqual(['me']);
  expect((await cluster.api(ConfigMaps).get('work')).data).toEqual({ drained: 'yes' });
  expect((await cluster.api(Leases).get('lock')).spec?.holderIdentity).toBe('');
});
