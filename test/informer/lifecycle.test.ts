import { execFile } from 'node:child_process';
import { getEventListeners } from 'node:events';
import { promisify } from 'node:util';
import { ConfigMaps } from 'kube-informers';
import { describe, expect, it } from 'vitest';
import { hold, loopbackTls, reply, reset, startRig, status } from '../support/rig.js';

describe('synced()', () => {
  it.each([
    [400, 'BAD_REQUEST'],
    [401, 'UNAUTHORIZED'],
    [403, 'FORBIDDEN'],
    [404, 'TYPE_MISSING'],
  ])('rejects at once on a %i, and the informer heals when the cause does', async (statusCode, code) => {
    const rig = await startRig();
    rig.answer('*', reply(statusCode, status(statusCode, { message: 'not for you' })), Infinity);
    const { informer } = await rig.observe();
    const message = expect.stringMatching(/Cannot (watch|list) configmaps: not for you/);
    await expect(informer.synced()).rejects.toMatchObject({ code, statusCode, message });
    for (const read of [() => informer.get('a'), () => informer.list(), () => informer.byIndex('a', 'b')]) {
      expect(read).toThrow(expect.objectContaining({ code: 'NOT_SYNCED', message }));
    }
    rig.heal();
    await rig.clock.advance(1000);
    await informer.synced();
    expect(informer.status).toMatchObject({ state: 'live', lastError: undefined });
  });

  it('does not take a list for a sync while the watch is forbidden', async () => {
    const rig = await startRig();
    await rig.put('a');
    rig.answer('watch', reply(403), Infinity);
    const { informer, events } = await rig.observe();
    await expect(informer.synced()).rejects.toMatchObject({ code: 'FORBIDDEN' });
    expect([events, informer.size]).toEqual([[], 0]);
  });

  it('waits out other failures, and names the last on a timeout', async () => {
    const rig = await startRig();
    rig.answer('*', reply(503, status(503, { message: 'etcd is down' })), Infinity);
    const { informer } = await rig.observe();
    const failure = informer.synced({ timeoutMs: 30_000 }).catch((error) => error);
    await rig.clock.advance(30_000);
    expect(await failure).toMatchObject({ code: 'TIMEOUT', message: expect.stringMatching(/after 30s.*etcd is down/) });
  });

  it('refuses a bare signal, which it would otherwise ignore', async () => {
    const { informer } = await (await startRig()).observe();
    await expect(informer.synced(AbortSignal.abort())).rejects.toThrow('{ signal }');
  });

  it("rejects with the signal's reason, or with STOPPED", async () => {
    const rig = await startRig();
    rig.answer('*', hold());
    const { informer } = await rig.observe();
    const abort = new AbortController();
    const waits = Promise.allSettled([informer.synced({ signal: abort.signal }), informer.synced()]);
    abort.abort('enough');
    informer.stop();
    expect(await waits).toMatchObject([{ reason: 'enough' }, { reason: { code: 'STOPPED' } }]);
  });
});

describe('caughtUp()', () => {
  /** A live informer that hears nothing until its watch is cut. */
  async function behind(options) {
    const rig = await startRig();
    await rig.put('old', '1', { labels: { app: 'web' } });
    const { informer } = await rig.observe(options);
    rig.answer('watch', hold());
    rig.cut();
    await rig.clock.advance(1000);
    return { rig, informer };
  }

  it.each([
    ['a creation', (rig) => rig.put('new', '', { labels: { app: 'web' } }), 2],
    ['an update', (rig) => rig.put('old', '2', { labels: { app: 'web' } }), 1],
    ['a move out of the selector', (rig) => rig.put('old', '1'), 0],
    ['a deletion', (rig) => rig.remove('old'), 0],
  ])('waits for %s', async (_, write, size) => {
    const { rig, informer } = await behind({ labelSelector: 'app=web' });
    let sizeThen;
    const caughtUp = informer.caughtUp(await write(rig)).then(() => (sizeThen = informer.size));
    await rig.clock.advance(1000);
    expect(sizeThen).toBeUndefined();
    rig.cut();
    await rig.clock.advance(5000);
    expect(await caughtUp).toBe(size);
  });

  it('resolves at once for an object that neither matches nor is cached, and times out for one that does', async () => {
    const { rig, informer } = await behind({ labelSelector: 'app=web' });
    await informer.caughtUp(await rig.put('other'));
    const failure = informer.caughtUp(await rig.put('old', '2'), { timeoutMs: 1000 }).catch((error) => error);
    await rig.clock.advance(1000);
    expect(await failure).toMatchObject({ code: 'TIMEOUT', message: expect.stringContaining('default/old') });
  });
});

describe('stopping', () => {
  it.each([
    ['before any answer', () => {}],
    ['during the first list', hold()],
    ['while live', undefined],
    ['during a retry delay', reset],
  ])('%s is no error, and leaves no request, timer or listener', async (_, answer) => {
    const rig = await startRig({ bookmarks: false });
    if (answer) rig.answer('*', answer, Infinity);
    const { signal } = new AbortController();
    const { informer, events, errors, states } = await rig.observe({ signal, resyncMs: 1000 });
    const errorsBefore = errors.length;
    rig.takeRequests();
    informer.stop();
    await rig.put('a');
    expect([rig.watches.size, rig.clock.pendingTimers]).toEqual([0, 0]);
    expect([signal, rig.cluster.signal].flatMap((one) => getEventListeners(one, 'abort'))).toEqual([]);
    await rig.clock.advance(600_000);
    expect([events, errors.length, states.at(-1), rig.takeRequests()]).toEqual([[], errorsBefore, 'stopped', []]);
  });

  it('from a listener silences the rest of the list', async () => {
    const rig = await startRig();
    for (const name of ['a', 'b']) await rig.put(name);
    const heard = [];
    const informer = rig.informers.informer(ConfigMaps);
    informer.on('add', ({ metadata }) => heard.push(metadata.name) && informer.stop());
    await expect.poll(() => informer.status.state).toBe('stopped');
    expect(heard).toEqual(['a']);
  });

  it.each([['HTTP/1.1'], ['HTTP/2']])('lets the process exit without close() under %s', async (protocol) => {
    const rig = await startRig({ tls: protocol === 'HTTP/2' ? await loopbackTls() : undefined });
    const script = `
      import { ConfigMaps, connect, SharedInformerFactory } from './src/index.ts';
      const cluster = await connect({ kubeConfig: process.argv[1] });
      const informer = new SharedInformerFactory(cluster).informer(ConfigMaps, { resyncMs: 1000 });
      await informer.caughtUp(await cluster.api(ConfigMaps).create({ metadata: { name: 'a' } }));
      informer.stop();
      console.log(informer.size, process.listenerCount('SIGINT') + process.listenerCount('SIGTERM'));`;
    const args = ['--import=tsx', '--input-type=module', '--eval', script, rig.kubeConfig];
    expect(await promisify(execFile)(process.execPath, args)).toEqual({ stdout: '1 0\n', stderr: '' });
  });
});

describe('the logger', () => {
  it('hears of each change of state and each failure, and cannot do harm', async () => {
    const lines = [];
    const at = (level) => (fields, message) => lines.push([level, fields.resource, message]) && JSON.parse('{');
    const rig = await startRig({ logger: { debug() {}, info: at('info'), warn: at('warn'), error: at('error') } });
    await rig.observe();
    rig.cut();
    await rig.clock.advance(1000);
    expect(lines).toEqual([
      ['info', 'configmaps', 'The cache is live'],
      ['warn', 'configmaps', expect.stringContaining('the connection failed')],
      ['info', 'configmaps', 'The cache is stale'],
      ['info', 'configmaps', 'The cache is live'],
    ]);
  });
});
