import { existsSync } from 'node:fs';
import { ConfigMaps, connect, defineResource, Pods, SharedInformerFactory, type AnyObject } from 'kube-informers';
import { ManualClock, startTestServer } from 'kube-informers/testing';
import { expect, onTestFinished, test, vi } from 'vitest';
import { selfSigned } from './certificate.js';
import { ANY_CONTENT, install, named, widgetCrd } from './contract/fixtures.js';
import { namesIn, Wire } from './wire.js';

const widget = { group: 'example.com', version: 'v1', kind: 'Widget', plural: 'widgets', namespaced: true };
const Widgets = defineResource<AnyObject>(widget);

test('it serves the namespaces and resources that it is started with, on loopback', async () => {
  await using server = await startTestServer({ namespaces: ['team'], resources: [Widgets, Pods] });
  expect(server.url).toMatch(/^http:\/\/127\.0\.0\.1:\d+$/);
  await using cluster = await connect({ kubeConfig: server.kubeConfig });
  expect(await cluster.resolve('widget')).toMatchObject(widget);
  await cluster.api(Widgets).create(named('a', { namespace: 'team' }));
  const options = { namespace: 'team', subresource: 'status' };
  expect(await cluster.api(Widgets).patch('a', { status: { n: 1 } }, options)).toMatchObject({ status: { n: 1 } });
});

test('a cache that connects by the kubeconfig lists and then watches, and failNext() meets its list', async () => {
  await using server = await startTestServer();
  await using cluster = await connect({ kubeConfig: server.kubeConfig });
  using informers = new SharedInformerFactory(cluster);
  server.failNext(400);
  const refused = informers.informer(Pods).on('error', () => {});
  await expect(refused.synced()).rejects.toMatchObject({ code: 'BAD_REQUEST' });
  await informers.informer(ConfigMaps).synced();
  await expect
    .poll(() => server.requests({ resource: ConfigMaps }))
    .toMatchObject([{ verb: 'list' }, { verb: 'watch' }]);
});

// Not in the contract, since Kubernetes 1.29 has no such thing.
test("a CRD's selectable fields can be selected by", async () => {
  await using server = await startTestServer();
  const api = new Wire(server);
  const selectableFields = [{ jsonPath: '.spec.colour' }];
  const crd = widgetCrd({
    versions: [{ name: 'v1', served: true, storage: true, schema: ANY_CONTENT, selectableFields }],
  });
  await install(api, crd);
  const apiVersion = `${crd.spec.group}/v1`;
  const path = `/apis/${apiVersion}/namespaces/default/widgets`;
  for (const colour of ['red', 'blue'])
    await api.post(path, named(colour, {}, { apiVersion, kind: 'Widget', spec: { colour } }));
  expect(namesIn(await api.get(`${path}?fieldSelector=spec.colour=red`))).toEqual(['red']);
});

test.for([
  [{}, { size: 1 }],
  [{ schemas: false }, { stray: true }],
])('with %j, an object of a CRD that it is started with is stored as %j', async ([options, stored]) => {
  const spec = { type: 'object', properties: { size: { type: 'integer', default: 1 } } };
  const schema = { openAPIV3Schema: { type: 'object', properties: { spec } } };
  const crd = widgetCrd({ group: 'example.com', versions: [{ name: 'v1', served: true, storage: true, schema }] });
  const crds = [{ ...crd, ...named('widgets.example.com') }];
  await using server = await startTestServer({ crds, resources: [Widgets], ...options });
  expect((await server.direct.api(Widgets).create(named('a', {}, { spec: { stray: true } }))).spec).toEqual(stored);
});

test.for([
  [{ type: 'string', pattern: '(?=ahead)' }, /openAPIV3Schema.*\(\?=/],
  [{ type: 'text' }, /openAPIV3Schema.*text/],
])('it does not start with a CRD that has the schema %j', async ([spec, problem]) => {
  const schema = { openAPIV3Schema: { type: 'object', properties: { spec } } };
  const crds = [widgetCrd({ versions: [{ name: 'v1', served: true, storage: true, schema }] })];
  await expect(startTestServer({ crds })).rejects.toMatchObject({
    code: 'INVALID',
    message: expect.stringMatching(problem),
  });
});

test('it starts with a CRD whose limit is a bigint, as readManifests gives it', async () => {
  const spec = { type: 'integer', minimum: 0, maximum: 9223372036854775807n };
  const schema = { openAPIV3Schema: { type: 'object', properties: { spec } } };
  const crd = widgetCrd({ group: 'example.com', versions: [{ name: 'v1', served: true, storage: true, schema }] });
  await using server = await startTestServer({ crds: [{ ...crd, ...named('widgets.example.com') }] });
  const create = (spec: number) => server.direct.api(Widgets).create(named('a', {}, { spec }));
  await expect(create(1e20)).rejects.toMatchObject({ code: 'INVALID' });
  expect((await create(1)).spec).toBe(1);
});

test('two servers share nothing', async () => {
  await using one = await startTestServer();
  await using two = await startTestServer();
  await one.direct.api(ConfigMaps).create(named('a'));
  expect((await two.direct.api(ConfigMaps).list()).items).toEqual([]);
});

test('closing ends its clusters, watches and timers, removes its kubeconfig, and can be repeated', async () => {
  const clock = new ManualClock();
  const server = await startTestServer({ clock });
  const informer = new SharedInformerFactory(await server.connect()).informer(Pods);
  await informer.synced();
  server.goSilent();
  await server.close();
  await server.close();
  await clock.advance(0);
  expect([informer.status.state, server.openWatches, server.openConnections]).toEqual(['stopped', 0, 0]);
  expect([clock.pendingTimers, existsSync(server.kubeConfig)]).toEqual([0, false]);
  await expect(server.connect()).rejects.toMatchObject({ code: 'STOPPED' });
});

test.for([
  [true, ['BOOKMARK', 'BOOKMARK', 'BOOKMARK']],
  [false, []],
] as const)('with bookmarks: %s, a watch of 150 s on its clock brings %j', async ([bookmarks, types]) => {
  const clock = new ManualClock();
  await using server = await startTestServer({ clock, bookmarks });
  using watch = await new Wire(server).watch('/api/v1/pods', 'allowWatchBookmarks=true&timeoutSeconds=150');
  await clock.advance(150_000);
  expect((await watch.take()).map(({ type }) => type)).toEqual(types);
});

test('objects are stamped by its clock', async () => {
  await using server = await startTestServer({ clock: new ManualClock(new Date('2040-02-03T04:05:06.789Z')) });
  const { metadata } = await server.direct.api(ConfigMaps).create(named('a'));
  expect(metadata.creationTimestamp).toBe('2040-02-03T04:05:06Z');
});

test('with TLS, watches share an HTTP/2 connection', async () => {
  await using server = await startTestServer({ tls: await selfSigned() });
  const informers = new SharedInformerFactory(await server.connect());
  for (let n = 0; n < 6; n++) await informers.informer(Pods, { labelSelector: `n=${n}` }).synced();
  expect(server.openConnections).toBe(1);
});

test('it stores an object nested 10,000 deep', async () => {
  await using server = await startTestServer({ resources: [Widgets] });
  const spec = `${'{"a":'.repeat(10_000)}1${'}'.repeat(10_000)}`;
  const body = `{"apiVersion":"example.com/v1","kind":"Widget","metadata":{"name":"deep"},"spec":${spec}}`;
  await new Wire(server).post('/apis/example.com/v1/namespaces/default/widgets', body);
  let node = (await server.direct.api(Widgets).patch('deep', { metadata: { labels: { a: 'b' } } })).spec;
  let depth = 0;
  for (; typeof node === 'object'; depth++) node = (node as { a: unknown }).a;
  expect(depth).toBe(10_000);
});

test.for([
  ['', 'KUBEBUILDER_ASSETS names no folder'],
  [import.meta.dirname, 'has no etcd, kube-apiserver'],
])('without its binaries, a real server says how to get them', async ([assets, problem]) => {
  vi.stubEnv('KUBEBUILDER_ASSETS', assets);
  onTestFinished(() => void vi.unstubAllEnvs());
  await expect(startTestServer({ real: true })).rejects.toMatchObject({
    code: 'INVALID_CONFIG',
    message: expect.stringMatching(new RegExp(`${problem}.*setup-envtest`, 's')),
  });
});

test.for([
  [{ port: 80 }, 'port'],
  [{ clock: Date }, 'clock'],
  [{ namespaces: ['Team'] }, 'namespaces'],
  [{ resources: ['widgets'] }, 'resource'],
  [{ resources: [Widgets, defineResource({ ...widget, version: 'v2' })] }, 'one version of each kind'],
  [{ resources: [defineResource({ ...widget, group: '' })] }, 'outside the core group'],
  [{ crds: [{ kind: 'Namespace', metadata: { name: 'a' } }] }, 'CustomResourceDefinitions'],
  [{ real: 'yes' }, 'real'],
  [{ real: { flag: [] } }, 'Unknown option "flag"'],
  [{ real: true, bookmarks: false }, 'The option bookmarks needs the embedded server'],
  [{ tls: { key: 'x', cert: 'y' } }, 'PEM key'],
] as const)('it does not start with %j', async ([options, problem]) => {
  await expect(startTestServer(options as object)).rejects.toMatchObject({
    code: 'INVALID_ARGUMENT',
    message: expect.stringContaining(problem),
  });
});
