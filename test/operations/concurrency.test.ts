import { ConfigMaps } from 'kube-informers';
import { describe, expect, test } from 'vitest';
import { conditionsOf, configMap, eventually, GROUP, MODES, recorder, setUp, step } from './fixture.js';

describe.each(MODES)('%s', (mode) => {
  test('Allow runs a bounded number side by side, and queues the rest in order', async () => {
    const r = recorder({ holding: true });
    const world = await setUp(mode, { f: r.f }, { concurrencyPerWatch: 3 });
    for (const name of 'hgfedcba') await world.configMaps.create(configMap(name));
    await world.watch();
    await eventually(() => expect(world.owner().status.runningOperationRefs).toHaveLength(3));
    expect(world.owner().status).toMatchObject({ queuedChanges: 5, watchingResources: 8 });
    expect(world.outcomes()).toEqual(['f undefined', 'g undefined', 'h undefined']);
    r.letGo();
    await world.quiet();
    expect(r.calls.sort()).toEqual([...'abcdefgh'].map((name) => `Added ${name}`));
  });

  test('Forbid defers changes, merges them for each object, and keeps a deletion', async () => {
    const r = recorder({ holding: true });
    const world = await setUp(mode, { f: r.f });
    await world.configMaps.create(configMap('a'));
    await world.watch({ concurrencyPolicy: 'Forbid' });
    await eventually(() => expect(r.calls).toEqual(['Added a']));
    for (const value of '123') await world.touch('a', value);
    await world.configMaps.create(configMap('b', { value: 'first' }));
    await world.configMaps.delete('b');
    await world.configMaps.create(configMap('b'));
    await world.touch('b', 'second');
    await world.configMaps.create(configMap('c'));
    await eventually(() => expect(world.owner().status.queuedChanges).toBe(4));
    expect(world.outcomes()).toEqual(['a undefined']);

    r.letGo();
    await world.quiet();
    expect(r.calls).toEqual(['Added a', 'Modified a', 'Deleted b', 'Added b', 'Added c']);
    expect(r.requests.slice(1, 4).map(({ watched }) => watched.data.value)).toEqual(['3', 'first', 'second']);
  });

  test('Replace aborts the running attempt before the next begins, and it applies nothing', async () => {
    const abortedAtStart = [];
    const report = ({ watched: { metadata } }) => ({
      desired: { a: configMap(metadata.name, {}, { namespace: 'other' }) },
    });
    const r = recorder({ holding: true, respond: report });
    const f = (request) => (abortedAtStart.push(r.requests.map(({ signal }) => signal.aborted)), r.f(request));
    const world = await setUp(mode, { f });
    await world.watch({ concurrencyPolicy: 'Replace', watch: { namespace: 'default' } });
    await world.configMaps.create(configMap('a'));
    await eventually(() => expect(r.calls).toEqual(['Added a']));
    await world.configMaps.create(configMap('b'));
    await eventually(() => expect(abortedAtStart).toEqual([[], [true]]));
    r.letGo();
    await world.quiet();
    expect(world.outcomes()).toEqual(['b succeeded']);
    expect((await world.configMaps.list({ namespace: 'other' })).items.map(({ metadata }) => metadata.name)).toEqual([
      'b',
    ]);
  });

  test('a pipeline that applies the same again settles', async () => {
    const r = recorder({ respond: () => ({ desired: { self: configMap('a', { checked: 'yes' }) } }) });
    const world = await setUp(mode, { f: r.f });
    await world.configMaps.create(configMap('a'));
    await world.watch();
    await world.quiet();
    expect(r.calls).toEqual(['Added a', 'Modified a']);
  });

  test('a pipeline that triggers itself is backed off and reported, and a change by somebody else runs at once', async () => {
    const times = [];
    const f = ({ watched }) =>
      watched.data?.value ? {} : { desired: { self: configMap('a', { n: `${times.push(world.clock.now())}` }) } };
    const world = await setUp(mode, { f });
    await world.watch();
    const start = world.clock.now();
    await world.configMaps.create(configMap('a'));
    for (const [round, delayMs] of [1000, 2000, 4000].entries()) {
      await eventually(() => expect(world.warnings('SelfTriggering')).toHaveLength(round + 1));
      await world.clock.advance(delayMs);
    }
    await eventually(() => expect(world.warnings('SelfTriggering')).toHaveLength(4));
    expect(times.map((time) => time - start)).toEqual([0, 0, 0, 0, 0, 1000, 3000, 7000]);
    expect(world.warnings('SelfTriggering')[0]).toContain('ConfigMap default/a');
    await eventually(() => expect(conditionsOf(world.owner()).Synced).toBe('False ReconcileError'));

    await world.touch('a');
    await world.quiet();
    expect(conditionsOf(world.owner()).Synced).toBe('True ReconcileSuccess');
  });
});

test('a refusal to replace is a warning, and the running Operation carries on', async () => {
  const r = recorder({ holding: true });
  const world = await setUp('in the cluster', { f: r.f });
  await world.configMaps.create(configMap('a'));
  await world.watch({ concurrencyPolicy: 'Replace' });
  await eventually(() => expect(r.calls).toEqual(['Added a']));
  world.server.failNext(403, { verb: 'delete', resource: 'operations', times: Infinity });
  await world.touch('a');
  await eventually(() => expect(world.warnings('ReplaceRunningOperation')).toHaveLength(1));
  expect(r.requests.map(({ signal }) => signal.aborted)).toEqual([false]);
  r.letGo();
  await eventually(() => expect(world.outcomes()).toEqual(['a succeeded', 'a succeeded']));
});

test('concurrency bounds the attempts of all WatchOperations together', async () => {
  const r = recorder({ holding: true });
  const world = await setUp('embedded', { f: r.f }, { concurrency: 2 });
  for (const name of 'ab') await world.configMaps.create(configMap(name));
  for (const name of ['one', 'two']) await world.watch({ name });
  await eventually(() => expect(world.outcomes()).toHaveLength(4));
  await world.clock.advance(0);
  expect(r.calls).toHaveLength(2);
  r.letGo();
  await eventually(() => expect(r.calls).toHaveLength(4));
});

describe('self-triggering is also caught', () => {
  test('where a function writes by itself, and each write is a new object', async () => {
    let made = 0;
    const world = await setUp('embedded', {
      f: async () => void (await world.cluster.api(ConfigMaps).create(configMap(`n${++made}`))),
    });
    await world.watch();
    await world.configMaps.create(configMap('seed'));
    await eventually(() => expect(world.warnings('SelfTriggering')).toEqual([expect.stringContaining('default/n5')]));
    expect(made).toBe(5);
  });

  test('between two WatchOperations', async () => {
    let n = 0;
    const f = ({ input }) => ({ desired: { ball: configMap('ball', { n: `${++n}` }, { namespace: input.to }) } });
    const world = await setUp('embedded', { f });
    for (const [namespace, to] of [
      ['default', 'other'],
      ['other', 'default'],
    ]) {
      await world.watch({
        name: namespace,
        watch: { namespace },
        pipeline: [step('f', { input: { apiVersion: 'v1', kind: 'In', to } })],
      });
    }
    await world.configMaps.create(configMap('ball'));
    await eventually(() => expect(world.warnings('SelfTriggering')).toHaveLength(1));
    expect(n).toBe(5);
  });

  test.each([
    [{ apiVersion: `${GROUP}/v1alpha1`, kind: 'Operation', events: ['Added'] }, 'once'],
    [{ kind: 'Event' }, 'once.'],
  ])('where the watched kind is one that every run creates: %j', async (watch, name) => {
    const talk = () => ({ results: [{ severity: 'warning', message: 'look' }] });
    const r = recorder({ respond: talk });
    const world = await setUp('in the cluster', { f: r.f, talk });
    await world.watch({ watch });
    await world.run([step('talk')]);
    await eventually(async () => expect(await world.storedEvents()).toHaveLength(2));
    await world.quiet();
    expect(r.calls).toEqual([expect.stringContaining(`Added ${name}`)]);
  });
});
