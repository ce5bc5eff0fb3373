import { ConfigMaps, Events } from 'kube-informers';
import {
  addFinalizer,
  controllerOf,
  EventRecorder,
  findCondition,
  mergeConditions,
  ownedBy,
  removeFinalizer,
  retryOnConflict,
} from 'kube-informers/controller';
import { ManualClock } from 'kube-informers/testing';
import { describe, expect, test } from 'vitest';
import { hold, reply } from '../support/rig.js';
import { startControllerRig, track, Widgets } from './fixtures.js';

const owner = {
  apiVersion: 'example.com/v1',
  kind: 'Widget',
  metadata: { name: 'a', namespace: 'default', uid: 'uid-a', generation: 1 },
};

describe('finalizers', () => {
  const [MINE, THEIRS] = ['example.com/mine', 'example.com/theirs'];

  test("a stale copy costs nobody else's finalizer", async () => {
    const { cluster, widget, widgets } = await startControllerRig();
    const stale = await widget('a');
    await addFinalizer(cluster, Widgets, stale, THEIRS);
    const added = (await addFinalizer(cluster, Widgets, stale, MINE))!;
    expect(added.metadata.finalizers).toEqual([THEIRS, MINE]);
    await removeFinalizer(cluster, Widgets, added, THEIRS);
    await removeFinalizer(cluster, Widgets, added, MINE);
    expect((await widgets.get('a')).metadata.finalizers ?? []).toEqual([]);
  });

  test('an object that is going, gone or replaced gets none', async () => {
    const { cluster, widget, widgets } = await startControllerRig();
    const old = await widget('a', {}, { finalizers: [THEIRS] });
    await widgets.delete('a');
    expect(await addFinalizer(cluster, Widgets, old, MINE)).toBeUndefined();
    await removeFinalizer(cluster, Widgets, old, THEIRS);
    expect(await addFinalizer(cluster, Widgets, old, MINE)).toBeUndefined();
    await widget('a', {}, { finalizers: [THEIRS] });
    expect(await addFinalizer(cluster, Widgets, old, MINE)).toBeUndefined();
    await removeFinalizer(cluster, Widgets, old, THEIRS);
    expect((await widgets.get('a')).metadata.finalizers).toEqual([THEIRS]);
  });
});

describe('conditions', () => {
  test('follow the generation, and keep their time until their status changes', async () => {
    const clock = new ManualClock();
    const waiting = { type: 'Ready', status: 'False', reason: 'Waiting' } as const;
    const other = { type: 'Other', status: 'True', reason: 'Theirs' } as const;
    const conditions = mergeConditions(owner, [waiting, other], { clock });
    const later = { ...owner, metadata: { ...owner.metadata, generation: 2 }, status: { conditions } };
    await clock.advance(61_500);

    expect(mergeConditions(later, [{ ...waiting, reason: 'Still', message: 'soon' }], { clock })).toEqual([
      {
        ...waiting,
        reason: 'Still',
        message: 'soon',
        observedGeneration: 2,
        lastTransitionTime: '2030-01-01T00:00:00Z',
      },
      { ...other, message: '', observedGeneration: 1, lastTransitionTime: '2030-01-01T00:00:00Z' },
    ]);
    const [ready] = mergeConditions(later, [{ ...waiting, status: 'True' }], { clock });
    expect(ready?.lastTransitionTime).toBe('2030-01-01T00:01:01Z');
    expect([findCondition(later, 'Other')?.reason, findCondition(owner, 'Other')]).toEqual(['Theirs', undefined]);
  });

  test.each([
    ['status must be one of True, False, Unknown', { status: true }],
    ['reason must be a word', { reason: 'two words' }],
    ['type must be a word', { type: undefined }],
  ])('are refused when %s', (message, fields) => {
    const condition = { type: 'Ready', status: 'True', reason: 'Done', ...fields };
    expect(() => mergeConditions(owner, [condition as never])).toThrow(message);
  });
});

describe('ownedBy', () => {
  test("gives one reference, and the owner's namespace", () => {
    const metadata = ownedBy(owner, ownedBy(owner, { name: 'child' }));
    const reference = { apiVersion: 'example.com/v1', kind: 'Widget', name: 'a', uid: 'uid-a' };
    expect(metadata).toEqual({
      name: 'child',
      namespace: 'default',
      ownerReferences: [{ ...reference, controller: true, blockOwnerDeletion: true }],
    });
    expect(controllerOf({ metadata })).toMatchObject(reference);
  });

  test('refuses another namespace, a second controller and an owner that was never stored', () => {
    const rival = { ...owner, metadata: { ...owner.metadata, name: 'b', uid: 'uid-b' } };
    expect(() => ownedBy(owner, { namespace: 'other' })).toThrow("its owner's");
    expect(() => ownedBy(owner, ownedBy(rival, {}))).toThrow('already has a controller: Widget "b"');
    expect(() => ownedBy({ ...owner, metadata: { name: 'a' } }, {})).toThrow('came from the server');
  });
});

describe('retryOnConflict', () => {
  test.each([
    [409, 2, 3, 'resolved'],
    [409, 9, 4, { code: 'CONFLICT' }],
    [500, 9, 1, { code: 'SERVER_ERROR' }],
  ])('status %i, %i times over, makes %i calls', async (statusCode, times, calls, outcome) => {
    const { cluster, server, widget, clock } = await startControllerRig();
    await widget('a');
    server.failNext(statusCode, { times });
    const call = track(retryOnConflict(cluster, () => cluster.api(Widgets).patch('a', {}), { attempts: 4 }));
    await expect.poll(() => clock.advance(100).then(() => call)).toMatchObject({ outcome });
    expect(server.requests()).toHaveLength(calls);
  });
});

describe('EventRecorder', () => {
  async function startRecorder() {
    const rig = await startControllerRig();
    const stored = async () => (await rig.server.direct.api(Events).list()).items;
    return { ...rig, stored, events: new EventRecorder(rig.cluster, { component: 'tester' }) };
  }

  test('counts repeats on one Event, in few writes', async () => {
    const { events, stored, server, clock, settle } = await startRecorder();
    for (let repeat = 0; repeat < 100; repeat++) {
      events.warning(owner, 'Failed', 'no luck');
      await clock.advance(100);
    }
    await settle().then(() => events.close());
    expect(await stored()).toMatchObject([
      {
        count: 100,
        type: 'Warning',
        reason: 'Failed',
        message: 'no luck',
        source: { component: 'tester' },
        involvedObject: { kind: 'Widget', name: 'a', uid: 'uid-a' },
        firstTimestamp: '2030-01-01T00:00:00Z',
        lastTimestamp: '2030-01-01T00:00:09Z',
      },
    ]);
    expect(server.requests().length).toBeLessThan(10);
  });

  test('combines the messages of one reason after the tenth', async () => {
    const { events, stored } = await startRecorder();
    for (let index = 0; index < 30; index++) events.normal(owner, 'Step', `step ${index}`);
    await events.close();
    const all = await stored();
    expect(all).toHaveLength(11);
    expect(all.find(({ count }) => count === 20)?.message).toBe('(combined from similar events): step 29');
  });

  test('sits out a failure, and writes again an Event that has expired', async () => {
    const { events, stored, answer, clock, server, settle } = await startRecorder();
    answer('write', reply(500));
    events.normal(owner, 'Done', 'fine');
    await clock.advance(1000).then(settle);
    const [first] = await stored();
    await server.direct.api(Events).delete(first!.metadata.name);
    events.normal(owner, 'Done', 'fine');
    await events.close();
    expect(await stored()).toMatchObject([{ count: 2 }]);
  });

  test('closes in 5 s though the server hangs', async () => {
    const { events, answer, clock } = await startRecorder();
    answer('write', hold(), Infinity);
    events.normal(owner, 'Done', 'fine');
    const closing = track(events.close());
    await clock.advance(4999);
    expect(closing.outcome).toBe('pending');
    await clock.advance(1);
    expect([closing.outcome, clock.pendingTimers]).toEqual(['resolved', 0]);
  });
});

test('with caches that are current, a child and a status cost one request each, and nothing is read', async () => {
  const { run, widget, takeRequests } = await startControllerRig();
  let reconciles = 0;
  const { errors } = await run({
    owns: [ConfigMaps],
    async reconcile(owner, { cluster }) {
      reconciles++;
      const data = { size: String(owner.spec?.size) };
      await cluster.api(ConfigMaps).apply({ metadata: ownedBy(owner, { name: 'child' }), data });
      await cluster.api(Widgets).patchStatus('a', data);
    },
  });
  takeRequests();
  for (const size of [1, 2]) await widget('a', { size });
  await expect.poll(() => reconciles).toBeGreaterThan(2);
  expect([new Set(takeRequests()), errors]).toEqual([new Set(['write']), []]);
});
