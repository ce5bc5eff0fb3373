import { tracingChannel } from 'node:diagnostics_channel';
import { ConfigMaps } from 'kube-informers';
import { Controller, generationChanged, TerminalError } from 'kube-informers/controller';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { hold, reply } from '../support/rig.js';
import { aborted, gate, startControllerRig, track, Widgets, Zones } from './fixtures.js';

describe('reconciling', () => {
  test('covers what exists and what changes, but not what is gone', async () => {
    const { run, widget, widgets, settled } = await startControllerRig();
    await widget('a');
    const { take, errors } = await run();
    await widget('b');
    await widget('a', { size: 2 });
    await settled(widgets.delete('b'));
    expect([take(), errors]).toEqual([['a', 'b', 'a'], []]);
  });

  test('runs at most `concurrency` objects at a time, and each on one worker', async () => {
    const { run, widget, settle } = await startControllerRig();
    const { open, opened } = gate();
    const { take } = await run({ concurrency: 2, reconcile: () => opened });
    await widget('a');
    await widget('a', { size: 2 });
    await widget('b');
    await widget('c');
    expect(take()).toEqual(['a', 'b']);
    open();
    await settle();
    expect(take().sort()).toEqual(['a', 'c']);
  });

  test('puts a fresh change ahead of the initial list', async () => {
    const { run, widget, settle } = await startControllerRig();
    for (const name of 'abc') await widget(name);
    const { open, opened } = gate();
    const { take } = await run({ reconcile: () => opened });
    await widget('fresh');
    open();
    await settle();
    expect(take()).toEqual(['a', 'fresh', 'b', 'c']);
  });

  test('comes back after requeueAfterMs', async () => {
    const { run, widget, clock } = await startControllerRig();
    const times: number[] = [];
    await run({ reconcile: () => (times.push(clock.now()), { requeueAfterMs: 1000 }) });
    await widget('a');
    await clock.advance(2500);
    expect(times).toEqual([0, 1000, 2000]);
  });

  test('enqueue() takes a name, with or without namespaces', async () => {
    const { run, widget, server, settle } = await startControllerRig();
    await widget('a', {}, { namespace: 'other' });
    await server.direct.api(Zones).create({ metadata: { name: 'z' } });
    const [widgets, zones] = [await run({ namespace: 'other' }), await run({}, Zones)];
    widgets.controller.enqueue({ name: 'a' });
    widgets.controller.enqueue({ name: 'missing' });
    zones.controller.enqueue({ name: 'z' });
    await settle();
    expect([...widgets.take(), ...zones.take()]).toEqual(['a', 'a', 'z', 'z']);
  });
});

describe('failing', () => {
  test('is reported and retried with backoff, which a filter shields from its own status write', async () => {
    const { run, widget, clock, cluster, settle } = await startControllerRig();
    const tries: number[][] = [];
    const { errors } = await run({
      filters: [generationChanged],
      backoff: { initialMs: 1000 },
      async reconcile(_widget, { failures }) {
        tries.push([clock.now(), failures]);
        await cluster.api(Widgets).patch('a', { status: { failures } }, { subresource: 'status' });
        throw new Error('no luck');
      },
    });
    await widget('a');
    for (let second = 0; second < 4; second++) await clock.advance(1000).then(settle);
    expect(tries).toEqual([
      [0, 0],
      [1000, 1],
      [3000, 2],
    ]);
    expect(errors[0]).toMatchObject({
      code: 'CALLBACK_FAILED',
      key: 'default/a',
      message: 'The controller widget failed for Widget default/a: no luck',
    });
  });

  test('terminally is retried only by the next change', async () => {
    const { run, widget, clock } = await startControllerRig();
    const { take, errors } = await run({ reconcile: () => Promise.reject(new TerminalError('bad spec')) });
    await widget('a');
    await clock.advance(10_000);
    expect(take()).toEqual(['a']);
    await widget('a', { size: 2 });
    expect(take()).toEqual(['a']);
    expect(errors.map(({ cause }) => cause)).toEqual([expect.any(TerminalError), expect.any(TerminalError)]);
  });

  test('the deadline aborts the signal, is reported once, and leads to a retry', async () => {
    const { run, widget, clock } = await startControllerRig();
    const { take, errors } = await run({
      timeoutMs: 1000,
      reconcile: (_widget, { signal }) => aborted(signal).then(() => signal.throwIfAborted()),
    });
    await widget('a');
    await clock.advance(1005);
    expect(take()).toEqual(['a', 'a']);
    expect(errors).toMatchObject([{ code: 'TIMEOUT', message: expect.stringContaining('Widget default/a within 1') }]);
  });

  test('a misspelt result is an error, and a written object is no result', async () => {
    const { run, widget } = await startControllerRig();
    const { errors } = await run({
      reconcile: (object) => (object.metadata.name === 'typo' ? { requeueAfter: 1 } : object) as never,
    });
    await widget('fine');
    await widget('typo');
    expect(errors).toMatchObject([{ key: 'default/typo', message: expect.stringContaining('"requeueAfter"') }]);
  });
});

describe('telling', () => {
  function spyOnWarnings() {
    const spy = vi.spyOn(process, 'emitWarning').mockImplementation(() => {});
    onTestFinished(() => spy.mockRestore());
    return spy.mock.calls;
  }
  function chokeOnSecret(): never {
    throw new Error('quoting\n    at hunter2');
  }
  const stack = expect.stringMatching(/^ {4}at .*chokeOnSecret/);

  test('one failing object does not hide the warnings of others, up to ten a minute', async () => {
    const warnings = spyOnWarnings();
    const { run, widget } = await startControllerRig();
    await run({ onError: undefined, reconcile: chokeOnSecret });
    for (const name of 'abcdefghijkl') await widget(name);
    expect(warnings.map(([message]) => /default\/(\w)/.exec(String(message))?.[1]).join('')).toBe('abcdefghij');
  });

  test('an error that nobody listens for is one process warning, with its stack', async () => {
    const warnings = spyOnWarnings();
    const { run, widget } = await startControllerRig();
    await run({ onError: undefined, reconcile: chokeOnSecret });
    await widget('a');
    expect(warnings).toMatchObject([[expect.stringContaining('default/a'), { detail: stack }]]);
  });

  test("with a logger it is one line instead, and the context's log names the controller and the key", async () => {
    const warnings = spyOnWarnings();
    const logger = { debug() {}, info() {}, warn: vi.fn(), error: vi.fn() };
    const { run, widget } = await startControllerRig({ logger });
    await run({ onError: undefined, reconcile: (_widget, { log }) => (log.warn({ size: 1 }, 'odd'), chokeOnSecret()) });
    await widget('a');
    const fields = { controller: 'widget', key: 'default/a' };
    expect(logger.warn.mock.calls).toEqual([[{ ...fields, size: 1 }, 'odd']]);
    expect(logger.error.mock.calls).toEqual([[{ ...fields, code: 'CALLBACK_FAILED', stack }, expect.any(String)]]);
    expect(warnings).toEqual([]);
  });

  test('each reconcile is a trace on a diagnostics channel', async () => {
    const { run, widget } = await startControllerRig();
    const traces: unknown[] = [];
    const { asyncEnd } = tracingChannel('kube-informers:reconcile');
    const listener = (message: unknown) => void traces.push(message);
    asyncEnd.subscribe(listener);
    onTestFinished(() => void asyncEnd.unsubscribe(listener));
    await run({ reconcile: ({ metadata }) => (metadata.name === 'bad' ? Promise.reject('no luck') : undefined) });
    await widget('good');
    await widget('bad');
    expect(traces).toEqual([
      { controller: 'widget', key: 'default/good' },
      { controller: 'widget', key: 'default/bad', error: 'no luck' },
    ]);
  });
});

describe('an object that goes', () => {
  test('is told to onGone, with retries, before its namesake is reconciled', async () => {
    const { run, widget, widgets, settled, clock } = await startControllerRig();
    const log: string[] = [];
    await run({
      backoff: { initialMs: 100 },
      reconcile: ({ spec }) => void log.push(`reconcile ${spec?.life}`),
      onGone({ spec }, { failures }) {
        log.push(`gone ${spec?.life}`);
        if (failures < 2) throw new Error('not yet');
      },
    });
    await widget('a', { life: 1 });
    await settled(widgets.delete('a'));
    await widget('a', { life: 2 });
    await clock.advance(1000);
    expect(log).toEqual(['reconcile 1', 'gone 1', 'gone 1', 'gone 1', 'reconcile 2']);
  });

  test('has the finalizer before its first reconcile, and keeps it until a clean-up succeeds', async () => {
    const { run, widget, widgets, settled } = await startControllerRig();
    const name = 'example.com/tidy';
    const seen: unknown[] = [];
    const crashing = await run({
      filters: [generationChanged],
      finalizer: { name, cleanup: () => Promise.reject(new Error('crash')) },
      reconcile: ({ metadata }) => void seen.push(metadata.finalizers),
    });
    await widget('a');
    await settled(widgets.delete('a'));
    crashing.stop();
    expect(seen).toEqual([[name]]);
    expect(crashing.errors).toMatchObject([{ cause: { message: 'crash' } }]);
    expect((await widgets.get('a')).metadata.finalizers).toEqual([name]);

    const cleaned: string[] = [];
    const next = await run({ finalizer: { name, cleanup: ({ metadata }) => cleaned.push(metadata.name) } });
    await expect.poll(async () => (await widgets.list()).items).toEqual([]);
    expect([cleaned, next.take(), next.errors]).toEqual([['a'], [], []]);
  });
});

describe('starting and stopping', () => {
  test('waits for every cache, and names one that does not sync in time', async () => {
    const { run, widget, informers, answer, settle, clock } = await startControllerRig({ minorVersion: 32 });
    await widget('a');
    answer('stream', hold());
    informers.informer(ConfigMaps);
    await settle();
    const { take, running } = await run({ owns: [ConfigMaps], syncTimeoutMs: 1000 });
    await clock.advance(1000);
    expect(take()).toEqual([]);
    expect(running.outcome).toMatchObject({
      code: 'TIMEOUT',
      message: expect.stringMatching(/^The controller widget cannot start.*configmaps/),
    });
  });

  test('fails at once on a forbidden resource, and leaves no watch open', async () => {
    const { run, server } = await startControllerRig();
    server.failNext(403, { resource: ConfigMaps, times: Infinity });
    const { running } = await run({ name: 'mine', owns: [ConfigMaps] });
    expect(running.outcome).toMatchObject({ code: 'FORBIDDEN', message: expect.stringMatching(/mine.*configmaps/) });
    await expect.poll(() => server.openWatches).toBe(0);
  });

  test('shares informers with other controllers', async () => {
    const { run, widget, server } = await startControllerRig();
    const [first, second] = [await run({ owns: [ConfigMaps] }), await run({ owns: [ConfigMaps] })];
    first.stop();
    await widget('a');
    expect([server.openWatches, first.take(), second.take()]).toEqual([2, [], ['a']]);
  });

  test('on abort takes no new work, waits for the running work, and can run again', async () => {
    const { run, widget, settle, clock } = await startControllerRig();
    for (const name of 'ab') await widget(name);
    const { open, opened } = gate();
    const signals: AbortSignal[] = [];
    const { controller, take, stop, running } = await run({
      reconcile: (_widget, { signal }) => (signals.push(signal), opened),
    });
    await expect(controller.run()).rejects.toThrow('already running');
    stop();
    await settle();
    expect([running.outcome, signals[0]?.aborted]).toEqual(['pending', true]);
    open();
    await settle();
    expect([running.outcome, take(), clock.pendingTimers]).toEqual(['resolved', ['a'], 0]);
    track(controller.run());
    await settle();
    expect(take()).toEqual(['a', 'b']);
  });

  test('on warm caches it lists nothing, and after an outage reconciles at once, but not from the past', async () => {
    const { informers, widget, answer, heal, cut, clock, settle, takeRequests } = await startControllerRig();
    const sizes: unknown[] = [];
    const reconcile = ({ spec }) => void sizes.push(spec.size);
    const controller = new Controller(informers, Widgets, { owns: [ConfigMaps], reconcile, onError() {} });
    controller.keepWarm();
    await widget('a', { size: 1 });
    answer('*', reply(500), Infinity);
    cut();
    await clock.advance(40_000);
    await widget('a', { size: 2 });
    heal();
    takeRequests();
    track(controller.run());
    // The quiet cache needs a second, and a further watch, to make sure that it has missed nothing.
    await clock.advance(1500);
    await settle();
    expect(sizes).toEqual([2]);
    expect(takeRequests().filter((kind) => kind !== 'probe')).toEqual(['watch', 'watch', 'watch']);
  });

  test('warm caches report their errors once, and close with their signal', async () => {
    const { run, server, settle, informers } = await startControllerRig();
    const { controller, errors, stop } = await run({ filter: () => JSON.parse('') });
    const warm = new AbortController();
    controller.keepWarm({ signal: warm.signal });
    const create = (name: string) => server.direct.api(Widgets).create({ metadata: { name } }).then(settle);
    await create('a').then(stop).then(settle);
    await create('b');
    expect(errors.map(({ key }) => key)).toEqual(['default/a', 'default/b']);
    warm.abort();
    expect(informers.caches()).toEqual([]);
  });

  test.each(['factory', 'cluster'])('ends without an error when its %s does', async (what) => {
    const { run, informers, cluster, settle } = await startControllerRig();
    const before = await run();
    await (what === 'factory' ? informers.stop() : cluster.close());
    await settle();
    const after = await run();
    expect([before.running.outcome, after.running.outcome, before.errors]).toEqual(['resolved', 'resolved', []]);
  });

  test.each<[string, object]>([
    ['reconcile must be a function', { reconcile: undefined }],
    ['concurrency must be a whole number above 0', { concurrency: 0 }],
    ['Unknown option "own"', { own: [] }],
    ['filters must be an array of at least one function', { filters: [] }],
    ['shard.index must be a whole number from 0 to 2', { shard: { index: 3, count: 3 } }],
    ['finalizer.name must be a name such as', { finalizer: { name: 'a b', cleanup() {} } }],
    ['Each entry of watches must be { resource, map }', { watches: [ConfigMaps] }],
    ['map must be a function', { watches: [{ resource: ConfigMaps }] }],
  ])('refuses bad options: %s', async (message, options) => {
    const { informers } = await startControllerRig();
    expect(() => new Controller(informers, Widgets, { reconcile() {}, ...options })).toThrow(message);
  });
});
