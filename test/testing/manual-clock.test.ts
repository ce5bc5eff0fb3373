import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { connect, createServer, type AddressInfo, type Socket } from 'node:net';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { ConfigMaps } from 'kube-informers';
import { ManualClock, startTestServer } from 'kube-informers/testing';
import { expect, onTestFinished, test } from 'vitest';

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

test('it waits for a long chain of requests, and for a large one', async () => {
  const clock = new ManualClock();
  await using server = await startTestServer({ clock });
  const configMaps = (await server.connect()).api(ConfigMaps);
  let stored = 0;
  void (async () => {
    for (let n = 0; n < 100; n++) await configMaps.create({ metadata: { name: `small-${n}` } });
    await configMaps.create({ metadata: { name: 'large' }, data: { value: 'x'.repeat(1_000_000) } });
    stored = (await configMaps.list()).items.length;
  })();
  await clock.advance(0);
  expect(stored).toBe(101);
});

test('it waits for files, and for work that takes many turns', async () => {
  let isDone = false;
  void (async () => {
    for (let n = 0; n < 20; n++) await readFile(import.meta.filename);
    for (let n = 0; n < 500; n++) await nextTurn();
    isDone = true;
  })();
  await new ManualClock().advance(0);
  expect(isDone).toBe(true);
});

/** Both ends of a connection. */
async function socketPair(): Promise<[Socket, Socket]> {
  const server = createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const client = connect((server.address() as AddressInfo).port, '127.0.0.1');
  const [[accepted]] = await Promise.all([once(server, 'connection'), once(client, 'connect')]);
  onTestFinished(() => void [client.destroy(), accepted.destroy(), server.close()]);
  return [client, accepted];
}

test('it waits for bytes that are slow to arrive', async () => {
  const clock = new ManualClock();
  const [sender, receiver] = await socketPair();
  let received = '';
  receiver.on('data', (chunk) => (received += chunk));
  sender.cork();
  sender.write('late');
  setTimeout(() => sender.uncork(), 10);
  await clock.advance(0);
  expect(received).toBe('late');
});

test('neither bytes that nobody reads, nor a loop that polls, nor another clock stops time', async () => {
  const [clock, other] = [new ManualClock(), new ManualClock()];
  const [sender] = await socketPair();
  sender.write(Buffer.alloc(20_000_000));
  const polling = (async () => {
    while (clock.now() < 10) await nextTurn();
  })();
  await Promise.all([clock.advance(10), other.advance(20), polling]);
  expect([clock.now(), other.now()]).toEqual([10, 20]);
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
