import { ClusterSet, ConfigMaps, Leases, type Cluster } from 'kube-informers';
import { Controller, runAsLeader, type LeaderOptions } from 'kube-informers/controller';
import { ManualClock, startTestServer } from 'kube-informers/testing';
import { describe, expect, test, vi } from 'vitest';
import { createPlugin, execCredential, openAs, print, useEmptyHome, write } from '../connection/fixtures.js';
import { hold, loopbackTls, reply, startRig } from '../support/rig.js';
import { aborted, gate, track } from './fixtures.js';

/** `a` reaches the server through the rig's front, which can fail it. The others go straight there. */
async function startElection() {
  const rig = await startRig();
  const { clock, server } = rig;
  const leases = server.direct.api(Leases);
  async function candidate(identity: string, options: Partial<LeaderOptions> = {}, work = aborted) {
    const cluster: Cluster = identity === 'a' ? rig.cluster : await server.connect({ random: () => 0.999 });
    const stop = new AbortController();
    const term: { from?: number; to?: number } = {};
    const call = track(
      runAsLeader(cluster, { name: 'lock', identity, signal: stop.signal, ...options }, (signal) => {
        term.from = clock.now();
        signal.addEventListener('abort', () => (term.to = clock.now()));
        return work(signal);
      }),
    );
    await settle();
    return { term, call, stop: () => (stop.abort(), settle()) };
  }
  const settle = () => clock.advance(0).then(() => clock.advance(0));
  return { ...rig, leases, candidate, spec: async () => (await leases.get('lock')).spec };
}

test('one leads and renews, and after a clean stop the other leads within a retry period', async () => {
  const { candidate, clock, spec } = await startElection();
  const [a, b] = [await candidate('a'), await candidate('b')];
  await clock.advance(40_000);
  expect([a.term, b.term]).toEqual([{ from: 0 }, {}]);
  expect(await spec()).toEqual({
    holderIdentity: 'a',
    leaseDurationSeconds: 15,
    leaseTransitions: 0,
    acquireTime: '2030-01-01T00:00:00.000000Z',
    renewTime: '2030-01-01T00:00:40.000000Z',
  });
  await a.stop();
  await clock.advance(2000);
  expect([a.call.outcome, b.term]).toEqual(['resolved', { from: expect.any(Number) }]);
  expect(await spec()).toMatchObject({ holderIdentity: 'b', leaseTransitions: 1 });
});

test('the Lease is kept, and renewed, until stopped work has ended', async () => {
  const { candidate, clock, spec } = await startElection();
  const { open, opened } = gate();
  const [a, b] = [await candidate('a', {}, () => opened), await candidate('b')];
  await a.stop();
  await clock.advance(30_000);
  expect([a.term.to, b.term]).toEqual([0, {}]);
  open();
  await expect.poll(() => a.call.outcome).toBe('resolved');
  expect(await spec()).toMatchObject({ holderIdentity: '', leaseDurationSeconds: 1 });
});

test.each([
  ['hang', hold()],
  ['fail', reply(500)],
])('when requests %s, the work aborts and the call rejects before another leads', async (_how, fault) => {
  const { candidate, clock, answer } = await startElection();
  const [a, b] = [await candidate('a', {}, () => gate().opened), await candidate('b')];
  answer('*', fault, Infinity);
  await clock.advance(12_500);
  expect([a.term, b.term]).toEqual([{ from: 0, to: 10_000 }, {}]);
  expect(a.call.outcome).toMatchObject({ code: 'LEADERSHIP_LOST', message: expect.stringContaining('default/lock') });
  await clock.advance(5000);
  expect(b.term.from).toBeGreaterThanOrEqual(15_000);
});

test('one request that hangs does not cost the Lease', async () => {
  const { candidate, clock, answer } = await startElection();
  const a = await candidate('a');
  answer('*', hold());
  await clock.advance(20_000);
  expect([a.term, a.call.outcome]).toEqual([{ from: 0 }, 'pending']);
});

test('a leader that reads another holder stops at once, and leaves the Lease alone', async () => {
  const { candidate, clock, leases, spec } = await startElection();
  const a = await candidate('a');
  await leases.patch('lock', { spec: { holderIdentity: 'usurper' } });
  await clock.advance(2000);
  await expect.poll(() => a.call.outcome).toMatchObject({ message: expect.stringContaining('"usurper" holds it') });
  expect([a.term.to, (await spec())?.holderIdentity]).toEqual([2000, 'usurper']);
});

test.each(['2001-01-01T00:00:00.000000Z', '2099-01-01T00:00:00.000000Z'])(
  "expiry goes by the holder's duration on the own clock, though the Lease says %s",
  async (renewTime) => {
    const { candidate, clock, leases } = await startElection();
    const spec = { holderIdentity: 'old', leaseDurationSeconds: 30, renewTime };
    await leases.create({ metadata: { name: 'lock' }, spec });
    const a = await candidate('a');
    await clock.advance(31_000);
    expect(a.term.from).toBe(30_000);
  },
);

test('a deleted Lease makes no second leader', async () => {
  const { candidate, clock, leases } = await startElection();
  const [a, b] = [await candidate('a'), await candidate('b')];
  await leases.delete('lock');
  await clock.advance(20_000);
  expect([a.term, b.term]).toEqual([{ from: 0 }, {}]);
});

test('work that fails frees the Lease, and a standby that stops leaves no trace', async () => {
  const { candidate, spec } = await startElection();
  const { open, opened } = gate();
  const a = await candidate('a', {}, () => opened.then(() => Promise.reject('broken')));
  const b = await candidate('b');
  await b.stop();
  expect([b.call.outcome, b.term, (await spec())?.holderIdentity]).toEqual(['resolved', {}, 'a']);
  open();
  await expect.poll(() => a.call.outcome).toBe('broken');
  expect((await spec())?.holderIdentity).toBe('');
});

test('each shard has a Lease of its own', async () => {
  const { candidate, leases } = await startElection();
  await candidate('a', { shard: { index: 0, count: 2 } });
  await candidate('b', { shard: { index: 1, count: 2 } });
  const held = (await leases.list()).items.map(({ metadata, spec }) => `${metadata.name} ${spec?.holderIdentity}`);
  expect(held).toEqual(['lock-0 a', 'lock-1 b']);
});

test('with regain, work that was aborted by an outage runs anew, once it has ended', async () => {
  const { candidate, clock, answer, heal, spec } = await startElection();
  const { open, opened } = gate();
  const a = await candidate('a', { regain: true }, (signal) => aborted(signal).then(() => opened));
  answer('*', reply(500), Infinity);
  await clock.advance(10_000);
  heal();
  await clock.advance(2000);
  expect(a.term).toEqual({ from: 0, to: 10_000 });
  // A restarting server refuses everybody for a moment.
  answer('*', reply(403));
  open();
  await clock.advance(1500);
  expect([a.term.from, a.call.outcome]).toEqual([13_000, 'pending']);
  await a.stop();
  await expect.poll(() => a.call.outcome).toBe('resolved');
  expect((await spec())?.holderIdentity).toBe('');
});

test('with regain, work that does not end in time still makes the call reject', async () => {
  const { candidate, clock, answer } = await startElection();
  const a = await candidate('a', { regain: true }, () => gate().opened);
  answer('*', reply(500), Infinity);
  await clock.advance(12_500);
  expect(a.call.outcome).toMatchObject({ code: 'LEADERSHIP_LOST' });
});

describe('with a credential plugin', () => {
  useEmptyHome();

  test('that takes longer than a try for the Lease, it leads all the same', async () => {
    const clock = new ManualClock();
    await using server = await startTestServer({ clock, tls: await loopbackTls() });
    const plugin = createPlugin(
      `until [ -e "$HOME/go" ]; do sleep 0.05; done\n${print(execCredential({ token: 't' }))}`,
    );
    const logger = { debug() {}, info() {}, warn() {}, error() {} };
    const cluster = await openAs({ server: server.url, 'insecure-skip-tls-verify': true }, plugin.user, {
      clock,
      logger,
    });
    let leads = false;
    track(runAsLeader(cluster, { name: 'lock' }, (signal) => ((leads = true), aborted(signal))));
    await expect.poll(plugin.runs).toHaveLength(1);
    await clock.advance(8000);
    write('go', '');
    await expect.poll(() => leads).toBe(true);
    expect(plugin.runs()).toHaveLength(1);
  });
});

test('a missing right or namespace fails at once', async () => {
  const { cluster, answer } = await startElection();
  await expect(runAsLeader(cluster, { name: 'lock', namespace: 'nope' }, aborted)).rejects.toThrow('nope');
  answer('*', reply(403));
  await expect(runAsLeader(cluster, { name: 'lock' }, aborted)).rejects.toMatchObject({ code: 'FORBIDDEN' });
});

test.each<[string, object]>([
  ['name must be', { name: undefined }],
  ['identity must be a string that is not empty', { identity: '' }],
  ['renewDeadlineMs must be below leaseDurationMs (10000)', { leaseDurationMs: 10_000 }],
  ['renewDeadlineMs must be above 1.2 times retryPeriodMs (9000)', { retryPeriodMs: 9000 }],
])('refuses bad options: %s', async (message, options) => {
  const { cluster } = await startElection();
  await expect(runAsLeader(cluster, { name: 'lock', ...options }, aborted)).rejects.toThrow(message);
});

test('a leader that was frozen past its deadline writes nothing, though no timer has fired yet', async () => {
  await using server = await startTestServer();
  const clock = new ManualClock();
  const now = vi.spyOn(clock, 'now');
  const cluster = await server.connect({ clock });
  let write: unknown;
  const leading = runAsLeader(cluster, { name: 'lock' }, async () => {
    now.mockReturnValue(10_000);
    write = await cluster
      .api(ConfigMaps)
      .create({ metadata: { name: 'late' } })
      .catch((error) => error.code);
  });
  await expect(leading).rejects.toMatchObject({ code: 'LEADERSHIP_LOST' });
  expect([write, (await server.direct.api(ConfigMaps).list()).items]).toEqual(['LEADERSHIP_LOST', []]);
});

test('a former leader writes nothing on a cluster that joined its set from outside the work', async () => {
  await using server = await startTestServer();
  const clock = new ManualClock();
  const cluster = await server.connect({ clock });
  await server.direct.api(ConfigMaps).create({ metadata: { name: 'a' } });
  using clusters = new ClusterSet({ clock });
  const { open, opened } = gate();
  let write: unknown;
  const controller = new Controller(clusters, ConfigMaps, {
    async reconcile() {
      vi.spyOn(clock, 'now').mockReturnValue(10_000);
      write = await cluster
        .api(ConfigMaps)
        .delete('a')
        .catch((error) => error.code);
    },
  });
  const leading = track(runAsLeader(cluster, { name: 'lock' }, () => Promise.all([controller.run(), open()])));
  await opened;
  clusters.add('late', cluster);
  await expect.poll(() => write).toBeDefined();
  expect(write).toBe('LEADERSHIP_LOST');
  await expect.poll(() => leading.outcome).toMatchObject({ code: 'LEADERSHIP_LOST' });
});
