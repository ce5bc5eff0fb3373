import { ConfigMaps, SharedInformerFactory, waitFor, waitForDeletion, type ConfigMap } from 'kube-informers';
import { expect, onTestFinished, test } from 'vitest';
import { eventually, running, setUp } from './fixtures.js';
import { connectThrough } from './relay.js';

const flag = (name: string, value: string) => ({ metadata: { name }, data: { value } });
const isOn = (object: ConfigMap) => object.data?.value === 'on';

async function setUpFactory() {
  const context = await setUp();
  const informers = new SharedInformerFactory(context.cluster);
  onTestFinished(() => informers.stop());
  return {
    ...context,
    informers,
    turn: (name: string, value: string) => context.direct.api(ConfigMaps).patch(name, { data: { value } }),
    start: (name: string) => running((own) => waitFor(context.cluster, ConfigMaps, name, isOn, { ...own, informers })),
  };
}

test('20 waits share one watch, which closes with the last', async () => {
  const { server, create, start } = await setUpFactory();
  const names = Array.from({ length: 20 }, (_, index) => `n${index}`);
  const waits = names.map(start);
  await Promise.all(waits.map((wait) => wait.reaches('it does not exist')));
  for (const name of names) await create(ConfigMaps, flag(name, 'on'));
  expect((await Promise.all(waits.map(({ result }) => result))).map(({ metadata }) => metadata.name)).toEqual(names);
  expect(server.requests({ verb: 'watch' })).toHaveLength(1);
  await eventually(() => server.openWatches).toBe(0);
});

test('a shared cache that lags behind a write decides nothing', async () => {
  const { server, create, turn } = await setUpFactory();
  const { cluster, holdWatches } = await connectThrough(server);
  using informers = new SharedInformerFactory(cluster);
  await create(ConfigMaps, flag('a', 'on'));
  const cache = informers.informer(ConfigMaps, { namespace: 'default' });
  await cache.synced();
  const release = holdWatches();
  await turn('a', 'off');
  await create(ConfigMaps, flag('b', 'on'));

  const wait = running((own) => waitFor(cluster, ConfigMaps, 'a', isOn, { ...own, informers }));
  const deletion = running((own) => waitForDeletion(cluster, ConfigMaps, 'b', { ...own, informers }));
  await eventually(() => server.requests({ verb: 'list' }).length).toBe(3);
  await cluster.api(ConfigMaps).get('a');
  expect([cache.status.state, cache.get('a')?.data, wait.progress]).toEqual(['live', { value: 'on' }, []]);
  release();
  await Promise.all([wait.reaches('does not hold'), deletion.reaches('has not been asked for')]);
});

test('a wait goes on by itself when the factory stops, or may not watch the whole namespace', async () => {
  const { server, informers, create, turn, start } = await setUpFactory();
  await create(ConfigMaps, flag('a', 'on'));
  server.failNext(403, { verb: 'list', times: 2 });
  await start('a').result;
  expect(server.requests({ verb: 'watch' }).at(-1)?.query.fieldSelector).toBe('metadata.name=a');

  server.heal();
  await turn('a', 'off');
  const wait = start('a');
  await wait.reaches('does not hold');
  informers.stop();
  await turn('a', 'on');
  expect((await wait.result).data).toEqual({ value: 'on' });
});

test('a wait can join a cache that is stale', async () => {
  const { server, informers, create, start, advanceUntil } = await setUpFactory();
  const cache = informers.informer(ConfigMaps, { namespace: 'default' });
  await cache.on('error', () => undefined).synced();
  server.failNext(503, { verb: 'watch', times: Infinity });
  server.dropConnections();
  await eventually(() => cache.status.state).toBe('stale');
  await create(ConfigMaps, flag('a', 'on'));
  const wait = start('a');
  server.heal();
  await advanceUntil(() => wait.isSettled);
  expect((await wait.result).data).toEqual({ value: 'on' });
});

test('a factory for another cluster is refused', async () => {
  const { direct, informers } = await setUpFactory();
  await expect(waitFor(direct, ConfigMaps, 'a', isOn, { informers })).rejects.toThrow('for the cluster of the wait');
});
