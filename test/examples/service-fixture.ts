import { ClusterSet } from 'kube-informers';
import { startTestServer, type TestServer } from 'kube-informers/testing';
import { onTestFinished } from 'vitest';
import { startService } from '../../examples/service/service.js';

/** An embedded server that ends with the test. */
export async function testServer(): Promise<TestServer> {
  const server = await startTestServer();
  onTestFinished(() => server.close());
  return server;
}

/** The example's service on `server`, and on any further one. It ends with the test, if not before. */
export async function serve(server: TestServer, port = 0, west?: TestServer) {
  const clusters = new ClusterSet().add('east', await server.connect());
  if (west) clusters.add('west', await west.connect());
  const service = await startService(clusters, { port, onError: () => undefined });
  let stopping: Promise<void> | undefined;
  const stop = () => (stopping ??= service[Symbol.asyncDispose]());
  onTestFinished(stop);
  return { url: service.url, stop };
}
