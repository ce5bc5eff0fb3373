import { gzipSync } from 'node:zlib';
import { ConfigMaps, Reflector, Store } from 'kube-informers';
import { describe, expect, it } from 'vitest';
import {
  bookmark,
  configMap,
  endOfList,
  hold,
  line,
  names,
  page,
  reply,
  send,
  startRig,
  startStreamingRig,
  status,
} from '../support/rig.js';

describe('the first list', () => {
  it('is one consistent response from 1.33 on, and then a watch from its version', async () => {
    const rig = await startRig();
    const { metadata } = await rig.put('a');
    const { events } = await rig.observe({ labelSelector: 'tier!=db' });
    await rig.put('b');
    expect(events).toEqual(['add a', 'add b']);
    expect(rig.requests.map(({ query }) => query)).toEqual([
      { labelSelector: 'tier!=db' },
      expect.objectContaining({ labelSelector: 'tier!=db', watch: 'true', resourceVersion: metadata.resourceVersion }),
    ]);
  });

  it('is before that one consistent streaming list, whose watch stays open', async () => {
    const rig = await startStreamingRig();
    await rig.put('a');
    const { events } = await rig.observe({ labelSelector: 'tier!=db' });
    await rig.put('b');
    expect(events).toEqual(['add a', 'add b']);
    expect(rig.requests.map(({ query }) => query)).toEqual([
      {
        labelSelector: 'tier!=db',
        watch: 'true',
        allowWatchBookmarks: 'true',
        sendInitialEvents: 'true',
        resourceVersionMatch: 'NotOlderThan',
        timeoutSeconds: '60',
      },
    ]);
  });

  it.each([
    ['refused as invalid', reply(422), 0],
    ['answered with an in-stream 500', send(line('ERROR', status(500))), 0],
    ['closed before its end', send(line('ADDED', configMap('partial', 1))), 0],
    ['followed by plain bookmarks only', hold(line('ADDED', configMap('partial', 1)), bookmark(2)), 17_000],
  ])('falls back to pages without fuss where a streaming list is %s', async (_, answer, waitMs) => {
    const rig = await startStreamingRig();
    await rig.put('a');
    rig.answer('stream', answer);
    const { informer, events, errors } = await rig.observe({ labelSelector: 'tier!=db' });
    await rig.clock.advance(waitMs);
    expect([informer.status.state, events, errors]).toEqual(['live', ['add a'], []]);
    expect(rig.requests.map(({ kind, query }) => [kind, query.labelSelector])).toEqual(
      ['stream', 'list', 'watch'].map((kind) => [kind, 'tier!=db']),
    );
    expect(rig.requests[1].query).not.toHaveProperty('resourceVersion');
  });

  it('is not given up after one blip, since the user may have no right to list', async () => {
    const rig = await startStreamingRig();
    rig.answer('stream', reply(503));
    rig.answer('list', reply(403), Infinity);
    const { informer, codes } = await rig.observe();
    await Promise.all([informer.synced(), rig.clock.advance(1000)]);
    expect(codes()).toEqual(['SERVER_ERROR']);
  });

  it('is given up when its pages only repeat each other', async () => {
    const rig = await startRig({ streamingLists: false });
    let token = 0;
    const again = (...exchange) =>
      page([configMap('a', 1)], { resourceVersion: '1', continue: `${token++}` })(...exchange);
    rig.answer('list', again, Infinity);
    const { codes } = await rig.observe();
    await expect.poll(codes).toEqual(['PROTOCOL']);
  });

  it('does not ask again for a streaming list that the server lacks', async () => {
    const rig = await startRig({ streamingLists: false });
    await rig.observe();
    rig.takeRequests();
    for (const watch of rig.watches) watch.end(line('ERROR', status(410)));
    await rig.clock.advance(1000);
    expect(rig.takeRequests()).toEqual(['list', 'watch']);
  });

  it('follows pages through empty ones, up to an empty token, and fills in the type', async () => {
    const rig = await startRig({ streamingLists: false });
    const { metadata } = configMap('a', 1);
    rig.answer('list', page([{ metadata }], { resourceVersion: '5', continue: 'x/y=' }));
    rig.answer('list', page([], { resourceVersion: '5', continue: 'z' }));
    rig.answer('list', page([configMap('b', 2)], { resourceVersion: '5', continue: '' }));
    rig.answer('watch', hold());
    const { informer } = await rig.observe();
    expect(informer.list()).toEqual([configMap('a', 1), configMap('b', 2)]);
    expect(rig.requests.slice(1).map(({ query }) => query.continue ?? query.resourceVersion)).toEqual([
      undefined,
      'x/y=',
      'z',
      '5',
    ]);
  });

  it('discards its pages when the token expires, and reads one response instead', async () => {
    const rig = await startRig({ streamingLists: false });
    await rig.put('a');
    rig.answer('list', page([configMap('partial', 1)], { resourceVersion: '5', continue: 'x' }));
    rig.answer('list', reply(410));
    const { events, errors } = await rig.observe();
    await rig.clock.advance(1000);
    expect([events, errors]).toEqual([['add a'], []]);
    expect(rig.requests.filter(({ kind }) => kind === 'list').map(({ query }) => query.limit)).toEqual([
      '500',
      '500',
      undefined,
    ]);
  });

  it('reads a compressed list, and a watch that is compressed piece by piece', async () => {
    const rig = await startRig({ streamingLists: false });
    const gzip = { 'content-encoding': 'gzip' };
    rig.answer(
      'list',
      reply(200, gzipSync(JSON.stringify({ metadata: { resourceVersion: '1' }, items: [configMap('a', 1)] })), gzip),
    );
    rig.answer('watch', (response) => {
      response.writeHead(200, gzip);
      for (const name of ['b', 'c']) response.write(gzipSync(line('ADDED', configMap(name, 2))));
    });
    const { events } = await rig.observe();
    await expect.poll(() => events).toEqual(['add a', 'add b', 'add c']);
  });

  it('resumes from the end of a streaming list, and not from one of its objects', async () => {
    const rig = await startStreamingRig();
    rig.answer('stream', send(line('ADDED', configMap('a', 9)), line('ADDED', configMap('b', 3)), endOfList(12)));
    rig.answer('watch', hold());
    rig.answer('probe', reply(500));
    await rig.observe();
    await rig.clock.advance(1000);
    expect(rig.requests[1]).toMatchObject({ kind: 'watch', query: { resourceVersion: '12' } });
  });

  it.each([
    ['has no version', page([configMap('a', '')], {}), 'NOT_WATCHABLE'],
    ['has no watch verb', page([], { resourceVersion: '1' }), 'METHOD_NOT_ALLOWED'],
  ])('says so where a resource %s', async (_, list, code) => {
    const rig = await startStreamingRig();
    rig.answer('stream watch', reply(405), Infinity);
    rig.answer('list', list, Infinity);
    const { informer } = await rig.observe();
    await expect(informer.synced()).rejects.toMatchObject({ code });
  });
});

describe('a relist', () => {
  const relist = async (rig, change = async () => {}) => {
    rig.answer('watch', reply(410));
    rig.cut();
    await rig.clock.advance(0);
    await change();
    await rig.clock.advance(15_000);
  };

  it.each([true, false])('emits only what differs (streaming: %s)', async (streamingLists) => {
    const rig = await startStreamingRig({ streamingLists });
    for (const name of ['changed', 'deleted', 'recreated', 'same']) await rig.put(name, '1');
    const { informer, events } = await rig.observe({ indexes: { value: ({ data }) => data.value } });
    const same = informer.get('same');
    events.length = 0;
    await relist(rig, async () => {
      await rig.put('changed', '2');
      await rig.remove('deleted');
      await rig.remove('recreated');
      await rig.put('recreated', '2');
    });
    await relist(rig);
    await relist(rig);
    await rig.clock.advance(60_000);
    expect(events).toEqual([
      'inferred delete deleted=1',
      'update changed=2',
      'inferred delete recreated=1',
      'add recreated=2',
    ]);
    expect(informer.status).toMatchObject({ state: 'live', relists: 3 });
    expect(informer.byIndex('value', '1')).toEqual([same]);
    expect(informer.get('same')).toBe(same);
  });

  it('is committed at once, before any listener hears', async () => {
    const rig = await startRig();
    await rig.put('old');
    const { informer } = await rig.observe();
    const seen = [];
    informer.on('delete', () => seen.push(informer.list().map(({ metadata }) => metadata.name)));
    await relist(rig, async () => {
      await rig.remove('old');
      await rig.put('x');
      await rig.put('y');
    });
    expect(seen).toEqual([['x', 'y']]);
  });

  it.each([
    ['is cut short', reply(200, '{"metadata":{"resourceVersion":"99"},"items":[')],
    ['is a Status', reply(200, status(200))],
    ['is an empty object', reply(200, {})],
    ['is empty', reply(200, '')],
  ])('changes nothing if it %s', async (_, answer) => {
    const rig = await startRig({ streamingLists: false });
    await rig.put('a');
    const { informer, events, codes } = await rig.observe();
    rig.answer('list', answer, Infinity);
    await relist(rig);
    expect([informer.status.state, events]).toEqual(['stale', ['add a']]);
    expect(codes()).toContain('PROTOCOL');
  });

  class Sealed {
    readonly #value;
    constructor(value) {
      this.#value = value;
    }
    get value() {
      return this.#value;
    }
  }

  it.each([
    ['that have no version', '', undefined, ['a']],
    ['whose version is the same', '1', undefined, ['a']],
    ['that became a Date', '1', ({ metadata, data }) => ({ metadata, at: new Date(Number(data.value)) }), ['a']],
    ['that became a Map', '1', ({ metadata, data }) => ({ metadata, map: new Map(Object.entries(data)) }), ['a']],
    ['unless it is hidden', '1', ({ metadata, data }) => ({ metadata, sealed: new Sealed(data.value) }), ['a', 'b']],
  ])('compares the content of objects %s', async (_, version, transform, updated) => {
    const rig = await startStreamingRig();
    const added = (name, value) => line('ADDED', configMap(name, version, { data: { value } }));
    rig.answer('stream', hold(added('a', '1'), added('b', '1'), endOfList(1)));
    rig.answer('stream', hold(added('a', '2'), added('b', '1'), endOfList(2)));
    const { informer } = await rig.observe({ transform });
    const names = [];
    informer.on('update', ({ metadata }) => names.push(metadata.name));
    await relist(rig);
    expect(names).toEqual(updated);
  });
});

describe('a Reflector on a store of its own', () => {
  it('fills the store, tells of its status, survives its callbacks, and resolves when aborted', async () => {
    const rig = await startRig();
    await rig.put('a');
    const store = new Store();
    const states = [];
    const errors = [];
    const abort = new AbortController();
    const reflector = new Reflector(rig.cluster, ConfigMaps, store, {
      onStatus({ state }) {
        states.push(state);
        throw new Error('oops');
      },
      onError: ({ message }) => errors.push(message),
    });
    const running = reflector.run({ signal: abort.signal });
    await rig.clock.advance(0);
    await rig.put('b');
    expect([states, names(store.list())]).toEqual([['live'], ['a', 'b']]);
    expect(errors).toEqual(['onStatus failed: oops']);
    abort.abort();
    await running;
    expect(reflector.status.state).toBe('stopped');
    await expect(reflector.run()).rejects.toThrow('runs only once');
  });
});
