import { compute, ConfigMaps, derive, type Cluster } from 'kube-informers';
import { ownedBy } from 'kube-informers/controller';
import { expect, test } from 'vitest';
import { endOfList, hold, line, reply, reset } from '../support/rig.js';
import { gate, startControllerRig, Widgets } from './fixtures.js';

const PATH = '/api/v1/namespaces/default/configmaps';

/** A controller that makes one child under a generated name, while its cache of children hears only what the test sends. */
async function startLagging() {
  const rig = await startControllerRig({ minorVersion: 32 });
  const { answer, informers, cluster, server, settle } = rig;
  answer('stream', hold(endOfList(1)));
  await informers.informer(ConfigMaps).synced();
  const [watch] = rig.watches;
  const controller = await rig.run({
    owns: [ConfigMaps],
    async reconcile(widget, { owned }) {
      if (widget.spec?.childless || owned(ConfigMaps).length > 0) return;
      await cluster.api(ConfigMaps).create({ metadata: ownedBy(widget, { generateName: 'child-' }) });
    },
  });
  const children = async () => (await server.direct.api(ConfigMaps).list()).items;
  async function catchUp(): Promise<void> {
    for (const child of await children()) watch?.write(line('ADDED', child));
    await settle();
  }
  return { ...rig, ...controller, children, catchUp };
}

test('an object waits until the cache shows what its last reconcile wrote, and others do not', async () => {
  const { widget, take, children, catchUp } = await startLagging();
  await widget('a');
  await widget('a', { size: 2 });
  await widget('b', { childless: true });
  expect(take()).toEqual(['a', 'b']);
  await catchUp();
  expect(take()).toEqual(['a']);
  expect(await children()).toHaveLength(1);
});

test.each<[string, (cluster: Cluster) => Promise<unknown>]>([
  ['deleteCollection', (cluster) => cluster.api(ConfigMaps).deleteCollection()],
  ['a DELETE by path', (cluster) => cluster.request(`${PATH}/old`, { method: 'DELETE' })],
  ['a POST by path', (cluster) => cluster.request(PATH, { method: 'POST', body: { metadata: { generateName: 'a' } } })],
  [
    'a write whose answer is read as text',
    (cluster) => cluster.request(`${PATH}/old?pretty=true`, { method: 'DELETE', responseType: 'text' }),
  ],
])('an object waits until the cache shows %s', async (_what, write) => {
  const { run, widget, cluster, server, informers, answer, watches, settle } = await startControllerRig({
    minorVersion: 32,
  });
  const api = server.direct.api(ConfigMaps);
  const old = await api.create({ metadata: { name: 'old' } });
  answer('stream', hold(line('ADDED', old), endOfList(Number(old.metadata.resourceVersion))));
  await informers.informer(ConfigMaps).synced();
  const [watch] = watches;
  const { take, errors } = await run({ owns: [ConfigMaps], reconcile: ({ spec }) => spec?.size ?? write(cluster) });
  await widget('a');
  await widget('a', { size: 2 });
  expect(take()).toEqual(['a']);

  const { items, metadata } = await api.list();
  const made = items.find(({ metadata }) => metadata.name !== 'old');
  watch?.write(made ? line('ADDED', made) : line('DELETED', { ...old, metadata: { ...old.metadata, ...metadata } }));
  await settle();
  expect([take(), errors]).toEqual([['a'], []]);
});

test('a write whose answer was lost is looked for on the server', async () => {
  const { widget, take, children, catchUp, answer, server, clock, settle } = await startLagging();
  const owner = await widget('a', { childless: true });
  await server.direct.api(ConfigMaps).create({ metadata: ownedBy(owner, { name: 'as-if-it-had-arrived' }) });
  answer('write', reset);
  await widget('a');
  await clock.advance(1000).then(settle);
  expect(take()).toEqual(['a', 'a']);
  await catchUp();
  await clock.advance(5).then(settle);
  expect(take()).toEqual(['a']);
  expect(await children()).toHaveLength(1);
});

test.each([
  ['never arrived', reset],
  ['was refused', reply(403)],
])('a write that %s is tried again', async (_what, fault) => {
  const { widget, children, answer, clock, settle } = await startLagging();
  answer('write', fault);
  await widget('a');
  expect(await children()).toHaveLength(0);
  await clock.advance(5).then(settle);
  expect(await children()).toHaveLength(1);
});

test('a cache that stays behind is reported, and does not hold up a stop', async () => {
  const { widget, take, errors, clock, stop, running, settle } = await startLagging();
  await widget('a');
  await widget('a', { size: 2 });
  await clock.advance(31_000);
  expect(take()).toEqual(['a']);
  expect(errors).toMatchObject([
    { code: 'NOT_SYNCED', key: 'default/a', message: expect.stringContaining('configmaps') },
  ]);
  stop();
  await settle();
  expect(running.outcome).toBe('resolved');
});

test('writes that no cache will ever show hold nothing up', async () => {
  const { run, widget, cluster, requests } = await startControllerRig();
  const api = cluster.api(ConfigMaps);
  const { take, errors } = await run({
    namespace: 'default',
    owns: [{ resource: ConfigMaps, labelSelector: 'mine' }],
    async reconcile() {
      await api.apply({ metadata: { name: 'unselected' } });
      await api.apply({ metadata: { name: 'far', namespace: 'other', labels: { mine: '' } } });
      await api.apply({ metadata: { name: 'dry', labels: { mine: '' } } }, { dryRun: true });
    },
  });
  await widget('a');
  await expect.poll(() => requests.filter(({ kind }) => kind === 'write')).toHaveLength(3);
  await widget('a', { size: 2 });
  expect([take(), errors]).toEqual([['a', 'a'], []]);
});

test('a cache that the controller does not use holds an object back only while it is live', async () => {
  const { run, widget, cluster, informers, answer, watches, clock, settle } = await startControllerRig({
    minorVersion: 32,
  });
  answer('stream', hold(endOfList(1)));
  await informers
    .informer(ConfigMaps)
    .on('error', () => {})
    .synced();
  const [watch] = watches;
  const { take, errors } = await run({
    reconcile: () => cluster.api(ConfigMaps).create({ metadata: { generateName: 'note-' } }) as never,
  });
  await widget('a');
  await widget('a', { size: 2 });
  expect(take()).toEqual(['a']);
  answer('stream watch list probe', reply(500), Infinity);
  watch?.destroy();
  await clock.advance(5000).then(settle);
  await widget('a', { size: 3 });
  expect([take(), errors]).toEqual([['a', 'a'], []]);
});

test.each([
  ['itself', (informer) => informer],
  ['through a derived cache', (informer) => derive(informer, () => 1)],
  [
    'through two',
    (informer) =>
      derive(
        compute((read) => read(informer).size),
        (size) => size || undefined,
      ),
  ],
])('a stale cache that a reconcile has read %s does hold it back', async (_how, wrap) => {
  const { run, widget, cluster, observe, answer, watches, clock, settle } = await startControllerRig();
  const { informer } = await observe();
  const notes = wrap(informer);
  const [watch] = watches;
  const { take } = await run({
    async reconcile(_widget, { read }) {
      if (read(notes, { stale: true }).size === 0)
        await cluster.api(ConfigMaps).create({ metadata: { generateName: 'note-' } });
    },
  });
  answer('stream watch list probe', reply(500), Infinity);
  watch?.destroy();
  await clock.advance(5000).then(settle);
  await widget('a');
  await widget('a', { size: 2 });
  expect([informer.status.state, take()]).toEqual(['stale', ['a']]);
});

test('creates with generateName that keep failing share a few lists, and all succeed in the end', async () => {
  const { run, widgets, cluster, server, answer, heal, requests, clock, settle } = await startControllerRig({
    minorVersion: 32,
  });
  for (let index = 0; index < 20; index++) await widgets.create({ metadata: { name: `w${index}` } });
  answer('write', reply(500), Infinity);
  await run({
    owns: [ConfigMaps],
    concurrency: 20,
    async reconcile(widget, { owned }) {
      if (owned(ConfigMaps).length > 0) return;
      await cluster.api(ConfigMaps).create({ metadata: ownedBy(widget, { generateName: 'child-' }) });
    },
  });
  await clock.advance(30_000).then(settle);
  expect(requests.filter(({ kind }) => kind === 'list').map(({ at }) => at / 1000)).toEqual([0, 1, 3, 7, 15, 30]);
  heal();
  await clock.advance(20_000).then(settle);
  expect((await server.direct.api(ConfigMaps).list()).items).toHaveLength(20);
});

test('a write that a reconcile has not awaited does not reach a new object of that name', async () => {
  const { cluster, run, widget, widgets, settled } = await startControllerRig();
  const { open, opened } = gate();
  let late: Promise<unknown> | undefined;
  const report = () => cluster.api(Widgets).patchStatus('w', { seen: true });
  await run({ reconcile: () => void (late ??= opened.then(report)) });
  await widget('w');
  await settled(widgets.delete('w'));
  await widget('w');
  open();
  await expect(late).rejects.toMatchObject({ code: 'DELETED' });
});
