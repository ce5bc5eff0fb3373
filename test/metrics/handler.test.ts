import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import express from 'express';
import fastify from 'fastify';
import { ConfigMaps } from 'kube-informers';
import { Metrics, type Handler } from 'kube-informers/metrics';
import { Gauge } from 'prom-client';
import { expect, onTestFinished, test, vi } from 'vitest';
import { reply, startRig, status } from '../support/rig.js';

async function serve(listener: RequestListener) {
  const server = createServer(listener).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return async (path: string, method = 'GET') => {
    const response = await fetch(`http://127.0.0.1:${(server.address() as AddressInfo).port}${path}`, { method });
    return `${response.status} ${await response.text()}`.trim();
  };
}

const mounts: Record<string, (handler: Handler) => RequestListener | Promise<RequestListener>> = {
  'node:http': (handler) => (request, response) => handler(request, response, () => response.end('mine')),
  Express: (handler) =>
    express()
      .use(handler)
      .get('/mine', (_request, response) => void response.send('mine')),
  async Fastify(handler) {
    const app = fastify().addHook('onRequest', (request, reply, done) => handler(request.raw, reply.raw, done));
    await app.get('/mine', () => 'mine').ready();
    return app.routing;
  },
};

test.each(Object.keys(mounts))('mounts on %s, beside its own routes', async (name) => {
  const { informers } = await startRig();
  const get = await serve(await mounts[name]!(new Metrics(informers).handler));
  expect(await get('/healthz')).toBe('200 ok');
  expect(await get('/readyz?verbose')).toBe('200 ok');
  expect(await get('/metrics')).toMatch(/^200 # HELP rest_client_requests_total/);
  expect(await get('/mine')).toBe('200 mine');
});

test('alone, it answers every request', async () => {
  const { informers } = await startRig();
  const get = await serve(new Metrics(informers).handler);
  expect(await get('/metrics', 'HEAD')).toBe('200');
  expect(await get('/metrics', 'POST')).toBe('405 only GET and HEAD');
  expect(await get('//')).toBe('404 not found');
});

test('readiness fails while a cache is unsynced or stale, and liveness does not', async () => {
  const { informers, cluster, answer, heal, cut, clock } = await startRig();
  const get = await serve(new Metrics(informers).handler);
  answer('*', reply(403, status(403, { message: 'the user jane may not' })), Infinity);
  informers.informer(ConfigMaps).on('error', () => {});
  await expect.poll(() => get('/readyz')).toBe('503 configmaps is syncing (FORBIDDEN)');
  heal();
  await expect.poll(() => clock.advance(5000).then(() => get('/readyz'))).toBe('200 ok');
  answer('*', reply(500), Infinity);
  cut();
  await expect
    .poll(() => clock.advance(1000).then(() => get('/readyz')))
    .toBe('503 configmaps is stale (SERVER_ERROR)');
  expect(await get('/healthz')).toBe('200 ok');
  await cluster.close();
  expect(await get('/readyz')).toBe('503 the cluster is closed');
});

test('a metric that throws gives a 500 and a warning', async () => {
  const warn = vi.spyOn(process, 'emitWarning').mockImplementation(() => {});
  onTestFinished(() => warn.mockRestore());
  const { registry, handler } = new Metrics((await startRig()).informers);
  registry.registerMetric(
    new Gauge({ name: 'broken', help: '-', registers: [], collect: () => Promise.reject('oops') }),
  );
  expect(await (await serve(handler))('/metrics')).toBe('500 a metric could not be collected');
  expect(warn).toHaveBeenCalledWith("A metric's collect() failed: oops", expect.anything());
});
