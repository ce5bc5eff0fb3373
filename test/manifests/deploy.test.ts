import { ConfigMaps } from 'kube-informers';
import { deploy, undeploy } from 'kube-informers/manifests';
import { expect, test } from 'vitest';
import { serve } from '../cli/server.js';
import { configMap, hastyClock } from './fixtures.js';

test('works on the embedded server, and outlasts a 503 at each kind of request', async () => {
  const { server } = await serve();
  const cluster = await server.connect({ clock: hastyClock });
  const actions = async (...names: string[]) => {
    for (const verb of ['get', 'list', 'patch', 'delete'] as const)
      server.failNext(503, { resource: ConfigMaps, verb });
    const manifests = names.map((name) => configMap(name));
    return (await deploy(cluster, manifests, { name: 'shop' })).changes.map(({ action }) => action);
  };
  expect(await actions('a', 'b')).toEqual(['create', 'create']);
  expect(await actions('a', 'c')).toEqual(['none', 'create', 'delete']);
  await undeploy(cluster, { name: 'shop' });
  expect((await cluster.api(ConfigMaps).list()).items).toEqual([]);
});

test.each([
  [{}, 'name must be'],
  [{ name: 'My Shop' }, 'name must be'],
  [{ name: 'shop', replace: 'Job' }, 'replace must be an array'],
  [{ name: 'shop', prune: 'Secret' }, 'prune must be'],
  [{ name: 'shop', failOn: ['NoSuchCause'] }, 'A code in failOn'],
  [{ name: 'shop', force: true }, 'Unknown option "force"'],
])('refuses the options %j before it applies anything', async (options, message) => {
  const { cluster } = await serve();
  await expect(deploy(cluster, [configMap('a')], options as never)).rejects.toThrow(message);
  expect((await cluster.api(ConfigMaps).list()).items).toEqual([]);
});

test('says how to move an object from another set, and that works', async () => {
  const { cluster } = await serve();
  const label = 'applyset.kubernetes.io/part-of';
  await deploy(cluster, [configMap('a')], { name: 'old' });
  const move = () => deploy(cluster, [configMap('a')], { name: 'new', adopt: true });
  await expect(move()).rejects.toThrow(`remove its label ${label} and use adopt`);

  await cluster.api(ConfigMaps).patch('a', { metadata: { labels: { [label]: null } } });
  await move();
  await undeploy(cluster, { name: 'old' });
  expect((await move()).changes).toMatchObject([{ action: 'none', name: 'a' }]);
});
