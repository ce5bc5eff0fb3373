import { ConfigMaps, derive } from 'kube-informers';
import { Metrics } from 'kube-informers/metrics';
import { expect, test } from 'vitest';
import { quiet, startFleet } from '../compose/fixtures.js';

const readyz = ({ handler }) =>
  new Promise((resolve) => {
    const response = { writeHead: (code) => ({ end: (body) => resolve(`${code} ${body}`) }) };
    handler({ url: '/readyz', method: 'GET' }, response);
  });

test('a set has series for each cluster, which come and go with it', async () => {
  const { clusters, east, west, clock } = await startFleet();
  using metrics = new Metrics(clusters.add('east', east.cluster));
  quiet(clusters.informer(ConfigMaps));
  await east.put('a');
  await west.fail(403);
  clusters.add('west', west.cluster);
  await clock.advance(1000);
  const text = await metrics.registry.metrics();
  expect(text).toContain('kube_informers_cache_objects{resource="configmaps",namespaces="",cluster="east"} 1');
  expect(text).toContain('kube_informers_cache_stale{resource="configmaps",namespaces="",cluster="west"} 1');
  expect(text).toMatch(/rest_client_requests_total\{code="403".*cluster="west"\}/);
  expect(await readyz(metrics)).toBe('503 cluster "west": configmaps is syncing (FORBIDDEN)\n');

  clusters.remove('west');
  expect(await metrics.registry.metrics()).not.toContain('west');
  expect(await readyz(metrics)).toBe('200 ok\n');
});

test('several factories are told apart by their servers, and a derived cache goes by its name', async () => {
  const { east, west } = await startFleet();
  const derived = derive(quiet(west.informers.informer(ConfigMaps)), () => 1, { name: 'ones' });
  using metrics = new Metrics([east.informers, west.informers, derived]);
  await west.put('a');
  const { host } = new URL(west.server.url);
  const text = await metrics.registry.metrics();
  expect(text).toContain(`kube_informers_cache_objects{resource="configmaps",namespaces="",cluster="${host}"} 1`);
  expect(text).toContain('kube_informers_cache_objects{resource="ones",namespaces=""} 1');
  await west.fail();
  expect(await readyz(metrics)).toMatch(/^503 cluster "127.*: configmaps is stale .*\nones is stale /);
  expect(() => new Metrics(east.cluster)).toThrow('informers must be a SharedInformerFactory, a ClusterSet, a cache');
});
