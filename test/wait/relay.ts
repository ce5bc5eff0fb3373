import { once } from 'node:events';
import { createServer, request as forward, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { connect } from 'kube-informers';
import type { TestServer } from 'kube-informers/testing';
import { onTestFinished } from 'vitest';

/** Connects to a test server through a relay, which can answer a request itself, and can hold watches back. */
export async function connectThrough(
  server: TestServer,
  answer: (request: IncomingMessage, response: ServerResponse) => boolean = () => false,
) {
  const watches: IncomingMessage[] = [];
  const relay = createServer((request, response) => {
    if (answer(request, response)) return;
    const { method, headers, url } = request;
    const upstream = forward(`${server.url}${url}`, { method, headers, agent: false }, (body) => {
      response.writeHead(body.statusCode!, body.headers).flushHeaders();
      body.on('data', (chunk) => response.write(chunk)).on('close', () => response.end());
      if (url?.includes('watch=')) watches.push(body);
    });
    request.pipe(upstream.on('error', () => response.destroy()));
    response.on('close', () => upstream.destroy());
  });
  await once(relay.listen(0, '127.0.0.1'), 'listening');
  const cluster = await connect({ server: `http://127.0.0.1:${(relay.address() as AddressInfo).port}` });
  onTestFinished(async () => {
    await cluster.close();
    relay.close().closeAllConnections();
  });
  return {
    cluster,
    /** Delays the events of the open watches, until the function that it returns is called. */
    holdWatches() {
      for (const watch of watches) watch.pause();
      return () => watches.forEach((watch) => watch.resume());
    },
  };
}
