// What holds for one derived cache also holds at the far end of a chain of them.
import { compute, ConfigMaps, derive, groupBy, MemoryCache } from 'kube-informers';
import { Controller } from 'kube-informers/controller';
import { expect, test } from 'vitest';
import { startControllerRig, track } from '../controller/fixtures.js';
import { listen, startFleet } from './fixtures.js';

const item = (name, n = 1) => ({ metadata: { name }, n });

/** So many items, and so slow a function, that a change of the factor takes several slices. */
function slowToFollow() {
  const items = new MemoryCache(Array.from({ length: 300 }, (_, index) => item(`n${index}`)));
  const factors = new MemoryCache([item('factor')]);
  const factor = (read) => {
    const until = performance.now() + 0.2;
    while (performance.now() < until);
    return read(factors).get('factor').n;
  };
  return { items, factor, double: () => factors.set(item('factor', 2)) };
}

test('a look-up in groups of groups does not see half of a change', async () => {
  const { items, factor, double } = slowToFollow();
  using groups = groupBy(
    items,
    ({ metadata }) => metadata.name,
    (_group, _name, read) => factor(read),
  );
  using sums = groupBy(
    groups,
    () => 'all',
    (group) => group.reduce((sum, n) => sum + n),
  );
  await sums.synced();
  double();
  expect(sums.get('all')).toBe(600);
});

test('a listener that is added in the middle of a change does not see half of it', async () => {
  const { items, factor, double } = slowToFollow();
  using products = derive(items, (_item, read) => factor(read));
  await products.synced();
  double();
  const heard = new Set();
  products.on('add', (n) => heard.add(n));
  expect([...heard]).toEqual([2]);
});

test('a reconcile does not take a key for absent that has come to rest on a stale cache', async () => {
  const { informers, settle } = await startControllerRig();
  const [jobs, claims, volumes] = [[item('job')], [item('lenient')], []].map((objects) => new MemoryCache(objects));
  const bound = derive(claims, ({ metadata: { name } }, read) =>
    read(volumes, { stale: name === 'lenient' }).get(name),
  );
  const sizes = derive(new MemoryCache([item('sum')]), (_item, read) =>
    read(bound)
      .list()
      .reduce((sum, { n }) => sum + n, 0),
  );
  const log = [];
  const reconcile = ({ n }, { read }) => void log.push([n, read(sizes).list()]);
  volumes.setStale(true);
  track(new Controller(informers, jobs, { reconcile }).run());
  await settle();
  claims.set(item('strict'));
  jobs.set(item('job', 2));
  await settle();
  volumes.set(item('strict', 7));
  volumes.setStale(false);
  await settle();
  expect(log).toEqual([
    [1, [0]],
    [2, [7]],
  ]);
});

test('a key that goes because a cluster has left is detached, also behind a value that has merely changed', async () => {
  const { east, clusters } = await startFleet();
  await east.put('a');
  clusters.add('east', east.cluster);
  const maps = clusters.informer(ConfigMaps);
  const count = compute((read) => read(maps).size);
  const bySource = derive(count, (n) => n || undefined);
  const byRead = compute((read) => read(count).value || undefined);
  await Promise.all([bySource.synced(), byRead.synced()]);
  const heard = [listen(bySource), listen(byRead)];
  await clusters.remove('east');
  await east.clock.advance(0);
  for (const { take } of heard) expect(take()).toEqual(['add  1', 'detach  1']);
});
