import { describe, expect, it } from 'vitest';
import { isDeeplyFrozen } from '../support/json.js';
import { configMap, endOfList, hold, line, names, startRig, startStreamingRig } from '../support/rig.js';

describe.each([true, false])('a cached object (streaming: %s)', (streamingLists) => {
  it("is the server's JSON, deeply frozen, from a list and from a watch", async () => {
    const rig = await startStreamingRig({ streamingLists });
    const written = [await rig.put('listed', '1'), await rig.put('changed', '1')];
    const { informer } = await rig.observe();
    written.splice(1, 1, await rig.put('changed', '2'), await rig.put('added', '1'));
    const cached = ['listed', 'changed', 'added'].map((name) => informer.get(name));
    expect(cached).toStrictEqual(written);
    expect(cached.every(isDeeplyFrozen)).toBe(true);
  });

  it('shares its equal parts with its neighbours and its last version', async () => {
    const rig = await startStreamingRig({ streamingLists });
    for (const name of ['a', 'b']) await rig.put(name, '1', { labels: { app: 'web' } });
    const { informer } = await rig.observe();
    await rig.put('b', '2', { labels: { app: 'web' } });
    expect(informer.get('b').metadata.labels).toBe(informer.get('a').metadata.labels);
  });

  it('loses managedFields, or all but metadata, only when asked', async () => {
    const rig = await startStreamingRig({ streamingLists });
    const { kind, apiVersion, metadata, data } = await rig.put('a', '1');
    const { managedFields, ...lean } = metadata;
    const cached = async (options) => (await rig.observe(options)).informer.get('a');
    expect(managedFields).toHaveLength(1);
    expect(await cached({ dropManagedFields: true })).toStrictEqual({ kind, apiVersion, metadata: lean, data });
    expect(await cached({ metadataOnly: true })).toStrictEqual({ kind, apiVersion, metadata });
    expect(isDeeplyFrozen(await cached({ metadataOnly: true, dropManagedFields: true }))).toBe(true);
    expect(rig.requests.at(-1).headers.accept).toContain('as=PartialObjectMetadata');
  });

  it('is whatever the transform returns, which may change its argument', async () => {
    const rig = await startStreamingRig({ streamingLists });
    await rig.put('a', '1', { labels: { app: 'web' } });
    const plain = await rig.observe();
    const { informer, errors } = await rig.observe({
      transform(object) {
        delete object.metadata.labels.app;
        delete object.metadata.name;
        return { values: [object.data.value] };
      },
    });
    expect([informer.list({ labelSelector: 'app=web' }), errors]).toEqual([[{ values: ['1'] }], []]);
    expect(isDeeplyFrozen(informer.get('a'))).toBe(true);
    expect(plain.informer.get('a').metadata.labels).toEqual({ app: 'web' });
    await rig.remove('a');
    expect(informer.size).toBe(0);
  });
});

describe('an odd object', () => {
  it('leaves the cache when the transform throws on it, and harms no other', async () => {
    const rig = await startRig();
    for (const name of ['a', 'b']) await rig.put(name, '1');
    const { events, errors } = await rig.observe({ transform: (object) => JSON.parse(object.data.value) && object });
    await rig.put('a', 'not JSON');
    await rig.put('b', '2');
    expect(events).toEqual(['add a=1', 'add b=1', 'inferred delete a=1', 'update b=2']);
    expect(errors).toMatchObject([{ code: 'CALLBACK_FAILED', key: 'default/a' }]);
  });

  it.each(['filter', 'transform'])('is reported, and not cached, where the %s is async', async (option) => {
    const rig = await startRig();
    await rig.put('a');
    const { informer, errors } = await rig.observe({ [option]: () => Promise.reject(new Error('unheard')) });
    expect([informer.size, errors[0].message]).toEqual([
      0,
      `The ${option} failed for ConfigMap default/a: it cannot be async`,
    ]);
  });

  it('comes and goes as it passes the filter', async () => {
    const rig = await startRig();
    const { events } = await rig.observe({ filter: ({ data }) => data.value !== 'out' });
    for (const value of ['out', 'in', 'out']) await rig.put('a', value);
    expect(events).toEqual(['add a=in', 'inferred delete a=in']);
  });

  it('may use __proto__ and constructor as keys and as index values', async () => {
    const rig = await startStreamingRig();
    const data = JSON.parse('{"__proto__":"x","constructor":"y"}');
    const object = (version) => configMap('constructor', version, { data });
    rig.answer('stream', hold(line('ADDED', object(1)), endOfList(1)));
    const { informer } = await rig.observe({ indexes: { keys: ({ data }) => Object.keys(data) } });
    const entries = () => Object.entries(informer.get('constructor').data);
    expect(entries()).toEqual(Object.entries(data));
    [...rig.watches][0].write(line('MODIFIED', object(2)));
    await rig.clock.advance(0);
    expect([informer.status.resourceVersion, entries()]).toEqual(['2', Object.entries(data)]);
    expect(names(informer.byIndex('keys', '__proto__'))).toEqual(['constructor']);
    expect([informer.byIndex('keys', 'toString'), informer.list({ labelSelector: 'constructor' })]).toEqual([[], []]);
  });
});
