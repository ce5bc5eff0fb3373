// The deploy example on a real control plane. The package tests run it, in a project that installed the tarball.
import { cp, readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { connect, Deployments, Jobs, Pods, watch, type Cluster, type Pod } from 'kube-informers';
import { expect } from 'vitest';
import { ROOT } from '../package/checkout.js';
import { run } from '../package/install.js';
import { startControlPlane } from '../support/control-plane.js';

const namespace = 'deploy-example';
const WRONG_IMAGE = 'nginx:1.277';

/** Deploys the example's folder, then the same without a file, and then with an image that does not exist. */
export async function expectDeployExample(project: string): Promise<void> {
  const cwd = join(project, 'deploy');
  await cp(join(ROOT, 'examples/deploy'), cwd, { recursive: true });
  await using controlPlane = await startControlPlane({ controllers: true });
  const cluster = await connect({ kubeConfig: controlPlane.kubeConfig });
  const kubelet = playKubelet(cluster);
  const deploy = () => run(['node', 'deploy.mjs', 'k8s'], { cwd, env: { KUBECONFIG: controlPlane.kubeConfig } });
  try {
    expect(await deploy()).toEqual({ stdout: expect.stringMatching(/6 of 6 objects are ready.*\n$/), stderr: '' });
    expect((await cluster.api(Deployments).get('web', { namespace })).status).toMatchObject({ availableReplicas: 2 });
    expect((await cluster.api(Jobs).get('migrate', { namespace })).status).toMatchObject({ succeeded: 1 });

    await rm(join(cwd, 'k8s/features.yaml'));
    await deploy();
    const Features = await cluster.resolve('features.deploy.example.com');
    expect((await cluster.api(Features).list()).items).toEqual([]);

    const app = join(cwd, 'k8s/app.yaml');
    await writeFile(app, (await readFile(app, 'utf8')).replace('nginx:1.27', WRONG_IMAGE));
    const { message } = await deploy().then(expect.unreachable, (error) => error);
    // A wait that ran into its timeout would not say "failed".
    expect(message).toMatch(/exited with 1:.*Deployment deploy-example\/web failed/s);
    expect(message).toContain(`container "web" cannot pull ${WRONG_IMAGE}`);
  } finally {
    await cluster.close();
    await kubelet;
  }
}

/** The control plane has no nodes, so this reports what becomes of each new pod. It ends when the cluster closes. */
async function playKubelet(cluster: Cluster): Promise<void> {
  for await (const { type, object } of watch(cluster, Pods, { namespace })) {
    if (type !== 'ADDED') continue;
    await cluster
      .api(Pods)
      .patch(object.metadata.name, { status: fateOf(object) }, { namespace, subresource: 'status' });
  }
}

function fateOf({ spec }: Pod): object {
  const [{ name, image }] = spec.containers;
  if (spec.restartPolicy === 'Never') return { phase: 'Succeeded' };
  if (image !== WRONG_IMAGE) return { phase: 'Running', conditions: [{ type: 'Ready', status: 'True' }] };
  const message = `Back-off pulling image "${image}": ErrImagePull: rpc error: code = NotFound desc = failed to pull and unpack image "docker.io/library/${image}": not found`;
  const state = { waiting: { reason: 'ImagePullBackOff', message } };
  return { phase: 'Pending', containerStatuses: [{ name, image, imageID: '', ready: false, restartCount: 0, state }] };
}
