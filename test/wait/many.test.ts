import {
  ConfigMaps,
  Deployments,
  Jobs,
  Namespaces,
  Pods,
  waitFor,
  waitForAll,
  waitForDeletion,
  waitForJob,
  waitForReady,
  type ConfigMap,
} from 'kube-informers';
import { describe, expect, expectTypeOf, test } from 'vitest';
import { conditions, eventually, job, running, setUp, template, Widgets, workload } from './fixtures.js';

const flag = (name: string, value: string, metadata: object = {}) => ({
  metadata: { name, labels: { app: 'web' }, ...metadata },
  data: { value },
});
const isOn = (object: ConfigMap) => object.data?.value === 'on';
const namesOf = (objects: { metadata: { name: string } }[]) => objects.map(({ metadata }) => metadata.name);
const numbered = (count: number) => Array.from({ length: count }, (_, index) => `n${index}`);
const WEB = { labelSelector: 'app=web' };

describe('a list', () => {
  test('must hold for all its objects at the same time, and resolves in its order', async () => {
    const { cluster, direct, create } = await setUp();
    const turn = (name: string, value: string) => direct.api(ConfigMaps).patch(name, { data: { value } });
    await create(ConfigMaps, flag('a', 'on'));
    await create(ConfigMaps, flag('b', 'off'));
    const wait = running((options) => waitFor(cluster, ConfigMaps, ['b', 'a', 'b'], isOn, options));
    await wait.reaches('1 of 2 objects');
    await turn('a', 'off');
    await wait.reaches('0 of 2 objects');
    await turn('b', 'on');
    await wait.reaches('1 of 2 objects');
    await turn('a', 'on');
    expect(namesOf(await wait.result)).toEqual(['b', 'a']);
    expectTypeOf(wait.result).toEqualTypeOf<Promise<ConfigMap[]>>();
    expect(wait.progress[1]?.objects[0]).toBe(wait.progress[0]?.objects[0]);
  });

  test('of 200 opens one watch, and its timeout lists ten', async () => {
    const { server, cluster, clock, create } = await setUp();
    const names = numbered(200);
    for (const name of [...names.slice(0, 50), 'other']) await create(ConfigMaps, flag(name, 'on'));
    const wait = running((options) => waitForReady(cluster, ConfigMaps, names, { ...options, timeoutMs: 1000 }));
    await wait.reaches('50 of 200 objects are ready');
    expect(server.requests()).toMatchObject([{ verb: 'list' }, { verb: 'watch', namespace: 'default' }]);
    await clock.advance(1000);
    const { message, objects } = await wait.failure();
    expect(message.split('\n')).toEqual([
      '150 of 200 objects are not ready after 1s',
      ...names.slice(50, 60).map((name) => `  ConfigMap default/${name}: it does not exist`),
      '  and 140 more objects',
    ]);
    expect(objects).toHaveLength(200);
  });

  test('over many namespaces opens one watch, or one for each if that is forbidden', async () => {
    const namespaces = numbered(12);
    const { server, cluster, create } = await setUp({ namespaces });
    const objects = await Promise.all(
      namespaces.map((namespace) => create(ConfigMaps, flag('a', 'on', { namespace }))),
    );
    expect(await waitFor(cluster, ConfigMaps, objects, isOn)).toEqual(objects);
    expect(server.requests()).toMatchObject([{ namespace: undefined, query: { fieldSelector: 'metadata.name=a' } }]);

    // A streaming list that is refused is followed by a paged one.
    server.failNext(403, { verb: 'watch' });
    server.failNext(403, { verb: 'list' });
    expect(await waitFor(cluster, ConfigMaps, objects, isOn)).toEqual(objects);
    expect(new Set(server.requests().map(({ namespace }) => namespace))).toEqual(new Set([undefined, ...namespaces]));
  });

  test('is not met while one of its watches is down', async () => {
    const { server, cluster, direct, create, advanceUntil } = await setUp();
    await create(ConfigMaps, flag('a', 'on'));
    const targets = [ConfigMaps, Widgets].map((resource) => ({ resource, name: 'a' }));
    const wait = running((options) => waitForAll(cluster, targets, 'ready', options));
    await wait.reaches('1 of 2');
    server.failNext(503, { resource: ConfigMaps, times: Infinity });
    server.dropConnections();
    await direct.api(ConfigMaps).delete('a');
    await create(Widgets, { metadata: { name: 'a' } });
    await advanceUntil(() => wait.progress.at(-1)?.objects[1]?.state === 'done');
    expect(wait.isSettled).toBe(false);
    server.heal();
    await advanceUntil(() => wait.isSettled);
    expect((await wait.failure()).code).toBe('DELETED');
  });

  test('a Job that is cleaned up after it has completed stays complete', async () => {
    const { cluster, direct, create, status } = await setUp();
    await create(Jobs, job('a'), conditions(['Complete', 'True']));
    await create(Jobs, job('b'));
    const wait = running((options) => waitForJob(cluster, ['a', 'b'], options));
    await wait.reaches('1 of 2 objects are complete');
    await direct.api(Jobs).delete('a');
    await status(Jobs, 'b', { active: 1 });
    await eventually(() => wait.progress.at(-1)?.objects[1]?.message).toBe('0 of 1 completion, 1 active');
    await status(Jobs, 'b', conditions(['Complete', 'True']));
    expect(namesOf(await wait.result)).toEqual(['a', 'b']);
  });
});

describe('a selector', () => {
  test('follows its members as they come and go', async () => {
    const { cluster, direct, create } = await setUp();
    const wait = running((options) => waitFor(cluster, ConfigMaps, WEB, isOn, options));
    await wait.reaches('configmaps matching app=web: nothing matches');
    await create(ConfigMaps, flag('a', 'off'));
    await create(ConfigMaps, flag('b', 'on', { namespace: 'kube-system' }));
    await create(ConfigMaps, flag('c', 'off'));
    await wait.reaches('1 of 3');
    await direct.api(ConfigMaps).delete('a');
    await wait.reaches('1 of 2');
    await direct.api(ConfigMaps).patch('c', { metadata: { labels: { app: 'other' } } });
    expect(namesOf(await wait.result)).toEqual(['b']);
  });

  test('is not held up by a member that was replaced while the watch was down', async () => {
    const { server, cluster, direct, create, advanceUntil } = await setUp();
    await create(ConfigMaps, flag('a', 'off'));
    const wait = running((options) => waitFor(cluster, ConfigMaps, WEB, isOn, options));
    await wait.reaches('does not hold');
    server.failNext(503, { times: Infinity });
    server.dropConnections();
    await direct.api(ConfigMaps).delete('a');
    const successor = await create(ConfigMaps, flag('a', 'on'));
    server.expireHistory();
    server.heal();
    await advanceUntil(() => wait.isSettled);
    expect(await wait.result).toEqual([successor]);
  });

  test('over many objects reports a burst in a few calls', async () => {
    const { server, cluster, direct, create, advanceUntil } = await setUp();
    const turn = (name: string, value: string) => direct.api(ConfigMaps).patch(name, { data: { value } });
    const names = numbered(120);
    await Promise.all(names.map((name) => create(ConfigMaps, flag(name, 'off'))));
    const wait = running((options) => waitFor(cluster, ConfigMaps, WEB, isOn, options));
    await wait.reaches('0 of 120');
    await turn('n0', 'on');
    await wait.reaches('1 of 120');
    // The watch that resumes gets all that it missed at once.
    server.failNext(503, { times: Infinity });
    server.dropConnections();
    await Promise.all(names.map((name) => turn(name, 'on')));
    server.heal();
    await advanceUntil(() => wait.isSettled);
    expect(await wait.result).toHaveLength(120);
    expect(wait.progress.at(-1)?.message).toBe('120 of 120 objects are as expected');
    expect(wait.progress.length).toBeLessThan(30);
  });

  test('is not met by the first part of a list, nor of a relist', async () => {
    const { server, cluster, direct, create, advanceUntil } = await setUp();
    await create(ConfigMaps, flag('a', 'on'));
    await create(ConfigMaps, flag('b', 'off'));
    const wait = running((options) => waitFor(cluster, ConfigMaps, WEB, isOn, options));
    await wait.reaches('1 of 2');
    server.failNext(503, { times: Infinity });
    server.dropConnections();
    await direct.api(ConfigMaps).delete('b');
    await create(ConfigMaps, flag('c', 'off'));
    server.expireHistory();
    server.heal();
    await advanceUntil(() => wait.progress.at(-1)?.objects[1]?.name === 'c');
    expect(wait.isSettled).toBe(false);
  });

  test('does not count an evicted pod that its controller replaces, but one that nobody does', async () => {
    const { cluster, create } = await setUp();
    const ownerReferences = [{ apiVersion: 'apps/v1', kind: 'ReplicaSet', name: 'web', uid: '1', controller: true }];
    const createPod = (name: string, status: object, metadata: object = { ownerReferences }) =>
      create(Pods, { metadata: { name, labels: { app: 'web' }, ...metadata }, spec: template('web').spec }, status);
    const look = (goal: 'ready' | { type: string }) =>
      waitForAll(cluster, [{ resource: Pods, ...WEB }], goal, { timeoutMs: 0 });
    await createPod('evicted', { phase: 'Failed', reason: 'Evicted' });
    await createPod('shut-down', { phase: 'Succeeded' });
    await expect(look('ready')).rejects.toThrow('nothing matches');
    await createPod('new', { phase: 'Running', ...conditions(['Ready', 'True']) });
    expect([namesOf(await look('ready')), namesOf(await look({ type: 'Ready' }))]).toEqual([['new'], ['new']]);
    await createPod('bare', { phase: 'Failed', reason: 'Evicted' }, {});
    await expect(look('ready')).rejects.toMatchObject({ code: 'RESOURCE_FAILED', key: 'default/bare' });
  });

  test('that matches nothing succeeds only if that is asked for', async () => {
    const { cluster } = await setUp();
    await expect(waitForReady(cluster, ConfigMaps, WEB, { namespace: 'default', timeoutMs: 0 })).rejects.toThrow(
      'configmaps matching app=web in default are not ready: nothing matches',
    );
    expect(await waitForReady(cluster, ConfigMaps, WEB, { allowEmpty: true })).toEqual([]);
    expect(await waitForReady(cluster, ConfigMaps, [], { allowEmpty: true })).toEqual([]);
    await waitForDeletion(cluster, ConfigMaps, WEB);
    await waitForDeletion(cluster, ConfigMaps, []);
  });

  test('an object that only loses its label is not deleted', async () => {
    const { cluster, direct, create } = await setUp();
    for (const name of ['a', 'b']) await create(ConfigMaps, flag(name, 'on'));
    const wait = running((options) => waitForDeletion(cluster, ConfigMaps, WEB, options));
    await wait.reaches('0 of 2 objects are deleted');
    await direct.api(ConfigMaps).patch('a', { metadata: { labels: null } });
    await direct.api(ConfigMaps).delete('b');
    await eventually(() => wait.progress.at(-1)?.objects.map(({ state }) => state)).toEqual(['waiting', 'done']);
    expect(wait.isSettled).toBe(false);
    await direct.api(ConfigMaps).delete('a');
    await wait.result;
  });
});

describe('mixed kinds', () => {
  test('names, selectors, manifests and objects can be waited for together', async () => {
    const { server, cluster, create } = await setUp();
    await create(ConfigMaps, flag('settings', 'on'));
    const deployment = await create(Deployments, workload('web'));
    const targets = [
      deployment,
      { apiVersion: 'example.com/v1', kind: 'Widget', metadata: { name: 'w' } },
      { resource: Namespaces, name: 'default', namespace: 'ignored' },
      { resource: ConfigMaps, ...WEB },
    ];
    const wait = running((options) => waitForAll(cluster, targets, 'ready', options));
    await wait.reaches('2 of 4 objects are ready');
    expect(wait.progress[0]?.objects[1]).toEqual({
      label: 'Widget default/w',
      causes: [],
      apiVersion: 'example.com/v1',
      kind: 'Widget',
      namespace: 'default',
      name: 'w',
      state: 'waiting',
      message: 'it does not exist',
    });
    await create(Widgets, { metadata: { name: 'w' } }, conditions(['Ready', 'True']));
    await server.playRollout('web');
    expect(namesOf(await wait.result)).toEqual(['web', 'w', 'default', 'settings']);
  });

  test('one failure ends the wait, and is listed first', async () => {
    const { cluster, create, status } = await setUp();
    await create(Jobs, job('migrate'));
    const targets = [
      { resource: Deployments, name: 'web' },
      { resource: Jobs, name: 'migrate' },
    ];
    const wait = running((options) => waitForAll(cluster, targets, 'ready', options));
    await wait.reaches('0 of 2');
    await status(Jobs, 'migrate', conditions(['Failed', 'True', { reason: 'DeadlineExceeded', message: 'Too slow' }]));
    const error = await wait.failure();
    expect(error).toMatchObject({ code: 'JOB_FAILED', key: 'default/migrate' });
    expect(error.message.split('\n')).toEqual([
      '2 of 2 objects are not ready',
      '  Job default/migrate failed: Too slow (DeadlineExceeded)',
      '  Deployment default/web: it does not exist',
    ]);
  });

  test('a failure that comes before the other objects are read counts only what was judged', async () => {
    const { server, cluster, create } = await setUp();
    await create(Jobs, job('migrate'), conditions(['Failed', 'True']));
    server.failNext(503, { resource: ConfigMaps, times: Infinity });
    const targets = [
      ...numbered(35).map((name) => ({ resource: ConfigMaps, name })),
      { resource: Jobs, name: 'migrate' },
    ];
    const { message } = await running(() => waitForAll(cluster, targets, 'ready')).failure();
    expect(message.split('\n')).toEqual([
      '1 of 1 object is not ready',
      '  Job default/migrate failed: no reason given (Failed)',
      '  35 more objects had not been read yet',
    ]);
  });

  test('a Job with a TTL that is gone is said to have maybe expired', async () => {
    const { cluster, direct, create } = await setUp();
    const applied = await create(Jobs, job('migrate', { ttlSecondsAfterFinished: 0 }));
    await direct.api(Jobs).delete('migrate', { propagationPolicy: 'Background' });
    await expect(waitForAll(cluster, [applied], 'ready')).rejects.toThrow(
      /it was deleted; its TTL .* may have removed it/,
    );
  });

  test('the timeout covers discovery', async () => {
    const { server, cluster, clock } = await setUp();
    server.goSilent();
    const manifest = { apiVersion: 'v1', kind: 'Pod', metadata: { name: 'a' } };
    const wait = running(() => waitForAll(cluster, [manifest], 'ready', { timeoutMs: 1000 }));
    await clock.advance(1000);
    await expect(wait.result).rejects.toMatchObject({ code: 'TIMEOUT' });
  });
});
