import { ConfigMaps, MemoryCache } from 'kube-informers';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { configMap, endOfList, hold, line, reply, startRig, startStreamingRig } from '../support/rig.js';

function warnings() {
  const spy = vi.spyOn(process, 'emitWarning').mockImplementation(() => {});
  onTestFinished(() => spy.mockRestore());
  return () => spy.mock.calls.map(([, { code }]) => code);
}

describe('a listener', () => {
  it('finds the cache and its indexes changed already', async () => {
    const rig = await startRig();
    const { informer } = await rig.observe({ indexes: { value: ({ data }) => data.value } });
    const seen = [];
    const look = () => seen.push([informer.get('a')?.data.value, informer.byIndex('value', '2').length]);
    informer.on('add', look).on('update', look).on('delete', look);
    await rig.put('a', '1');
    await rig.put('a', '2');
    await rig.remove('a');
    expect(seen).toEqual([
      ['1', 0],
      ['2', 1],
      [undefined, 0],
    ]);
  });

  it.each([
    ['throws', () => JSON.parse('{')],
    ['rejects', async () => JSON.parse('{')],
    ['throws nothing at all', () => Promise.reject(undefined)],
    ['changes the object', (object) => (object.data.value = 'changed')],
  ])('that %s is reported with the key, and hurts nobody', async (_, listener) => {
    const rig = await startRig();
    rig.informers
      .informer(ConfigMaps)
      .on('error', () => {})
      .on('add', listener);
    const other = await rig.observe();
    const own = await rig.observe();
    own.informer.on('add', listener);
    await rig.put('a', '1');
    await rig.put('b', '1');
    expect(own.errors).toMatchObject(['a', 'b'].map((name) => ({ code: 'CALLBACK_FAILED', key: `default/${name}` })));
    expect([other.events, other.errors]).toEqual([['add a=1', 'add b=1'], []]);
  });

  it('for errors is not needed: they become one warning a minute', async () => {
    const codes = warnings();
    const rig = await startRig();
    rig.answer('*', reply(403), Infinity);
    rig.informers.informer(ConfigMaps);
    rig.informers.informer(ConfigMaps);
    await rig.clock.advance(59_000);
    expect(rig.requests.length).toBeGreaterThan(3);
    expect(codes()).toEqual(['FORBIDDEN']);
    await rig.clock.advance(30_000);
    expect(codes()).toEqual(['FORBIDDEN', 'FORBIDDEN']);
  });

  it('for errors may fail as well, without a loop', async () => {
    const codes = warnings();
    const rig = await startRig();
    const { informer, errors } = await rig.observe();
    const fail = () => JSON.parse('{');
    informer.on('error', fail).on('add', fail);
    await rig.put('a');
    expect([errors.length, codes()]).toEqual([1, ['CALLBACK_FAILED']]);
  });

  it('hears a resync only if its own handle asked, and no request is made', async () => {
    const rig = await startRig();
    await rig.put('a');
    const [resyncing, other] = [await rig.observe({ resyncMs: 10_000 }), await rig.observe()];
    rig.takeRequests();
    await rig.clock.advance(25_000);
    expect([resyncing.events, other.events]).toEqual([['add a', 'resync a', 'resync a'], ['add a']]);
    expect(rig.takeRequests()).toEqual([]);
  });
});

describe('an iterator', () => {
  const brief = ({ type, object, previous }) =>
    [type, object.metadata.name, previous?.data.value, object.data.value].filter(Boolean).join(' ');

  it('gives what is cached, then every change from the call on, at its own pace', async () => {
    const rig = await startRig();
    await rig.put('a', '1');
    const { informer } = await rig.observe();
    const [first, second] = [informer.events(), informer.events()];
    await rig.put('a', '2');
    await rig.remove('a');
    for (const events of [first, second]) {
      const read = [await events.next(), await events.next(), await events.next()].map(({ value }) => brief(value));
      expect(read).toEqual(['ADDED a 1', 'MODIFIED a 1 2', 'DELETED a 2']);
    }
  });

  it('can also give the status and the end of the snapshot, which it waits for through a refusal', async () => {
    const rig = await startRig();
    await rig.put('a');
    rig.server.failNext(403, { times: Infinity });
    const { informer } = await rig.observe();
    const collect = () => {
      const heard = [];
      void (async () => {
        for await (const { type, status, name = status?.state ?? '' } of informer.events({ status: true }))
          heard.push(`${type} ${name}`.trim());
      })();
      return heard;
    };
    const early = collect();
    rig.server.heal();
    await rig.clock.advance(60_000);
    const late = collect();
    await rig.put('b');
    rig.server.failNext(503, { times: Infinity });
    rig.server.dropConnections();
    await rig.clock.advance(5000);
    const rest = ['ADDED a', 'STATUS live', 'SYNCED', 'ADDED b', 'STATUS stale'];
    expect([early, late]).toEqual([['STATUS syncing', ...rest], rest]);
  });

  it('gives the end of a snapshot after all of it, even if that is merged', async () => {
    const names = Array.from({ length: 1500 }, (_, index) => `m${index}`);
    const types = [];
    for await (const { type } of new MemoryCache(names.map((name) => ({ metadata: { name } }))).events({
      status: true,
    })) {
      if (types.push(type) && type === 'SYNCED') break;
    }
    expect(types).toEqual([...names.map(() => 'ADDED'), 'STATUS', 'SYNCED']);
  });

  it('merges by key once it is far behind, and still reads a true history', async () => {
    const rig = await startStreamingRig();
    let version = 0;
    const event = (type, name, uid = name) => {
      const object = configMap(name, ++version, { data: { value: String(version) } });
      return line(type, { ...object, metadata: { ...object.metadata, uid } });
    };
    const lines = [endOfList(++version), event('ADDED', 'busy'), event('ADDED', 'reborn')];
    for (let i = 0; i < 5000; i++) lines.push(event('MODIFIED', 'busy'));
    lines.push(event('ADDED', 'brief'), event('DELETED', 'brief'), event('DELETED', 'reborn'));
    lines.push(event('ADDED', 'reborn', 'new'), event('MODIFIED', 'reborn', 'new'), event('ADDED', 'last'));
    rig.answer('stream', hold(lines.join('')));
    const informer = rig.informers.informer(ConfigMaps);
    const events = informer.events();
    await informer.caughtUp(configMap('last', version));

    const read = [];
    for await (const next of events) if (read.push(brief(next)) && next.object.metadata.name === 'last') break;
    expect(read.slice(1023)).toEqual([
      'MODIFIED busy 1024 1025',
      'MODIFIED busy 1025 5003',
      'DELETED reborn 5006',
      'ADDED reborn 5008',
      'ADDED last 5009',
    ]);
  });

  it.each([
    ['its signal aborts', ({ abort }) => abort.abort()],
    ['it is returned', ({ events }) => events.return()],
    ['its handle stops', ({ informer }) => informer.stop()],
    ['the cluster closes', ({ rig }) => rig.cluster.close()],
  ])('just ends when %s, even while it waits', async (_, end) => {
    const rig = await startRig();
    const { informer } = await rig.observe();
    const abort = new AbortController();
    const events = informer.events({ signal: abort.signal });
    const waiting = events.next();
    await rig.clock.advance(0);
    await end({ rig, informer, abort, events });
    expect(await waiting).toEqual({ done: true, value: undefined });
  });
});
