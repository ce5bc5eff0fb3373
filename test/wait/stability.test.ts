// The rules by which a new pod must stay up. recorded.test.ts shows them on what a real node wrote.
import {
  Deployments,
  Pods,
  ReplicaSets,
  StatefulSets,
  waitForAll,
  waitForDeploymentReady,
  waitForReady,
  waitForRollout,
  type Resource,
  type WaitOptions,
} from 'kube-informers';
import { expect, test } from 'vitest';
import { conditions, inState, running, setUp, template, workload } from './fixtures.js';

const PROBE = { tcpSocket: { port: 80 } };
const UP = {
  ...inState({ running: { startedAt: '2001-01-01T00:00:00Z' } }, { ready: true }),
  ...conditions(['Ready', 'True']),
};
const AVAILABLE = { observedGeneration: 1, replicas: 1, updatedReplicas: 1, readyReplicas: 1, availableReplicas: 1 };
const app = (more: object = {}) => ({ ...template('web').spec.containers[0], ...more });

function podOf(deployment: string, uid: string, spec: object = template('web').spec) {
  const ownerReferences = [{ apiVersion: 'apps/v1', kind: 'ReplicaSet', name: `${deployment}-5f7d`, uid }];
  const labels = { app: 'web', 'pod-template-hash': '5f7d' };
  return { metadata: { name: `${deployment}-a`, labels, ownerReferences }, spec };
}

/** A Deployment with one pod that has just come up, by a node whose clock is years behind. */
async function justStarted(podSpec: object = template('web').spec, spec: object = {}) {
  const context = await setUp();
  const { create } = context;
  const manifest = workload('web', { replicas: 1, template: { ...template('web'), spec: podSpec }, ...spec });
  const { uid } = (await create(ReplicaSets, { ...manifest, metadata: { name: 'web-5f7d' } })).metadata;
  await create(Pods, podOf('web', uid!, podSpec), UP);
  await create(Deployments, manifest, AVAILABLE);

  /** The whole seconds that a wait takes. */
  async function secondsOf(start: () => Promise<unknown>): Promise<number> {
    const [startedAt, wait] = [context.clock.now(), running(start)];
    await context.clock.advance(0);
    while (!wait.isSettled) await context.clock.advance(1000);
    await wait.result;
    return (context.clock.now() - startedAt) / 1000;
  }
  const secondsUntilReady = (options?: WaitOptions) =>
    secondsOf(() => waitForDeploymentReady(context.cluster, 'web', options));
  return { ...context, secondsOf, secondsUntilReady };
}

test.each<[string, number, object, object?]>([
  ['no probe', 5, { containers: [app()] }],
  ['a liveness probe', 5, { containers: [app({ livenessProbe: PROBE })] }],
  ['a readiness probe', 0, { containers: [app({ readinessProbe: PROBE })] }],
  ['a startup probe', 0, { containers: [app({ startupProbe: PROBE })] }],
  ['minReadySeconds', 0, { containers: [app()] }, { minReadySeconds: 10 }],
  ['a probe on one of two containers', 5, { containers: [app(), app({ name: 'proxy', readinessProbe: PROBE })] }],
  ['an init container', 0, { containers: [app({ readinessProbe: PROBE })], initContainers: [app({ name: 'setup' })] }],
  [
    'a sidecar without a probe',
    5,
    { containers: [app({ readinessProbe: PROBE })], initContainers: [app({ name: 'logs', restartPolicy: 'Always' })] },
  ],
])('a new pod with %s holds a wait for %i s', async (_name, seconds, podSpec, spec) => {
  expect(await (await justStarted(podSpec, spec)).secondsUntilReady()).toBe(seconds);
});

test('stableForMs sets the time, of which the pod has served a part', async () => {
  const { clock, secondsUntilReady } = await justStarted();
  await clock.advance(11_000);
  expect(await secondsUntilReady({ stableForMs: 30_000 })).toBe(20);
});

test('a pod itself is held too, and a rollout is not', async () => {
  const { cluster, secondsOf } = await justStarted();
  expect(await secondsOf(() => waitForRollout(cluster, Deployments, 'web'))).toBe(0);
  expect(await secondsOf(() => waitForReady(cluster, Pods, 'web-a'))).toBe(5);
});

test('a workload that has been up for long costs no request', async () => {
  const { server, clock, secondsUntilReady } = await justStarted();
  await clock.advance(6000);
  expect(await secondsUntilReady()).toBe(0);
  expect(server.requests({ resource: Pods })).toEqual([]);
});

test('a change of the status that starts no pod holds only a wait that may not list pods', async () => {
  const { server, clock, create, status, secondsUntilReady } = await justStarted();
  await clock.advance(60_000);
  await status(Deployments, 'web', { collisionCount: 1 });
  await create(Pods, { metadata: { name: 'migration', labels: { app: 'web' } }, spec: template('web').spec }, UP);
  expect(await secondsUntilReady()).toBe(0);
  server.failNext(403, { resource: Pods, times: Infinity });
  expect(await secondsUntilReady()).toBe(5);
});

test('a restart that the Deployment never showed starts the time anew', async () => {
  const { clock, status, secondsUntilReady } = await justStarted();
  const restarted = inState({ running: { startedAt: '2001-01-01T00:00:03Z' } }, { ready: true, restartCount: 1 });
  clock.after(3000, () => void status(Pods, 'web-a', restarted));
  expect(await secondsUntilReady()).toBe(9);
});

test('a pod that is down holds the wait, however long its controller takes to say so', async () => {
  const { clock, status, secondsUntilReady } = await justStarted();
  const crashed = { ...inState({ waiting: { reason: 'CrashLoopBackOff' } }), ...conditions(['Ready', 'False']) };
  clock.after(2000, () => void status(Pods, 'web-a', crashed));
  await expect(secondsUntilReady({ timeoutMs: 30_000 })).rejects.toMatchObject({ code: 'TIMEOUT' });
});

test("a canary's pod, which the selector matches too, holds up nothing", async () => {
  const { clock, create, status, secondsUntilReady } = await justStarted();
  await clock.advance(60_000);
  const canary = await create(ReplicaSets, workload('web-canary-5f7d'));
  await create(Pods, podOf('web-canary', canary.metadata.uid!), UP);
  await status(Deployments, 'web', { collisionCount: 1 });
  expect(await secondsUntilReady()).toBe(0);
});

test.each([
  [StatefulSets, { ...AVAILABLE, currentReplicas: 1, currentRevision: 'a', updateRevision: 'a' }],
  [ReplicaSets, { ...AVAILABLE, fullyLabeledReplicas: 1 }],
])('the new pod of a $kind is held too', async (resource, ready) => {
  const { cluster, create, secondsOf } = await justStarted();
  const { uid } = (await create(resource as Resource, workload('db', { replicas: 1 }), ready)).metadata;
  const ownerReferences = [{ apiVersion: resource.apiVersion, kind: resource.kind, name: 'db', uid }];
  await create(Pods, { ...template('db'), metadata: { name: 'db-0', labels: { app: 'db' }, ownerReferences } }, UP);
  expect(await secondsOf(() => waitForReady(cluster, resource, 'db'))).toBe(5);
});

test.each([0, 3000])('a timeout of %i ms does not let a new pod pass, and says why', async (timeoutMs) => {
  for (const resource of [Deployments, Pods]) {
    const { cluster, clock } = await justStarted();
    const wait = running(() => waitForAll(cluster, [{ resource, labelSelector: '' }], 'ready', { timeoutMs }));
    await clock.advance(timeoutMs);
    expect(await wait.failure()).toMatchObject({ code: 'TIMEOUT', message: expect.stringMatching(/not yet for 5s$/) });
  }
});

test('a rollout that was played passes with no time and no look at its pods', async () => {
  const { server, cluster, create } = await setUp();
  await create(Deployments, workload('web'));
  const wait = running((options) => waitForDeploymentReady(cluster, 'web', { ...options, stableForMs: 60_000 }));
  await wait.reaches('Deployment default/web');
  await server.playRollout('web');
  await wait.result;
  expect(server.requests({ resource: Pods })).toEqual([]);
  expect(await waitForReady(cluster, Pods, { labelSelector: 'app=web' })).toHaveLength(3);
});
