import { Namespaces, Secrets } from 'kube-informers';
import { outcomeOf } from 'kube-informers/operations';
import { describe, expect, test } from 'vitest';
import { conditionsOf, configMap, eventually, MODES, operation, Operations, recorder, setUp, step } from './fixture.js';

const messageOf = ({ status }, type = 'Succeeded') => status.conditions.find((one) => one.type === type).message;
const byName = (name, more = {}) => ({ apiVersion: 'v1', kind: 'ConfigMap', namespace: 'default', name, ...more });
const declared = (selectors) => ({
  requirements: {
    requiredResources: Object.entries(selectors).map(([requirementName, rest]) => ({ requirementName, ...rest })),
  },
});
const namesIn = (required) =>
  Object.fromEntries(
    Object.entries(required).map(([key, objects]) => [key, objects.map(({ metadata }) => metadata.name).sort()]),
  );

describe.each(MODES)('an Operation %s', (mode) => {
  test('hands desired state and context from step to step, and applies after the last', async () => {
    const seen = [];
    const world = await setUp(mode, {
      first: ({ input, watched, event }) => {
        seen.push({ input, watched, event });
        return {
          desired: { a: configMap('a'), b: configMap('b', { by: 'first' }) },
          context: { n: 1 },
          output: { one: 1 },
        };
      },
      silent: async () => void seen.push((await world.configMaps.list()).items),
      last: ({ desired: { a, ...rest }, context }) => ({
        desired: { ...rest, space: { apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'made' } } },
        output: { context, dropped: a.metadata.name },
        results: [
          { severity: 'normal', message: 'fine' },
          { severity: 'warning', message: 'careful' },
        ],
      }),
    });
    const input = { apiVersion: 'example.com/v1', kind: 'Input', limit: 3 };
    const done = await world.run([step('first', { input }), step('silent'), step('last')]);

    expect(seen).toEqual([{ input, watched: undefined, event: undefined }, []]);
    expect(conditionsOf(done)).toEqual({
      Succeeded: 'True PipelineSuccess',
      ValidPipeline: 'True ValidPipeline',
      Synced: 'True ReconcileSuccess',
    });
    expect(done.status.pipeline).toEqual([
      { step: 'first', output: { one: 1 } },
      { step: 'last', output: { context: { n: 1 }, dropped: 'a' } },
    ]);
    expect(done.status.appliedResourceRefs).toEqual([
      byName('b'),
      { apiVersion: 'v1', kind: 'Namespace', name: 'made' },
    ]);
    expect((await world.configMaps.list()).items).toMatchObject([configMap('b', { by: 'first' })]);
    await world.direct.api(Namespaces).get('made');
    expect(world.events).toEqual([
      { kind: 'Operation', name: 'once', type: 'Normal', reason: 'RunPipelineStep', message: 'Step "last": fine' },
      { kind: 'Operation', name: 'once', type: 'Warning', reason: 'RunPipelineStep', message: 'Step "last": careful' },
    ]);
  });

  test('retries from the first step after 1 s, 2 s and 4 s, and fails for good at retryLimit', async () => {
    const times = [];
    const world = await setUp(mode, {
      first: () => ({ output: { attempt: times.push(world.clock.now()) }, desired: { a: configMap('a') } }),
      second: () => ({ results: [{ severity: 'fatal', message: 'no good' }] }),
    });
    await world.apply(operation([step('first'), step('second')], { retryLimit: 4 }));
    for (const [failures, delayMs] of [1000, 2000, 4000].entries()) {
      await eventually(() => expect(world.operation()?.status?.failures).toBe(failures + 1));
      expect(conditionsOf(world.operation())).toMatchObject({
        Succeeded: 'Unknown PipelineRunning',
        Synced: 'False ReconcileError',
      });
      await world.clock.advance(delayMs);
    }
    await eventually(() => expect(outcomeOf(world.operation())).toBe('failed'));
    await world.clock.advance(20_000);

    expect(times).toEqual([0, 1000, 3000, 7000]);
    expect(world.operation().status).toMatchObject({
      failures: 4,
      pipeline: [{ step: 'first', output: { attempt: 4 } }],
    });
    expect(conditionsOf(world.operation())).toMatchObject({
      Succeeded: 'False PipelineError',
      Synced: 'True ReconcileSuccess',
    });
    expect(messageOf(world.operation())).toBe(
      'The retryLimit of 4 is reached. Step "second" gave a fatal result: no good',
    );
    expect((await world.configMaps.list()).items).toEqual([]);
  });

  test('that is deleted is aborted, and applies nothing though its function returns', async () => {
    const r = recorder({ holding: true, respond: () => ({ desired: { a: configMap('a') } }) });
    const world = await setUp(mode, { f: r.f });
    await world.apply(operation([step('f')]));
    await eventually(() => expect(r.calls).toHaveLength(1));
    await world.delete('Operation', 'once');
    await eventually(() => expect(r.requests[0].signal.reason).toMatchObject({ code: 'DELETED' }));
    r.letGo();
    await world.clock.advance(2000);
    expect((await world.configMaps.list()).items).toEqual([]);
    expect(world.errors).toEqual([]);
  });

  test('that names an unknown function says so, and runs once it is corrected', async () => {
    const world = await setUp(mode, { f: () => undefined });
    await world.apply(operation([step('toString')]));
    await eventually(() => expect(conditionsOf(world.operation()).ValidPipeline).toBe('False MissingCapabilities'));
    expect(world.warnings('InvalidPipeline')).toEqual([
      'Step "toString" calls the unknown function "toString". The engine has: "f"',
    ]);
    expect(conditionsOf(await world.run([step('f')]))).toMatchObject({
      Succeeded: 'True PipelineSuccess',
      ValidPipeline: 'True ValidPipeline',
    });
  });
});

describe('an attempt', () => {
  test('is not made with a retryLimit of 0, and five are by default', async () => {
    const r = recorder({ respond: () => Promise.reject(new Error('down')) });
    const world = await setUp('embedded', { f: r.f });
    expect(outcomeOf(await world.run([step('f')], { name: 'never', retryLimit: 0 }))).toBe('failed');
    expect(r.calls).toEqual([]);
    await world.apply(operation([step('f')]));
    await world.inTime(() => expect(outcomeOf(world.operation())).toBe('failed'), 10_000);
    expect(r.calls).toHaveLength(5);
  });

  test('ends after two minutes, though the function ignores its signal', async () => {
    const r = recorder({ holding: true });
    const world = await setUp('embedded', { f: r.f });
    await world.apply(operation([step('f')], { retryLimit: 1 }));
    await world.clock.advance(119_999);
    expect(r.requests[0].signal.aborted).toBe(false);
    await world.clock.advance(1);
    expect(r.requests[0].signal.reason).toMatchObject({ code: 'TIMEOUT' });
    expect(messageOf(world.operation())).toContain('Step "f" (function "f") failed: the attempt took longer than 2m');
  });

  const cyclic = {};
  cyclic.self = cyclic;
  test.each([
    ['throws', () => Promise.reject('boom'), 'FunctionInvocation', 'Step "f" (function "f") failed: boom'],
    ['misspells a field', () => ({ result: [] }), 'FunctionInvocation', 'response has no field "result"'],
    ['returns text', () => 'ok', 'FunctionInvocation', 'response must be an object, but is "ok"'],
    [
      'invents a severity',
      () => ({ results: [{ severity: 'error', message: '' }] }),
      'FunctionInvocation',
      'response.results[0].severity must be one of fatal, warning, normal',
    ],
    ['returns a cycle', () => ({ output: cyclic }), 'FunctionInvocation', 'the response is not JSON'],
    [
      'desires a nameless object',
      () => ({ desired: { a: configMap() } }),
      'FunctionInvocation',
      'response.desired.a.metadata.name is required',
    ],
    [
      'gives too much output',
      () => ({ output: { text: 'é'.repeat(270_000) } }),
      'InvalidOutput',
      'The limit is 524288',
    ],
    [
      'leaves out a namespace',
      () => ({ desired: { a: configMap('a', {}, { namespace: undefined }) } }),
      'InvalidResource',
      'ConfigMap a needs a namespace',
    ],
    [
      'desires an unknown kind',
      () => ({ desired: { a: { ...configMap('a'), kind: 'Nope' } } }),
      'InvalidResource',
      'no kind Nope in v1',
    ],
    [
      'requires by name and labels',
      () => ({ requirements: { a: byName('a', { matchLabels: {} }) } }),
      'FunctionInvocation',
      'give name or matchLabels, not both',
    ],
  ])('fails, and says why, if the function %s', async (_, f, reason, message) => {
    const world = await setUp('embedded', { f });
    expect(messageOf(await world.run([step('f')]))).toContain(message);
    expect(world.warnings(reason)).toEqual([expect.stringContaining(message)]);
  });

  test('keeps what a function does to its request to itself', async () => {
    const world = await setUp('embedded', {
      first: () => ({ desired: { a: configMap('a') }, context: { n: 1 } }),
      meddle: ({ desired, context }) => void (delete desired.a, context.n++),
      last: ({ desired, context }) => ({ output: { names: Object.keys(desired), context } }),
    });
    const { status } = await world.run([step('first'), step('meddle'), step('last')]);
    expect(status.pipeline[0].output).toEqual({ names: ['a'], context: { n: 1 } });
  });
});

describe('requirements', () => {
  test('that are declared arrive with the first call, which suffices if the function asks for the same', async () => {
    const r = recorder({ respond: () => ({ requirements: { one: byName('a') } }) });
    const world = await setUp('embedded', { f: r.f });
    await world.configMaps.create(configMap('a'));
    await world.configMaps.create(configMap('b', {}, { labels: { x: 'y' } }));
    await world.configMaps.create(configMap('c', {}, { labels: { x: 'y' }, namespace: 'other' }));
    const selectors = {
      one: byName('a'),
      missing: byName('z'),
      labelled: byName(undefined, { matchLabels: { x: 'y' }, namespace: undefined }),
      all: byName(undefined),
      space: { apiVersion: 'v1', kind: 'Namespace', name: 'other' },
    };
    await world.run([step('f', declared(selectors))]);
    expect(r.requests.map(({ required }) => namesIn(required))).toEqual([
      { one: ['a'], missing: [], labelled: ['b', 'c'], all: ['a', 'b'], space: ['other'] },
    ]);
  });

  test('that are dynamic repeat the call, with its context but not its desired state, and only the last response counts', async () => {
    const r = recorder({
      respond: ({ required, context: { call = 0 } }) => ({
        requirements: { first: byName('a'), ...(required.first && { second: byName(required.first[0].data.next) }) },
        context: { call: call + 1 },
        desired: { [`d${call}`]: configMap(`d${call}`) },
        results: [{ severity: 'normal', message: `call ${call}` }],
      }),
    });
    const world = await setUp('embedded', { f: r.f });
    await world.configMaps.create(configMap('a', { next: 'b' }));
    await world.configMaps.create(configMap('b'));
    const { status } = await world.run([step('f', declared({ fixed: byName('b') }))]);

    expect(r.requests.map(({ required, context, desired }) => [namesIn(required), context, desired])).toEqual([
      [{ fixed: ['b'] }, {}, {}],
      [{ fixed: ['b'], first: ['a'] }, { call: 1 }, {}],
      [{ fixed: ['b'], first: ['a'], second: ['b'] }, { call: 2 }, {}],
    ]);
    expect(status.appliedResourceRefs).toEqual([byName('d2')]);
    expect(world.events.map(({ message }) => message)).toEqual(['Step "f": call 2']);
  });

  test('that never settle fail after six calls, with the one that kept changing', async () => {
    const r = recorder({
      respond: () => ({ requirements: { steady: byName('a'), restless: byName(`n${r.calls.length}`) } }),
    });
    const world = await setUp('embedded', { f: r.f });
    const message = messageOf(await world.run([step('f')]));
    expect(r.calls).toHaveLength(6);
    expect(message).toMatch(/still changed after 6 calls: "restless" was .*"n4".*, then .*"n5".*, then .*"n6"/);
    expect(message).not.toContain('steady');
  });

  test('that cannot be fetched fail the attempt before the function is called', async () => {
    const r = recorder();
    const world = await setUp('embedded', { f: r.f });
    await world.run([step('f', declared({ x: byName('a', { kind: 'Nope' }) }))]);
    expect(world.warnings('BootstrapRequirements')).toEqual([
      expect.stringContaining('Step "f" cannot get "x": The server has no kind Nope'),
    ]);
    expect(r.calls).toEqual([]);
  });
});

describe('credentials', () => {
  const TOKEN = 'sesame-"open"-1234';
  const encoded = Buffer.from(TOKEN).toString('base64');
  const from = (name) => ({ name: 'api', source: 'Secret', secretRef: { namespace: 'other', name } });
  const withSecret = async (functions, token = encoded) => {
    const world = await setUp('embedded', functions);
    await world.direct.api(Secrets).create({ metadata: { name: 's', namespace: 'other' }, data: { token } });
    return world;
  };

  test('reach their own step alone, and an unreadable Secret fails the attempt', async () => {
    const r = recorder();
    const world = await withSecret({ f: r.f });
    const credentials = [from('s'), { ...from('s'), name: 'none', source: 'None' }, { name: 'bare', source: 'Secret' }];
    await world.run([step('f', { credentials }), { ...step('f'), step: 'next' }]);
    expect(r.requests.map((request) => request.credentials)).toEqual([{ api: { token: Buffer.from(TOKEN) } }, {}]);
    expect(
      messageOf(await world.run([step('f', { credentials: [from('absent')] })], { name: 'unreadable' })),
    ).toContain('"absent"');
    expect(r.calls).toHaveLength(2);
  });

  test.each([
    [
      'an output',
      (token) => ({ output: { [token]: [`is ${token}`, encoded, JSON.stringify({ token })] } }),
      '[redacted]',
    ],
    ['a result', (token) => ({ results: [{ severity: 'warning', message: `got ${token}` }] }), 'got [redacted]'],
    ['an error', (token) => Promise.reject(new Error(`bad ${token}`)), 'bad [redacted]'],
    ['a failed parse', (token) => JSON.parse(token), 'SyntaxError'],
  ])('stay out of the Operation and its events when a function puts them in %s', async (_, leak, expected) => {
    const world = await withSecret({ f: ({ credentials }) => leak(credentials.api.token.toString()) });
    const recorded = JSON.stringify([await world.run([step('f', { credentials: [from('s')] })]), world.events]);
    expect(recorded).toContain(expected);
    expect(recorded).not.toContain('sesame');
    expect(recorded).not.toContain(encoded);
  });

  test('stay out as the Buffers that they are given in', async () => {
    const f = ({ credentials }) => ({
      output: { credentials, other: [1, 2] },
      results: [{ severity: 'normal', message: JSON.stringify(credentials.api.token) }],
    });
    const world = await withSecret({ f });
    const { status } = await world.run([step('f', { credentials: [from('s')] })]);
    expect(status.pipeline[0].output).toEqual({
      credentials: { api: { token: { type: 'Buffer', data: '[redacted]' } } },
      other: [1, 2],
    });
    expect(world.events[0].message).toBe('Step "f": {"type":"Buffer","data":[[redacted]]}');
  });

  test('stay out of the complaint about a response, which cuts a long value short', async () => {
    const f = ({ credentials }) => ({ output: `Bearer ${credentials.api.token}` });
    const world = await withSecret({ f }, Buffer.from(TOKEN.repeat(50)).toString('base64'));
    expect(messageOf(await world.run([step('f', { credentials: [from('s')] })]))).toContain(
      'response.output must be an object, but is "Bearer [redacted]"',
    );
  });
});

test("an attempt's outcome does not reach a new Operation of its name, which the cache has yet to show", async () => {
  const r = recorder({ holding: true });
  const world = await setUp('in the cluster', { f: r.f });
  await world.apply(operation([step('f')]));
  await eventually(() => expect(r.calls).toHaveLength(1));
  // The engine's role has no `get` on Operations.
  world.server.failNext(403, { verb: 'get', resource: Operations, times: Infinity });
  for (const verb of ['watch', 'list']) world.server.failNext(503, { verb, times: Infinity });
  world.server.dropConnections();
  await world.delete('Operation', 'once');
  await world.apply(operation([step('f')]));
  r.letGo();
  await world.clock.advance(0);
  expect((await world.direct.api(Operations).get('once')).status).toBeUndefined();
  expect(world.errors.filter(({ code }) => code === 'CALLBACK_FAILED')).toEqual([]);
});
