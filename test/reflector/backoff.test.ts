import fc from 'fast-check';
import { ApiError, ConfigMaps, connect, KubeError, Reflector, Store } from 'kube-informers';
import { describe, expect, it } from 'vitest';
import { FIRST_PLAN, recover } from '../../src/caches/reflector/recovery.js';
import {
  bookmark,
  configMap,
  endOfList,
  hold,
  line,
  names,
  page,
  reply,
  reset,
  send,
  startRig,
  startStreamingRig,
  status,
} from '../support/rig.js';

let counter = 100;
const FAULTS = {
  'a 401': ['*', reply(401)],
  'a 403': ['*', reply(403)],
  'a 404': ['*', reply(404)],
  'a 410': ['*', reply(410)],
  'a 429': ['*', reply(429, '', { 'retry-after': '0' })],
  'a 500': ['*', reply(500)],
  'a redirect': ['*', reply(302, '', { location: '/elsewhere' })],
  'a reset': ['*', reset],
  'no answer': ['*', () => {}],
  'an empty 200': ['*', send()],
  'a web page': ['*', reply(200, '<html>')],
  'an in-stream 500': ['*', send(line('ERROR', status(500)))],
  'a 410 for every watch': ['stream watch', send(line('ERROR', status(410)))],
  'an end for every watch': ['stream watch', send(endOfList(1))],
  'a new bookmark and an end': ['*', (response) => response.end(bookmark(counter++))],
  'one old event and an end': ['stream watch', send(line('ADDED', configMap('a', 1)))],
  'a reset after acceptance': ['stream watch', (response) => response.write('\n', () => response.destroy())],
  'pages without end': ['*', page([], { resourceVersion: '1', continue: 'again' })],
};

it.each([
  ['from the start', false],
  ['after a sync', true],
])('a server that fails %s is spared, and followed again within a minute', async (_, afterSync) => {
  // Clocks that advance together share their waits, which take most of the time.
  await Promise.all(
    Object.entries(FAULTS).map(async ([fault, [kinds, answer]]) => {
      const rig = await startRig();
      await rig.put('a');
      if (!afterSync) rig.answer(kinds, answer, Infinity);
      const { informer, errors } = await rig.observe();
      if (afterSync) {
        await rig.clock.advance(20_000);
        rig.takeRequests();
        rig.answer(kinds, answer, Infinity);
        rig.cut();
      }
      const start = rig.clock.now();
      await rig.clock.advance(660_000);
      const between = (from, to) => rig.requests.filter(({ at }) => at >= start + from && at < start + to).length;
      expect.soft(between(0, 10_000), fault).toBeLessThanOrEqual(10);
      expect.soft(between(60_000, 660_000), fault).toBeLessThanOrEqual(40);
      expect.soft(errors.length, fault).toBeGreaterThan(5);

      rig.heal();
      await rig.put('b');
      await rig.clock.advance(60_000);
      expect.soft([informer.status.state, names(informer.list())], fault).toEqual(['live', ['a', 'b']]);
    }),
  );
});

describe('backoff', () => {
  it('is spread by the injected randomness', async () => {
    const retryAt = async (random) => {
      const rig = await startStreamingRig({ random: () => random });
      rig.answer('stream', reply(403));
      await rig.observe();
      await rig.clock.advance(1000);
      return rig.requests[1].at;
    };
    expect([await retryAt(0), await retryAt(0.5)]).toEqual([250, 300]);
  });

  it('is no longer than maxBackoffMs, unless the server asks for more', async () => {
    const rig = await startRig({ maxBackoffMs: 2000 });
    const { informer } = await rig.observe();
    rig.answer('*', reply(503), Infinity);
    rig.cut();
    await rig.clock.advance(20_000);
    rig.heal();
    await rig.clock.advance(2000);
    expect(informer.status.state).toBe('live');

    rig.answer('watch', reply(429, '', { 'retry-after': '20' }));
    rig.cut();
    await rig.clock.advance(19_000);
    expect(informer.status.state).toBe('stale');
    await expect(connect({ maxBackoffMs: 0 })).rejects.toThrow('maxBackoffMs must be a number of milliseconds, 100');
  });

  it.each([2000, 8000, 30_000])('lets a first list through soon, when its rights come after %i ms', async (ms) => {
    const rig = await startRig({ random: () => 0.999 });
    rig.answer('*', reply(403), Infinity);
    const { informer } = await rig.observe();
    await rig.clock.advance(ms);
    rig.heal();
    await rig.clock.advance(3000);
    expect(informer.status.state).toBe('live');
  });

  it('can be cut short, but not to less than Retry-After', async () => {
    const rig = await startRig();
    rig.answer('*', reply(503, '', { 'retry-after': '3' }), 5);
    const reflector = new Reflector(rig.cluster, ConfigMaps, new Store(), { onError() {} });
    void reflector.run();
    while (rig.requests.length < 5) await rig.clock.advance(500);
    reflector.retryNow();
    await rig.clock.advance(3000);
    expect([reflector.status.state, rig.requests[5].at - rig.requests[4].at]).toEqual(['live', 3000]);
  });

  it('does not grow with watches that were merely silent', async () => {
    const rig = await startRig();
    await rig.observe();
    rig.answer('watch', hold(), 3);
    await rig.clock.advance(300_000);
    rig.takeRequests();
    rig.cut();
    await rig.clock.advance(400);
    expect(rig.takeRequests()).toContain('watch');
  });

  it('never spins, nor waits past a minute unasked, whatever the order of failures', () => {
    const codes = [
      'CONNECTION',
      'STALLED',
      'PROTOCOL',
      'EXPIRED',
      'REWOUND',
      'FORBIDDEN',
      'TYPE_MISSING',
      'SERVER_ERROR',
    ];
    const failure = fc.record({
      error: fc.oneof(
        fc.constant(undefined),
        fc.constantFrom(...codes).map((code) => new KubeError(code, code)),
        fc
          .nat(5000)
          .map(
            (retryAfterMs) =>
              new ApiError('SERVER_ERROR', '', { statusCode: 503, reason: '', causes: [], retryAfterMs }),
          ),
      ),
      listed: fc.boolean(),
      heard: fc.boolean(),
      random: fc.double({ min: 0, max: 1, maxExcluded: true, noNaN: true }),
    });
    const property = fc.property(fc.array(failure, { minLength: 60, maxLength: 60 }), (failures) => {
      let plan = FIRST_PLAN;
      const delays = failures.map(({ error, listed, heard, random }) => {
        const positioned = plan.action === 'resume' || listed;
        plan = recover(
          plan,
          { error, positioned, heard, requests: 1, advanced: false, durationMs: 0, watchedMs: 0 },
          { random: () => random, maxBackoffMs: 55_000 },
        );
        expect(plan.delayMs).toBeGreaterThanOrEqual(error?.retryAfterMs ?? 0);
        return plan.delayMs;
      });
      expect(Math.max(...delays)).toBeLessThan(60_000);
      const steady = delays.slice(20);
      expect(steady.reduce((sum, delay) => sum + delay) / steady.length).toBeGreaterThanOrEqual(15_000);
    });
    fc.assert(property, { seed: 1 });
  });
});
