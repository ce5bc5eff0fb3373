// An HTTP service over two clusters: it answers from derived caches, fails its readiness probe when stale, and serves a
// live page of rollouts. Given a cluster of your own, it only reads from that one.
//
//   npx tsx examples/service/main.ts [--port 8080] [--all-namespaces] [--real | --kubeconfig PATH]
import { once } from 'node:events';
import { parseArgs } from 'node:util';
import { ClusterSet } from 'kube-informers';
import { exampleCluster } from '../support/cluster.js';
import { playDemo } from './demo.js';
import { startService } from './service.js';

async function main(): Promise<void> {
  const { values: flags } = parseArgs({
    options: {
      port: { type: 'string', default: '8080' },
      'all-namespaces': { type: 'boolean' },
      real: { type: 'boolean' },
      kubeconfig: { type: 'string' },
    },
  });
  if (!/^\d+$/.test(flags.port) || Number(flags.port) > 65_535) throw new Error('--port must be from 0 to 65535');

  await using east = await exampleCluster();
  const { namespace, throwaway, signal } = east;
  await using west = throwaway ? await exampleCluster() : undefined;
  const clusters = new ClusterSet().add(west ? 'east' : 'cluster', east.cluster);
  if (west) clusters.add('west', west.cluster);
  await using service = await startService(clusters, {
    port: Number(flags.port),
    namespace: flags['all-namespaces'] ? undefined : namespace,
    onError: (error) => console.error(error.message),
  });
  console.log(`The live page is at ${service.url}. Ctrl-C stops it. From another terminal, try:`);
  for (const path of ['readyz', 'pods?node=node-a', `pods?owner=${namespace}/Deployment/web`]) {
    console.log(`  curl '${service.url}/${path}'`);
  }

  try {
    if (west) await Promise.all([playDemo(east, { flaky: false }), playDemo(west, { flaky: true })]);
    else if (!signal.aborted) await once(signal, 'abort');
  } catch (error) {
    if (!signal.aborted) throw error;
  }
}

await main().catch((error: NodeJS.ErrnoException) => {
  console.error(error.code === 'EADDRINUSE' ? `${error.message}. Choose another with --port` : error.message);
  process.exitCode = 1;
});
