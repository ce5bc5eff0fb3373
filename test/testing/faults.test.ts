import { ConfigMaps, Pods, Secrets, SharedInformerFactory } from 'kube-informers';
import { ManualClock, startTestServer } from 'kube-informers/testing';
import { describe, expect, test } from 'vitest';
import { selfSigned } from './certificate.js';
import { named } from './contract/fixtures.js';
import { brief, Wire } from './wire.js';

const CONFIG_MAPS = '/api/v1/namespaces/default/configmaps';
const SECRETS = '/api/v1/namespaces/default/secrets';
const tls = await selfSigned();

describe('failNext', () => {
  test('fails one request with a Status, and leaves it undone', async () => {
    await using server = await startTestServer();
    const api = new Wire(server);
    server.failNext(503, { message: 'down for a moment' });
    await expect(api.post(CONFIG_MAPS, named('a'))).rejects.toMatchObject({
      code: 503,
      kind: 'Status',
      reason: 'ServiceUnavailable',
      message: 'down for a moment',
    });
    expect((await api.get(CONFIG_MAPS)).items).toEqual([]);
  });

  test('fails only what matches, as often as it is told, in the order of the calls', async () => {
    await using server = await startTestServer();
    const api = new Wire(server);
    const codeOf = (call: Promise<unknown>) =>
      call.then(
        () => 200,
        ({ code }) => code,
      );
    server.failNext(500, { verb: 'list', resource: ConfigMaps, times: 2 });
    server.failNext(403, { resource: 'configmaps', verb: 'list' });
    expect(await codeOf(api.get(SECRETS))).toBe(200);
    expect(await codeOf(api.post(CONFIG_MAPS, named('a')))).toBe(200);
    const codes = [];
    for (let n = 0; n < 4; n++) codes.push(await codeOf(api.get(CONFIG_MAPS)));
    expect(codes).toEqual([500, 500, 403, 200]);
  });

  test('sends Retry-After in whole seconds', async () => {
    await using server = await startTestServer();
    server.failNext(429, { retryAfterMs: 1_200 });
    await expect(new Wire(server).get(CONFIG_MAPS)).rejects.toMatchObject({ headers: { 'retry-after': '2' } });
  });

  test('lasts until heal() if it has no end, and spares the direct cluster', async () => {
    await using server = await startTestServer();
    const configMaps = (await server.connect()).api(ConfigMaps);
    server.failNext(500, { times: Infinity });
    await server.direct.api(ConfigMaps).create(named('a'));
    for (let n = 0; n < 3; n++) await expect(configMaps.get('a')).rejects.toMatchObject({ statusCode: 500 });
    server.heal();
    expect((await configMaps.get('a')).metadata.name).toBe('a');
  });

  test.for([
    [200, {}, 'statusCode'],
    [500.5, {}, 'statusCode'],
    [500, { times: 0 }, 'times'],
    [500, { verb: 'GET' }, 'verb'],
    [500, { resource: 7 }, 'resource'],
    [500, { retryAfterMs: -1 }, 'retryAfterMs'],
    [500, { count: 2 }, 'count'],
  ] as const)('refuses %s with %j', async ([statusCode, options, culprit]) => {
    await using server = await startTestServer();
    expect(() => server.failNext(statusCode, options as object)).toThrow(culprit);
  });
});

describe('corruptNextFrame', () => {
  test('cuts one event of that resource in half, and the watch goes on', async () => {
    await using server = await startTestServer();
    const api = new Wire(server);
    using configMaps = await api.watch(CONFIG_MAPS);
    using secrets = await api.watch(SECRETS);
    server.corruptNextFrame({ resource: ConfigMaps });
    await api.post(SECRETS, named('whole'));
    for (const name of ['cut', 'next']) await api.post(CONFIG_MAPS, named(name));
    expect(brief(await secrets.take(1))).toEqual(['ADDED whole']);
    const [line] = await configMaps.takeLines(1);
    expect(line).toMatch(/^\{"type":"ADDED"/);
    expect(() => JSON.parse(line!)).toThrow(SyntaxError);
    expect(brief(await configMaps.take(1))).toEqual(['ADDED next']);
  });

  test('is cancelled by heal()', async () => {
    await using server = await startTestServer();
    const api = new Wire(server);
    await api.post(CONFIG_MAPS, named('a'));
    server.corruptNextFrame();
    server.heal();
    using watch = await api.watch(CONFIG_MAPS);
    expect(brief(await watch.take(1))).toEqual(['ADDED a']);
  });
});

describe.for([
  { protocol: 'HTTP/1.1', tls: undefined, noticedWithinMs: 90_000 },
  { protocol: 'HTTP/2', tls, noticedWithinMs: 15_000 },
])('over $protocol', ({ tls, noticedWithinMs }) => {
  async function watching() {
    const clock = new ManualClock();
    const server = await startTestServer({ clock, tls });
    const informer = new SharedInformerFactory(await server.connect()).informer(ConfigMaps);
    const errors: string[] = [];
    await informer.on('error', ({ code }) => errors.push(code)).synced();
    const create = (name: string) => server.direct.api(ConfigMaps).create(named(name));
    return { clock, server, informer, errors, create, [Symbol.asyncDispose]: () => server.close() };
  }

  test('dropConnections cuts a watch, which can be resumed', async () => {
    await using rig = await watching();
    const { clock, server, informer, errors, create } = rig;
    expect([server.openConnections, server.openWatches]).toEqual([1, 1]);
    server.dropConnections();
    await create('a');
    await clock.advance(0);
    expect([server.openConnections, server.openWatches, informer.size, errors]).toEqual([0, 0, 0, ['CONNECTION']]);
    await clock.advance(1_000);
    expect([informer.size, informer.status]).toMatchObject([1, { state: 'live', relists: 0 }]);
  });

  test('expireHistory makes a broken watch relist, even if nothing was written', async () => {
    await using rig = await watching();
    const { clock, server, informer } = rig;
    server.expireHistory();
    server.dropConnections();
    await clock.advance(5_000);
    expect(informer.status).toMatchObject({ state: 'live', relists: 1 });
  });

  test('goSilent lets nothing through and closes nothing, until heal() frees new connections', async () => {
    await using rig = await watching();
    const { clock, server, informer, errors, create } = rig;
    const requests = server.requests().length;
    server.goSilent();
    await create('a');
    await clock.advance(1_000);
    expect([informer.size, informer.status.state, server.openConnections]).toEqual([0, 'live', 1]);
    await clock.advance(noticedWithinMs);
    expect([informer.size, informer.status.state, errors[0]]).toEqual([0, 'stale', 'STALLED']);
    expect(server.requests()).toHaveLength(requests);
    server.heal();
    await clock.advance(150_000);
    expect([informer.size, informer.status.state]).toEqual([1, 'live']);
  });

  test('a connection that fell silent stays so after heal()', async () => {
    await using rig = await watching();
    const { clock, server, informer, create } = rig;
    server.goSilent();
    server.heal();
    await create('a');
    await clock.advance(1_000);
    expect(informer.size).toBe(0);
  });
});

test('requests() tells what was asked and when, failures included and direct calls left out', async () => {
  const clock = new ManualClock();
  await using server = await startTestServer({ clock });
  const cluster = await server.connect();
  await server.direct.api(Secrets).list();
  await cluster.api(ConfigMaps).list({ labelSelector: 'a=b' });
  await clock.advance(250);
  server.failNext(500);
  await expect(cluster.api(Pods).get('web', { subresource: 'status' })).rejects.toThrow();
  expect(server.requests()).toMatchObject([
    { verb: 'list', resource: 'configmaps', apiVersion: 'v1', query: { labelSelector: 'a=b' }, atMs: 0 },
    { verb: 'get', resource: 'pods', namespace: 'default', name: 'web', subresource: 'status', atMs: 250 },
  ]);
  expect(server.requests({ resource: Pods }).map(({ path }) => path)).toEqual([
    '/api/v1/namespaces/default/pods/web/status',
  ]);
  expect(server.requests({ verb: 'watch' })).toEqual([]);
});
