import { ConfigMaps, SharedInformerFactory } from 'kube-informers';
import { describe, expect, it } from 'vitest';
import { names, record, reply, startRig, startStreamingRig } from '../support/rig.js';

describe('handles', () => {
  it('share one watch and one cache when their queries are equal, however these are written', async () => {
    const rig = await startRig({ namespaces: ['a', 'b'] });
    await rig.put('x', '', { namespace: 'a', labels: { app: 'web', tier: 'front' } });
    const first = await rig.observe({ namespace: ['a', 'b'], labelSelector: 'tier=front, app=web' });
    const second = await rig.observe({ namespace: ['b', 'a', 'b'], labelSelector: { app: 'web', tier: 'front' } });
    expect(
      rig.requests
        .filter(({ kind }) => kind === 'watch')
        .map(({ path }) => path)
        .sort(),
    ).toEqual(['/api/v1/namespaces/a/configmaps', '/api/v1/namespaces/b/configmaps']);
    expect(second.events).toEqual(['add x']);
    expect(second.informer.list()[0]).toBe(first.informer.list()[0]);
  });

  it.each([
    { namespace: 'default' },
    { labelSelector: 'a' },
    { fieldSelector: 'metadata.name=x' },
    { metadataOnly: true },
    { dropManagedFields: true },
    { filter: () => true },
    { transform: (object) => object },
  ])('do not share where one has %o', async (options) => {
    const rig = await startRig();
    await rig.observe();
    await rig.observe(options);
    await rig.observe(options);
    expect(rig.watches.size).toBe(2);
  });

  it('stop one by one, the last closing the watch, and a later one starts afresh', async () => {
    const rig = await startRig();
    const [first, second] = [await rig.observe(), await rig.observe()];
    first.informer.stop();
    first.informer.stop();
    await rig.put('a');
    expect([first.events, second.events, rig.watches.size]).toEqual([[], ['add a'], 1]);
    second.informer.stop();
    await rig.put('b');
    expect([rig.watches.size, rig.informers.caches()]).toEqual([0, []]);
    expect((await rig.observe()).events).toEqual(['add a', 'add b']);
  });

  it('keep their indexes to themselves, even under one name', async () => {
    const rig = await startRig();
    await rig.put('a', 'x,y');
    const whole = await rig.observe({ indexes: { value: ({ data }) => data.value } });
    const parts = await rig.observe({ indexes: { value: ({ data }) => data.value.split(',') } });
    const none = await rig.observe();
    expect([whole, parts].map(({ informer }) => names(informer.byIndex('value', 'x')))).toEqual([[], ['a']]);
    expect(() => none.informer.byIndex('value', 'x')).toThrow('There is no index "value"');
  });

  it('all stop with their factory, as does one made later', async () => {
    const rig = await startRig();
    const { informer } = await rig.observe();
    rig.informers.stop();
    expect([informer.status.state, rig.informers.informer(ConfigMaps).status.state]).toEqual(['stopped', 'stopped']);
  });
});

describe('several namespaces', () => {
  it('sync together, and the worst decides the state', async () => {
    const rig = await startStreamingRig({ namespaces: ['a', 'b'] });
    for (const namespace of ['a', 'b', 'default']) await rig.put('x', namespace, { namespace });
    rig.answer('stream', reply(403));
    const { informer, events, states } = await rig.observe({ namespace: ['a', 'b'] });
    expect([informer.status.state, informer.size, events]).toEqual(['syncing', 0, []]);
    await rig.clock.advance(1000);
    expect(events.sort()).toEqual(['add x=a', 'add x=b']);

    rig.answer('watch', reply(410));
    [...rig.watches][0].destroy();
    await rig.clock.advance(1000);
    expect(states).toEqual(['live', 'stale', 'live']);
    expect([events.length, informer.size, informer.status.relists]).toEqual([2, 2, 1]);
  });

  it("look a name up in the informer's only namespace, or else in the context's", async () => {
    const rig = await startRig({ namespaces: ['a'] });
    for (const namespace of ['a', 'default']) await rig.put('x', namespace, { namespace });
    const value = async (namespace) => (await rig.observe({ namespace })).informer.get('x').data.value;
    expect([await value('a'), await value(['a', 'default']), await value(undefined)]).toEqual([
      'a',
      'default',
      'default',
    ]);
  });
});

describe('a late listener', () => {
  it('first hears of everything cached, and once() of one object only', async () => {
    const rig = await startRig();
    for (const name of ['a', 'b']) await rig.put(name);
    const { informer } = await rig.observe();
    const heard = [];
    const removed = () => heard.push('removed');
    informer
      .once('add', ({ metadata }) => heard.push(metadata.name))
      .on('update', removed)
      .off('update', removed);
    const late = record(informer);
    await rig.put('a', '2');
    await rig.put('c');
    expect([late.events, heard]).toEqual([['add a', 'add b', 'update a=2', 'add c'], ['a']]);
  });

  it('hears of each object once, even if it joins in the middle of a list', async () => {
    const rig = await startRig();
    for (const name of ['a', 'b', 'c']) await rig.put(name);
    const joined = [];
    const informer = new SharedInformerFactory(rig.cluster).informer(ConfigMaps);
    informer.once('add', () => joined.push(record(informer)));
    await informer.synced();
    expect(joined[0].events).toEqual(['add a', 'add b', 'add c']);
  });
});

describe('bad input', () => {
  it.each([
    [{ namespace: '../secrets' }, /namespace/],
    [{ namespace: '' }, /namespace/],
    [{ namespace: [] }, /namespace/],
    [{ namespace: ['a', 'a?b'] }, /namespace/],
    [{ labelSelector: 'a in b' }, /selector/],
    [{ fieldSelector: 'a' }, /selector/],
    [{ labelselector: 'a' }, /labelselector/],
    [{ resyncMs: 0 }, /resyncMs/],
    [{ indexes: { node: 'spec.nodeName' } }, /index "node"/],
    [{ signal: {} }, /signal/],
  ])('%j is refused by name, before any request', async (options, message) => {
    const rig = await startRig();
    expect(() => rig.informers.informer(ConfigMaps, options)).toThrow(message);
    await rig.clock.advance(0);
    expect([rig.requests, rig.informers.caches()]).toEqual([[], []]);
  });
});
