import { compute, derive, MemoryCache } from 'kube-informers';
import { Controller, generationChanged } from 'kube-informers/controller';
import { expect, test } from 'vitest';
import { startControllerRig, track } from '../controller/fixtures.js';
import { listen } from './fixtures.js';

const item = (name, n, metadata = {}) => ({ metadata: { name, ...metadata }, n });

test('a MemoryCache has a true history of frozen copies, and feeds a derived cache at once', () => {
  const first = item('a', 1, { labels: { odd: '' } });
  using items = new MemoryCache([first], { indexes: { n: ({ n }) => `${n}` } });
  const { take } = listen(derive(items, ({ n }) => n * 10));
  const heard = listen(items, ({ n }) => n);
  expect([Object.isFrozen(first), Object.isFrozen(items.get('a')), items.list({ labelSelector: 'odd' })]).toEqual([
    false,
    true,
    [first],
  ]);
  items.set(structuredClone(first));
  items.set(item('a', 2));
  items.set(item('a', 2, { uid: 'new' }));
  items.set(item('a', 3, { namespace: 'other' }));
  expect([items.delete('a'), items.delete('a'), items.byIndex('n', '3').length]).toEqual([true, false, 1]);
  expect(heard.take()).toEqual(['add a 1', 'update a 2', 'delete a 2', 'add a 2', 'add a 3', 'delete a 2']);
  expect(take()).toEqual(['add a 10', 'update a 20', 'delete a 20', 'add a 20', 'add a 30', 'delete a 20']);
});

test('it can go without namespaces, and refuses what has no name and writes after its stop', () => {
  const nodes = new MemoryCache([item('a', 1)], { namespaced: false });
  expect(nodes.get('a', { namespace: 'any' }).n).toBe(1);
  expect(() => nodes.set({ name: 'a' })).toThrow('object.metadata must be');
  expect(() => nodes.set({ metadata: {} })).toThrow('name must be');
  nodes.stop();
  expect(() => nodes.set(item('b', 1))).toThrow(expect.objectContaining({ code: 'STOPPED' }));
});

test("a Secret's data stays out of the error of a function that reads it", async () => {
  const secrets = new MemoryCache([{ kind: 'Secret', metadata: { name: 'key' }, data: { token: 'hunter2' } }]);
  const { errors } = listen(compute((read) => JSON.parse(read(secrets).get('key').data.token)));
  await expect.poll(() => errors).toMatchObject([{ message: expect.stringMatching(/see this error's cause$/) }]);
});

test('a controller reconciles it, and is put off while one that it reads is stale', async () => {
  const { informers, settle } = await startControllerRig();
  const [items, prices] = [new MemoryCache([item('a', 1, { generation: 1 })]), new MemoryCache([item('a', 5)])];
  const log = [];
  const reconcile = ({ n }, { read }) => void log.push(n * read(prices).get('a').n);
  prices.setStale(true);
  track(new Controller(informers, items, { reconcile, filters: [generationChanged] }).run());
  await settle();
  expect(log).toEqual([]);
  prices.setStale(false);
  await settle();
  items.set(item('a', 2, { generation: 1 }));
  await settle();
  items.set(item('a', 3, { generation: 1, deletionTimestamp: '2030-01-01T00:00:00Z' }));
  await settle();
  expect(log).toEqual([5, 15]);
});
