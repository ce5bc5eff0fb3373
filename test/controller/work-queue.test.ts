import fc from 'fast-check';
import { WorkQueue, type WorkQueueOptions } from 'kube-informers/controller';
import { ManualClock } from 'kube-informers/testing';
import { expect, test } from 'vitest';
import { track } from './fixtures.js';

function setUp(options: WorkQueueOptions = {}) {
  const clock = new ManualClock();
  const queue = new WorkQueue({ clock, ...options });
  /** Starts a worker, and returns its record of `key@time`. */
  function work(handBack = (key: string) => queue.done(key)): string[] {
    const taken: string[] = [];
    void (async () => {
      for (let key; (key = await queue.take()) !== undefined; handBack(key)) taken.push(`${key}@${clock.now()}`);
    })();
    return taken;
  }
  return { clock, queue, work };
}

test('a key waits once, in the place of its first add', async () => {
  const { clock, queue, work } = setUp();
  for (const key of ['a', 'b', 'a', '', 'b']) queue.add(key);
  expect(queue.size).toBe(3);
  const taken = work();
  await clock.advance(0);
  expect(taken).toEqual(['a@0', 'b@0', '@0']);
});

test('a key that is added while it runs goes to no other worker, and runs once more', async () => {
  const { clock, queue, work } = setUp();
  queue.add('a');
  await queue.take();
  const taken = work();
  queue.add('a');
  queue.add('a');
  await clock.advance(10);
  expect(taken).toEqual([]);
  queue.done('a');
  await clock.advance(10);
  expect(taken).toEqual(['a@10']);
});

test('a delayed key keeps its earliest time, and all delays share one timer', async () => {
  const { clock, queue, work } = setUp();
  const taken = work();
  for (const delayMs of [300, 100, 200]) queue.add('a', { delayMs });
  queue.add('b', { delayMs: 50 });
  queue.add('c', { delayMs: 500 });
  expect([queue.size, clock.pendingTimers]).toEqual([0, 1]);
  queue.add('c');
  await clock.advance(1000);
  expect(taken).toEqual(['c@0', 'b@50', 'a@100']);
  expect(clock.pendingTimers).toBe(0);
});

test('backoff doubles up to its limit, and success resets it', async () => {
  const { clock, queue, work } = setUp({ backoff: { initialMs: 10, maxMs: 40 } });
  const taken = work((key) => (queue.failures(key) < 4 ? queue.retry(key) : queue.done(key)));
  queue.add('a');
  await clock.advance(200);
  queue.add('a');
  await clock.advance(10);
  expect(taken).toEqual(['a@0', 'a@10', 'a@30', 'a@70', 'a@110', 'a@200', 'a@210']);
});

test('the rate limit lets a burst through, and then paces all keys', async () => {
  const { clock, queue, work } = setUp({ rateLimit: { perSecond: 10, burst: 2 } });
  const taken = work();
  for (const key of 'abcd') queue.add(key);
  await clock.advance(1000);
  for (const key of 'efg') queue.add(key);
  await clock.advance(1000);
  expect(taken).toEqual(['a@0', 'b@0', 'c@100', 'd@200', 'e@1000', 'f@1000', 'g@1100']);
});

test('fresh keys go first, and a busy high lane leaves the low one a turn in ten', async () => {
  const { queue } = setUp();
  for (const key of ['x', 'y', 'promoted']) queue.add(key, { priority: 'low' });
  queue.add('promoted');
  queue.add('promoted', { priority: 'low' });
  let order = '';
  for (let turn = 0; turn < 20; turn++) {
    queue.add('.');
    const key = (await queue.take())!;
    order += key[0];
    queue.done(key);
  }
  expect(order).toBe('p........x.........y');
});

test('shutdown drops what waits, releases idle workers and waits for running keys', async () => {
  const { clock, queue } = setUp();
  queue.add('running');
  await queue.take();
  queue.add('waiting');
  queue.add('delayed', { delayMs: 5 });
  const shutdown = track(queue.shutdown());
  queue.add('late');
  expect(await queue.take()).toBeUndefined();
  await clock.advance(0);
  expect([shutdown.outcome, clock.pendingTimers]).toEqual(['pending', 0]);
  queue.retry('running');
  await clock.advance(0);
  expect([shutdown.outcome, clock.pendingTimers]).toEqual(['resolved', 0]);
});

test('a draining shutdown hands out what is due, and retries nothing', async () => {
  const { queue, work } = setUp();
  queue.add('a');
  queue.add('b', { priority: 'low' });
  queue.add('delayed', { delayMs: 5 });
  const drained = queue.shutdown({ drain: true });
  const taken = work((key) => queue.retry(key));
  await drained;
  expect(taken).toEqual(['a@0', 'b@0']);
});

test('an aborted take loses no key', async () => {
  const { queue } = setUp();
  const abort = new AbortController();
  const taking = queue.take({ signal: abort.signal });
  abort.abort('enough');
  queue.add('a');
  await expect(taking).rejects.toBe('enough');
  expect(await queue.take()).toBe('a');
});

test.each<[string, (queue: WorkQueue) => unknown]>([
  ['key must be a string', (queue) => queue.add({} as never)],
  ['delayMs must be a finite number', (queue) => queue.add('a', { delayMs: NaN })],
  ['priority must be one of high, low', (queue) => queue.add('a', { priority: 1 as never })],
  ['key must be one from take()', (queue) => queue.done('a')],
  ['rateLimit.perSecond must be a number above 0', () => new WorkQueue({ rateLimit: { perSecond: 0 } })],
  ['Unknown option "max"', () => new WorkQueue({ backoff: { max: 1 } as never })],
])('refuses bad input: %s', (message, call) => {
  expect(() => call(new WorkQueue())).toThrow(message);
});

test('agrees with a naive model under any order of calls', async () => {
  const key = fc.constantFrom(...'abcdefghijkl');
  const step = fc.record({
    call: fc.constantFrom('add', 'add', 'add', 'take', 'done', 'retry', 'tick'),
    key,
    ms: fc.nat(30),
    priority: fc.constantFrom('high' as const, 'low' as const),
  });
  const property = fc.asyncProperty(fc.array(step, { minLength: 100, maxLength: 200 }), async (steps) => {
    let now = 0;
    let timer: { at: number; fire: () => void } | undefined;
    const after = (ms: number, fire: () => void) => ((timer = { at: now + ms, fire }), () => (timer = undefined));
    const queue = new WorkQueue({ clock: { now: () => now, date: () => new Date(), after }, backoff: { maxMs: 5 } });
    const dueAt = new Map<string, number>();
    const running = new Set<string>();
    const want = (key: string, ms: number) => dueAt.set(key, Math.min(dueAt.get(key) ?? Infinity, now + ms));
    const ready = () => [...dueAt].filter(([key, at]) => at <= now && !running.has(key)).map(([key]) => key);

    for (const { call, key, ms, priority } of steps) {
      if (call === 'add') {
        queue.add(key, { delayMs: ms, priority });
        want(key, ms);
      } else if (call === 'tick') {
        now += ms >> 2;
        if (timer && timer.at <= now) timer.fire();
      } else if (call === 'take') {
        if (ready().length === 0) continue;
        const taken = (await queue.take())!;
        expect(ready()).toContain(taken);
        running.add(taken);
        dueAt.delete(taken);
      } else if (running.delete(key)) {
        queue[call](key);
        if (call === 'retry') want(key, 5);
      }
      expect(queue.size).toBe(ready().length);
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 60 });
});
