import { ConfigMaps } from 'kube-informers';
import { ownedBy } from 'kube-informers/controller';
import { expect, test } from 'vitest';
import { endOfList, hold, line, reply } from '../support/rig.js';
import { startControllerRig, Widgets } from './fixtures.js';

/** A Widget with a child, whose controller hears of the Widget only what the test sends. */
async function startWithLaggingOwner() {
  const rig = await startControllerRig({ minorVersion: 32 });
  const owner = await rig.widget('a', {}, { finalizers: ['example.com/hold'] });
  await rig.put('child', '', ownedBy(owner, {}));
  rig.answer('stream', hold(line('ADDED', owner), endOfList(owner.metadata.resourceVersion!)));
  await rig.informers.informer(Widgets).synced();
  const [watch] = rig.watches;
  const controller = await rig.run({ owns: [ConfigMaps] });
  controller.take();
  async function sendDeletion(finalizers: string[]): Promise<void> {
    const { metadata } = await rig.widgets.patch('a', { spec: { finalizers } });
    watch?.write(line('MODIFIED', { ...owner, metadata: { ...metadata, finalizers } }));
    await rig.settle();
  }
  return { ...rig, ...controller, sendDeletion };
}

test.each([
  [['orphan'], []],
  [['foregroundDeletion'], []],
  [['orphan', 'example.com/hold'], ['a']],
  [[], ['a']],
])('an object that is being deleted and has the finalizers %j leads to the reconciles %j', async (held, expected) => {
  const { widgets, sendDeletion, take } = await startWithLaggingOwner();
  await widgets.delete('a');
  await sendDeletion(held);
  expect(take()).toEqual(expected);
});

test.each([
  ['orphaning', (api) => api.patch('child', { metadata: { ownerReferences: null } })],
  ['deletion', (api) => api.delete('child')],
])("the %s of a child that overtakes its owner's deletion causes no reconcile", async (_what, collect) => {
  const { widgets, server, settled, settle, controller, sendDeletion, take, errors } = await startWithLaggingOwner();
  await widgets.delete('a');
  await settled(collect(server.direct.api(ConfigMaps)));
  controller.enqueue({ name: 'a' });
  await settle();
  expect([take(), errors]).toEqual([[], []]);
  await sendDeletion(['example.com/hold']);
  expect(take()).toEqual(['a']);
});

test('an owner that has lost a child is reconciled once the server says that it lives', async () => {
  const { remove, answer, settle, clock, take, errors, takeRequests, controller } = await startWithLaggingOwner();
  takeRequests();
  answer('list', reply(500));
  await remove('child').then(settle);
  expect([take(), errors.length]).toEqual([[], 1]);
  await clock.advance(5).then(settle);
  controller.enqueue({ name: 'a' });
  await settle();
  expect([take(), takeRequests()]).toEqual([
    ['a', 'a'],
    ['list', 'list'],
  ]);
});

test('cleanup and onGone are called again if they ask for it, and a misspelt request is an error', async () => {
  const { run, widget, widgets, settled, settle, clock } = await startControllerRig();
  const log: string[] = [];
  const results = [{ requeueAfterMs: 1000 }, { requeueAfter: 1000 }, { deleted: true }, { requeueAfterMs: 1000 }];
  const call = (name: string) => () => (log.push(`${name} at ${clock.now()}`), results.shift());
  const { errors } = await run({
    backoff: { initialMs: 1000 },
    finalizer: { name: 'example.com/tidy', cleanup: call('cleanup') },
    onGone: call('gone'),
  });
  await widget('a');
  await settled(widgets.delete('a'));
  for (let second = 0; second < 5; second++) await clock.advance(1000).then(settle);
  expect(log).toEqual(['cleanup at 0', 'cleanup at 1000', 'cleanup at 2000', 'gone at 2000', 'gone at 3000']);
  expect(errors).toMatchObject([{ message: expect.stringContaining('"requeueAfter"') }]);
});
