// Long work is cut into slices. Nothing here is timed: each function takes a known time, and the tests count turns and runs.
import { setImmediate as nextTurn } from 'node:timers/promises';
import { compute, ConfigMaps, derive, MemoryCache, Namespaces } from 'kube-informers';
import { expect, test } from 'vitest';
import { configMap, endOfList, hold, line, startStreamingRig } from '../support/rig.js';

const SIZE = 150;

function work(ms) {
  for (const end = performance.now() + ms; performance.now() < end;);
}

/** Outputs that each take 1 ms, and all read one ConfigMap. `send` changes that, once for each value, in one chunk. */
async function startHotJoin() {
  const rig = await startStreamingRig();
  const hot = (version, value) => configMap('hot', version, { data: { value } });
  rig.answer('stream', hold(line('ADDED', hot(1, 'first')), endOfList(1)));
  const maps = rig.informers.informer(ConfigMaps);
  await maps.synced();
  const items = new MemoryCache(Array.from({ length: SIZE }, (_, index) => ({ metadata: { name: `${index}` } })));
  const counts = { runs: 0 };
  const outputs = derive(items, (_item, read) => (counts.runs++, work(1), read(maps).get('hot').data.value));
  let version = 1;
  const send = (...values) =>
    [...rig.watches][0].write(values.map((value) => line('MODIFIED', hot(++version, value))).join(''));
  return { maps, outputs, counts, send };
}

test('changes that arrive together cost one recomputation, in slices, of which listeners hear only at the end', async () => {
  const { maps, outputs, counts, send } = await startHotJoin();
  // It first reads the outputs while they are still being computed.
  const distinct = compute((read) => [...new Set(read(outputs).list())].join());
  expect(counts.runs).toBeLessThan(SIZE);
  await distinct.synced();
  const heard = [];
  maps.on('update', () => heard.push(counts.runs));
  distinct.on('change', (value) => heard.push(value));

  counts.runs = 0;
  send(...Array.from({ length: 30 }, (_, index) => `change ${index + 1}`));
  const runsAtEachTurn = new Set();
  for (; heard.length < 31; await nextTurn()) runsAtEachTurn.add(counts.runs);
  expect(heard).toEqual([...Array(30).fill(SIZE), 'change 30']);
  expect(runsAtEachTurn.size).toBeGreaterThan(3);
});

test('a look-up in the middle of that is up to date, and a get computes only its own key', async () => {
  const { maps, outputs, counts, send } = await startHotJoin();
  await outputs.synced();
  send('second');
  while (maps.get('hot').data.value === 'first') await nextTurn();
  const before = counts.runs;
  expect([outputs.get(`${SIZE - 1}`), counts.runs]).toEqual(['second', before + 1]);
  expect([new Set(outputs.list()), counts.runs]).toEqual([new Set(['second']), 2 * SIZE]);
});

test('listeners hear although changes keep coming faster than they are computed', async () => {
  const { outputs, send } = await startHotJoin();
  await outputs.synced();
  let isHeard = false;
  outputs.once('update', () => (isHeard = true));
  for (let change = 0; !isHeard; change++, await nextTurn()) send(`${change}`);
  expect(new Set(outputs.list()).size).toBe(1);
});

test('listeners keep up with a derived cache that changes more outputs in each turn than a slice tells of', async () => {
  const [size, rounds] = [1500, 10];
  const items = new MemoryCache(Array.from({ length: size }, (_, index) => ({ metadata: { name: `${index}` } })));
  const hot = new MemoryCache([{ metadata: { name: 'hot' }, round: 0 }]);
  const outputs = derive(items, (_item, read) => read(hot).get('hot').round);
  await outputs.synced();
  let heard = 0;
  outputs.on('update', () => heard++);
  for (let round = 1; round <= rounds; round++) {
    hot.set({ metadata: { name: 'hot' }, round });
    expect(new Set(outputs.list())).toEqual(new Set([round]));
    await nextTurn();
  }
  expect(size * rounds - heard).toBeLessThanOrEqual(3 * size);
});

test('the watches of many namespaces open a few at a time, and silent ones hold up no other', async () => {
  const { server, informers, answer, requests, clock } = await startStreamingRig();
  const names = Array.from({ length: 20 }, (_, index) => `tenant-${index}`);
  for (const name of names) await server.direct.api(Namespaces).create({ metadata: { name } });
  answer('stream', hold(), 8);
  const informer = informers.informer(ConfigMaps, { namespace: names });
  await clock.advance(0);
  expect(requests.filter(({ kind }) => kind === 'stream')).toHaveLength(8);
  await clock.advance(25);
  await expect
    .poll(() => Object.values(informer.status.parts).filter(({ state }) => state === 'live'))
    .toHaveLength(12);
});
