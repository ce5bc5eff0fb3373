import { expect, test } from 'vitest';
import { controlPlane, freshNamespace } from '../support/real.js';
import { start } from './command.js';
import { deployment } from './server.js';

const IMAGE = 'registry.example.com/web:v9';

/** A Deployment in a namespace of its own, with its pods created. */
async function deployed() {
  const namespace = await freshNamespace();
  const manifest = JSON.stringify({ apiVersion: 'apps/v1', kind: 'Deployment', ...deployment('web', IMAGE) });
  const path = `/apis/apps/v1/namespaces/${namespace}/deployments`;
  await controlPlane.request('POST', path, JSON.parse(manifest));
  const podsPath = `/api/v1/namespaces/${namespace}/pods`;
  const pods = async (): Promise<{ metadata: { name: string } }[]> =>
    (await controlPlane.request('GET', podsPath)).items;
  await expect.poll(pods).toHaveLength(2);
  return {
    namespace,
    remove: () => controlPlane.request('DELETE', `${path}/web`),
    wait: (args: string, context = 'admin') =>
      start(
        ['wait', ...args.split(' '), '-n', namespace, '--kubeconfig', controlPlane.kubeConfig, '--context', context],
        {
          stdin: manifest,
        },
      ),
    async actAsKubelet(status: object) {
      for (const { metadata } of await pods()) {
        await controlPlane.request('PATCH', `${podsPath}/${metadata.name}/status`, { status });
      }
    },
  };
}

test('exits with 0 when a rollout ends, and again when its pods are gone', async () => {
  const { wait, actAsKubelet, remove } = await deployed();
  const waits = ['deploy/web', '-f -', 'po -l app=web', 'deployments.apps web --for condition=available'].map((args) =>
    wait(args),
  );
  for (const waiting of waits) await expect.poll(() => waiting.stdout).toContain('waiting');
  await actAsKubelet({ phase: 'Running', conditions: [{ type: 'Ready', status: 'True' }] });
  for (const { ended } of waits) expect(await ended).toMatchObject({ code: 0, stderr: '' });

  const deletion = wait('deploy,po --all --for delete');
  await expect.poll(() => deletion.stdout).toContain('waiting');
  await remove();
  expect(await deletion.ended).toMatchObject({ code: 0, stderr: '' });
});

test('exits with 1 and names the cause, in words and as JSON', async () => {
  const { namespace, wait, actAsKubelet } = await deployed();
  const state = { waiting: { reason: 'ImagePullBackOff' } };
  await actAsKubelet({
    containerStatuses: [{ name: 'app', image: IMAGE, imageID: '', ready: false, restartCount: 0, state }],
  });
  const { code, stdout, stderr } = await wait('deploy/web --timeout 0 -o json').ended;
  expect(code).toBe(1);
  expect(stderr).toMatch(`error: Deployment ${namespace}/web is not ready`);
  expect(stderr).toContain(`\n  2 pods: container "app" cannot pull ${IMAGE} (ImagePullBackOff)\n`);
  expect(JSON.parse(stdout)).toMatchObject({
    ok: false,
    code: 'TIMEOUT',
    objects: [{ causes: [{ code: 'IMAGE_PULL' }] }],
  });
});

test('exits with 1 at once for a deleted object or a missing right, and with 2 for an unknown kind', async () => {
  const { wait, remove } = await deployed();
  const waiting = wait('deploy/web');
  await expect.poll(() => waiting.stdout).toContain('waiting');
  await remove();
  expect(await waiting.ended).toMatchObject({ code: 1, stderr: expect.stringContaining('deleted') });
  expect(await wait('deploy/web', 'nobody').ended).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('forbidden'),
  });
  expect((await wait('deplyo/web').ended).code).toBe(2);
});

test('a category waits for its first match, and then for that to be ready', async () => {
  const { namespace, wait, actAsKubelet } = await deployed();
  const waiting = wait('all -l stage=live');
  await expect.poll(() => waiting.stdout).toContain(`services matching stage=live in ${namespace}: nothing matches`);
  const metadata = { labels: { stage: 'live' } };
  await controlPlane.request('PATCH', `/apis/apps/v1/namespaces/${namespace}/deployments/web`, { metadata });
  await expect.poll(() => waiting.stdout).toContain(`waiting  Deployment ${namespace}/web`);
  await actAsKubelet({ phase: 'Running', conditions: [{ type: 'Ready', status: 'True' }] });
  const { code, stdout } = await waiting.ended;
  expect(code).toBe(0);
  expect(stdout.slice(stdout.indexOf('Deployment '))).not.toContain('services');
});
