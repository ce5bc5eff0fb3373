// Chooses the cluster that an example runs on. A program of your own needs only `await connect()`.
import { parseArgs } from 'node:util';
import { connect, type Cluster } from 'kube-informers';
import { startTestServer, type TestServer, type TestServerOptions } from 'kube-informers/testing';

/** The cluster of an example. Disposing of it closes it, and stops the server if the example started one. */
export interface ExampleCluster extends AsyncDisposable {
  readonly cluster: Cluster;
  /** The namespace to work in: the context's. */
  readonly namespace: string;
  /** The embedded server, if that is what the example runs on. */
  readonly server: TestServer | undefined;
  /** Whether the cluster ends with the example, so that it may be filled with anything. */
  readonly throwaway: boolean;
  /** Aborts on Ctrl-C or SIGTERM. */
  readonly signal: AbortSignal;
}

/**
 * - By default: the embedded server, started with `options`. It plays no rollouts until it is told to.
 * - `--real`: a throwaway kube-apiserver with its controllers, and a stand-in for the kubelet.
 * - `--kubeconfig PATH`: your own cluster.
 */
export async function exampleCluster(options: TestServerOptions = {}): Promise<ExampleCluster> {
  const flags = { real: { type: 'boolean' }, kubeconfig: { type: 'string' } } as const;
  const { real, kubeconfig } = parseArgs({ options: flags, strict: false }).values;
  if (kubeconfig === true || kubeconfig === '') throw new Error('--kubeconfig needs the path of a file');
  if (real && kubeconfig) throw new Error('Give --real or --kubeconfig, not both');

  const interrupted = new AbortController();
  for (const name of ['SIGINT', 'SIGTERM']) process.once(name, () => interrupted.abort());

  const controlPlane = real ? await startRealControlPlane() : undefined;
  const server = real || kubeconfig ? undefined : await startTestServer(options);
  const cluster = await connect({ kubeConfig: (controlPlane ?? server)?.kubeConfig ?? String(kubeconfig) });
  return {
    cluster,
    namespace: cluster.namespace,
    server,
    throwaway: !kubeconfig,
    signal: interrupted.signal,
    async [Symbol.asyncDispose]() {
      await cluster.close();
      await server?.close();
      await controlPlane?.stop();
    },
  };
}

async function startRealControlPlane(): Promise<{ kubeConfig: string; stop(): Promise<void> }> {
  const { startControlPlane } = await import('../../test/support/control-plane.js');
  const { readyEveryPod } = await import('./kubelet.js');
  const controlPlane = await startControlPlane({ controllers: true });
  const kubelet = await connect({ kubeConfig: controlPlane.kubeConfig });
  const running = readyEveryPod(kubelet);
  return {
    kubeConfig: controlPlane.kubeConfig,
    async stop() {
      await kubelet.close();
      await running;
      await controlPlane.stop();
    },
  };
}
