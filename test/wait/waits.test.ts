import {
  ConfigMaps,
  Deployments,
  Jobs,
  Pods,
  Secrets,
  waitFor,
  waitForAll,
  waitForCondition,
  waitForDeletion,
  waitForDeploymentReady,
  waitForJob,
  waitForReady,
  waitForRollout,
  type ConfigMap,
  type KubeObject,
} from 'kube-informers';
import { inspect } from 'node:util';
import { describe, expect, expectTypeOf, onTestFinished, test, vi } from 'vitest';
import { conditions, eventually, job, running, setUp, template, workload } from './fixtures.js';

const flag = (value: string, metadata: object = {}) => ({ metadata: { name: 'flag', ...metadata }, data: { value } });
const isOn = (object: ConfigMap) => object.data?.value === 'on';
const turn = (value: string) => ({ data: { value } });
const HELD = { finalizers: ['example.com/hold'] };

describe('one object', () => {
  test('is watched by name, waited for before it exists, and returned; nothing is left behind', async () => {
    const { server, cluster, clock, direct, create } = await setUp();
    const wait = running((options) => waitFor(cluster, ConfigMaps, 'flag', isOn, options));
    await wait.reaches('it does not exist');
    await create(ConfigMaps, flag('off'));
    await wait.reaches('does not hold');
    await direct.api(ConfigMaps).patch('flag', turn('still off'));
    const written = await direct.api(ConfigMaps).patch('flag', turn('on'));

    expect(await wait.result).toEqual(written);
    expectTypeOf(wait.result).toEqualTypeOf<Promise<ConfigMap>>();
    expect(wait.progress.map(({ message }) => message)).toEqual([
      'ConfigMap default/flag: it does not exist',
      'ConfigMap default/flag: the predicate does not hold',
      'ConfigMap default/flag: the predicate holds',
    ]);
    expect(server.requests()).toMatchObject([{ namespace: 'default', query: { fieldSelector: 'metadata.name=flag' } }]);
    await eventually(() => [server.openWatches, clock.pendingTimers]).toEqual([0, 0]);
  });

  test('a state that lasts for one version is seen', async () => {
    const { cluster, direct, create } = await setUp();
    await create(Pods, { metadata: { name: 'web' }, spec: template('web').spec });
    const isMarked = ({ metadata }: KubeObject) => metadata.deletionTimestamp;
    const wait = running((options) => waitFor(cluster, Pods, 'web', isMarked, options));
    await wait.reaches('does not hold');
    // A pod without a node is marked and removed in one step.
    await direct.api(Pods).delete('web');
    expect(isMarked(await wait.result)).toBeDefined();
  });

  test('a state that came and went while the connection was down is no success', async () => {
    const { server, cluster, direct, create, advanceUntil } = await setUp();
    await create(ConfigMaps, flag('off'));
    const wait = running((options) => waitFor(cluster, ConfigMaps, 'flag', isOn, { ...options, timeoutMs: 20_000 }));
    await wait.reaches('does not hold');
    server.dropConnections();
    for (const value of ['on', 'off']) await direct.api(ConfigMaps).patch('flag', turn(value));
    await advanceUntil(() => wait.isSettled);
    expect((await wait.failure()).message).toMatch(/after 20s: the predicate does not hold$/);
  });

  test('a Job that completes and is cleaned up while the connection is down is complete', async () => {
    const { server, cluster, direct, create, status, advanceUntil } = await setUp();
    await create(Jobs, job('migrate'));
    const wait = running((options) => waitForJob(cluster, 'migrate', options));
    await wait.reaches('0 of 1 completion');
    server.dropConnections();
    await status(Jobs, 'migrate', conditions(['Complete', 'True']));
    await direct.api(Jobs).delete('migrate');
    await advanceUntil(() => wait.isSettled);
    expect((await wait.result).status).toMatchObject(conditions(['Complete', 'True']));
  });

  test('its deletion fails the wait, also if it is replaced while the connection is down', async () => {
    const { server, cluster, direct, create, advanceUntil } = await setUp();
    await create(ConfigMaps, flag('off'));
    const wait = running((options) => waitFor(cluster, ConfigMaps, 'flag', isOn, options));
    await wait.reaches('does not hold');
    server.failNext(503, { times: Infinity });
    server.dropConnections();
    await direct.api(ConfigMaps).delete('flag');
    await create(ConfigMaps, flag('on'));
    server.expireHistory();
    server.heal();
    await advanceUntil(() => wait.isSettled);
    expect(await wait.failure()).toMatchObject({
      code: 'DELETED',
      key: 'default/flag',
      message: 'ConfigMap default/flag failed: it was deleted',
    });
  });

  test('an object that is passed stands for its uid', async () => {
    const { cluster, direct, create } = await setUp();
    const first = await create(ConfigMaps, flag('on'));
    expect(await waitFor(cluster, ConfigMaps, first, isOn)).toEqual(first);
    await direct.api(ConfigMaps).delete('flag');
    await create(ConfigMaps, flag('on'));
    await expect(waitFor(cluster, ConfigMaps, first, isOn)).rejects.toMatchObject({ code: 'DELETED' });
    await waitForDeletion(cluster, ConfigMaps, first);
  });

  test('a deletion that a finalizer holds up ends a wait for readiness at once', async () => {
    const { cluster, direct, create } = await setUp();
    await create(Deployments, { ...workload('web'), metadata: { name: 'web', ...HELD } });
    const wait = running((options) => waitForDeploymentReady(cluster, 'web', options));
    await wait.reaches('not observed');
    await direct.api(Deployments).delete('web');
    expect(await wait.failure()).toMatchObject({ code: 'DELETED', message: expect.stringContaining('being deleted') });
  });

  test('one that is on its way out when the wait begins is not ready, and its successor is waited for', async () => {
    const { cluster, direct, create } = await setUp();
    await create(ConfigMaps, flag('old', HELD));
    await direct.api(ConfigMaps).delete('flag');
    const wait = running((options) => waitForReady(cluster, ConfigMaps, 'flag', options));
    await wait.reaches('being deleted');
    await direct.api(ConfigMaps).patch('flag', { metadata: { finalizers: null } });
    await wait.reaches('it does not exist');
    await create(ConfigMaps, flag('new'));
    expect((await wait.result).data).toEqual({ value: 'new' });
  });

  test('a wait for deletion names the finalizers, and ends only when the object is gone', async () => {
    const { cluster, direct, create } = await setUp();
    await create(ConfigMaps, flag('on', HELD));
    const wait = running((options) => waitForDeletion(cluster, ConfigMaps, 'flag', options));
    await wait.reaches('its deletion has not been asked for');
    await direct.api(ConfigMaps).delete('flag');
    await wait.reaches('being deleted, held by example.com/hold');
    await direct.api(ConfigMaps).patch('flag', { metadata: { finalizers: null } });
    expect(await wait.result).toBeUndefined();
    await waitForDeletion(cluster, ConfigMaps, 'flag');
  });
});

describe('time', () => {
  test('the default timeout is five minutes', async () => {
    const { cluster, clock } = await setUp();
    const wait = running((options) => waitForReady(cluster, Pods, 'web-0', options));
    await wait.reaches('it does not exist');
    await clock.advance(299_999);
    expect(wait.isSettled).toBe(false);
    await clock.advance(1);
    expect(await wait.failure()).toMatchObject({
      code: 'TIMEOUT',
      message: 'Pod default/web-0 is not ready after 5m: it does not exist',
    });
  });

  test('a timeout of 0 looks once', async () => {
    const { cluster, create } = await setUp();
    await create(ConfigMaps, flag('on'));
    expect(await waitFor(cluster, ConfigMaps, 'flag', isOn, { timeoutMs: 0 })).toMatchObject(turn('on'));
    await expect(waitForDeletion(cluster, ConfigMaps, 'flag', { timeoutMs: 0 })).rejects.toMatchObject({
      code: 'TIMEOUT',
      message: 'ConfigMap default/flag is not deleted: its deletion has not been asked for',
    });
  });

  test('an abort rejects with its reason, before or during the wait; closing the cluster is STOPPED', async () => {
    const { server, cluster } = await setUp();
    const reason = new Error('enough');
    await expect(waitForReady(cluster, Pods, 'a', { signal: AbortSignal.abort(reason) })).rejects.toBe(reason);
    expect(server.requests()).toEqual([]);

    const controller = new AbortController();
    const aborted = running((options) => waitForReady(cluster, Pods, 'a', { ...options, signal: controller.signal }));
    const closed = running((options) => waitForReady(cluster, Pods, 'b', options));
    await Promise.all([aborted.reaches('not exist'), closed.reaches('not exist')]);
    controller.abort(reason);
    await expect(aborted.result).rejects.toBe(reason);
    await eventually(() => server.openWatches).toBe(1);
    await cluster.close();
    await expect(closed.result).rejects.toMatchObject({ code: 'STOPPED' });
  });
});

describe('a server in trouble', () => {
  test('an object that could not be read is not taken for deleted, and the timeout says why', async () => {
    const { server, cluster, clock } = await setUp();
    server.failNext(503, { times: Infinity, message: 'etcd is away' });
    const wait = running((options) => waitForDeletion(cluster, Pods, 'web-0', { ...options, timeoutMs: 10_000 }));
    await wait.reaches(/not read from the server yet \(retrying: .*etcd is away/);
    await clock.advance(10_000);
    const error = await wait.failure();
    expect(error).toMatchObject({ code: 'TIMEOUT', cause: { statusCode: 503 } });
    expect(error.message).toMatch(/\n {2}The server could not be watched: .*etcd is away/);
  });

  test('a refusal rejects at once', async () => {
    const { server, cluster } = await setUp();
    server.failNext(403, { times: Infinity, message: 'no role allows it' });
    await expect(waitForReady(cluster, Pods, 'web-0')).rejects.toMatchObject({
      code: 'FORBIDDEN',
      message: expect.stringMatching(/pods.*no role allows it/),
    });
  });

  test.each([
    ['outlives a passing refusal, as of a server that is starting', 1, 'resolved'],
    ['rejects on a lasting refusal', Infinity, 'FORBIDDEN'],
  ])('a wait under way %s', async (_name, times, outcome) => {
    const { server, cluster, create, advanceUntil } = await setUp();
    const wait = running((options) => waitForReady(cluster, ConfigMaps, 'flag', options));
    await wait.reaches('it does not exist');
    server.failNext(403, { times });
    server.dropConnections();
    await create(ConfigMaps, flag('on'));
    await advanceUntil(() => wait.isSettled);
    expect(wait.progress.map(({ lastError }) => lastError?.code)).toContain('FORBIDDEN');
    expect(await wait.result.then(() => 'resolved').catch(({ code }) => code)).toBe(outcome);
  });
});

describe("the caller's functions", () => {
  test('a predicate that throws ends the wait, and one that is async is refused', async () => {
    const { cluster, create } = await setUp();
    await create(ConfigMaps, flag('off'));
    const thrown = new Error('oops');
    const throwing = () => {
      throw thrown;
    };
    await expect(waitFor(cluster, ConfigMaps, 'flag', throwing)).rejects.toMatchObject({
      code: 'CALLBACK_FAILED',
      key: 'default/flag',
      cause: thrown,
    });
    await expect(waitFor(cluster, ConfigMaps, 'flag', async () => throwing())).rejects.toThrow('returned a promise');
  });

  test('an onProgress that throws is a warning', async () => {
    const { cluster, create } = await setUp();
    const warn = vi.spyOn(process, 'emitWarning').mockImplementation(() => undefined);
    onTestFinished(() => warn.mockRestore());
    await create(ConfigMaps, flag('on'));
    await waitFor(cluster, ConfigMaps, 'flag', isOn, { onProgress: () => JSON.parse('{') });
    expect(String(warn.mock.calls[0]?.[0])).toContain('onProgress failed');
  });

  test("a Secret's data is in neither progress nor error", async () => {
    const { cluster, create } = await setUp();
    const password = btoa('correct horse');
    await create(Secrets, { metadata: { name: 'db' }, data: { password } });
    const wait = running((options) => waitFor(cluster, Secrets, 'db', () => false, { ...options, timeoutMs: 0 }));
    const printed = inspect([await wait.failure(), wait.progress], { depth: null });
    expect(printed).toContain('Secret default/db');
    expect(printed).not.toContain(password);
  });
});

test('bad input is refused before any request, naming the part that is wrong', async () => {
  const { server, cluster } = await setUp();
  const wrong = (value: unknown) => value as never;
  const calls: [() => Promise<unknown>, string][] = [
    [() => waitForReady(wrong(Promise.resolve(cluster)), Pods, 'a'), 'cluster must be the result of `await connect()`'],
    [() => waitForReady(cluster, wrong('pods'), 'a'), 'resource must be a resource such as Pods'],
    [() => waitForReady(cluster, Pods, '../secrets'), 'name must be a name'],
    [() => waitForReady(cluster, Pods, wrong(undefined)), 'name must be a name'],
    [() => waitForReady(cluster, Pods, ['a', '']), 'name must be a name'],
    [() => waitForReady(cluster, Pods, []), 'There are no objects to wait for'],
    [() => waitForReady(cluster, Pods, wrong(new Set(['a']))), 'the objects to wait for must be'],
    [() => waitForReady(cluster, Pods, wrong({ app: 'web' })), 'Unknown option "app"'],
    [() => waitForReady(cluster, Pods, { labelSelector: 'a in (' }), 'Invalid label selector'],
    [() => waitForReady(cluster, Pods, wrong({ kind: 'Service', metadata: { name: 'a' } })), 'was given a Service'],
    [() => waitForReady(cluster, Pods, 'a', { namespace: 'a?b' }), 'namespace must be'],
    [() => waitForReady(cluster, Pods, 'a', { timeoutMs: NaN }), 'timeoutMs must be'],
    [() => waitForReady(cluster, Pods, 'a', wrong({ timeout: 5 })), 'Unknown option "timeout"'],
    [() => waitForReady(cluster, Pods, 'a', { failOn: wrong(['ImagePull']) }), 'A code in failOn must be one of'],
    [() => waitForReady(cluster, Pods, 'a', { logLines: 1001 }), 'logLines must be a whole number from 0 to 1000'],
    [() => waitForReady(cluster, Pods, 'a', { rules: wrong([{ kind: 'Pod' }]) }), 'rules[0].group must be'],
    [() => waitForReady(cluster, Pods, 'a', { informers: wrong(cluster) }), 'informers must be'],
    [() => waitForAll(cluster, [{ resource: Pods, name: 'a' }], []), 'goal must be at least one'],
    [() => waitForRollout(cluster, wrong(Pods), 'a'), 'A Pod has no rollout'],
    [() => waitFor(cluster, Pods, 'a', wrong({ namespace: 'shop' })), 'predicate must be a function'],
    [() => waitForCondition(cluster, Pods, 'a', ''), 'type must be a string that is not empty'],
    [() => waitForCondition(cluster, Pods, 'a', wrong({ type: 'Ready', status: true })), 'status must be a string'],
    [() => waitForAll(cluster, [{ resource: Pods, name: 'a' }], wrong('gone')), 'goal must be'],
    [() => waitForAll(cluster, wrong('pods/a'), 'ready'), 'targets must be an array'],
    [() => waitForAll(cluster, wrong(['pods/a']), 'ready'), 'a target must be'],
    [() => waitForAll(cluster, [{ resource: Pods, name: wrong(undefined) }], 'ready'), 'name must be a name'],
    [() => waitForAll(cluster, [{ resource: Pods, name: 'a', labelSelector: 'b' }], 'ready'), '"labelSelector"'],
  ];
  for (const [call, message] of calls) {
    await expect(call()).rejects.toMatchObject({
      code: expect.stringMatching(/^INVALID_/),
      message: expect.stringContaining(message),
    });
  }
  expect(server.requests()).toEqual([]);
});
