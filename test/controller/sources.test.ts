import { ConfigMaps, Secrets } from 'kube-informers';
import { annotationsChanged, generationChanged, labelsChanged, ownedBy, shardOf } from 'kube-informers/controller';
import { describe, expect, test } from 'vitest';
import { startControllerRig, Zones } from './fixtures.js';

describe('owns', () => {
  test('leads from a child to its controller, and on a change of hands to both', async () => {
    const { run, widget, put, remove, settle, server } = await startControllerRig();
    const [a, b] = [await widget('a'), await widget('b')];
    const log: string[] = [];
    await run({
      owns: [ConfigMaps],
      reconcile: ({ metadata }, { owned }) => void log.push(`${metadata.name}:${owned(ConfigMaps).length}`),
    });
    await put('child', '', ownedBy(a, {})).then(settle);
    await server.direct
      .api(ConfigMaps)
      .patch('child', { metadata: ownedBy(b, {}) })
      .then(settle);
    await remove('child').then(settle);
    expect(log).toEqual(['a:0', 'b:0', 'a:1', 'a:0', 'b:1', 'b:0']);
  });

  test("ignores a plain owner, another group's kind, and a reference across namespaces", async () => {
    const { run, widget, put, settle } = await startControllerRig();
    const children: unknown[] = [];
    const a = await widget('a');
    const { take } = await run({
      owns: [ConfigMaps],
      reconcile: (_a, { owned }) => void children.push(...owned(ConfigMaps)),
    });
    await put('plain', '', ownedBy(a, {}, { controller: false }));
    await put(
      'foreign',
      '',
      ownedBy({ ...a, apiVersion: 'example.org/v1', metadata: { ...a.metadata, uid: 'x' } }, {}),
    );
    await put('far', '', { ...structuredClone(ownedBy(a, {})), namespace: 'other' }).then(settle);
    expect(take()).toEqual(['a']);
    await widget('a', { size: 2 });
    expect([take(), children]).toEqual([['a'], []]);
  });

  test('leads to an owner without a namespace', async () => {
    const { run, put, server, settle } = await startControllerRig();
    const zone = await server.direct.api(Zones).create({ metadata: { name: 'z' } });
    const { take } = await run({ owns: [ConfigMaps] }, Zones);
    await put('child', '', ownedBy(zone, { namespace: 'other' })).then(settle);
    expect(take()).toEqual(['z', 'z']);
  });

  test('owned() of a resource that is not owned says so', async () => {
    const { run, widget } = await startControllerRig();
    const { errors } = await run({ reconcile: (_a, { owned }) => void owned(Secrets) });
    await widget('a');
    expect(errors[0]?.message).toContain("secrets is not in the controller's owns");
  });
});

test('with two sources of a kind, owned() has both, and informer() needs a name', async () => {
  const { run, widget, put } = await startControllerRig();
  const a = await widget('a');
  await put('both', '', ownedBy(a, { labels: { red: '', big: '' } }));
  await put('big', '', ownedBy(a, { labels: { big: '' } }));
  const sizes: number[] = [];
  const { errors } = await run({
    owns: [
      { resource: ConfigMaps, labelSelector: 'red' },
      { resource: ConfigMaps, labelSelector: 'big', name: 'big' },
    ],
    reconcile(_widget, { owned, informer }) {
      sizes.push(owned(ConfigMaps).length, informer(ConfigMaps, 'big').size);
      expect(() => informer(ConfigMaps)).toThrow('Several sources of the controller have configmaps');
      informer(ConfigMaps, 'small');
    },
  });
  expect(sizes).toEqual([2, 2]);
  expect(errors).toMatchObject([{ message: expect.stringContaining('configmaps under the name "small" is not') }]);
});

describe('watches', () => {
  test('maps through an index of the primary, and can be read in a reconcile', async () => {
    const { run, widget, put, settle } = await startControllerRig();
    await widget('a', { config: 'shared' });
    await widget('b', { config: 'another' });
    const log: string[] = [];
    await run({
      indexes: { config: ({ spec }) => String(spec?.config) },
      watches: [
        {
          resource: ConfigMaps,
          map: ({ metadata }, widgets) => widgets.byIndex('config', metadata.name).map((widget) => widget.metadata),
        },
      ],
      reconcile: ({ metadata, spec }, { informer }) =>
        void log.push(`${metadata.name}=${informer(ConfigMaps).get(String(spec?.config))?.data?.value}`),
    });
    await put('shared', '1').then(settle);
    await put('shared', '2').then(settle);
    expect(log).toEqual(['a=undefined', 'b=undefined', 'a=1', 'a=2']);
  });

  test("keeps to the controller's namespace, unless told otherwise", async () => {
    const { run, widget, put, settle } = await startControllerRig();
    await widget('a');
    const watched = { resource: ConfigMaps, map: () => [{ name: 'a', namespace: 'default' }] };
    const near = await run({ namespace: 'default', watches: [watched] });
    const far = await run({ namespace: 'default', watches: [{ ...watched, allNamespaces: true }] });
    await put('x', '', { namespace: 'other' }).then(settle);
    expect([near.take(), far.take()]).toEqual([['a'], ['a', 'a']]);
  });

  test('reports a map that gives no names, and carries on', async () => {
    const { run, widget, put } = await startControllerRig();
    const { take, errors } = await run({ watches: [{ resource: ConfigMaps, map: () => ['a'] as never }] });
    await put('x');
    await widget('a');
    expect(errors).toMatchObject([{ key: 'default/x', message: expect.stringContaining('The name in each result') }]);
    expect(take()).toEqual(['a']);
  });
});

describe('filters', () => {
  test.each([
    ['spec', generationChanged],
    ['labels', labelsChanged],
    ['annotations', annotationsChanged],
  ])('one passes only a change to the %s', async (part, filter) => {
    const { run, widget, widgets, settled } = await startControllerRig();
    await widget('a');
    const { take } = await run({ filters: [filter] });
    take();
    const change = { x: 'y' };
    const patches = {
      spec: { spec: change },
      labels: { metadata: { labels: change } },
      annotations: { metadata: { annotations: change } },
    };
    for (const [changed, patch] of Object.entries(patches)) {
      await settled(widgets.patch('a', patch));
      expect(take(), changed).toEqual(changed === part ? ['a'] : []);
    }
  });

  test('none holds back a resync or the start of a deletion', async () => {
    const { run, widget, widgets, settled, clock } = await startControllerRig();
    await widget('a', {}, { finalizers: ['example.com/hold'] });
    const { take } = await run({ filters: [() => false], resyncMs: 1000 });
    await clock.advance(1000);
    await settled(widgets.delete('a'));
    expect(take()).toEqual(['a', 'a', 'a']);
  });
});

describe('shards', () => {
  test('the hash never changes', () => {
    // printf default/web | sha256sum
    expect(shardOf({ namespace: 'default', name: 'web' }, 2 ** 32)).toBe(0x82b3ade9);
  });

  test('each caches its share and their children, but all that it watches', async () => {
    const { run, widgets, server, informers } = await startControllerRig();
    const names = Array.from({ length: 12 }, (_, index) => `w${index}`);
    for (const name of names) {
      const widget = await widgets.create({ metadata: { name } });
      await server.direct.api(ConfigMaps).create({ metadata: ownedBy(widget, { name: `child-of-${name}` }) });
      await server.direct.api(Secrets).create({ metadata: { name } });
    }
    const { take } = await run({
      shard: { index: 1, count: 3 },
      owns: [ConfigMaps],
      watches: [{ resource: Secrets, map: ({ metadata }) => [metadata] }],
    });
    const share = names.filter((name) => shardOf({ name, namespace: 'default' }, 3) === 1).sort();
    expect(share.length).toBeGreaterThan(1);
    expect([...new Set(take())].sort()).toEqual(share);
    expect(informers.caches().map(({ size }) => size)).toEqual([share.length, share.length, 12]);

    const whole = informers.informer(ConfigMaps);
    await whole.synced();
    expect(whole.size).toBe(12);
  });
});

test('an async filter or map is reported, and its rejection is not left unhandled', async () => {
  const { run, widget, put, settle } = await startControllerRig();
  const rejects = (() => Promise.reject(new Error('too late'))) as never;
  await widget('a');
  const { errors } = await run({ filters: [rejects], watches: [{ resource: ConfigMaps, map: rejects }] });
  await widget('a', { size: 2 });
  await put('settings', '').then(settle);
  expect(errors.map(({ message }) => message)).toEqual([
    expect.stringMatching(/^A filter failed .* cannot be async$/),
    expect.stringMatching(/^A map of watches failed .* cannot be async$/),
  ]);
});
