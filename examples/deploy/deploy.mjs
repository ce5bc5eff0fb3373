// Applies a folder to the cluster that kubectl would use, and waits until all of it is ready: node deploy.mjs k8s/
import { connect, waitForAll } from 'kube-informers';
import { applyAll, readManifests } from 'kube-informers/manifests';

try {
  const cluster = await connect();
  const applied = await applyAll(cluster, await readManifests(process.argv.slice(2)), { fieldManager: 'deploy' });
  await waitForAll(cluster, applied, 'ready', { failOn: true, onProgress: ({ message }) => console.log(message) });
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
}
