import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { request as forward } from 'node:https';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { ConfigMaps, connect, Events, Reflector, SharedInformerFactory, Store } from 'kube-informers';
import { ManualClock } from 'kube-informers/testing';
import { describe, it } from 'vitest';
import { startControlPlane } from '../support/control-plane.js';
import { connectReal, controlPlane, freshNamespace, freshResource, userWith } from '../support/real.js';
import { record } from '../support/rig.js';
import { createUser } from '../support/users.js';

const PATIENTLY = { timeout: 60_000 };
const CRDS = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions';

/** An HTTP/1.1 proxy that passes on each response line by line. */
async function startLineProxy(target, { token = target.token, holdsHeaders = false, keeps = () => true } = {}) {
  const watches = new Set();
  const faults = { isDown: false, watchesTrailByMs: 0 };
  const ca = readFileSync(target.caFile);
  const proxy = createServer({ keepAliveTimeout: 0 }, (incoming, response) => {
    if (faults.isDown) return void response.destroy();
    const delayMs = incoming.url.includes('watch=true') ? faults.watchesTrailByMs : 0;
    const later = (action) => (delayMs > 0 ? setTimeout(action, delayMs) : action());
    const headers = { accept: 'application/json', authorization: `Bearer ${token}` };
    const upstream = forward(target.url + incoming.url, { headers, ca, agent: false }, (answer) => {
      response.writeHead(answer.statusCode, { 'content-type': answer.headers['content-type'] });
      if (!holdsHeaders) response.flushHeaders();
      if (incoming.url.includes('watch=true')) watches.add(response);
      createInterface(answer)
        .on('line', (line) => later(() => keeps(line) && !response.writableEnded && response.write(`${line}\n`)))
        .on('error', () => response.destroy())
        .on('close', () => later(() => response.end()));
    });
    upstream.on('error', () => response.destroy()).end();
    response.on('close', () => {
      watches.delete(response);
      upstream.destroy();
    });
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  return {
    kubeConfig: target.writeKubeConfig({ server: `http://127.0.0.1:${proxy.address().port}`, user: {} }),
    faults,
    cut: () => proxy.closeAllConnections(),
    endWatches: () => watches.forEach((watch) => watch.end()),
    [Symbol.dispose]: () => proxy.close().closeAllConnections(),
  };
}

describe.concurrent('on a real server', () => {
  it('a cache is stale while its server has lost etcd, for a user who has few rights', async ({ expect }) => {
    await using server = await startControlPlane();
    const replica = await server.startReplica();
    const { token } = await createUser(replica, [{ resources: ['configmaps'], verbs: ['list', 'watch'] }]);
    using proxy = await startLineProxy(replica, { token });
    const clock = new ManualClock();
    await using cluster = await connect({ kubeConfig: proxy.kubeConfig, clock, maxBackoffMs: 1000 });
    const path = '/api/v1/namespaces/default/configmaps';
    const informer = new SharedInformerFactory(cluster).informer(ConfigMaps, { namespace: 'default' });
    const { events, errors } = record(informer);
    const soon = (read) => expect.poll(() => clock.advance(50).then(read), PATIENTLY);
    await soon(() => informer.status).toMatchObject({ state: 'live', lastError: undefined });
    await server.request('POST', path, { metadata: { name: 'before' } });
    await soon(() => events).toEqual(['add before']);

    replica.etcdProxy.blackHole();
    await server.request('POST', path, { metadata: { name: 'during' } });
    // The server answers from its last check of etcd for a second.
    await expect.poll(() => replica.request('GET', '/livez').catch(() => 'failed'), PATIENTLY).toBe('failed');
    // This spares the test the minute after which the server ends the watch.
    await clock.advance(20_000);
    proxy.endWatches();
    await expect.poll(() => errors[0]?.message, PATIENTLY).toContain('cannot reach its etcd');
    expect([informer.status.state, events]).toEqual(['stale', ['add before']]);

    replica.etcdProxy.heal();
    replica.etcdProxy.reset();
    await soon(() => [informer.status.state, events]).toEqual(['live', ['add before', 'add during']]);
  });

  it.for([
    { kind: ConfigMaps, verbs: ['list', 'watch'], trailMs: 400 },
    { kind: ConfigMaps, verbs: ['list', 'watch'], trailMs: 2500 },
    { kind: Events, verbs: ['list', 'watch'], trailMs: 400 },
    { kind: ConfigMaps, verbs: ['watch'], trailMs: 400 },
  ])(
    'resumed $kind.plural are live only with all that was missed, with $verbs, where bodies trail by $trailMs ms',
    async ({ kind, verbs, trailMs }, { expect }) => {
      const namespace = await freshNamespace();
      // Only a streaming list serves a user who may not list.
      await using own = verbs.includes('list') ? undefined : await startControlPlane({ lists: 'streaming' });
      const server = own ?? controlPlane;
      if (own) await own.request('POST', '/api/v1/namespaces', { metadata: { name: namespace } });
      const create = (plural, name) =>
        server.request('POST', `/api/v1/namespaces/${namespace}/${plural}`, {
          metadata: { name },
          involvedObject: { namespace },
        });
      const { token } = await createUser(server, [{ resources: [kind.plural], verbs }], { namespace });
      using proxy = await startLineProxy(server, { token });
      await using cluster = await connect({ kubeConfig: proxy.kubeConfig, maxBackoffMs: 500 });
      const informer = new SharedInformerFactory(cluster).informer(kind, { namespace }).on('error', () => {});
      await informer.synced();
      const sizesWhenLive = [];
      informer.on('status', ({ state }) => state === 'live' && sizesWhenLive.push(informer.size));

      Object.assign(proxy.faults, { isDown: true, watchesTrailByMs: trailMs });
      proxy.cut();
      await Promise.all(Array.from({ length: 20 }, (_, index) => create(kind.plural, `missed-${index}`)));
      // So the watch never reaches the server's version by itself.
      await create('secrets', 'of-another-kind');
      proxy.faults.isDown = false;
      await expect.poll(() => sizesWhenLive, PATIENTLY).toEqual([20]);
    },
  );

  it.for([ConfigMaps, Events])(
    'quiet $plural stay live behind a proxy that holds headers',
    async (kind, { expect }) => {
      using proxy = await startLineProxy(controlPlane, { holdsHeaders: true });
      await using cluster = await connect({ kubeConfig: proxy.kubeConfig });
      const informer = new SharedInformerFactory(cluster).informer(kind, { namespace: await freshNamespace() });
      await informer.synced();
      proxy.endWatches();
      // Longer than a cache stays live without a watch.
      await sleep(5000);
      // The first bookmark, which would bring the headers, comes after a minute.
      await expect.poll(() => informer.status.state, { timeout: 40_000 }).toBe('live');
    },
  );

  it('quiet caches go live behind a proxy that drops bookmarks and holds headers', async ({ expect }) => {
    const namespace = await freshNamespace();
    using proxy = await startLineProxy(controlPlane, {
      holdsHeaders: true,
      keeps: (line) => !line.includes('"BOOKMARK"'),
    });
    await using cluster = await connect({ kubeConfig: proxy.kubeConfig });
    const informer = new SharedInformerFactory(cluster).informer(Events, { namespace });
    const { events, states, errors } = record(informer);
    await informer.synced({ timeoutMs: 15_000 });
    const event = { metadata: { name: 'a' }, involvedObject: { namespace } };
    await informer.caughtUp(await controlPlane.request('POST', `/api/v1/namespaces/${namespace}/events`, event));
    expect([events, states, errors]).toEqual([['add a'], ['live'], []]);
  });

  it('an optional cache follows its CRD, for a user whose rights come late', async ({ expect }) => {
    const Widgets = await freshResource();
    const crdPath = `${CRDS}/${Widgets.plural}.${Widgets.group}`;
    const { metadata, spec } = await controlPlane.request('GET', crdPath);
    await controlPlane.request('DELETE', crdPath);
    await expect.poll(() => controlPlane.request('GET', crdPath).catch(() => 'gone'), PATIENTLY).toBe('gone');

    const user = await userWith();
    const store = new Store();
    const codes = new Set();
    const options = { optional: true, onError: ({ code }) => codes.add(code) };
    const reflector = new Reflector(await connectReal({ kubeConfig: user.kubeConfig }), Widgets, store, options);
    void reflector.run();
    const soon = () => expect.poll(() => [reflector.status.state, reflector.status.served, store.size], PATIENTLY);
    await expect.poll(() => codes.size, PATIENTLY).toBe(1);
    await soon().toEqual(['syncing', undefined, 0]);
    await user.grant([{ apiGroups: [Widgets.group], resources: ['widgets'], verbs: ['list', 'watch'] }]);
    await soon().toEqual(['live', false, 0]);

    await controlPlane.installCrd({ metadata: { name: metadata.name }, spec });
    await (await connectReal()).api(Widgets).create({ metadata: { name: 'a', namespace: 'default' } });
    await soon().toEqual(['live', true, 1]);
    await controlPlane.request('DELETE', crdPath);
    await soon().toEqual(['live', false, 0]);
    expect([...codes]).toEqual(['FORBIDDEN']);
  });

  it("a cache gets a CRD's new default, which old objects have at their old version", async ({ expect }) => {
    const Widgets = await freshResource();
    const cluster = await connectReal();
    const { metadata } = await cluster.api(Widgets).create({ metadata: { name: 'a' }, spec: {} });
    const informer = new SharedInformerFactory(cluster).informer(Widgets).on('error', () => {});
    await informer.synced();

    const spec = { type: 'object', properties: { replicas: { type: 'integer', default: 3 } } };
    const schema = { openAPIV3Schema: { type: 'object', properties: { spec } } };
    const versions = [{ name: 'v1', served: true, storage: true, schema }];
    await controlPlane.request('PATCH', `${CRDS}/${Widgets.plural}.${Widgets.group}`, { spec: { versions } });
    await expect
      .poll(() => informer.list()[0], PATIENTLY)
      .toMatchObject({ metadata: { resourceVersion: metadata.resourceVersion }, spec: { replicas: 3 } });
  });
});
