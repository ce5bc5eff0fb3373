// Each of these was a bug in Istio's krt, which does for Go what `derive` does here.
import { compute, derive, groupBy } from 'kube-informers';
import { expect, test } from 'vitest';
import { listen, nameOf, startJoin } from './fixtures.js';

const indexes = { color: ({ data }) => data.color, shape: ({ data }) => data.shape };

test.each([
  ['by key and by index', (items) => [items.get('x') ?? [], items.byIndex('color', 'red')]],
  ['by two indexes', (items) => [items.byIndex('shape', 'round'), items.byIndex('color', 'red')]],
  ['by key and unfiltered', (items) => [items.get('x') ?? [], items.list().filter(({ data }) => data.color)]],
])('no update is lost when one source is read %s', async (_, look) => {
  const { owners, items, putOwner, put } = await startJoin(indexes);
  await putOwner('owner');
  const derived = derive(owners, (_owner, read) => look(read(items)).flat().map(nameOf).join());
  const { take } = listen(derived);
  await put('y', { color: 'red' });
  await put('x', { shape: 'round' });
  expect(take()).toEqual(['add owner ""', 'update owner "y"', 'update owner "x,y"']);
});

test('a first run that gives no output still records what it read', async () => {
  const { owners, items, putOwner, put } = await startJoin();
  await putOwner('owner');
  const derived = derive(owners, (_owner, read) => read(items).get('x')?.data.n);
  await put('x', { n: '1' });
  expect(derived.list()).toEqual(['1']);
});

test('a join sees the objects that were there before it', async () => {
  const { owners, items, putOwner, put } = await startJoin();
  await put('x', {}, { labels: { app: 'web' } });
  await putOwner('web');
  const joined = derive(owners, ({ metadata }, read) => read(items).list({ labelSelector: { app: metadata.name } }));
  expect(joined.get('web').map(nameOf)).toEqual(['x']);
});

test('no branch of a diamond reads the other too early, however long it is and whenever it is first read', async () => {
  const { items, put } = await startJoin();
  await put('x', { n: '1' });
  const seen = [];
  // Made first, and so first in line, but it reads the long branch only from the second value on.
  derive(items, ({ data }, read) => seen.push([data.n, data.n === '1' ? '1' : read(long).get('x')]));
  const long = [1, 2, 3].reduce(
    (cache) => derive(cache, (n) => n),
    derive(items, ({ data }) => data.n),
  );
  await put('x', { n: '2' });
  await put('x', { n: '3' });
  expect(seen).toEqual([
    ['1', '1'],
    ['2', '2'],
    ['3', '3'],
  ]);
});

test('what a function no longer reads no longer runs it', async () => {
  const { items, put } = await startJoin(indexes);
  await put('wanted', { color: 'none', wish: 'red' });
  let runs = 0;
  compute((read) => (runs++, read(items).byIndex('color', read(items).get('wanted').data.wish).length));
  await put('wanted', { color: 'none', wish: 'blue' });
  await put('x', { color: 'red' });
  expect(runs).toBe(2);
});

test('an output key that two inputs share, or that moves between them, stays while either has it', async () => {
  const { items, put, remove } = await startJoin();
  const byColor = groupBy(items, indexes.color, (group) => group.map(nameOf).join());
  const { take } = listen(byColor);
  await put('a', { color: 'red' });
  await put('b', { color: 'red' });
  await remove('a');
  expect(take()).toEqual(['add red "a"', 'update red "a,b"', 'update red "b"']);
});
