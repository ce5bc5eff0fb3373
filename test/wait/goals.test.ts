import {
  Deployments,
  Jobs,
  Pods,
  ReplicaSets,
  StatefulSets,
  waitForAll,
  waitForDeploymentReady,
  type Resource,
  type WaitGoal,
} from 'kube-informers';
import { describe, expect, test } from 'vitest';
import { conditions, job, running, setUp, template, Widgets, workload } from './fixtures.js';

const MANIFESTS = new Map<Resource, object>([
  [Widgets, { metadata: { name: 'a' } }],
  [Jobs, job('a')],
  [Pods, { metadata: { name: 'a' }, spec: template('a').spec }],
  [Deployments, workload('a')],
  [StatefulSets, workload('a', { updateStrategy: { type: 'OnDelete' } })],
]);
const crashing = { name: 'app', restartCount: 1, state: { waiting: { reason: 'CrashLoopBackOff' } } };
const counts = { replicas: 3, updatedReplicas: 3, readyReplicas: 3, availableReplicas: 3 };
const observed = { observedGeneration: 1 };
const outdated = { observedGeneration: 0 };
const parents = (...list: [status: string, rest?: object][]) => ({
  parents: list.map(([status, rest]) => conditions(['Ready', status, rest])),
});
const READY = { type: 'Ready' };

// A wait that looks once ends in TIMEOUT where another would go on.
test.each<[string, WaitGoal, Resource, object, string]>([
  ['a condition that holds', READY, Widgets, conditions(['Ready', 'True']), 'met'],
  ['a condition in another case', { type: 'ready', status: 'false' }, Widgets, conditions(['Ready', 'False']), 'met'],
  ['a condition with another status', READY, Widgets, conditions(['Ready', 'Unknown']), 'TIMEOUT'],
  ['an absent condition', { type: 'Ready', status: 'False' }, Widgets, {}, 'TIMEOUT'],
  ['a condition from an older generation', READY, Widgets, conditions(['Ready', 'True', outdated]), 'TIMEOUT'],
  ['a condition in an older status', READY, Widgets, { ...outdated, ...conditions(['Ready', 'True']) }, 'TIMEOUT'],
  [
    'a newer condition in an older status',
    READY,
    Widgets,
    { ...outdated, ...conditions(['Ready', 'True', observed]) },
    'met',
  ],
  ['Complete of a failed Job', { type: 'Complete' }, Jobs, conditions(['Failed', 'True']), 'JOB_FAILED'],
  ['Failed of a failed Job', { type: 'Failed' }, Jobs, conditions(['Failed', 'True']), 'met'],
  ['Failed of a failing Job', { type: 'Failed' }, Jobs, conditions(['FailureTarget', 'True']), 'TIMEOUT'],
  ['Failed of a complete Job', { type: 'Failed' }, Jobs, conditions(['Complete', 'True']), 'RESOURCE_FAILED'],
  ['Ready of a failed Pod', READY, Pods, { phase: 'Failed' }, 'RESOURCE_FAILED'],
  ['Ready of a Pod that has succeeded', READY, Pods, { phase: 'Succeeded' }, 'RESOURCE_FAILED'],
  [
    'Running of a failed Pod',
    { jsonPath: '.status.phase', value: 'Running' },
    Pods,
    { phase: 'Failed' },
    'RESOURCE_FAILED',
  ],
  ['a condition that all parents have', READY, Widgets, parents(['True'], ['True']), 'met'],
  ['one that a parent lacks', READY, Widgets, parents(['True'], ['False']), 'TIMEOUT'],
  ['one that only a former parent lacks', READY, Widgets, parents(['True', observed], ['False', outdated]), 'met'],
  ['one that only a former parent has', READY, Widgets, parents(['True', outdated]), 'TIMEOUT'],
  ['one that only a component has so far', READY, Widgets, { shards: [conditions(['Ready', 'True'])] }, 'TIMEOUT'],
  ['a custom object that is Ready', 'ready', Widgets, conditions(['Ready', 'True', observed]), 'met'],
  ['one that was Ready', 'ready', Widgets, conditions(['Ready', 'True', outdated]), 'TIMEOUT'],
  ['one that is Stalled', 'ready', Widgets, conditions(['Stalled', 'True']), 'RESOURCE_FAILED'],
  ['one that was Stalled', 'ready', Widgets, conditions(['Stalled', 'True', outdated]), 'TIMEOUT'],
  ['one with an unreadable status', 'ready', Widgets, { conditions: 'fine' }, 'TIMEOUT'],
  ['a running Job', 'ready', Jobs, { startTime: '2030-01-01T00:00:00Z', active: 1 }, 'TIMEOUT'],
  ['a failing Job', 'ready', Jobs, conditions(['FailureTarget', 'True']), 'JOB_FAILED'],
  ['a Pod in a crash loop', 'ready', Pods, { phase: 'Running', containerStatuses: [crashing] }, 'TIMEOUT'],
  ['a failed Pod', 'ready', Pods, { phase: 'Failed' }, 'RESOURCE_FAILED'],
  ['a Pod that has succeeded', 'ready', Pods, { phase: 'Succeeded' }, 'met'],
  ['an OnDelete StatefulSet without pods', 'ready', StatefulSets, observed, 'TIMEOUT'],
  ['an OnDelete StatefulSet with them', 'ready', StatefulSets, { ...observed, ...counts }, 'met'],
  ['the rollout of an OnDelete StatefulSet', 'rollout', StatefulSets, { ...observed, ...counts }, 'RESOURCE_FAILED'],
  ['a Deployment that is rolled out', 'ready', Deployments, { ...observed, ...counts }, 'met'],
  ['one with the counts of an older generation', 'ready', Deployments, counts, 'TIMEOUT'],
  ['one with an old replica left', 'ready', Deployments, { ...observed, ...counts, replicas: 4 }, 'TIMEOUT'],
])('%s', async (_name, goal, resource, status, outcome) => {
  const { cluster, create } = await setUp();
  await create(resource, MANIFESTS.get(resource)!, status);
  const result = waitForAll(cluster, [{ resource, name: 'a' }], goal, { timeoutMs: 0 });
  expect(await result.then(() => 'met').catch(({ code }) => code)).toBe(outcome);
});

test('an evicted pod counts for a selector if its eviction is what is waited for', async () => {
  const { cluster, create } = await setUp();
  const ownerReferences = [{ apiVersion: 'apps/v1', kind: 'ReplicaSet', name: 'web', uid: '1', controller: true }];
  const evicted = await create(
    Pods,
    { metadata: { name: 'a', ownerReferences }, spec: template('a').spec },
    { phase: 'Failed', reason: 'Evicted', ...conditions(['DisruptionTarget', 'True'], ['Initialized', 'True']) },
  );
  const look = (type: string) => waitForAll(cluster, [{ resource: Pods }], { type }, { timeoutMs: 0 });
  expect(await look('DisruptionTarget')).toEqual([evicted]);
  await expect(look('Initialized')).rejects.toThrow('nothing matches');
});

describe.each([
  ['that may read ReplicaSets', false],
  ['that may not', true],
])('a wait %s', (_name, isForbidden) => {
  async function stalled() {
    const context = await setUp();
    const { server, direct, clock, create } = context;
    const setImage = (image: string) =>
      direct.api(Deployments).patch('web', { spec: { template: template('web', image) } });
    await create(Deployments, workload('web', { template: template('web', 'good') }));
    await server.playRollout('web');
    await setImage('bad');
    await clock.advance(1000);
    await server.playRollout('web', { outcome: 'stall' });
    if (isForbidden) server.failNext(403, { resource: ReplicaSets, times: Infinity });
    return { ...context, setImage };
  }

  test('fails at once on the progress deadline of the current revision', async () => {
    const { cluster } = await stalled();
    await expect(waitForDeploymentReady(cluster, 'web')).rejects.toMatchObject({
      code: 'PROGRESS_DEADLINE_EXCEEDED',
      message: expect.stringContaining('past its progress deadline with 1 of 3 new replicas created, 3 old replicas'),
    });
  });

  test('does not fail on the one that a rollback has left behind', async () => {
    const { server, cluster, setImage, status } = await stalled();
    const { metadata } = await setImage('good');
    await expect(waitForDeploymentReady(cluster, 'web', { timeoutMs: 0 })).rejects.toThrow(
      'is not ready: its controller has not observed generation 3 (it is at 2)',
    );
    await status(Deployments, 'web', { observedGeneration: metadata.generation });
    await expect(waitForDeploymentReady(cluster, 'web', { timeoutMs: 0 })).rejects.toMatchObject({ code: 'TIMEOUT' });

    const wait = running((options) => waitForDeploymentReady(cluster, 'web', options));
    await wait.reaches('1 of 3 new replicas created');
    await server.playRollout('web');
    expect((await wait.result).status).toMatchObject(counts);
  });
});

test('scaling a Deployment that is past its deadline does not make that an earlier revision', async () => {
  const { server, cluster, direct, create, status } = await setUp();
  await create(Deployments, workload('web'));
  await server.playRollout('web', { outcome: 'stall' });
  await direct.api(Deployments).patch('web', { spec: { replicas: 5 } });
  await status(Deployments, 'web', { observedGeneration: 2 });
  await expect(waitForDeploymentReady(cluster, 'web')).rejects.toMatchObject({ code: 'PROGRESS_DEADLINE_EXCEEDED' });
});
