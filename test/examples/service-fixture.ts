import { startTestServer, type TestServer } from 'kube-informers/testing';
import { onTestFinished } from 'vitest';
import { startService } from '../../examples/service/service.js';

/** An embedded server that ends with the test. */
export async function testServer(): Promise<TestServer> {
  const server = await startTestServer();
  onTestFinished(() => server.close());
  return server;
}

/** The example's service on `server`. It ends with the test, if not before. */
export async function serve(server: TestServer, port = 0) {
  const service = await startService(await server.connect(), { port, onError: () => undefined });
  let stopping: Promise<void> | undefined;
  const stop = () => (stopping ??= service[Symbol.asyncDispose]());
  onTestFinished(stop);
  return { url: service.url, stop };
}
