import { ConfigMaps } from 'kube-informers';
import { ManualClock, startTestServer } from 'kube-informers/testing';
import { expect, test } from 'vitest';

test('time moves only when it is advanced, from the given start', async () => {
  const clock = new ManualClock(new Date('2031-05-01T00:00:00Z'));
  expect(clock.now()).toBe(0);
  await clock.advance(1_500);
  expect([clock.now(), clock.date().toISOString()]).toEqual([1_500, '2031-05-01T00:00:01.500Z']);
});

test('timers fire at their own time, in order, and ties in the order that they were set', async () => {
  const clock = new ManualClock();
  const fired: string[] = [];
  const timers = { late: 101, last: 100, first: 10, second: 10, overdue: -5 };
  for (const [name, ms] of Object.entries(timers)) clock.after(ms, () => fired.push(`${name} ${clock.now()}`));
  expect(fired).toEqual([]);
  await clock.advance(100);
  expect(fired).toEqual(['overdue 0', 'first 10', 'second 10', 'last 100']);
  expect(clock.pendingTimers).toBe(1);
});

test('a cancelled timer does not fire, even if it is due with the one that cancels it', async () => {
  const clock = new ManualClock();
  let fired = false;
  clock.after(10, () => cancel());
  const cancel = clock.after(10, () => (fired = true));
  await clock.advance(10);
  expect([fired, clock.pendingTimers]).toEqual([false, 0]);
});

test('one advance carries a loop of sleeps and requests', async () => {
  const clock = new ManualClock();
  await using server = await startTestServer({ clock });
  const configMaps = (await server.connect()).api(ConfigMaps);
  const polling = (async () => {
    for (let n = 0; n < 3; n++) {
      await new Promise<void>((resolve) => clock.after(1_000, resolve));
      await configMaps.list();
    }
  })();
  await clock.advance(3_000);
  expect(server.requests().map(({ atMs }) => atMs)).toEqual([1_000, 2_000, 3_000]);
  await polling;
});

test('advances that overlap add up', async () => {
  const clock = new ManualClock();
  await Promise.all([clock.advance(10), clock.advance(20)]);
  expect(clock.now()).toBe(30);
});

test('a timer that throws fails that advance, and the clock goes on from there', async () => {
  const clock = new ManualClock();
  clock.after(10, () => {
    throw new Error('from a timer');
  });
  await expect(clock.advance(50)).rejects.toThrow('from a timer');
  await clock.advance(5);
  expect(clock.now()).toBe(15);
});

test.for([-1, NaN, Infinity, '5', undefined])('it cannot be advanced by %s', async (ms) => {
  await expect(new ManualClock().advance(ms as number)).rejects.toMatchObject({ code: 'INVALID_ARGUMENT' });
});

test.for([new Date(NaN), 0, '2030-01-01'])('it cannot start at %s', (start) => {
  expect(() => new ManualClock(start as Date)).toThrow('a valid Date');
});
