import { Deployments, Events, Pods, Secrets, StatefulSets, waitForReady, type WaitOptions } from 'kube-informers';
import { describe, expect, test } from 'vitest';
import { conditions, inState, running, setUp, template, warningAbout, workload, type Warning } from './fixtures.js';
import { connectThrough } from './relay.js';

const waiting = (reason: string, message?: string, rest?: object) => inState({ waiting: { reason, message } }, rest);
const exited = { lastState: { terminated: { exitCode: 1, message: 'no\nconfig' } } };
const crashed = (restartCount: number) => waiting('CrashLoopBackOff', '', { restartCount, ...exited });
const pullFailed = (why: string): Warning => ['Failed', `Failed to pull image "registry.example.com/web:v1": ${why}`];
const NO_SECRET = 'secret "db" not found';
const CREATING = { ...waiting('ContainerCreating'), phase: 'Pending' };
const UNSCHEDULABLE = conditions(['PodScheduled', 'False', { reason: 'Unschedulable' }]);

const notConfigured = (message: string) => waiting('CreateContainerConfigError', message);
/** A pod of ten days ago, whose container has now ended with its third restart or a later one. */
const tenDaysOld = (state: object, last: object) => ({
  ...inState(state, { restartCount: 3, lastState: { terminated: { finishedAt: '2030-01-01T00:00:00Z', ...last } } }),
  startTime: '2029-12-22T00:00:00Z',
});
const backOff = (time: string) => ({ waiting: { reason: 'CrashLoopBackOff', message: `back-off ${time} restarting` } });

// What a recording cannot show, for the time that it would take or for want of such a runtime.
test.each<[string, string | undefined, object, Warning[], WaitOptions['failOn']?]>([
  ['a cause that is asked for', 'UNSCHEDULABLE', UNSCHEDULABLE, [], ['UNSCHEDULABLE']],
  ['one that is not', undefined, crashed(2), [], ['IMAGE_PULL']],
  ['one failed pull', undefined, waiting('ImagePullBackOff'), [pullFailed('not found')]],
  [
    'two that only events explain',
    'IMAGE_PULL',
    waiting('ImagePullBackOff'),
    [pullFailed('not found'), pullFailed('not found')],
  ],
  [
    'a failing DNS',
    undefined,
    waiting('ImagePullBackOff'),
    [pullFailed('server misbehaving'), pullFailed('no such host')],
  ],
  [
    'a node that has not read its Services',
    undefined,
    notConfigured('services have not yet been read at least once'),
    [],
  ],
  ['a node that does not know its address', undefined, notConfigured('host IP unknown; known addresses: []'), []],
  ['one restart', undefined, crashed(1), []],
  ['a container that runs again', undefined, inState({ running: {} }, { restartCount: 5, ...exited }), []],
  [
    'old restarts and a reboot',
    undefined,
    tenDaysOld({ terminated: { exitCode: 255, reason: 'Unknown' } }, { exitCode: 1 }),
    [],
  ],
  ['old restarts and a new crash', undefined, tenDaysOld(backOff('10s'), { exitCode: 1 }), []],
  ['an old pod that has begun to loop', 'CRASH_LOOP', tenDaysOld(backOff('20s'), { exitCode: 1 }), []],
  ['an old pod that has looped for long', 'CRASH_LOOP', tenDaysOld(backOff('5m0s'), { exitCode: 1 }), []],
  [
    'a Secret that has been mounted since',
    undefined,
    { ...CREATING, ...conditions(['PodReadyToStartContainers', 'True']) },
    [['FailedMount', NO_SECRET]],
  ],
])('failOn, on %s: %s', async (_name, code, status, warnings, failOn = true) => {
  const { cluster, clock, create } = await setUp();
  const pod = await create(Pods, { metadata: { name: 'a' }, spec: template('a').spec }, status);
  for (const warning of warnings) await create(Events, warningAbout(pod, warning));
  const wait = running((options) => waitForReady(cluster, Pods, 'a', { ...options, failOn, timeoutMs: 10_000 }));
  await wait.reaches('Pod default/a');
  await clock.advance(10_000);
  expect(await wait.failure()).toMatchObject(
    code ? { code: 'RESOURCE_FAILED', causes: [{ code }] } : { code: 'TIMEOUT' },
  );
});

test('failOn counts the runs that a probe ends, though the container is never seen down', async () => {
  const { cluster, clock, create, status } = await setUp();
  const killed = { lastState: { terminated: { exitCode: 137 } } };
  const inRun = (restartCount: number) => inState({ running: {} }, { restartCount, ...killed });
  const pod = await create(Pods, { metadata: { name: 'a' }, spec: template('a').spec }, inRun(1));
  await create(Events, warningAbout(pod, ['Unhealthy', 'Startup probe failed', 'spec.containers{app}']));
  const wait = running((options) => waitForReady(cluster, Pods, 'a', { ...options, failOn: true, timeoutMs: 30_000 }));
  for (const restartCount of [2, 3]) {
    await clock.advance(10_000);
    expect(wait.isSettled).toBe(false);
    await status(Pods, 'a', inRun(restartCount));
  }
  await clock.advance(10_000);
  expect(await wait.failure()).toMatchObject({ code: 'RESOURCE_FAILED', causes: [{ code: 'PROBE_FAILED' }] });
});

test('failOn bears a Secret that comes a moment late, and progress tells of it meanwhile', async () => {
  const { cluster, clock, create, status } = await setUp();
  await create(
    Pods,
    { metadata: { name: 'a' }, spec: template('a').spec },
    waiting('CreateContainerConfigError', NO_SECRET),
  );
  const wait = running((options) => waitForReady(cluster, Pods, 'a', { ...options, failOn: true, stableForMs: 0 }));
  await wait.reaches('Pod default/a');
  await clock.advance(4000);
  expect(wait.progress.map(({ objects }) => objects[0]?.causes?.[0]?.code)).toEqual([undefined, 'MISSING_SECRET']);
  await status(Pods, 'a', conditions(['Ready', 'True']));
  await wait.result;
  expect(wait.progress.at(-1)?.objects[0]?.causes).toEqual([]);
});

test('failOn gives the kubelet a minute for a Secret if it may read neither that nor events', async () => {
  const { server, cluster, clock, create } = await setUp();
  await create(Pods, { metadata: { name: 'a' }, spec: template('a').spec }, notConfigured(NO_SECRET));
  for (const resource of [Secrets, Events]) server.failNext(403, { resource, times: Infinity });
  const wait = running((options) => waitForReady(cluster, Pods, 'a', { ...options, failOn: true }));
  await clock.advance(60_000);
  expect(wait.isSettled).toBe(false);
  await clock.advance(2000);
  expect(await wait.failure()).toMatchObject({ code: 'RESOURCE_FAILED', causes: [{ code: 'MISSING_SECRET' }] });
});

test('failOn bears a Secret that came late for a volume, while the image is being pulled', async () => {
  const { cluster, clock, create } = await setUp();
  const pod = await create(Pods, { metadata: { name: 'a' }, spec: template('a').spec }, CREATING);
  await create(Events, warningAbout(pod, ['FailedMount', NO_SECRET]));
  await create(Events, { ...warningAbout(pod, ['Pulling', 'Pulling image "web"']), type: 'Normal' });
  const wait = running((options) => waitForReady(cluster, Pods, 'a', { ...options, failOn: true, timeoutMs: 10_000 }));
  await wait.reaches('Pod default/a');
  await clock.advance(10_000);
  expect(await wait.failure()).toMatchObject({ code: 'TIMEOUT', causes: [{ code: 'NOT_READY' }] });
});

test('failOn finds a bad image behind the last of many Deployments, with two lists for all of them', async () => {
  const { server, cluster, clock, create } = await setUp();
  const names = Array.from({ length: 12 }, (_, index) => `n${index}`);
  for (const name of names) await create(Deployments, workload(name));
  await server.playRollout('n11', { outcome: 'hang' });
  const wait = running((options) => waitForReady(cluster, Deployments, names, { ...options, failOn: true }));
  await wait.reaches('0 of 12');
  await clock.advance(1000);
  expect(server.requests({ verb: 'list' }).map(({ resource }) => resource)).toEqual([
    'deployments',
    'replicasets',
    'pods',
    'events',
  ]);
  await clock.advance(9000);
  expect(await wait.failure()).toMatchObject({
    code: 'RESOURCE_FAILED',
    key: 'default/n11',
    causes: [{ code: 'IMAGE_PULL' }],
  });
});

test.each([
  ['old', 'TIMEOUT'],
  ['new', 'RESOURCE_FAILED'],
])('failOn, on a crashing pod of the %s revision: %s', async (revision, code) => {
  const { cluster, clock, create } = await setUp();
  const { metadata } = await create(StatefulSets, workload('db'), { observedGeneration: 1, updateRevision: 'new' });
  const ownerReferences = [{ apiVersion: 'apps/v1', kind: 'StatefulSet', name: 'db', uid: metadata.uid }];
  const labels = { app: 'db', 'controller-revision-hash': revision };
  await create(Pods, { metadata: { name: 'db-0', labels, ownerReferences }, spec: template('db').spec }, crashed(9));
  const wait = running((options) =>
    waitForReady(cluster, StatefulSets, 'db', { ...options, failOn: true, timeoutMs: 4000 }),
  );
  await wait.reaches('StatefulSet');
  await clock.advance(4000);
  expect(await wait.failure()).toMatchObject({ code, causes: [{ code: 'CRASH_LOOP' }] });
});

describe('what a crashed container last said', () => {
  async function failure(logLines: number | undefined, logStatus = 200) {
    const { server, create } = await setUp();
    await create(Pods, { metadata: { name: 'a' }, spec: template('a').spec }, crashed(3));
    const asked: string[] = [];
    const { cluster } = await connectThrough(server, ({ url = '' }, response) => {
      if (!url.includes('/log')) return false;
      asked.push(url);
      response.writeHead(logStatus).end('one\n\u001b[2Jtwo\r\nthree\n');
      return true;
    });
    return {
      asked,
      error: await running(() => waitForReady(cluster, Pods, 'a', { timeoutMs: 0, logLines })).failure(),
    };
  }

  test('is added by logLines, escaped', async () => {
    const { asked, error } = await failure(2);
    expect(asked).toEqual([
      expect.stringContaining('/namespaces/default/pods/a/log?container=app&previous=true&tailLines=2'),
    ]);
    expect(error.message.split('\n').slice(1)).toEqual([
      '  container "app" keeps crashing with exit code 1',
      '    termination message: no\\u000aconfig',
      '    | \\u001b[2Jtwo',
      '    | three',
    ]);
  });

  test('is the termination message alone if the log may not be read', async () => {
    const [cause] = (await failure(2, 403)).error.causes;
    expect([cause?.terminationMessage, cause?.log]).toEqual(['no\\u000aconfig', undefined]);
  });

  test('is neither read nor told by default', async () => {
    const { asked, error } = await failure(undefined);
    expect(asked).toEqual([]);
    expect(JSON.stringify([error.message, error.objects])).not.toContain('config');
  });
});
