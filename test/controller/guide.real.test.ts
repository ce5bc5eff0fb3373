import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { ConfigMaps, Leases, waitFor } from 'kube-informers';
import { applyAll, readManifests } from 'kube-informers/manifests';
import { expect, test } from 'vitest';
import { connectReal, controlPlane, freshNamespace, userWith } from '../support/real.js';
import { until } from '../support/until.js';
import { Workspace } from '../support/workspace.js';
import { createGuideProject } from './guide.js';
import { prepareWebhooks } from './webhook-setup.js';

const TSX = ['--import', createRequire(import.meta.url).resolve('tsx')];

test("the guide's tests pass, and its process runs with its webhooks under the role that they write", async () => {
  const dir = await createGuideProject();
  const env = { ...process.env, KUBEBUILDER_ASSETS: controlPlane.bin, TSX_TSCONFIG_PATH: resolve('tsconfig.json') };
  // The file is run by itself, since `--test` would put another process between its failure and this report.
  const { stdout, stderr } = await promisify(execFile)(process.execPath, [...TSX, 'src/operator.test.ts'], {
    cwd: dir,
    env,
  }).catch((failure) => ({
    stdout: `failed: ${failure.code ?? failure.signal}`,
    stderr: failure.stdout + failure.stderr,
  }));
  expect(stdout, stderr).toMatch(/ pass 2$/m);

  const namespace = await freshNamespace();
  const admin = await connectReal({ kubeConfig: controlPlane.writeKubeConfig({ namespace }) });
  const { token } = await userWith(JSON.parse(readFileSync(join(dir, 'role.json'), 'utf8')).rules);
  await using workspace = new Workspace(join(tmpdir(), 'kube-informers-'));
  const { environment, redirect } = await prepareWebhooks(workspace.dir);
  const manifests = await readManifests([join(dir, 'crd.yaml'), join(dir, 'operator.yaml')]);
  await applyAll(admin, manifests.map(redirect), { namespace });
  const kubeConfig = controlPlane.writeKubeConfig({ user: { token }, namespace });
  const command = [process.execPath, ...TSX, join(dir, 'src/main.ts')];
  const operator = workspace.start('env', [...environment, `KUBECONFIG=${kubeConfig}`, 'PORT=0', ...command]);
  await until('the operator to start', () => operator.tail().includes('The controller has started'));

  const Greetings = await admin.resolve('greetings.example.com');
  const greetings = admin.api(Greetings);
  const greeting = { metadata: { name: 'a' }, spec: { who: 'world' } };
  await expect.poll(() => greetings.create(greeting, { dryRun: true })).toMatchObject({ spec: { from: 'admin' } });
  await greetings.create(greeting);
  await controlPlane.kubectl(['wait', '--for=condition=Ready', 'greeting/a', '-n', namespace, '--timeout=2m']);
  const rename = () => greetings.patch('a', { spec: { who: 'moon' } }, { dryRun: true }).catch(String);
  await expect.poll(rename).toContain('spec.who cannot change');
  await admin.api(ConfigMaps).delete('greeting-a');
  expect((await waitFor(admin, ConfigMaps, 'greeting-a', () => true)).data).toEqual({ text: 'Hello, world' });

  operator.child.kill('SIGTERM');
  expect(await operator.exited()).toBe(0);
  expect((await admin.api(Leases).get('greeter')).spec?.holderIdentity).toBe('');
  expect(readFileSync(join(workspace.dir, 'env.log'), 'utf8')).not.toContain('FORBIDDEN');
});
