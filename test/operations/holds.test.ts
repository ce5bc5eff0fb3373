import { describe, expect, onTestFinished, test, vi } from 'vitest';
import {
  conditionsOf,
  configMap,
  eventually,
  HOLD,
  MODES,
  recorder,
  setUp,
  watchOperation,
  WatchOperations,
} from './fixture.js';

const labels = { backup: 'yes' };
const HOLDING = { holdDeletion: true, watch: { matchLabels: labels, events: ['Deleted'] } };

/** A world in which the ConfigMaps with these names are held. */
async function holding(mode, f, names, options = {}) {
  const world = await setUp(mode, { f });
  for (const name of names) await world.configMaps.create(configMap(name, { value: name }, { labels }));
  await world.watch({ ...HOLDING, ...options });
  const hasFinalizers = (name, expected) =>
    world.inTime(async () => expect(await world.finalizersOf(name)).toEqual(expected));
  for (const name of names) await hasFinalizers(name, [HOLD]);
  const remain = (expected) =>
    world.inTime(async () =>
      expect((await world.configMaps.list()).items.map(({ metadata }) => metadata.name)).toEqual(expected),
    );
  return Object.assign(world, { hasFinalizers, remain });
}

describe.each(MODES)('holdDeletion %s', (mode) => {
  test('keeps the object until the pipeline has succeeded, which runs once for the deletion and never for the finalizer', async () => {
    const r = recorder();
    const world = await holding(mode, r.f, ['a'], { watch: { matchLabels: labels }, successfulHistoryLimit: 0 });
    await world.quiet();
    r.holding = true;
    await world.configMaps.delete('a');
    await eventually(() => expect(r.calls).toEqual(['Added a', 'Deleted a']));
    expect(r.requests[1].watched).toEqual(await world.configMaps.get('a'));
    r.letGo();
    await world.remain([]);
    await world.quiet();
    expect([r.calls, world.outcomes()]).toEqual([['Added a', 'Deleted a'], []]);
  });

  test('holds across downtime, and releases what stopped matching meanwhile', async () => {
    const r = recorder();
    const world = await holding(mode, r.f, ['a', 'b']);
    await world.stop();
    await world.configMaps.delete('a');
    await world.label('b', { backup: 'no' });
    world.server.expireHistory();
    await world.start();
    await world.remain(['b']);
    await world.hasFinalizers('b', []);
    expect(r.calls).toEqual(['Deleted a']);
  });

  test('stays after retryLimit, with a warning, and tries again when the failed Operation is deleted', async () => {
    let isBroken = true;
    const r = recorder({ respond: () => (isBroken ? Promise.reject(new Error('no space')) : undefined) });
    const world = await holding(mode, r.f, ['a'], { retryLimit: 1, failedHistoryLimit: 0 });
    await world.configMaps.delete('a');
    await eventually(() =>
      expect(world.warnings('DeletionHeld')).toEqual([expect.stringContaining('kubectl patch -n default')]),
    );
    await world.clock.advance(5000);
    expect(conditionsOf(world.owner()).Synced).toBe('False ReconcileError');
    expect([r.calls, world.outcomes(), await world.finalizersOf('a')]).toEqual([['Deleted a'], ['a failed'], [HOLD]]);

    isBroken = false;
    await world.delete('Operation', world.engine.operations()[0].metadata.name);
    await world.remain([]);
    expect(r.calls).toEqual(['Deleted a', 'Deleted a']);
  });

  test("comes off an object that stops matching, and off all when the WatchOperation goes, and leaves others' finalizers", async () => {
    const world = await holding(mode, () => undefined, ['a', 'b']);
    const theirs = 'example.com/theirs';
    await world.configMaps.patch('a', { metadata: { labels: { backup: 'no' }, finalizers: [HOLD, theirs] } });
    await world.hasFinalizers('a', [theirs]);
    expect(await world.finalizersOf('b')).toEqual([HOLD]);

    world.server.failNext(403, { verb: 'patch', resource: 'configmaps', times: Infinity });
    await world.delete('WatchOperation', 'w');
    await eventually(() => expect(world.warnings('TerminateWatched')).toHaveLength(1));
    world.server.heal();
    await world.inTime(() => expect(world.owner()).toBeUndefined());
    expect(await world.finalizersOf('b')).toEqual([]);
  });

  test('comes off when the namespace is edited, and when it is turned off', async () => {
    const world = await holding(mode, () => undefined, ['a'], { watch: { namespace: 'default' } });
    await world.configMaps.create(configMap('b', {}, { namespace: 'other' }));
    await world.watch({ holdDeletion: true, watch: { namespace: 'other' } });
    await world.hasFinalizers('a', []);
    await eventually(async () => expect(await world.finalizersOf('b', 'other')).toEqual([HOLD]));
    await world.watch({ watch: { namespace: 'other' } });
    await eventually(() => expect(world.owner().metadata.finalizers ?? []).toEqual([]));
    expect(await world.finalizersOf('b', 'other')).toEqual([]);
  });
});

test('Replace does not abort a held deletion', async () => {
  const r = recorder({ holding: true });
  const world = await holding('embedded', r.f, ['a', 'b'], { concurrencyPolicy: 'Replace' });
  await world.configMaps.delete('a');
  await eventually(() => expect(r.calls).toEqual(['Deleted a']));
  await world.configMaps.delete('b');
  await eventually(() => expect(world.owner().status.queuedChanges).toBe(1));
  expect(r.requests[0].signal.aborted).toBe(false);
  r.letGo();
  await world.remain([]);
  expect(r.calls).toEqual(['Deleted a', 'Deleted b']);
});

test('a deletion during a pause waits for its pipeline', async () => {
  const r = recorder();
  const world = await holding('embedded', r.f, ['a']);
  await world.apply(watchOperation({ ...HOLDING, annotations: { 'crossplane.io/paused': 'true' } }));
  await world.configMaps.delete('a');
  await eventually(() => expect(world.owner().status.queuedChanges).toBe(1));
  expect(r.calls).toEqual([]);
  await world.watch(HOLDING);
  await world.remain([]);
  expect(r.calls).toEqual(['Deleted a']);
});

test('a finalizer that the server refuses is a warning, and is put on when it can be', async () => {
  const world = await holding('embedded', () => undefined, []);
  world.server.failNext(403, { verb: 'patch', resource: 'configmaps', times: Infinity });
  const names = Array.from({ length: 30 }, (_, n) => `n${n}`);
  for (const name of names) await world.configMaps.create(configMap(name, {}, { labels }));
  await eventually(() =>
    expect(world.warnings('HoldDeletion')).toContainEqual(expect.stringContaining('Cannot hold ConfigMap default/n29')),
  );
  world.server.heal();
  await world.clock.advance(15_000);
  for (const name of names) await world.hasFinalizers(name, [HOLD]);
});

describe('a selection that the engine may not read', () => {
  async function forbidden() {
    const world = await setUp('embedded', { f: () => undefined });
    world.server.failNext(403, { resource: 'secrets', times: Infinity });
    await world.apply(watchOperation({ holdDeletion: true, watch: { kind: 'Secret' } }));
    await world.inTime(() => expect(conditionsOf(world.owner()).Watching).toBe('False WatchFailed'));
    return world;
  }

  test('is no obstacle once it has been corrected', async () => {
    const world = await forbidden();
    await world.configMaps.create(configMap('a'));
    await world.watch({ holdDeletion: true });
    expect(conditionsOf(world.owner()).Synced).toBe('True ReconcileSuccess');
    await world.inTime(async () => expect(await world.finalizersOf('a')).toEqual([HOLD]));
  });

  test('does not keep the WatchOperation from being deleted', async () => {
    const world = await forbidden();
    await world.delete('WatchOperation', 'w');
    expect(world.owner()).toBeUndefined();
  });
});

test('an object that came and went gracefully during downtime, and so was never held, still has its run', async () => {
  const r = recorder();
  const world = await holding('embedded', r.f, ['a']);
  await world.stop();
  await world.configMaps.create(configMap('brief', {}, { labels, finalizers: ['example.com/theirs'] }));
  await world.configMaps.delete('brief');
  await world.configMaps.patch('brief', { metadata: { finalizers: [] } });
  await world.configMaps.delete('a');
  await world.start();
  await world.remain([]);
  expect(r.calls).toEqual(['Deleted brief', 'Deleted a']);
});

test('an embedded WatchOperation cannot be applied while it is still releasing, as it would then vanish', async () => {
  const world = await holding('embedded', () => undefined, ['a']);
  world.engine.delete('WatchOperation', 'w');
  expect(() => world.engine.apply(watchOperation(HOLDING))).toThrow('is being deleted');
});

describe('an object whose release the server refuses', () => {
  /** Has every patch of these objects refused, as an admission policy would, until their names leave the set. */
  function refuse(world, names) {
    const refused = new Set(names);
    const api = Object.getPrototypeOf(world.configMaps);
    const { patch } = api;
    const spy = vi.spyOn(api, 'patch').mockImplementation(function (name, ...rest) {
      if (refused.has(name)) world.server.failNext(403, { verb: 'patch', resource: 'configmaps' });
      return patch.call(this, name, ...rest);
    });
    onTestFinished(() => spy.mockRestore());
    return refused;
  }

  test('holds up neither other releases nor held deletions after a restart', async () => {
    const world = await holding('embedded', () => undefined, ['a', 'b', 'c']);
    await world.stop();
    for (const name of 'ab') await world.label(name, { backup: 'no' });
    await world.configMaps.delete('c');
    const refused = refuse(world, ['a']);
    await world.start();
    await world.hasFinalizers('b', []);
    await world.remain(['a', 'b']);
    expect(world.warnings('HoldDeletion')).toEqual([expect.stringContaining('Cannot release ConfigMap default/a')]);
    refused.clear();
    await world.hasFinalizers('a', []);
  });

  test('keeps a deleted WatchOperation, but not the other objects, however many are refused', async () => {
    const names = Array.from({ length: 26 }, (_, n) => `n${10 + n}`);
    const world = await holding('embedded', () => undefined, [...names, 'z']);
    const refused = refuse(world, names);
    await world.delete('WatchOperation', 'w');
    await eventually(async () => expect(await world.finalizersOf('z')).toEqual([]));
    expect(world.owner()).toBeDefined();

    refused.delete('n35');
    await world.hasFinalizers('n35', []);
    refused.clear();
    await world.inTime(() => expect(world.owner()).toBeUndefined());
    expect(await world.finalizersOf('n10')).toEqual([]);
  });
});

test('a WatchOperation that has lost its status, and is deleted while the engine is down, still releases', async () => {
  const world = await holding('in the cluster', () => undefined, ['a']);
  await world.stop();
  await world.direct.api(WatchOperations).patch('w', { status: { holding: null } }, { subresource: 'status' });
  await world.delete('WatchOperation', 'w');
  await world.start();
  await world.inTime(() => expect(world.owner()).toBeUndefined());
  expect(await world.finalizersOf('a')).toEqual([]);
});

test('holdDeletion: false releases what an earlier process held, even where it no longer matches', async () => {
  const world = await setUp('embedded', { f: () => undefined });
  await world.configMaps.create(configMap('matches', {}, { labels, finalizers: [HOLD] }));
  await world.configMaps.create(configMap('left', {}, { finalizers: [HOLD] }));
  await world.watch({ ...HOLDING, holdDeletion: false });
  for (const name of ['matches', 'left'])
    await eventually(async () => expect(await world.finalizersOf(name)).toEqual([]));
});
