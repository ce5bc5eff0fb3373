import { ConfigMaps } from 'kube-informers';
import { describe, expect, it } from 'vitest';
import {
  bookmark,
  configMap,
  endOfList,
  hold,
  line,
  page,
  reply,
  reset,
  send,
  startRig,
  startStreamingRig,
  status,
} from '../support/rig.js';

/** An informer that is live at version 10 with the object `a`, on a watch that the test writes to. */
async function scripted(options = {}) {
  const rig = await startStreamingRig(options);
  rig.answer('stream', hold(line('ADDED', configMap('a', 5)), endOfList(10)));
  const observed = await rig.observe();
  rig.takeRequests();
  const [watch] = rig.watches;
  return { rig, watch, ...observed };
}

describe('a watch', () => {
  it('resumes from the last event or bookmark, without going stale', async () => {
    const { rig, watch, states, errors } = await scripted();
    rig.answer('watch', hold(bookmark(20), bookmark(15)));
    rig.answer('watch', hold());
    watch.end(line('ADDED', configMap('b', 11)));
    await rig.clock.advance(2000);
    [...rig.watches][0].end();
    await rig.clock.advance(0);
    expect(rig.requests.map(({ query }) => query.resourceVersion)).toEqual(['11', '20']);
    expect([states, errors]).toEqual([['live'], []]);
  });

  it('is not cut while events flow, however long it lasts', async () => {
    const { rig, watch, informer, errors } = await scripted();
    for (let version = 11; version < 31; version++) {
      watch.write(line('MODIFIED', configMap('a', version)));
      await rig.clock.advance(30_000);
    }
    expect([rig.requests, errors, informer.status.resourceVersion]).toEqual([[], [], '30']);
  });

  it.each([true, false])('raises no alarm and never relists in a quiet hour (bookmarks: %s)', async (bookmarks) => {
    const rig = await startRig({ bookmarks });
    await rig.put('a');
    const { informer, states, errors } = await rig.observe();
    await rig.clock.advance(3_600_000);
    expect([states, errors, informer.status.relists]).toEqual([['live'], [], 0]);
    expect(rig.requests.filter(({ kind }) => kind === 'watch').length).toBeGreaterThan(50);
  });

  it('gives a true history of an unknown update, a repeated add, a stray delete and a new uid', async () => {
    const { rig, watch, events } = await scripted();
    const reborn = configMap('a', 14);
    reborn.metadata.uid = 'another';
    watch.write(line('MODIFIED', configMap('b', 11)) + line('MODIFIED', configMap('b', 11)));
    watch.write(line('ADDED', configMap('b', 12)) + line('DELETED', configMap('never', 13)) + line('MODIFIED', reborn));
    await rig.clock.advance(0);
    expect(events).toEqual(['add a', 'add b', 'update b', 'inferred delete a', 'add a']);
  });

  it('reports an object without a name, and carries on', async () => {
    const { rig, watch, informer, events, codes } = await scripted();
    watch.write(
      line('ADDED', { metadata: { resourceVersion: '11' } }) + line('ADDED', {}) + line('ADDED', configMap('b', 12)),
    );
    await rig.clock.advance(0);
    expect([events, codes(), informer.status.state]).toEqual([
      ['add a', 'add b'],
      ['BAD_OBJECT', 'BAD_OBJECT'],
      'live',
    ]);
  });

  it('orders versions of any width, and follows those that have no order', async () => {
    const { rig, watch, informer } = await scripted();
    for (const version of ['9007199254740992', '9007199254740993', 'b-opaque', 'a-opaque']) {
      watch.write(line('MODIFIED', configMap('a', version)));
      await rig.clock.advance(0);
      expect([informer.status.resourceVersion, informer.get('a').metadata.resourceVersion]).toEqual([version, version]);
    }
  });
});

describe('a broken watch', () => {
  it('is stale while the next one is slow to open, though nothing has failed', async () => {
    const { rig, watch, informer, errors } = await scripted();
    rig.answer('watch', () => {});
    await rig.clock.advance(60_000);
    watch.end();
    await rig.clock.advance(5000);
    expect([informer.status.state, informer.status.lastError.code, errors]).toEqual(['stale', 'STALLED', []]);
  });

  it('is not live after a slow opening until it has replayed what it missed', async () => {
    const { rig, watch, informer } = await scripted();
    const sizesWhenLive = [];
    informer.on('status', ({ state }) => state === 'live' && sizesWhenLive.push(informer.size));
    rig.answer('watch', (response) => {
      rig.clock.after(5000, () => hold()(response));
      rig.clock.after(5050, () => response.write(line('ADDED', configMap('b', 12))));
    });
    rig.answer('probe', page([configMap('a', 5)], { resourceVersion: '12' }));
    await rig.clock.advance(2000);
    watch.end(bookmark(11));
    await rig.clock.advance(6000);
    expect(sizesWhenLive).toEqual([2]);
  });

  it('reaches a paged list where resuming and streaming both fail', async () => {
    const { rig, events } = await scripted();
    rig.answer('stream watch', reply(500), Infinity);
    rig.cut();
    await rig.clock.advance(300_000);
    expect(events).toEqual(['add a', 'inferred delete a']);
  });

  it('is backed off from when it is only ever refused, however late', async () => {
    const { rig } = await scripted();
    const refuseLate = (response) => {
      response.write('\n');
      rig.clock.after(10_500, () => response.end(line('ERROR', status(500))));
    };
    rig.answer('stream watch', refuseLate, Infinity);
    rig.cut();
    await rig.clock.advance(60_000);
    rig.takeRequests();
    await rig.clock.advance(600_000);
    expect(rig.takeRequests().length).toBeLessThanOrEqual(40);
  });

  it.each([
    ['during the first list', 'stream list', 2],
    ['while the watch opens', 'watch', 2],
  ])('is reported and retried after a reset %s', async (_, kinds, times) => {
    const rig = await startRig({ streamingLists: false });
    rig.answer(kinds, reset, times);
    const { events, codes } = await rig.observe();
    await rig.put('a');
    await rig.clock.advance(2000);
    expect(events).toEqual(['add a']);
    expect(new Set(codes())).toEqual(new Set(['CONNECTION']));
  });

  it('goes stale, says why, and resumes without a relist after a reset', async () => {
    const rig = await startRig();
    const { informer, events, states } = await rig.observe();
    await rig.put('a', '1');
    rig.cut();
    await rig.put('a', '2');
    expect(informer.status).toMatchObject({ state: 'stale', lastError: { code: 'CONNECTION' } });
    await rig.clock.advance(500);
    expect([events, states]).toEqual([
      ['add a=1', 'update a=2'],
      ['live', 'stale', 'live'],
    ]);
    expect(informer.status).toMatchObject({ relists: 0, reconnects: 1, lastError: undefined });
  });

  it.each([
    ['an HTTP 410', reply(410)],
    ['an Expired event', send(line('ERROR', status(410, { reason: 'Expired', metadata: {} })))],
    ['a Gone event', send(line('ERROR', status(410, { reason: 'Gone' })))],
    ['a Status that poses as an object', send(line('ADDED', status(410, { metadata: { name: 'x' } })))],
  ])('relists after %s, which is no error', async (_, answer) => {
    const { rig, watch, events, errors } = await scripted();
    await rig.put('b');
    rig.answer('watch', answer);
    watch.end(line('MODIFIED', configMap('a', 11)));
    await rig.clock.advance(1000);
    expect([events, errors]).toEqual([['add a', 'update a', 'inferred delete a', 'add b'], []]);
    expect(rig.requests.at(-1).query).not.toHaveProperty('resourceVersion');
  });

  it.each([
    ['Retry-After', reply(429, 'slow down', { 'retry-after': '20' }), 20_000],
    ['Retry-After as a date', reply(503, '', { 'retry-after': 'Tue, 01 Jan 2030 00:00:20 GMT' }), 20_000],
    ['the Status', reply(429, status(429, { details: { retryAfterSeconds: 20 } })), 20_000],
    ['an event', send(line('ERROR', status(429, { details: { retryAfterSeconds: 20 } }))), 20_000],
    ['no place', reply(429, ''), 250],
  ])('waits for a delay stated in %s, and keeps its position', async (_, answer, delayMs) => {
    const { rig, watch, informer } = await scripted();
    rig.answer('watch', answer);
    rig.answer('watch', hold(bookmark(11)));
    rig.answer('probe', reply(500));
    watch.end(line('MODIFIED', configMap('a', 11)));
    await rig.clock.advance(25_000);
    const [, retry] = rig.requests;
    expect(retry).toMatchObject({ kind: 'watch', query: { resourceVersion: '11' } });
    expect(retry.at).toBeGreaterThanOrEqual(delayMs);
    expect(informer.status.state).toBe('live');
  });

  it.each([
    ['half a line', '{"type":"DELETED","obj'],
    ['text', '<html>Bad gateway</html>\n'],
    ['an unknown type', line('DELETEX', configMap('a', 12))],
    ['no object', '{"type":"DELETED"}\n'],
    ['null', 'null\n'],
  ])('reports %s, and resumes before it', async (_, garbage) => {
    const { rig, watch, events, codes } = await scripted();
    rig.answer('watch', hold(line('DELETED', configMap('a', 12))));
    rig.answer('probe', reply(500));
    watch.end(
      line('ADDED', configMap('b', 11)) + garbage + (garbage.endsWith('\n') ? line('ADDED', configMap('c', 13)) : ''),
    );
    await rig.clock.advance(1000);
    expect([events, codes(), rig.requests[0].query.resourceVersion]).toEqual([
      ['add a', 'add b', 'delete a'],
      ['PROTOCOL'],
      '11',
    ]);
  });

  it.each([
    ['is corrupt', send('{"type":"DELE\n'), 3000],
    ['is refused', reply(500), 15_000],
    ['is reset', reset, 15_000],
    ['is closed at once', send(), 15_000],
    ['is silent', hold(), 400_000],
    ['is never accepted', () => {}, 130_000],
  ])('leaves a position at which every watch %s', async (_, answer, withinMs) => {
    const { rig, watch, events } = await scripted();
    rig.answer('watch', answer, Infinity);
    rig.answer('probe', reply(500), Infinity);
    watch.end();
    await rig.clock.advance(withinMs);
    expect(events).toEqual(['add a', 'inferred delete a']);
  });

  it('keeps its position through a long outage', async () => {
    const rig = await startRig();
    const { informer, events } = await rig.observe();
    rig.answer('*', reply(503), Infinity);
    rig.cut();
    await rig.put('a');
    await rig.remove('a');
    await rig.clock.advance(600_000);
    rig.heal();
    await rig.clock.advance(60_000);
    expect([events, informer.status.relists]).toEqual([['add a', 'delete a'], 0]);
  });

  it('gives up on a server that only trickles blank lines', async () => {
    const { rig, watch, codes } = await scripted();
    for (let elapsed = 0; elapsed < 360_000 && codes().length === 0; elapsed += 30_000) {
      watch.write('\n');
      await rig.clock.advance(30_000);
    }
    expect(codes()[0]).toBe('STALLED');
  });

  it('says that the type is missing, and picks it up again', async () => {
    const { rig, watch, informer, events } = await scripted();
    rig.answer('*', reply(404), Infinity);
    watch.end(line('DELETED', configMap('a', 11)));
    await rig.clock.advance(300_000);
    expect(informer.status).toMatchObject({ state: 'stale', lastError: { code: 'TYPE_MISSING', statusCode: 404 } });
    rig.heal();
    await rig.put('b');
    await rig.clock.advance(60_000);
    expect([informer.status.state, events]).toEqual(['live', ['add a', 'delete a', 'add b']]);
  });

  it('refuses a frame past the limit while it is still arriving', async () => {
    const rig = await startStreamingRig({ maxFrameBytes: 10_000 });
    rig.answer('stream', hold('{"type":"ADDED","object":"', 'x'.repeat(10_000)));
    const informer = rig.informers.informer(ConfigMaps).on('error', () => {});
    await expect(informer.synced()).rejects.toThrow(/watch configmaps: .*limit of 10000 bytes.*maxFrameBytes/);
  });
});

describe('a server that has gone back', () => {
  const tooLarge = { reason: 'Timeout', message: 'Timeout: Too large resource version: 10, current: 7' };
  const cause = { reason: 'Timeout', details: { causes: [{ reason: 'ResourceVersionTooLarge' }] } };
  const restored = configMap('a', 5, { data: { value: 'restored' } });
  const at = (version, ...items) => page(items, { resourceVersion: String(version) });

  it.each([
    ['says so in words', reply(504, status(504, tooLarge)), []],
    ['says so with a typed cause', send(line('ERROR', status(504, cause))), []],
    ['is silent, and behind', hold(), [at(7, configMap('a', 5))]],
    ['has caught up, with an older object', hold(), [at(20, configMap('a', 4))]],
    ['has caught up, and never had the object', hold(), [at(20), at(10)]],
    ['sends an older object', hold(line('MODIFIED', configMap('a', 4))), [reply(500)]],
  ])('is noticed when it %s, even if a version is used again', async (_, answer, probes) => {
    const { rig, events, codes } = await scripted();
    rig.answer('watch', answer);
    for (const probe of probes) rig.answer('probe', probe);
    rig.answer('stream', hold(line('ADDED', restored), endOfList(7)));
    rig.cut();
    await rig.clock.advance(5000);
    expect([events, codes()]).toEqual([
      ['add a', 'update a=restored'],
      ['CONNECTION', 'REWOUND'],
    ]);
  });

  it.each([
    ['is throttled', reply(429), []],
    ['gets no answer', () => {}, ['STALLED']],
  ])('is noticed later if the first check %s, whatever the watch has brought since', async (_, answer, between) => {
    const { rig, codes } = await scripted();
    rig.answer('watch', hold(line('ADDED', configMap('b', 30))), 2);
    rig.answer('probe', answer);
    rig.answer('probe', (response, request) => {
      const asked = request.query.fieldSelector === 'metadata.name=a' ? configMap('a', 4) : configMap('b', 30);
      at(30, asked)(response, request);
    });
    rig.cut();
    await rig.clock.advance(1000);
    for (const watch of rig.watches) watch.end();
    await rig.clock.advance(25_000);
    expect(codes()).toEqual(['CONNECTION', ...between, 'REWOUND']);
  });

  it('replaces what a transform made of an object, even where JSON cannot tell the difference', async () => {
    const rig = await startStreamingRig();
    rig.answer('stream', hold(line('ADDED', configMap('a', 5, { data: { value: 'lost' } })), endOfList(10)));
    const { informer } = await rig.observe({ transform: ({ data }) => new Map(Object.entries(data)) });
    rig.answer('watch', reply(504, status(504, tooLarge)));
    rig.answer('stream', hold(line('ADDED', restored), endOfList(7)));
    rig.cut();
    await rig.clock.advance(1000);
    expect(informer.get('a').get('value')).toBe('restored');
  });

  it.each([
    ['is behind', hold(line('ADDED', configMap('a', 5)), endOfList(7)), ['CONNECTION', 'REWOUND']],
    ['knows an older object', hold(line('ADDED', configMap('a', 4)), endOfList(20)), ['CONNECTION', 'REWOUND']],
    ['is well', hold(line('ADDED', configMap('a', 5)), endOfList(20)), ['CONNECTION']],
    ['refuses that too', reply(422), ['CONNECTION']],
  ])('is asked by a streaming list for a user who may not list, and %s', async (_, answer, expected) => {
    const { rig, informer, codes } = await scripted();
    rig.answer('watch', hold(bookmark(10)));
    rig.answer('probe', reply(403));
    rig.answer('stream', answer);
    rig.cut();
    await rig.clock.advance(5000);
    expect([codes(), informer.status.state]).toEqual([expected, 'live']);
    expect(rig.requests.find(({ kind }) => kind === 'stream').query.fieldSelector).toBe('metadata.name=a');
  });

  it('is noticed after a watch that ends on time without a word', async () => {
    const { rig, watch, codes } = await scripted();
    rig.answer('watch', hold());
    rig.answer('probe', at(7), 2);
    await rig.clock.advance(60_000);
    watch.end();
    await rig.clock.advance(0);
    expect(codes()).toEqual(['REWOUND']);
  });

  it.each([
    ['has changed since', [at(20, configMap('a', 15)), at(10, configMap('a', 5))]],
    ['is gone, and history is compacted', [at(20), reply(410)]],
    ['is not what the server answers with', [at(10, configMap('other', 2))]],
  ])('is not suspected where the newest object %s', async (_, probes) => {
    const { rig, informer } = await scripted();
    rig.answer('watch', hold(bookmark(10)));
    for (const probe of probes) rig.answer('probe', probe);
    rig.cut();
    await rig.clock.advance(5000);
    expect(informer.status).toMatchObject({ state: 'live', relists: 0 });
    expect(rig.takeRequests()).toEqual(['watch', ...probes.map(() => 'probe')]);
  });
});
