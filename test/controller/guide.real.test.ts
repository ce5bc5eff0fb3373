import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { ConfigMaps, Leases, waitFor } from 'kube-informers';
import { ownedBy } from 'kube-informers/controller';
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
  await applyAll(admin, await readManifests([join(dir, 'crd.yaml')]));
  const Greetings = await admin.resolve('greetings.example.com');
  const greetings = admin.api(Greetings);
  // What version 0.1 has left: a child under the shared manager, and a Lease that was never released.
  const stored = await greetings.create({ metadata: { name: 'stored' }, spec: { who: 'again' } });
  const child = { metadata: ownedBy(stored, { name: 'greeting-stored' }), data: { text: 'old', dropped: '' } };
  await admin.api(ConfigMaps).apply(child, { fieldManager: 'kube-informers' });
  const spec = { holderIdentity: 'gone', leaseDurationSeconds: 1 };
  await admin.api(Leases).create({ metadata: { name: 'greeter' }, spec });
  await applyAll(admin, (await readManifests([join(dir, 'operator.yaml')])).map(redirect), { namespace });
  const kubeConfig = controlPlane.writeKubeConfig({ user: { token }, namespace });
  const command = [process.execPath, ...TSX, join(dir, 'src/main.ts')];
  const operator = workspace.start('env', [...environment, `KUBECONFIG=${kubeConfig}`, 'PORT=0', ...command]);
  await until('the operator to start', () => operator.tail().includes('The controller has started'));

  const greeting = { metadata: { name: 'a' }, spec: { who: 'world' } };
  await expect.poll(() => greetings.create(greeting, { dryRun: true })).toMatchObject({ spec: { from: 'admin' } });
  await greetings.create(greeting);
  await controlPlane.kubectl(['wait', '--for=condition=Ready', 'greeting/a', '-n', namespace, '--timeout=2m']);
  const rename = () => greetings.patch('a', { spec: { who: 'moon' } }, { dryRun: true }).catch(String);
  await expect.poll(rename).toContain('spec.who cannot change');
  await admin.api(ConfigMaps).delete('greeting-a');
  expect((await waitFor(admin, ConfigMaps, 'greeting-a', () => true)).data).toEqual({ text: 'Hello, world' });
  await waitFor(admin, Greetings, 'stored', ({ status }) => status !== undefined);
  expect((await admin.api(ConfigMaps).get('greeting-stored')).data).toEqual({ text: 'Hello, again' });

  operator.child.kill('SIGTERM');
  expect(await operator.exited()).toBe(0);
  expect((await admin.api(Leases).get('greeter')).spec?.holderIdentity).toBe('');
  expect(readFileSync(join(workspace.dir, 'env.log'), 'utf8')).not.toContain('FORBIDDEN');
});
