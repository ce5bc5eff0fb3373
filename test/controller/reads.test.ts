import { ConfigMaps, derive, groupBy, Namespaces, Secrets } from 'kube-informers';
import { Controller, ownedBy } from 'kube-informers/controller';
import { describe, expect, test, vi } from 'vitest';
import { endOfList, hold, line, status } from '../support/rig.js';
import { gate, startControllerRig, track, Widgets } from './fixtures.js';

describe('context.read', () => {
  test('reconciles again when what was last read comes, changes or goes, and for nothing else', async () => {
    const { run, widget, put, remove, settle, observe } = await startControllerRig();
    const { informer: configs } = await observe();
    const log: unknown[] = [];
    await run({
      reconcile: ({ metadata, spec }, { read }) =>
        void log.push(read(configs).get(String(spec?.config), metadata)?.data?.value),
    });
    await widget('a', { config: 'one' });
    await put('one', '1').then(settle);
    await put('two', '2').then(settle);
    await widget('a', { config: 'two' });
    await put('one', 'no longer read').then(settle);
    await remove('two').then(settle);
    expect(log).toEqual([undefined, '1', '2', undefined]);
  });

  test('loses no change between the read and the end of the reconcile', async () => {
    const { run, widget, put, settle, observe } = await startControllerRig();
    const { informer: configs } = await observe();
    const { open, opened } = gate();
    const sizes: number[] = [];
    await run({ reconcile: (_widget, { read }) => (sizes.push(read(configs).size), opened) });
    await widget('a');
    await put('late').then(open).then(settle);
    expect(sizes).toEqual([0, 1]);
  });

  test('of a cache that has not synced puts the work off without a failure, even if the error is caught', async () => {
    const { run, widget, widgets, informers, answer, watches, settle, settled, clock } = await startControllerRig({
      minorVersion: 32,
    });
    answer('stream', hold());
    const configs = informers.informer(ConfigMaps);
    await settle();
    const [watch] = watches;
    const log: string[] = [];
    const look = async ({ metadata }, { read, failures }) =>
      void log.push(`${metadata.name} sees ${read(configs).size} after ${failures} failures`);
    const cleanup = (object, context) => look(object, context).catch(() => {});
    const { errors } = await run({ reconcile: look, finalizer: { name: 'example.com/tidy', cleanup } });
    await widget('a');
    await widget('b');
    await settled(widgets.delete('b'));
    await clock.advance(1000);
    expect([log, errors, (await widgets.list()).items.length]).toEqual([[], [], 2]);
    watch?.write(endOfList(1));
    await settle();
    expect(log.sort()).toEqual(['a sees 0 after 0 failures', 'b sees 0 after 0 failures']);
    expect((await widgets.list()).items).toHaveLength(1);
  });

  test('of Secrets keeps what a reconcile throws out of the message', async () => {
    const { run, widget, informers } = await startControllerRig();
    const secrets = informers.informer(Secrets);
    const { errors } = await run({ reconcile: (_widget, { read }) => JSON.parse(`hunter${read(secrets).size}`) });
    await widget('a');
    expect(errors).toMatchObject([{ message: expect.stringMatching(/default\/a: see this error's cause$/) }]);
  });

  test('of a stopped cache fails, rather than answer from the past', async () => {
    const { run, widget, observe } = await startControllerRig();
    const { informer: configs } = await observe();
    const { errors } = await run({ reconcile: (_widget, { read }) => void read(configs).size });
    configs.stop();
    await widget('a');
    expect(errors).toMatchObject([{ cause: { code: 'STOPPED' } }]);
  });
});

describe('a cache of your own', () => {
  test('can be watched, and outlives the run', async () => {
    const { run, widget, put, settle, observe } = await startControllerRig();
    const lengths = derive((await observe()).informer, ({ data }) => data?.value?.length);
    await widget('a');
    const seen: unknown[] = [];
    const map = (length, _widgets, key) => (seen.push(length), [key]);
    const { take, stop } = await run({ watches: [{ cache: lengths, map, filters: [(length) => length !== 3] }] });
    for (const value of ['x', 'y', 'xx', 'xxx']) await put('a', value).then(settle);
    stop();
    await put('a', 'xxxx').then(settle);
    expect([take(), seen, lengths.get('a')]).toEqual([['a', 'a', 'a'], [1, 1, 2], 4]);
  });

  test('can be what is reconciled, whatever its values and keys are', async () => {
    const { informers, put, remove, settle, observe } = await startControllerRig();
    const { informer } = await observe();
    const spare = groupBy(
      informer,
      ({ data }) => data!.value!,
      (group) => group.length - 1,
    );
    const log: string[] = [];
    const running = track(
      new Controller(informers, spare, {
        reconcile: (count, { key }) => void log.push(`${key.name}=${count}`),
        onGone: (count, { key }) => log.push(`${key.name} went at ${count}`),
      }).run(),
    );
    await put('a', 'library/nginx').then(settle);
    await put('b', 'library/nginx').then(settle);
    await remove('a').then(settle);
    await remove('b').then(settle);
    expect(log).toEqual(['library/nginx=0', 'library/nginx=1', 'library/nginx=0', 'library/nginx went at 0']);
    spare.stop();
    await settle();
    expect(running.outcome).toBe('resolved');
    expect(() => new Controller(informers, spare, { reconcile() {}, owns: [] } as never)).toThrow('"owns"');
  });
});

describe('a throw is no deletion', () => {
  const valueOf = ({ data }) => {
    if (data.value === 'bad') throw new Error('no luck');
    return data.value;
  };
  const shaped = (informers, options = {}) => informers.informer(ConfigMaps, options).on('error', () => {});
  const transformed = (informers) => shaped(informers, { transform: valueOf });

  test.each([
    ['a filter', (informers) => shaped(informers, { filter: valueOf })],
    ['a transform', transformed],
    ['a derive', (informers) => derive(shaped(informers), valueOf)],
    ['a grouping', (informers) => groupBy(shaped(informers), valueOf, (group) => group.length)],
    [
      'a group',
      (informers) =>
        groupBy(
          shaped(informers),
          () => 'all',
          ([first]) => valueOf(first),
        ),
    ],
    ['the input of a derive', (informers) => derive(transformed(informers), (value) => value)],
    ['the input of a groupBy', (informers) => groupBy(transformed(informers), String, (group) => group.length)],
  ])('in %s', async (_where, open) => {
    const { informers, put, remove, settle } = await startControllerRig();
    const cache = open(informers).on('error', () => {});
    const onGone = vi.fn();
    track(new Controller(informers, cache, { reconcile() {}, onGone }).run());
    await put('a', 'good').then(settle);
    await put('a', 'bad').then(settle);
    expect([cache.size, onGone.mock.calls.length]).toEqual([0, 0]);
    await put('a', 'good').then(settle);
    await remove('a').then(settle);
    expect(onGone).toHaveBeenCalledOnce();
  });

  test('in a relist, unless it is for a successor of the object', async () => {
    const { informers, answer, watches, clock, settle } = await startControllerRig({ minorVersion: 32 });
    const added = (name, version, value, uid = name) =>
      line('ADDED', { metadata: { name, namespace: 'default', uid, resourceVersion: version }, data: { value } });
    answer('stream', hold(added('kept', '1', 'good'), added('replaced', '2', 'good'), endOfList(2)));
    answer('stream', hold(added('kept', '3', 'bad'), added('replaced', '4', 'bad', 'successor'), endOfList(4)));
    const cache = transformed(informers);
    const gone: string[] = [];
    track(new Controller(informers, cache, { reconcile() {}, onGone: (_value, { key }) => gone.push(key.name) }).run());
    await settle();
    for (const watch of watches) watch.end(line('ERROR', status(410)));
    await clock.advance(2000).then(settle);
    expect([cache.size, gone]).toEqual([0, ['replaced']]);
  });
});

describe('namespaceSelector', () => {
  async function startFollowing() {
    const rig = await startControllerRig();
    const label = (team: string | null) =>
      rig.settled(rig.server.direct.api(Namespaces).patch('other', { metadata: { labels: { team } } }));
    return { ...rig, label };
  }

  test('a namespace that leaves drops its work, with neither onGone nor a cleanup', async () => {
    const { run, widget, label, clock, informers } = await startFollowing();
    const log: string[] = [];
    await widget('outside');
    await widget('a', {}, { namespace: 'other' });
    const { take } = await run({
      namespaceSelector: 'team=shop',
      finalizer: { name: 'example.com/tidy', cleanup: () => log.push('cleanup') },
      onGone: () => log.push('gone'),
      reconcile: () => ({ requeueAfterMs: 1000 }),
    });
    const own = informers.informer(Widgets, { namespaceSelector: 'team=shop' });
    track(new Controller(informers, own, { reconcile() {}, onGone: () => log.push('gone from a cache') }).run());
    await label('shop');
    expect(new Set(take())).toEqual(new Set(['a']));
    await label(null);
    await clock.advance(5000);
    expect([take(), log]).toEqual([[], []]);
  });

  test('an object waits until its children in a new namespace are cached too', async () => {
    const { run, widget, label, server, clock, settle } = await startFollowing();
    const owner = await widget('a', {}, { namespace: 'other' });
    await server.direct.api(Secrets).create({ metadata: ownedBy(owner, { name: 'child' }) });
    const counts: number[] = [];
    const { errors } = await run({
      namespaceSelector: 'team=shop',
      owns: [Secrets],
      reconcile: (_widget, { owned }) => void counts.push(owned(Secrets).length),
    });
    server.failNext(403, { resource: Secrets, times: Infinity });
    await label('shop');
    expect([counts, errors[0]?.code]).toEqual([[], 'FORBIDDEN']);
    server.heal();
    await clock.advance(20_000).then(settle);
    expect(new Set(counts)).toEqual(new Set([1]));
  });
});

test('a controller starts before an optional kind is served', async () => {
  const { run, put } = await startControllerRig({ resources: [] });
  await put('a');
  const { take, errors } = await run({ owns: [{ resource: Widgets, optional: true }] }, ConfigMaps);
  expect([take(), errors]).toEqual([['a'], []]);
});

test("filter and transform shape what is reconciled, and a transform cannot cost others' finalizers", async () => {
  const { run, widget, widgets } = await startControllerRig();
  const specs = new Set<unknown>();
  await run({
    filter: ({ spec }) => spec?.size !== 0,
    transform: ({ spec }) => ({ spec: { size: spec?.size } }) as never,
    finalizer: { name: 'example.com/tidy', cleanup() {} },
    reconcile: ({ metadata, spec }) => void specs.add(`${metadata.name} ${JSON.stringify(spec)}`),
  });
  await widget('empty', { size: 0 });
  await widget('a', { size: 1, bulk: 'x' }, { finalizers: ['example.com/theirs'] });
  expect([...specs]).toEqual(['a {"size":1}']);
  expect((await widgets.get('a')).metadata.finalizers).toEqual(['example.com/theirs', 'example.com/tidy']);
});
