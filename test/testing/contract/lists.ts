import { expect, test } from 'vitest';
import { namesIn, type Wire } from '../wire.js';
import { freshPaths, named, pod, versionOf, type Widgets } from './fixtures.js';

export function listContract(api: Wire, widgets: Widgets): void {
  const filled = async (...names: string[]) => {
    const { configMaps } = await freshPaths(api);
    for (const name of names) await api.post(configMaps, named(name, { labels: { name } }));
    return configMaps;
  };

  test('a list is sorted by name, and only custom items state their type', async () => {
    const list = await api.get(await filled('b', 'c', 'a'));
    expect(list).toMatchObject({ apiVersion: 'v1', kind: 'ConfigMapList' });
    expect(namesIn(list)).toEqual(['a', 'b', 'c']);
    expect(Object.keys(list.items[0])).toEqual(['metadata']);
    expect(versionOf(list)).toBeGreaterThanOrEqual(versionOf(list.items[0]));

    const path = await widgets.freshPath();
    expect(await api.get(path)).toMatchObject({ kind: 'WidgetList', items: [] });
    const created = await api.post(path, widgets.named('a'));
    expect((await api.get(path)).items).toEqual([created]);
  });

  test('label selectors select, across namespaces too', async () => {
    const [one, two] = [await freshPaths(api), await freshPaths(api)];
    const run = one.namespace;
    await api.post(one.configMaps, named('a', { labels: { run, tier: 'web' } }));
    await api.post(one.configMaps, named('b', { labels: { run, tier: 'db' } }));
    await api.post(two.configMaps, named('c', { labels: { run } }));
    const select = async (selector: string) =>
      namesIn(await api.get(`/api/v1/configmaps?labelSelector=${encodeURIComponent(`run=${run},${selector}`)}`)).sort();
    expect(await select('tier=web')).toEqual(['a']);
    expect(await select('tier!=web')).toEqual(['b', 'c']);
    expect(await select('tier in (web, db)')).toEqual(['a', 'b']);
    expect(await select('!tier')).toEqual(['c']);
    await expect(select('tier in (')).rejects.toMatchObject({ code: 400 });
  });

  test('field selectors select by the fields that the kind supports', async () => {
    const { pods, configMaps } = await freshPaths(api);
    await api.post(pods, pod('a', { nodeName: 'node-1' }));
    await api.post(pods, pod('b'));
    const select = async (selector: string) => namesIn(await api.get(`${pods}?fieldSelector=${selector}`));
    expect(await select('spec.nodeName=node-1')).toEqual(['a']);
    expect(await select('spec.nodeName=')).toEqual(['b']);
    expect(await select('spec.hostNetwork=false')).toEqual(['a', 'b']);
    expect(await select('status.phase=Pending,metadata.name!=a')).toEqual(['b']);
    await expect(select('spec.hostname=a')).rejects.toMatchObject({ code: 400 });
    await expect(api.get(`${configMaps}?fieldSelector=status.phase=a`)).rejects.toMatchObject({ code: 400 });
  });

  test('all pages show the moment of the first', async () => {
    const path = await filled('a', 'b', 'c', 'd');
    const first = await api.get(`${path}?limit=2`);
    expect([namesIn(first), first.metadata.remainingItemCount]).toEqual([['a', 'b'], 2]);
    await api.delete(`${path}/c`);
    await api.patch(`${path}/d`, { data: { k: 'v' } });
    await api.post(path, named('e'));
    const second = await api.get(`${path}?limit=2&continue=${first.metadata.continue}`);
    expect(namesIn(second)).toEqual(['c', 'd']);
    expect(second.items[1]).not.toHaveProperty('data');
    expect(second.metadata).toEqual({ resourceVersion: first.metadata.resourceVersion });
  });

  test('a page under a selector does not say how many remain', async () => {
    const page = await api.get(`${await filled('a', 'b', 'c')}?limit=1&labelSelector=name!=a`);
    expect(namesIn(page)).toEqual(['b']);
    expect(Object.keys(page.metadata).sort()).toEqual(['continue', 'resourceVersion']);
  });

  test('a list can be exactly of a version, or no older than it', async () => {
    const path = await filled('a');
    const then = versionOf(await api.get(path));
    const now = versionOf(await api.post(path, named('b')));
    const exact = await api.get(`${path}?resourceVersion=${then}&resourceVersionMatch=Exact`);
    expect([namesIn(exact), versionOf(exact)]).toEqual([['a'], then]);
    expect(namesIn(await api.get(`${path}?resourceVersion=${then}&limit=9`))).toEqual(['a']);
    expect(namesIn(await api.get(`${path}?resourceVersion=${now}&resourceVersionMatch=NotOlderThan`))).toEqual([
      'a',
      'b',
    ]);
  });

  test('a version that the server has not reached is too large', async () => {
    const path = await filled('a');
    const details = { causes: [{ reason: 'ResourceVersionTooLarge' }] };
    const tooLarge = { code: 504, details, headers: { 'retry-after': '1' } };
    await Promise.all(
      [path, `${path}/a`].map((read) =>
        expect(api.get(`${read}?resourceVersion=999999999`)).rejects.toMatchObject(tooLarge),
      ),
    );
  });

  test.for([
    ['limit=many', 400],
    ['continue=nonsense', 400],
    ['resourceVersionMatch=Exact', 422],
    ['resourceVersionMatch=Exact&resourceVersion=0', 422],
    ['resourceVersionMatch=Newest&resourceVersion=1', 422],
    ['sendInitialEvents=true', 422],
  ] as const)('a list with %s is refused', async ([query, code]) => {
    await expect(api.get(`/api/v1/namespaces/default/configmaps?${query}`)).rejects.toMatchObject({ code });
  });

  test('metadata can be read alone', async () => {
    const { configMaps } = await freshPaths(api);
    const { metadata } = await api.post(configMaps, named('a', {}, { data: { k: 'v' } }));
    const as = (kind: string) => ({ accept: `application/json;as=${kind};g=meta.k8s.io;v=v1` });
    const partial = { apiVersion: 'meta.k8s.io/v1', kind: 'PartialObjectMetadata', metadata };
    expect(await api.get(`${configMaps}/a`, as('PartialObjectMetadata'))).toEqual(partial);
    const list = await api.get(configMaps, as('PartialObjectMetadataList'));
    expect([list.kind, list.items]).toEqual(['PartialObjectMetadataList', [partial]]);
    using watch = await api.watch(
      configMaps,
      `resourceVersion=${metadata.resourceVersion}`,
      as('PartialObjectMetadata'),
    );
    const changed = await api.patch(`${configMaps}/a`, { data: { k: 'w' } });
    expect(await watch.take(1)).toEqual([{ type: 'MODIFIED', object: { ...partial, metadata: changed.metadata } }]);
  });
}
