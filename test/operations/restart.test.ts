import { OperationsEngine } from 'kube-informers/operations';
import { describe, expect, onTestFinished, test } from 'vitest';
import { hold, line, startRig } from '../support/rig.js';
import { configMap, eventually, MODES, recorder, setUp, watchOperation } from './fixture.js';

/** Starts the engine again, and waits until it has caught up: a change made now is the last to run. */
async function resume(world, r) {
  await world.start();
  await world.configMaps.create(configMap('last'));
  await world.inTime(() => expect(r.calls).toContain('Added last'));
  await world.quiet();
}

describe.each(MODES)('after a restart %s', (mode) => {
  test('what changed meanwhile runs, and what did not does not, though no history is kept', async () => {
    const r = recorder();
    const world = await setUp(mode, { f: r.f });
    const labels = { watch: 'yes' };
    const watch = { matchExpressions: [{ key: 'watch', operator: 'NotIn', values: ['no'] }] };
    for (const name of ['same', 'changed', 'deleted']) await world.configMaps.create(configMap(name, { value: name }));
    await world.configMaps.create(configMap('entered', {}, { labels: { watch: 'no' } }));
    await world.watch({ watch, successfulHistoryLimit: 0, concurrencyPolicy: 'Forbid' });
    await world.clock.advance(2000);
    await world.quiet();
    await eventually(() => expect(world.outcomes()).toEqual([]));
    await world.stop();
    r.calls.length = 0;

    await world.touch('changed');
    await world.configMaps.delete('deleted');
    await world.configMaps.create(configMap('deleted'));
    await world.label('entered', labels);
    await resume(world, r);
    expect(r.calls).toEqual(['Modified changed', 'Deleted deleted', 'Added deleted', 'Added entered', 'Added last']);
    expect(r.requests.find(({ event }) => event === 'Deleted').watched.data).toEqual({ value: 'deleted' });
  });

  test('an unfinished Operation carries on with no failure counted, and so does the queue, its deletions included', async () => {
    const r = recorder();
    const world = await setUp(mode, { f: r.f });
    for (const name of 'abc') await world.configMaps.create(configMap(name, { value: name }));
    await world.watch({ concurrencyPolicy: 'Forbid' });
    await world.quiet();
    r.calls.length = 0;
    r.holding = true;
    await world.configMaps.delete('a');
    await eventually(() => expect(r.calls).toEqual(['Deleted a']));
    await world.configMaps.delete('b');
    await world.touch('c');
    await eventually(() => expect(world.owner().status.queuedChanges).toBe(2));
    await world.stop();
    expect(r.requests.at(-1).signal.aborted).toBe(true);

    r.letGo();
    await resume(world, r);
    expect(r.calls).toEqual(['Deleted a', 'Deleted a', 'Deleted b', 'Modified c', 'Added last']);
    expect(r.requests.at(-4).watched.data).toEqual({ value: 'a' });
    expect(world.engine.operations().filter(({ status }) => status.failures)).toEqual([]);
  });
});

describe('after a restart', () => {
  test('in the middle of the first list, the rest are still new, and none runs twice', async () => {
    const r = recorder({ holding: true });
    const world = await setUp('in the cluster', { f: r.f });
    for (const name of ['a', 'ancient', 'b', 'c', 'd']) await world.configMaps.create(configMap(name));
    await world.configMaps.delete('ancient');
    await world.watch({ concurrencyPolicy: 'Forbid', successfulHistoryLimit: 0 });
    await eventually(() => expect(r.calls).toEqual(['Added a']));
    r.letGo({ all: false });
    await eventually(() => expect([r.calls, world.outcomes()]).toEqual([['Added a', 'Added b'], ['b undefined']]));
    await world.stop();
    await world.touch('d');

    r.letGo();
    await resume(world, r);
    expect(r.calls).toEqual(['Added a', 'Added b', 'Added b', 'Added c', 'Added d', 'Added last']);
  });

  test('in the middle of an edit of the filters, a deletion of an object that the edit added still runs', async () => {
    const r = recorder();
    const world = await setUp('in the cluster', { f: r.f });
    for (const name of 'abc') await world.configMaps.create(configMap(name));
    await world.configMaps.create(configMap('first', {}, { labels: { watch: 'yes' } }));
    await world.watch({ watch: { matchLabels: { watch: 'yes' } }, concurrencyPolicy: 'Forbid' });
    await world.clock.advance(5000);
    await world.quiet();
    r.holding = true;
    await world.watch({ concurrencyPolicy: 'Forbid' });
    await world.inTime(() => expect(r.calls).toContain('Added a'));
    await world.stop();
    await world.configMaps.delete('a');

    r.letGo();
    await resume(world, r);
    expect(r.calls.filter((call) => call.startsWith('Deleted'))).toEqual(['Deleted a']);
  });

  test('an Operation that is ahead of the checkpoint has outstayed the history limit, and so is not repeated', async () => {
    const r = recorder({ holding: true });
    const world = await setUp('in the cluster', { f: r.f });
    for (const name of 'abcd') await world.configMaps.create(configMap(name));
    await world.watch({ concurrencyPolicy: 'Forbid', successfulHistoryLimit: 0 });
    await eventually(() => expect(r.calls).toHaveLength(1));
    await world.touch('b');
    for (const count of [2, 3]) {
      await world.clock.advance(0);
      r.letGo({ all: false });
      await eventually(() => expect(r.calls).toHaveLength(count));
    }
    await eventually(() => expect(world.outcomes()).toEqual(['b succeeded', 'c undefined']));
    await world.stop();

    r.letGo();
    await resume(world, r);
    expect(r.calls).toEqual(['Added a', 'Added b', 'Added c', 'Added c', 'Added d', 'Added last']);
    await world.inTime(() => expect(world.outcomes()).toEqual([]));
  });

  test("beyond the server's history, changes still run, and a warning says that deletions may be missed", async () => {
    const r = recorder();
    const world = await setUp('in the cluster', { f: r.f });
    for (const name of ['same', 'changed', 'deleted']) await world.configMaps.create(configMap(name));
    await world.clock.advance(2000);
    await world.watch({ concurrencyPolicy: 'Forbid', successfulHistoryLimit: 0 });
    await world.quiet();
    await world.stop();
    r.calls.length = 0;

    await world.touch('changed');
    await world.configMaps.delete('deleted');
    await world.configMaps.create(configMap('new'));
    world.server.expireHistory();
    await resume(world, r);
    expect(r.calls).toEqual(['Modified changed', 'Added new', 'Added last']);
    expect(world.warnings('MissedChanges')).toEqual([expect.stringContaining('holdDeletion')]);
  });

  test('a change that ran nothing has moved the checkpoint within 5 s, and then the engine writes no more', async () => {
    const world = await setUp('in the cluster', { f: () => undefined });
    await world.configMaps.create(configMap('a'));
    await world.watch({ watch: { events: ['Deleted'] } });
    const { resourceVersion } = (await world.touch('a')).metadata;
    await world.clock.advance(5000);
    await eventually(() =>
      expect(Number(world.owner().status.checkpoint.resourceVersion)).toBeGreaterThanOrEqual(Number(resourceVersion)),
    );
    const writes = world.server.requests({ verb: 'patch' }).length;
    await world.clock.advance(180_000);
    expect(world.server.requests({ verb: 'patch' })).toHaveLength(writes);
  });
});

test('a deletion during the downtime runs, although the history is slow to arrive', async () => {
  const { clock, informers, put, remove, answer } = await startRig();
  const r = recorder();
  const engine = new OperationsEngine(informers, { functions: { f: r.f }, manifests: [watchOperation()] });
  const [first, second] = [new AbortController(), new AbortController()];
  onTestFinished(() => second.abort());
  const { metadata } = await put('a');
  const firstRun = engine.run({ signal: first.signal });
  await eventually(() => expect(r.calls).toEqual(['Added a']));
  await clock.advance(5000);
  first.abort();
  await firstRun;

  await remove('a');
  const deleted = configMap('a', {}, { ...metadata, resourceVersion: String(Number(metadata.resourceVersion) + 1) });
  const trailing = (response, request) => {
    hold()(response, request);
    const isHistory = request.query.resourceVersion === metadata.resourceVersion;
    if (isHistory) clock.after(2500, () => response.write(line('DELETED', deleted)));
  };
  answer('watch', trailing, Infinity);
  void engine.run({ signal: second.signal });
  await clock.advance(3000);
  await eventually(() => expect(r.calls).toEqual(['Added a', 'Deleted a']));
});

test('a WatchOperation that is created again runs for every object, though the old Operations are still there', async () => {
  const r = recorder();
  const world = await setUp('in the cluster', { f: r.f });
  await world.configMaps.create(configMap('a'));
  await world.watch();
  await world.quiet();
  await world.delete('WatchOperation', 'w');
  await eventually(() => expect(world.owner()).toBeUndefined());
  await world.watch();
  await eventually(() => expect(r.calls).toEqual(['Added a', 'Added a']));
});

test('the checkpoint never passes a change that a large relist has yet to deliver', async () => {
  const r = recorder({ holding: true });
  const world = await setUp('embedded', { f: r.f });
  await world.configMaps.create(configMap('running'));
  await world.watch({ concurrencyPolicy: 'Forbid' });
  await eventually(() => expect(r.calls).toHaveLength(1));

  world.server.failNext(503, { resource: 'configmaps', times: Infinity });
  world.server.dropConnections();
  // The oldest change is the last of the list, which reaches listeners in slices of 500.
  const oldest = await world.configMaps.create(configMap('z'));
  await Promise.all(Array.from({ length: 520 }, (_, n) => world.configMaps.create(configMap(`n${n}`))));
  world.server.expireHistory();
  world.server.heal();
  await world.inTime(() => expect(world.owner().status.queuedChanges).toBe(521));
  const { checkpoint } = world.owner().status;
  expect(Number(checkpoint.resourceVersion)).toBeLessThan(Number(oldest.metadata.resourceVersion));
});
