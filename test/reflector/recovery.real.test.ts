import fc from 'fast-check';
import { ConfigMaps, connect, SharedInformerFactory } from 'kube-informers';
import { ManualClock } from 'kube-informers/testing';
import { describe, it } from 'vitest';
import { preferStreamingLists, startControlPlane } from '../support/control-plane.js';

const namespace = 'default';
const byName = (objects) => Object.fromEntries(objects.map((object) => [object.metadata.name, object]));

/** Replays an informer's events, and notes each that does not follow from those before. */
function replay(informer) {
  const objects = new Map();
  const untrue = [];
  const step = (name, expected, next) => {
    if (objects.get(name)?.metadata.uid !== expected?.metadata.uid) untrue.push(name);
    if (next) objects.set(name, next);
    else objects.delete(name);
  };
  informer
    .on('add', (object) => step(object.metadata.name, undefined, object))
    .on('update', (object, previous) => step(object.metadata.name, previous, object))
    .on('delete', (object) => step(object.metadata.name, object, undefined));
  return { untrue, objects: () => Object.fromEntries(objects) };
}

async function writeAtRandom(api, count, seed) {
  const writes = fc.sample(fc.record({ name: fc.nat(199), remove: fc.nat(2) }), {
    numRuns: count,
    seed,
    unbiased: true,
  });
  const writer = async () => {
    for (let write = writes.pop(); write; write = writes.pop()) {
      const name = `object-${write.name}`;
      const data = { value: `${seed}-${writes.length}` };
      await (write.remove === 0 ? api.delete(name) : api.apply({ metadata: { name }, data })).catch((error) => {
        if (!['NOT_FOUND', 'CONFLICT', 'ALREADY_EXISTS'].includes(error.code)) throw error;
      });
    }
  };
  await Promise.all(Array.from({ length: 8 }, writer));
}

describe.concurrent.each(['streaming', 'paged'])('a server with %s lists', (lists) => {
  it('is followed through a thousand writes, a SIGKILL and a restore of etcd', async ({ expect }) => {
    await using server = await startControlPlane({ lists });
    await using writer = await connect({ kubeConfig: server.kubeConfig, fieldManager: 'test' });
    await using proxy = await server.startProxy();
    const fallbacks = [];
    const note = (fields) => fields.next === 'list (pages)' && fields.code === 'INVALID' && fallbacks.push(fields);
    const logger = { debug: note, info() {}, warn: note, error() {} };
    const isRefusedAStream = lists === 'paged' && (await server.minorVersion()) < 33;
    // It stands still while the server restarts, or the delay before the next try would grow with the machine's load.
    const clock = new ManualClock();
    await using cluster = await connect({ kubeConfig: proxy.kubeConfig, logger, clock, random: () => 0 });
    if (lists === 'streaming') preferStreamingLists(cluster);
    const api = writer.api(ConfigMaps);
    await writeAtRandom(api, 100, 1);

    const informer = new SharedInformerFactory(cluster).informer(ConfigMaps, { namespace });
    const codes = new Set();
    informer.on('error', ({ code }) => codes.add(code));
    const history = replay(informer);
    const soon = (read) => expect.poll(() => clock.advance(50).then(read), { timeout: 90_000 });
    const untilLive = () => soon(() => informer.status.state).toBe('live');
    async function expectAgreement() {
      const truth = byName((await api.list({ namespace })).items);
      await soon(() => informer.status.state === 'live' && byName(informer.list())).toEqual(truth);
      expect([history.objects(), history.untrue]).toEqual([truth, []]);
    }

    await Promise.all([untilLive(), writeAtRandom(api, 400, 2)]);
    await expectAgreement();
    expect([fallbacks.length, [...codes]]).toEqual([isRefusedAStream ? 1 : 0, []]);

    // The informer misses these writes, and the server forgets their history.
    const snapshot = server.snapshot();
    proxy.refuse();
    await writeAtRandom(api, 100, 3);
    await server.compact();
    await server.kill();
    expect(informer.status.state).toBe('stale');
    await server.resume();
    proxy.heal();
    await Promise.all([untilLive(), writeAtRandom(api, 400, 4)]);
    await expectAgreement();
    expect(informer.status.relists).toBeGreaterThan(0);

    await server.restore(snapshot);
    await expectAgreement();
    expect(codes).toContain('REWOUND');
  });
});
