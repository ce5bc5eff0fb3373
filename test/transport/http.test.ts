import { getEventListeners } from 'node:events';
import { setImmediate } from 'node:timers/promises';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { ConfigMaps, SharedInformerFactory } from 'kube-informers';
import { ManualClock, startTestServer } from 'kube-informers/testing';
import { describe, expect, it, onTestFinished } from 'vitest';
import { configMap, line, loopbackTls, record, reset, startRig, startStreamingRig } from '../support/rig.js';

const tls = await loopbackTls();
const PROTOCOLS = [
  ['HTTP/2', tls],
  ['HTTP/1.1', undefined],
];

/** A live informer, straight on the embedded server. */
async function live(options, clientClock?) {
  const clock = new ManualClock();
  const server = await startTestServer({ clock, ...options });
  onTestFinished(() => server.close());
  const cluster = await server.connect({ clock: clientClock ?? clock, random: () => 0.999 });
  const informer = new SharedInformerFactory(cluster).informer(ConfigMaps);
  const heard = record(informer);
  await informer.synced();
  return { clock, server, cluster, informer, ...heard };
}

describe('connections', () => {
  const startMany = (rig, count) =>
    Promise.all(
      Array.from({ length: count }, (_, i) => rig.informers.informer(ConfigMaps, { labelSelector: `n=${i}` }).synced()),
    );

  it('are one, for 20 informers and 50 requests at once', async () => {
    const rig = await startRig({ tls });
    await rig.put('a');
    await Promise.all([startMany(rig, 20), ...Array.from({ length: 50 }, () => rig.cluster.api(ConfigMaps).get('a'))]);
    expect([rig.sockets.size, rig.requests.length]).toEqual([1, 90]);
  });

  it('grow only as the stream limit demands, so that requests still get through', async () => {
    const rig = await startStreamingRig({ tls, maxConcurrentStreams: 10 });
    await startMany(rig, 30);
    expect(rig.sockets.size).toBe(3);
    expect((await rig.cluster.api(ConfigMaps).list()).items).toEqual([]);
    expect(rig.sockets.size).toBe(4);
  });

  it('outlast thousands of quick writes, of which none ends in a reset', async () => {
    const rig = await startRig({ tls });
    // Node's server, like many proxies, closes a connection after a thousand resets in quick succession.
    const answer = ({ req, stream }) => req.resume().on('end', () => (stream.respond(), stream.end('{}')));
    rig.answer('write', answer, Infinity);
    const api = rig.cluster.api(ConfigMaps);
    const write = async () => {
      for (let count = 0; count < 250; count++) await api.create({ metadata: { name: 'a' } });
    };
    await Promise.all(Array.from({ length: 8 }, write));
    expect([rig.sockets.size, rig.requests.length]).toEqual([1, 2000]);
  });

  it('are kept alive under HTTP/1.1', async () => {
    const rig = await startRig();
    for (let i = 0; i < 5; i++) await rig.cluster.api(ConfigMaps).list();
    expect(rig.sockets.size).toBe(1);
  });

  it('are replaced after a GOAWAY, without an alarm or a relist', async () => {
    const rig = await startRig({ tls });
    const { informer, events, states } = await rig.observe();
    await informer.synced();
    const [first] = rig.sessions;
    first.close();
    await rig.put('a');
    await rig.cluster.api(ConfigMaps).get('a');
    await rig.clock.advance(10_000);
    await informer.caughtUp(await rig.put('b'));
    expect([events, states, informer.status.relists]).toEqual([['add a', 'add b'], ['live'], 0]);
    expect([rig.sessions.size, rig.sessions.has(first)]).toEqual([1, false]);
  });

  it.each(PROTOCOLS)('never carry a write twice under %s', async (_, tls) => {
    const rig = await startRig({ tls });
    await rig.cluster.api(ConfigMaps).list();
    rig.takeRequests();
    rig.answer('write', reset);
    const created = rig.cluster.api(ConfigMaps).create({ metadata: { name: 'a' } });
    await expect(created).rejects.toMatchObject({ code: 'CONNECTION' });
    expect(rig.takeRequests()).toEqual(['write']);
  });
});

describe('a black hole', () => {
  it.each([
    ['HTTP/2', 15_000, tls],
    ['HTTP/1.1', 90_000, undefined],
  ])('under %s is noticed, and left for a new connection, within %i ms', async (_, withinMs, tls) => {
    const { clock, server, cluster, informer, states, codes } = await live({ tls });
    // This leaves an idle connection to fall into as well.
    await cluster.api(ConfigMaps).list();
    server.goSilent();
    const written = await server.direct.api(ConfigMaps).create({ metadata: { name: 'a' } });
    server.heal();
    await clock.advance(withinMs);
    await informer.caughtUp(written);
    expect([states, codes(), informer.status.relists]).toEqual([['live', 'stale', 'live'], ['STALLED'], 0]);
  });

  it.each(PROTOCOLS)('that lasts is outlived by less than a minute under %s', async (_, tls) => {
    const { clock, server, informer } = await live({ tls });
    server.goSilent();
    await clock.advance(300_000);
    expect(informer.status.state).toBe('stale');
    server.heal();
    await clock.advance(60_000);
    await expect.poll(() => informer.status.state).toBe('live');
  });

  it.each(PROTOCOLS)('is not suspected after the event loop was blocked for 30 s under %s', async (_, tls) => {
    // As in Node: time has leapt, and each timer that is due fires once before any socket is read.
    const timers = new Set();
    let now = 0;
    const clock = {
      now: () => now,
      date: () => new Date(now),
      after(ms, callback) {
        const timer = { dueAt: now + ms, callback };
        timers.add(timer);
        return () => timers.delete(timer);
      },
    };
    const { server, informer, states } = await live({ tls }, clock);
    now += 30_000;
    for (const timer of [...timers]) if (timer.dueAt <= now && timers.delete(timer)) timer.callback();
    await informer.caughtUp(await server.direct.api(ConfigMaps).create({ metadata: { name: 'a' } }));
    expect([states, server.requests({ verb: 'watch' }).length]).toEqual([['live'], 1]);
  });
});

describe('1,000 reconnections', () => {
  setFlagsFromString('--expose-gc');
  const collectGarbage = runInNewContext('gc');

  it.each(PROTOCOLS)('leave sockets, timers, listeners and heap flat under %s', async (_, tls) => {
    const rig = await startRig({ tls });
    await rig.put('a');
    // Five at a time share the waits of the clock.
    const informers = [0, 1, 2, 3, 4].map((n) =>
      rig.informers.informer(ConfigMaps, { labelSelector: `n!=${n}` }).on('error', () => {}),
    );
    await Promise.all(informers.map((informer) => informer.synced()));
    let version = 100;
    rig.answer('probe', reset, Infinity);
    rig.answer('watch', (response) => response.write(line('MODIFIED', configMap('a', ++version))), Infinity);

    async function reconnect(times) {
      for (let i = 0; i < times / informers.length; i++) {
        const last = version;
        for (const watch of rig.watches) watch[i % 5 ? 'end' : 'destroy']();
        while (informers.some(({ status }) => Number(status.resourceVersion) <= last)) await rig.clock.advance(250);
      }
      rig.takeRequests();
      await setImmediate();
      collectGarbage();
      const listeners = getEventListeners(rig.cluster.signal, 'abort').length;
      return { counts: [rig.sockets.size, rig.clock.pendingTimers, listeners], heap: process.memoryUsage().heapUsed };
    }
    const before = await reconnect(100);
    const after = await reconnect(1000);
    expect(after.counts).toEqual(before.counts);
    // A leaked request holds several kilobytes.
    expect((after.heap - before.heap) / 1000).toBeLessThan(2000);
  });
});
