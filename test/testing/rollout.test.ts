import { once } from 'node:events';
import { Deployments, Pods, ReplicaSets, SharedInformerFactory, type Deployment } from 'kube-informers';
import { ManualClock, startTestServer, type TestServer } from 'kube-informers/testing';
import { expect, test } from 'vitest';
import { deployment } from './contract/fixtures.js';

const create = ({ direct }: TestServer, name = 'web', spec = {}) =>
  direct.api(Deployments).create(deployment(name, { replicas: 2, ...spec }));
const setImage = ({ direct }: TestServer, image: string) =>
  direct
    .api(Deployments)
    .patch('web', [{ op: 'replace', path: '/spec/template/spec/containers/0/image', value: image }]);
const read = ({ direct }: TestServer, name = 'web') => direct.api(Deployments).get(name);
const progressOf = ({ status }: Deployment) => status?.conditions?.find(({ type }) => type === 'Progressing')?.reason;

/** Each pod as its image and its phase, or why it waits. */
async function podsOf({ direct }: TestServer): Promise<string[]> {
  const { items } = await direct.api(Pods).list();
  return items
    .map(
      ({ spec, status }) =>
        `${spec?.containers[0]?.image} ${status?.containerStatuses?.[0]?.state?.waiting?.reason ?? status?.phase}`,
    )
    .sort();
}

test('a first rollout ends with ready pods, owned through a ReplicaSet', async () => {
  await using server = await startTestServer();
  const { metadata } = await create(server);
  await server.playRollout('web');

  const web = await read(server);
  expect(web.status).toMatchObject({ observedGeneration: 1, replicas: 2, updatedReplicas: 2, availableReplicas: 2 });
  expect([web.metadata.generation, progressOf(web)]).toEqual([1, 'NewReplicaSetAvailable']);
  expect(await podsOf(server)).toEqual(['app:1 Running', 'app:1 Running']);
  const { items } = await server.direct.api(ReplicaSets).list({ labelSelector: 'app=web' });
  expect(items).toMatchObject([
    { metadata: { ownerReferences: [{ uid: metadata.uid }] }, status: { readyReplicas: 2 } },
  ]);

  await server.direct.api(Deployments).delete('web');
  expect(await podsOf(server)).toEqual([]);
});

test('an update replaces one pod at a time, and never has fewer available than wanted', async () => {
  await using server = await startTestServer();
  await create(server);
  await server.playRollout('web');
  const informer = new SharedInformerFactory(await server.connect()).informer(Deployments);
  await informer.synced();
  const seen = new Set<string>();
  informer.on('update', ({ status }) => {
    if (status?.observedGeneration !== 2) return;
    seen.add(`${status.updatedReplicas} new of ${status.replicas}, ${status.availableReplicas} available`);
  });

  await setImage(server, 'app:2');
  await server.playRollout('web');
  await informer.caughtUp(await read(server));
  expect([...seen]).toEqual([
    '1 new of 3, 2 available',
    '1 new of 3, 3 available',
    '1 new of 2, 2 available',
    '2 new of 3, 2 available',
    '2 new of 3, 3 available',
    '2 new of 2, 2 available',
  ]);
  expect(await podsOf(server)).toEqual(['app:2 Running', 'app:2 Running']);
});

test.for([
  ['stall', 'ProgressDeadlineExceeded'],
  ['hang', 'ReplicaSetUpdated'],
] as const)('a %s leaves the old pods running, and going back mends it', async ([outcome, reason]) => {
  await using server = await startTestServer();
  await create(server);
  await server.playRollout('web');
  await setImage(server, 'app:broken');
  await server.playRollout('web', { outcome });
  expect(progressOf(await read(server))).toBe(reason);
  expect(await podsOf(server)).toEqual(['app:1 Running', 'app:1 Running', 'app:broken ImagePullBackOff']);

  await setImage(server, 'app:1');
  await server.playRollout('web');
  const web = await read(server);
  expect(web.metadata.annotations).toEqual({ 'deployment.kubernetes.io/revision': '3' });
  expect(progressOf(web)).toBe('NewReplicaSetAvailable');
  expect(await podsOf(server)).toEqual(['app:1 Running', 'app:1 Running']);
  expect((await server.direct.api(ReplicaSets).list()).items).toHaveLength(2);
});

test.for([0, 1, 3])('scaling to %i makes no new ReplicaSet', async (replicas) => {
  await using server = await startTestServer();
  await create(server);
  await server.playRollout('web');
  await server.direct.api(Deployments).patch('web', { spec: { replicas } });
  await server.playRollout('web');
  expect(await podsOf(server)).toEqual(Array(replicas).fill('app:1 Running'));
  expect((await server.direct.api(ReplicaSets).list()).items).toMatchObject([{ spec: { replicas } }]);
});

test("stepMs paces a rollout on the server's clock, and a signal or closing ends it", async () => {
  const clock = new ManualClock();
  await using server = await startTestServer({ clock });
  await create(server);
  const controller = new AbortController();
  const playing = server.playRollout('web', { stepMs: 1_000, signal: controller.signal });
  await clock.advance(999);
  expect(await podsOf(server)).toEqual(['app:1 Pending']);
  await clock.advance(1);
  expect(await podsOf(server)).toEqual(['app:1 Running']);
  controller.abort(new Error('enough'));
  await expect(playing).rejects.toThrow('enough');

  const ended = expect(server.playRollout('web', { stepMs: 1_000 })).rejects.toMatchObject({ code: 'STOPPED' });
  await server.close();
  await ended;
  expect(clock.pendingTimers).toBe(0);
});

test('playRollouts plays every Deployment, present and future, until its signal aborts', async () => {
  const clock = new ManualClock();
  await using server = await startTestServer({ clock });
  const controller = new AbortController();
  await create(server, 'web');
  server.playRollouts({
    outcome: ({ metadata }) => (metadata.name === 'broken' ? 'stall' : 'success'),
    signal: controller.signal,
  });
  await create(server, 'broken');
  await clock.advance(0);
  expect(progressOf(await read(server, 'web'))).toBe('NewReplicaSetAvailable');
  expect(progressOf(await read(server, 'broken'))).toBe('ProgressDeadlineExceeded');

  await setImage(server, 'app:2');
  await clock.advance(0);
  expect(await podsOf(server)).toEqual(['app:1 ImagePullBackOff', 'app:2 Running', 'app:2 Running']);
  controller.abort();
  await setImage(server, 'app:3');
  await clock.advance(0);
  expect((await read(server)).status?.observedGeneration).toBe(2);
});

test('what cannot be played is refused, with the reason', async () => {
  await using server = await startTestServer();
  await expect(server.playRollout('web')).rejects.toMatchObject({ code: 'NOT_FOUND' });
  await create(server);
  await expect(server.playRollout('web', { namespace: 'kube-system' })).rejects.toThrow('kube-system');
  await expect(server.playRollout('web', { outcome: 'fail' as never })).rejects.toThrow('outcome');
  await expect(server.playRollout('web', { outcome: () => 'fail' as never })).rejects.toThrow('outcome');
  for (const [name, spec, problem] of [
    ['paused', { paused: true }, 'paused Deployments'],
    ['recreated', { strategy: { type: 'Recreate' } }, 'Recreate'],
    ['empty', { template: undefined }, 'spec.template'],
    ['negative', { replicas: -1 }, 'spec.replicas'],
    ['fraction', { replicas: 1.5 }, 'spec.replicas'],
    ['text', { replicas: '2' }, 'spec.replicas'],
  ] as const) {
    await create(server, name, spec);
    await expect(server.playRollout(name)).rejects.toThrow(problem);
  }
  expect(await podsOf(server)).toEqual([]);
});

test('playRollouts warns of a Deployment that it cannot play', async () => {
  await using server = await startTestServer();
  const warned = once(process, 'warning');
  server.playRollouts();
  await create(server, 'web', { paused: true });
  expect((await warned)[0].message).toContain('Cannot play the rollout of default/web');
});
