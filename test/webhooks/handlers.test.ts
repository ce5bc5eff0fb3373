import { hasSubscribers } from 'node:diagnostics_channel';
import { once } from 'node:events';
import express from 'express';
import { ConfigMaps, Secrets, SharedInformerFactory } from 'kube-informers';
import { Metrics } from 'kube-informers/metrics';
import { ManualClock, startTestServer } from 'kube-informers/testing';
import { converting, mutating, validating } from 'kube-informers/webhooks';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { admissionReview, configMap, conversionReview, serve } from './fixture.js';

const MIB = 1024 * 1024;
const admit = () => undefined;
const validator = (validate, resource = ConfigMaps) =>
  serve((options) => ({ '/': validating(resource, validate, options) }));
const mutator = (mutate) => serve((options) => ({ '/': mutating(ConfigMaps, mutate, options) }));
const patchIn = ({ patch }) => Buffer.from(patch, 'base64').toString();

describe('what is no review', () => {
  test('gets a 4xx that says why, and reaches no handler', async () => {
    const handler = vi.fn();
    const { send, errors } = await serve((options) => ({
      '/': validating(ConfigMaps, handler, options),
      '/convert': converting(handler, options),
    }));
    const review = admissionReview();
    for (const [path, body, more, expected] of [
      ['/', review, { method: 'PUT' }, '405 A review must be sent with POST'],
      ['/', review, { headers: { 'content-type': 'application/json-seq' } }, '415'],
      ['/', '{"password": hunter2', {}, '400 The body is not JSON\n'],
      ['/', '', {}, '400'],
      ['/', 'null', {}, '400'],
      ['/', { ...review, apiVersion: 'admission.k8s.io/v2' }, {}, '400 The body must have the kind AdmissionReview'],
      ['/', { ...review, request: undefined }, {}, '400 The AdmissionReview has no request with a uid'],
      ['/', admissionReview(configMap(), { uid: null }), {}, '400'],
      ['/convert', review, {}, '400 The body must have the kind ConversionReview'],
      ['/constructor', review, {}, '404'],
    ]) {
      const { statusCode, text } = await send(path, body, more);
      expect(`${statusCode} ${text}`.slice(0, expected.length)).toBe(expected);
    }
    expect([handler.mock.calls, errors]).toEqual([[], []]);
  });

  test('a body that never ends is given up on', async () => {
    const { open, clock } = await validator(admit);
    const { sent, answer } = open('/');
    sent.write('{');
    await expect.poll(() => clock.pendingTimers).toBe(2);
    await clock.advance(9000);
    expect((await answer).statusCode).toBe(408);
    sent.destroy();
  });
});

test('a review that cannot be judged is refused, since an HTTP error could count as consent', async () => {
  const { open, ask, errors } = await validator(admit);
  const incomplete = [
    { operation: 'DELETE' },
    { operation: null },
    { kind: null },
    { userInfo: null },
    { object: null },
  ];
  for (const fields of incomplete) {
    expect(await ask('/', admissionReview(configMap(), fields))).toMatchObject({ uid: 'the-uid', allowed: false });
  }

  const review = JSON.stringify(admissionReview());
  const [announced, chunked] = [open('/', { headers: { 'content-length': 64 * MIB + 1 } }), open('/')];
  announced.sent.write(review.padEnd(1024));
  chunked.sent.write(review.padEnd(64 * MIB + 1));
  for (const { sent, answer } of [announced, chunked]) {
    expect(JSON.parse((await answer).text).response).toMatchObject({ uid: 'the-uid', allowed: false });
    sent.destroy();
  }
  expect(errors.map(({ code }) => code)).toEqual([
    ...incomplete.map(() => 'PROTOCOL'),
    'FRAME_TOO_LARGE',
    'FRAME_TOO_LARGE',
  ]);
});

test('a review is answered in its own version', async () => {
  const { send } = await validator(() => 'no');
  const apiVersion = 'admission.k8s.io/v1beta1';
  const headers = { 'content-type': 'application/json; charset=utf-8' };
  const { text } = await send('/', { ...admissionReview(), apiVersion }, { headers });
  expect(JSON.parse(text)).toMatchObject({ apiVersion, response: { allowed: false } });
});

test('an object as deep as the server takes is mutated', async () => {
  const { ask } = await mutator((object) => ({ ...object, immutable: true }));
  const deep = '{"a":'.repeat(9000) + '9007199254740993' + '}'.repeat(9000);
  const answer = await ask('/', JSON.stringify(admissionReview(configMap('HERE'))).replace('"HERE"', deep));
  expect(JSON.parse(patchIn(answer))).toEqual([{ op: 'add', path: '/immutable', value: true }]);
});

describe('a result that is no verdict refuses the request', () => {
  test.each([
    ['validating', validator, false, 'must be a reason to refuse, or undefined, but is false'],
    ['validating', validator, '', 'but is ""'],
    ['validating', validator, configMap(), 'but is an object'],
    ['mutating', mutator, { data: {} }, 'must be the whole ConfigMap'],
    ['mutating', mutator, [{ op: 'add' }], 'but is an array'],
    ['mutating', mutator, { ...configMap(), data: { n: 2 ** 60 } }, 'Cannot write data.n'],
  ])('%s, case %#', async (_name, start, result, message) => {
    const { ask, errors } = await start(() => result);
    const status = { code: 500, message: expect.stringContaining(message) };
    expect(await ask('/', admissionReview())).toEqual({ uid: 'the-uid', allowed: false, status });
    expect(errors.map(({ code }) => code)).toEqual(['CALLBACK_FAILED']);
  });

  test('converting, by a function that counts on a field', async () => {
    const { ask } = await serve((options) => ({ '/': converting(({ spec }) => spec.disk.size, options) }));
    const { message } = (await ask('/', conversionReview([configMap()]))).result;
    expect(message).toMatch(/reading 'size'.*any field may be missing/);
  });

  test('converting', async () => {
    const { ask } = await serve((options) => ({ '/': converting(admit, options) }));
    expect((await ask('/', conversionReview([configMap()]))).result).toEqual({
      status: 'Failure',
      message: expect.stringContaining(
        'to example.com/v2 failed for ConfigMap default/a: its result must be the whole',
      ),
    });
  });
});

test('a mutator may edit in place, change nothing, or refuse', async () => {
  const { ask } = await mutator((object) => {
    if (object.data.edit) object.data.edit = 'done';
    return object.data.refuse ?? (object.data.same && { ...object, absent: undefined });
  });
  const edited = await ask('/', admissionReview(configMap({ edit: 'me' })));
  expect(JSON.parse(patchIn(edited))).toEqual([{ op: 'replace', path: '/data/edit', value: 'done' }]);
  expect(await ask('/', admissionReview(configMap({ same: 'yes' })))).toEqual({
    uid: 'the-uid',
    allowed: true,
    warnings: [],
  });
  expect((await ask('/', admissionReview(configMap({ refuse: 'no' })))).status).toEqual({ code: 403, message: 'no' });
});

test('a large integer is a bigint, and keeps its digits', async () => {
  const { ask } = await mutator(({ data, ...object }) => ({ ...object, data, moved: [data[0] + 2n, ...data] }));
  const numbers = '9007199254740993,9007199254740992,-9223372036854775808,"9007199254740993","\\":1e18",1e+30';
  const review = JSON.stringify(admissionReview(configMap('HERE'))).replace('"HERE"', `[${numbers}]`);
  expect(patchIn(await ask('/', review))).toBe(`[{"op":"add","path":"/moved","value":[9007199254740995,${numbers}]}]`);
});

test('a failure on a Secret quotes none of it, and without onError is a process warning', async () => {
  const emitWarning = vi.spyOn(process, 'emitWarning').mockImplementation(admit);
  onTestFinished(() => emitWarning.mockRestore());
  const { send } = await serve(() => ({ '/': validating(Secrets, ({ data }) => JSON.parse(data.password)) }));
  const { text } = await send('/', admissionReview({ ...configMap({ password: 'hunter2' }), kind: 'Secret' }));
  expect(text).toContain('The webhook failed for Secret default/a');
  expect(emitWarning).toHaveBeenCalledOnce();
  expect(text + JSON.stringify(emitWarning.mock.calls)).not.toContain('hunter2');
});

test("a handler's signal aborts when the caller hangs up", async () => {
  const signals = [];
  const { open, errors } = await validator((_object, { signal }) => new Promise(() => signals.push(signal)));
  const { sent, answer } = open('/');
  sent.end(JSON.stringify(admissionReview()));
  await expect.poll(() => signals.map(({ aborted }) => aborted)).toEqual([false]);
  sent.destroy();
  await expect(answer).rejects.toThrow('socket hang up');
  await expect.poll(() => errors.map(({ code }) => code)).toEqual(['CONNECTION']);
  expect(signals[0].aborted).toBe(true);
});

async function startInformers() {
  const server = await startTestServer({ clock: new ManualClock() });
  onTestFinished(() => server.close());
  return { server, informers: new SharedInformerFactory(await server.connect()) };
}

describe('an answer that is not known refuses the request', () => {
  test('though the handler catches the error', async () => {
    const { informers } = await startInformers();
    const cache = informers.informer(ConfigMaps);
    await cache.synced();
    const { ask } = await validator((_object, { read }) => {
      try {
        read(cache).list();
      } catch {
        // It would admit.
      }
    });
    expect((await ask('/', admissionReview())).allowed).toBe(true);
    cache.stop();
    expect((await ask('/', admissionReview())).status).toEqual({
      code: 503,
      message: expect.stringContaining('stopped'),
    });
  });

  test('for a key whose transform has thrown, and for no other, unless the last state will do', async () => {
    const { server, informers } = await startInformers();
    const cache = informers.informer(ConfigMaps, { transform: ({ data }) => JSON.parse(data.json) }).on('error', admit);
    const put = (json) =>
      server.direct.api(ConfigMaps).apply({ metadata: { name: 'rule' }, data: { json } }, { fieldManager: 'test' });
    await cache.caughtUp(await put('"last known"'));
    await cache.caughtUp(await put('{'));
    const verdictOn = async (look) =>
      (await (await validator((_object, { read }) => look(read))).ask('/', admissionReview())).status?.message;
    expect(await verdictOn((read) => read(cache).get('rule'))).toContain('configmaps has no answer (CALLBACK_FAILED)');
    expect(await verdictOn((read) => read(cache).get('other'))).toBeUndefined();
    expect(await verdictOn((read) => read(cache, { stale: true }).get('rule'))).toBe('last known');
  });

  test('if it goes stale while the handler runs', async () => {
    const { server, informers } = await startInformers();
    const cache = informers.informer(ConfigMaps).on('error', admit);
    await cache.synced();
    const { ask } = await validator(async (_object, { read }) => {
      read(cache).list();
      server.failNext(403, { times: Infinity });
      server.dropConnections();
      await new Promise(admit);
    });
    expect((await ask('/', admissionReview())).status).toEqual({
      code: 503,
      message: expect.stringContaining('is stale'),
    });
  });
});

test('a failure after a read of Secrets quotes none of them to whoever made the request', async () => {
  const { informers } = await startInformers();
  await informers.cluster.api(Secrets).create({ metadata: { name: 'a' }, stringData: { password: 'hunter2' } });
  const secrets = informers.informer(Secrets);
  await secrets.synced();
  const choke = ({ read }) => JSON.parse(atob(read(secrets).get('a').data.password));
  const { send, errors } = await serve((options) => ({
    '/validate': validating(ConfigMaps, (_object, context) => choke(context), options),
    '/convert': converting((_object, _version, context) => choke(context), options),
  }));
  const answers = [await send('/validate', admissionReview()), await send('/convert', conversionReview([configMap()]))];
  for (const { text } of answers) expect(text).toMatch(/^(?!.*hunter2).*failed for ConfigMap default\/a/);
  expect(errors.map(({ cause }) => cause.name)).toEqual(['SyntaxError', 'SyntaxError']);
});

test('a handler mounts in Express, and says so if a body parser came first', async () => {
  const handler = validating(ConfigMaps, () => 'no');
  const app = express().use('/first', handler).use(express.json()).use('/last', handler);
  const server = app.listen(0, '127.0.0.1');
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  const init = {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify(admissionReview()),
  };
  const post = async (path) => (await fetch(`http://127.0.0.1:${server.address().port}${path}`, init)).text();
  expect(await post('/first')).toContain('"allowed":false');
  expect(await post('/last')).toContain('before any body parser');
});

test("requests are measured under controller-runtime's names, until the metrics stop", async () => {
  const { informers } = await startInformers();
  using metrics = new Metrics(informers);
  const waiting = [];
  const { send } = await serve(() => ({ '/v': validating(ConfigMaps, () => new Promise((end) => waiting.push(end))) }));
  const scrape = async () =>
    (await metrics.registry.metrics()).match(/(?<=^controller_runtime_webhook_)(?!.*bucket).*/gm);

  const answer = send('/v?timeout=30s', admissionReview());
  await expect.poll(() => waiting).toHaveLength(1);
  expect(await scrape()).toEqual(['requests_in_flight{webhook="/v"} 1']);
  await informers.cluster.clock.advance(2000);
  waiting[0]('a refusal is a 200');
  await answer;
  await send('/v', '{');
  expect(await scrape()).toEqual([
    'requests_total{webhook="/v",code="200"} 1',
    'requests_total{webhook="/v",code="400"} 1',
    'latency_seconds_sum{webhook="/v"} 2',
    'latency_seconds_count{webhook="/v"} 2',
    'requests_in_flight{webhook="/v"} 0',
  ]);
  metrics.stop();
  expect(hasSubscribers('tracing:kube-informers:webhook:start')).toBe(false);
});

test('a wrong argument is refused at once', () => {
  expect(() => validating('pods', admit)).toThrow('resource must be');
  expect(() => mutating(ConfigMaps)).toThrow('mutate must be a function');
  expect(() => validating(ConfigMaps, {})).toThrow('validate must be a function');
  expect(() => validating(ConfigMaps, { scael: admit })).toThrow('Unknown option "scael"');
  expect(() => converting(admit, { timeoutMs: 1 })).toThrow('Unknown option "timeoutMs"');
});
