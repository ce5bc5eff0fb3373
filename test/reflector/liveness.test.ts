import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import { ConfigMaps, connect, SharedInformerFactory, waitFor } from 'kube-informers';
import { describe, expect, it, onTestFinished } from 'vitest';
import {
  configMap,
  endOfList,
  hold,
  line,
  loopbackTls,
  record,
  reply,
  startRig,
  startStreamingRig,
  status,
} from '../support/rig.js';

const tls = await loopbackTls();
const PROTOCOLS = [
  ['HTTP/2', tls],
  ['HTTP/1.1', undefined],
];
const LOST_ETCD = reply(500, '[+]ping ok\n[-]etcd failed: reason withheld\nlivez check failed\n');

describe('a server that has lost its etcd', () => {
  it.each(PROTOCOLS)('is left within 90 s, and not trusted again until it is well, under %s', async (_, tls) => {
    const rig = await startRig({ tls, random: () => 0.999 });
    const { informer, states, errors } = await rig.observe();
    await informer.synced();
    const [first] = rig.sockets;
    rig.health.answer = LOST_ETCD;
    await rig.clock.advance(90_000);
    expect([states, rig.sockets.has(first)]).toEqual([['live', 'stale'], false]);
    expect(errors[0].message).toContain('cannot reach its etcd');

    await rig.clock.advance(10_000);
    rig.health.answer = reply(200, 'ok');
    expect(states).toEqual(['live', 'stale']);
    await rig.clock.advance(60_000);
    expect(states).toEqual(['live', 'stale', 'live']);
  });

  it.each(PROTOCOLS)('is not believed where it first repeats an old result, under %s', async (_, tls) => {
    const rig = await startRig({ tls });
    const { informer, states } = await rig.observe();
    await informer.synced();
    await rig.clock.advance(61_000);
    expect([states, rig.health.checks]).toEqual([['live'], 1]);
    rig.health.answer = LOST_ETCD;
    await rig.clock.advance(2000);
    expect(states).toEqual(['live', 'stale']);
  });

  it('ends every watch on its connection, and none on a connection to another server', async () => {
    const rig = await startStreamingRig({ tls, maxConcurrentStreams: 2 });
    const observed = [];
    for (const n of [0, 1, 2]) {
      observed.push(await rig.observe({ labelSelector: `n=${n}` }));
      await observed[n].informer.synced();
      await rig.clock.advance(10_000);
    }
    const [sick] = rig.sessions;
    rig.health.answer = (response, request) =>
      (response.stream.session === sick ? LOST_ETCD : reply(200, 'ok'))(response, request);
    await rig.clock.advance(35_000);
    expect(observed.map(({ states }) => states.join())).toEqual(['live,stale,live', 'live,stale,live', 'live']);
  });

  it('is noticed behind a proxy that closes the connection after each response', async () => {
    const rig = await startStreamingRig();
    const closing = (answer) => (response, request) => answer(response.setHeader('connection', 'close'), request);
    rig.answer('stream', closing(hold(endOfList(1))));
    const { informer } = await rig.observe();
    rig.health.answer = closing(LOST_ETCD);
    await rig.clock.advance(60_000);
    for (const watch of rig.watches) watch.end();
    await rig.clock.advance(1000);
    expect(informer.status.lastError.message).toContain('cannot reach its etcd');
    rig.health.answer = closing(reply(200, 'ok'));
    await rig.clock.advance(10_000);
    expect(informer.status.state).toBe('live');
  });

  it.each([
    ['is forbidden', reply(403)],
    ['is not found', reply(404)],
    ["is a proxy's page", reply(200, '<html>Welcome</html>')],
    ['gets no answer', () => {}],
  ])('is noticed by a read where /livez %s, and only then', async (_, answer) => {
    const rig = await startRig();
    const { states, errors } = await rig.observe();
    rig.health.answer = answer;
    await rig.clock.advance(135_000);
    expect(states).toEqual(['live']);
    rig.answer('probe', () => {}, Infinity);
    await rig.clock.advance(90_000);
    expect([states, errors[0]?.code]).toEqual([['live', 'stale'], 'STALLED']);
  });

  it.each([
    ['fails for another reason', '[+]etcd ok\n[-]log failed: reason withheld'],
    ['blames the separate etcd of Events', '[+]etcd ok\n[-]etcd-override-0 failed: reason withheld'],
  ])('is not suspected where /livez %s', async (_, checks) => {
    const rig = await startRig();
    const { states } = await rig.observe();
    rig.health.answer = reply(500, checks);
    await rig.clock.advance(65_000);
    expect([states, rig.health.checks, rig.takeRequests()]).toEqual([['live'], 2, ['list', 'watch', 'watch']]);
  });

  it('is noticed by a quiet cache without bookmarks, whose etcd may be a separate one', async () => {
    const rig = await startRig({ bookmarks: false });
    const { states } = await rig.observe();
    rig.answer('probe', () => {}, Infinity);
    await rig.clock.advance(90_000);
    expect(states).toEqual(['live', 'stale']);
  });

  it('is noticed behind a proxy that ends each watch after 15 s', async () => {
    const rig = await startRig();
    const { states } = await rig.observe();
    rig.answer('watch', hold(), Infinity);
    rig.health.answer = LOST_ETCD;
    await rig.clock.advance(15_000);
    for (const watch of rig.watches) watch.end();
    await rig.clock.advance(1000);
    expect(states).toEqual(['live', 'stale']);
  });

  it('is not suspected where a watch ends late, and the check is slow too', async () => {
    const rig = await startStreamingRig();
    rig.answer('stream', hold(endOfList(1)));
    const { states } = await rig.observe();
    rig.health.answer = (response) => rig.clock.after(3500, () => response.end('ok'));
    await rig.clock.advance(69_000);
    for (const watch of rig.watches) watch.end();
    await rig.clock.advance(10_000);
    expect(states).toEqual(['live']);
  });

  it('does not make a cache live by accepting a watch, while it answers no read', async () => {
    const rig = await startRig();
    const { states } = await rig.observe();
    rig.answer('probe list', () => {}, Infinity);
    rig.cut();
    await rig.clock.advance(60_000);
    expect(states).toEqual(['live', 'stale']);
  });
});

describe('quiet caches without bookmarks', () => {
  it('share their health checks and one read of a single key, which keeps their position from growing old', async () => {
    const rig = await startRig({ tls, bookmarks: false });
    const informers = Array.from({ length: 10 }, (_, n) =>
      rig.informers.informer(ConfigMaps, { labelSelector: `n=${n}` }),
    );
    await Promise.all(informers.map((informer) => informer.synced()));
    await rig.put('unselected');
    const { metadata } = await rig.put('unselected', 'again');
    await rig.clock.advance(185_000);

    for (const { status } of informers) {
      expect(status).toMatchObject({ state: 'live', relists: 0, resourceVersion: metadata.resourceVersion });
    }
    expect(rig.requests.findLast(({ kind }) => kind === 'watch').query.resourceVersion).toBe(metadata.resourceVersion);
    const reads = rig.requests.filter(({ kind }) => kind === 'probe');
    expect([rig.health.checks, reads.length]).toEqual([6, 3]);
    expect(reads[0]).toMatchObject({
      path: '/api/v1/namespaces/default/configmaps',
      query: { fieldSelector: 'metadata.name=kube-informers-probe' },
    });
  });

  it('ask for no other name where they select one, as a role may allow only that', async () => {
    const rig = await startRig({ bookmarks: false });
    await rig.observe({ namespace: 'default', fieldSelector: 'metadata.name=web' });
    await rig.clock.advance(61_000);
    expect(rig.requests.find(({ kind }) => kind === 'probe').query.fieldSelector).toBe('metadata.name=web');
  });

  it('keep their position after a watch that was too short to prove anything', async () => {
    const rig = await startRig({ bookmarks: false });
    const { informer } = await rig.observe();
    const { resourceVersion } = informer.status;
    rig.answer('watch', hold(), Infinity);
    await rig.clock.advance(61_000);
    await rig.put('missed');
    await rig.clock.advance(29_000);
    for (let i = 0; i < 3; i++) {
      for (const watch of rig.watches) watch.end();
      await rig.clock.advance(5000);
    }
    expect(informer.status.resourceVersion).toBe(resourceVersion);
  });
});

describe.each(PROTOCOLS)('a process that wakes under %s', (_, tls) => {
  /** A live informer on a machine that can sleep, which moves only the wall clock. */
  async function asleepFor(ms, meanwhile) {
    const rig = await startRig({ tls });
    const { clock, server } = rig;
    let sleptMs = 0;
    const date = () => new Date(clock.date().getTime() + sleptMs);
    const cluster = await server.connect({ clock: { now: () => clock.now(), after: clock.after.bind(clock), date } });
    const informer = new SharedInformerFactory(cluster).informer(ConfigMaps);
    const heard = record(informer);
    await informer.synced();
    // This leaves an idle connection to fall into as well.
    await cluster.api(ConfigMaps).list();
    await meanwhile(rig);
    sleptMs = ms;
    await clock.advance(2000);
    return { informer, ...heard };
  }

  it('is stale within 2 s if the server is out of reach', async () => {
    const { states } = await asleepFor(40_000, ({ server }) => server.goSilent());
    expect(states).toEqual(['live', 'stale']);
  });

  it('catches up at once if only its connections were dropped', async () => {
    const { informer, events, errors } = await asleepFor(40_000, async (rig) => {
      rig.server.goSilent();
      await rig.put('a');
      rig.server.heal();
    });
    await expect.poll(() => events).toEqual(['add a']);
    expect([errors, informer.status.relists]).toEqual([[], 0]);
  });
});

describe('behind a proxy that holds headers back until the first event', () => {
  const held = (rig) => (response, request) => {
    const cancel = rig.clock.after(request.query.timeoutSeconds * 1000, () => response.end());
    response.on('close', cancel);
  };

  it.each([true, false])(
    'a quiet cache stays live, and hears the next event (streaming: %s)',
    async (streamingLists) => {
      const rig = await startStreamingRig({ streamingLists });
      rig.answer('watch', held(rig), Infinity);
      const { states, events, errors } = await rig.observe();
      await rig.clock.advance(200_000);
      [...rig.watches][0].write(line('ADDED', configMap('a', 100)));
      await rig.clock.advance(0);
      expect([states, events, errors]).toEqual([['live'], ['add a'], []]);
      expect(rig.requests.filter(({ query }) => query.timeoutSeconds === '1')).toHaveLength(1);
    },
  );

  it('a slow watch makes the cache stale again once headers have come by themselves', async () => {
    const rig = await startRig();
    rig.answer('watch', held(rig), 2);
    const { states } = await rig.observe();
    await rig.clock.advance(150_000);
    expect(states).toEqual(['live']);
    rig.answer('watch', () => {});
    await rig.clock.advance(40_000);
    expect(states).toEqual(['live', 'stale']);
  });

  it('a trial during a slow streaming list does not hide the proxy from the watch that follows', async () => {
    const rig = await startStreamingRig();
    rig.answer('stream', (response) => rig.clock.after(1500, () => reply(422)(response)));
    rig.answer('watch', hold(line('ERROR', status(500))));
    rig.answer('watch', held(rig), Infinity);
    const { states } = await rig.observe();
    await rig.clock.advance(4000);
    expect(states).toEqual(['live']);
  });

  it('a watch that waits for a login does not count as open', async () => {
    const rig = await startRig({ tls });
    rig.answer('watch', held(rig), Infinity);
    const logins = [Promise.resolve('first'), new Promise(() => {})];
    const { clock } = rig;
    const login = () => logins.shift();
    await using cluster = await connect({
      server: rig.cluster.server,
      ca: tls.cert.toString(),
      token: login,
      clock,
      random: () => 0,
    });
    const { states } = record(new SharedInformerFactory(cluster).informer(ConfigMaps));
    await expect.poll(() => rig.takeRequests()).toContain('watch');
    await clock.advance(30_000);
    expect(states).toEqual(['live']);
    rig.heal();
    rig.answer('watch', reply(401));
    await clock.advance(40_000);
    expect(states).toEqual(['live', 'stale']);
  });

  it('a lost etcd is noticed within 90 s', async () => {
    const rig = await startRig();
    rig.answer('watch', held(rig), Infinity);
    const { states } = await rig.observe();
    await rig.clock.advance(130_000);
    rig.health.answer = LOST_ETCD;
    await rig.clock.advance(90_000);
    expect(states).toEqual(['live', 'stale']);
  });

  it('an old result of /livez is confirmed without waiting for headers', async () => {
    const rig = await startRig({ streamingLists: false });
    rig.answer('watch', held(rig), Infinity);
    const { states } = await rig.observe();
    await rig.clock.advance(63_000);
    expect([states, rig.health.checks]).toEqual([['live'], 1]);
    rig.health.answer = LOST_ETCD;
    await rig.clock.advance(3000);
    expect(states).toEqual(['live', 'stale']);
  });

  it('a watch that never ends is noticed within 90 s', async () => {
    const rig = await startRig();
    rig.answer('watch', held(rig), 3);
    rig.answer('watch', () => {}, Infinity);
    const { states, errors } = await rig.observe();
    await rig.clock.advance(122_000 + 90_000);
    expect([states[1], errors[0].message]).toEqual(['stale', expect.stringMatching(/watch .* sent nothing/)]);
  });
});

describe('behind a proxy that drops bookmarks', () => {
  it('the first cache syncs within 3 s, and the next at once', async () => {
    const rig = await startStreamingRig();
    rig.answer('stream', hold(), Infinity);
    const first = await rig.observe();
    await rig.clock.advance(3000);
    const next = await rig.observe({ labelSelector: 'another' });
    expect([first.states, next.states]).toEqual([['live'], ['live']]);
  });

  it('a wait of 10 s finds an object that exists', async () => {
    const rig = await startStreamingRig();
    const object = await rig.put('a');
    rig.answer('stream', hold(line('ADDED', object)), Infinity);
    const waiting = waitFor(rig.cluster, ConfigMaps, 'a', () => true, { timeoutMs: 10_000 });
    await rig.clock.advance(3000);
    await expect(waiting).resolves.toMatchObject({ metadata: { name: 'a' } });
  });

  it('is not assumed for good by a user who may only watch a slow server', async () => {
    const rig = await startStreamingRig();
    const slow = (response) => {
      response.write('\n');
      response.on(
        'close',
        rig.clock.after(8000, () => response.write(endOfList(1))),
      );
    };
    rig.answer('stream', slow, Infinity);
    rig.answer('list', reply(403), Infinity);
    for (const labelSelector of ['first', 'next']) {
      const { informer, errors } = await rig.observe({ labelSelector });
      await Promise.all([informer.synced(), rig.clock.advance(12_000)]);
      expect(errors).toEqual([]);
    }
  });
});

it('each state of a cache is published on a diagnostics channel', async () => {
  const rig = await startRig();
  const messages = [];
  const listener = (message) => messages.push(message);
  subscribe('kube-informers:cache', listener);
  onTestFinished(() => void unsubscribe('kube-informers:cache', listener));
  const { informer } = await rig.observe({ namespace: 'default' });
  rig.cut();
  await rig.clock.advance(0);
  informer.stop();
  const about = { server: rig.cluster.server, resource: 'configmaps', namespace: 'default' };
  expect(messages).toMatchObject([
    { ...about, state: 'syncing', error: undefined },
    { ...about, state: 'live', error: undefined },
    { ...about, state: 'stale', error: { code: 'CONNECTION' } },
    { ...about, state: 'stopped' },
  ]);
});
