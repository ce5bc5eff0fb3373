import { ConfigMaps } from 'kube-informers';
import { ownedBy } from 'kube-informers/controller';
import { expect, test } from 'vitest';
import { endOfList, hold, line, reply, reset } from '../support/rig.js';
import { startControllerRig } from './fixtures.js';

/** A controller that makes one child under a generated name, while its cache of children hears only what the test sends. */
async function startLagging() {
  const rig = await startControllerRig();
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
