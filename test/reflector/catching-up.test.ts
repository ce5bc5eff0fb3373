// A cache that resumes is live only with proof that it has all that it missed. No delay on the way may pass for that.
import { ConfigMaps, connect, Secrets, SharedInformerFactory } from 'kube-informers';
import { expect, it } from 'vitest';
import { bookmark, hold, line, record, reply, send, startRig, status } from '../support/rig.js';

/** A cache that has missed three objects, and has resumed on a watch that the test writes to. */
async function resumed(prepare?) {
  const rig = await startRig();
  const observed = await rig.observe();
  const sizesWhenLive = [];
  observed.informer.on('status', ({ state }) => state === 'live' && sizesWhenLive.push(observed.informer.size));
  rig.answer('watch', hold());
  prepare?.(rig);
  rig.cut();
  const missed = [await rig.put('a'), await rig.put('b'), await rig.put('c')].map((object) => line('ADDED', object));
  // So the watch never reaches the server's version by itself.
  await rig.server.direct.api(Secrets).create({ metadata: { name: 'of-another-kind' } });
  rig.takeRequests();
  await rig.clock.advance(500);
  const [watch] = rig.watches;
  return { rig, watch, missed, sizesWhenLive, ...observed };
}

it.each([
  ['the server tells its version', undefined],
  ['it does not', (rig) => rig.answer('probe', reply(500), Infinity)],
])('long pauses among the missed events prove nothing, where %s', async (_, prepare) => {
  const { rig, watch, missed, sizesWhenLive } = await resumed(prepare);
  for (const event of missed) {
    await rig.clock.advance(5000);
    watch.write(event);
  }
  await rig.clock.advance(1300);
  expect(sizesWhenLive).toEqual([3]);
  // It asks once at each version.
  expect(rig.requests.filter(({ query }) => query.timeoutSeconds === '1')).toHaveLength(4);
});

it.each([
  ['a bookmark', () => bookmark(1)],
  ["an event from after the server's version", async (rig) => line('MODIFIED', await rig.put('c', 'later'))],
])('%s is proof, without a further request', async (_, proof) => {
  const { rig, watch, missed, sizesWhenLive } = await resumed();
  watch.write(missed.join('') + (await proof(rig)));
  await rig.clock.advance(100);
  expect([sizesWhenLive, rig.takeRequests()]).toEqual([[3], ['watch', 'probe']]);
});

it('a watch that ends before it has caught up leaves the rest to the next', async () => {
  const { rig, watch, missed, sizesWhenLive } = await resumed();
  rig.answer('watch', hold());
  watch.end(missed[0]);
  await rig.clock.advance(5000);
  expect(sizesWhenLive).toEqual([]);
  [...rig.watches][0].write(missed.slice(1).join(''));
  await rig.clock.advance(1300);
  expect(sizesWhenLive).toEqual([3]);
});

it.each([
  ['ends at once', send()],
  ['is refused', reply(503)],
  ['finds the history gone', send(line('ERROR', status(410)))],
])('a question that %s proves nothing', async (_, answer) => {
  const { rig, sizesWhenLive } = await resumed((rig) => rig.answer('watch', answer));
  await rig.clock.advance(10_000);
  expect(sizesWhenLive).toEqual([3]);
});

it('a first watch that is slow to open has to catch up too', async () => {
  const rig = await startRig();
  rig.answer('watch', (response) => rig.clock.after(10_000, () => hold()(response)));
  // The trial for held headers.
  rig.answer('watch', reply(500));
  const { informer } = await rig.observe();
  const missed = await rig.put('a');
  await rig.clock.advance(15_000);
  expect(informer.status.state).toBe('syncing');
  [...rig.watches][0].write(line('ADDED', missed));
  await rig.clock.advance(100);
  expect([informer.status.state, informer.size]).toEqual(['live', 1]);
});

it.each([
  ['is stale within 3 s while what it missed is on its way', true, ['live', 'stale']],
  ['stays live if it has missed nothing', false, ['live']],
])('a process that wakes %s', async (_, hasMissed, expected) => {
  const rig = await startRig();
  const { clock } = rig;
  let sleptMs = 0;
  const date = () => new Date(clock.date().getTime() + sleptMs);
  await using cluster = await connect({
    kubeConfig: rig.kubeConfig,
    clock: { now: () => clock.now(), after: clock.after.bind(clock), date },
  });
  rig.answer('watch', hold(), 2);
  const { states } = record(new SharedInformerFactory(cluster).informer(ConfigMaps));
  await clock.advance(0);
  await rig.server.direct.api(hasMissed ? ConfigMaps : Secrets).create({ metadata: { name: 'a' } });
  sleptMs = 40_000;
  await clock.advance(3000);
  expect(states).toEqual(expected);
});
