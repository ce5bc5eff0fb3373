// The examples use fixed names and watch every namespace, so they get a control plane of their own.
import { execFile } from 'node:child_process';
import { mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { Deployments, Leases, Pods, SharedInformerFactory, waitFor } from 'kube-informers';
import { findCondition } from 'kube-informers/controller';
import { applyAll, readManifests } from 'kube-informers/manifests';
import { afterAll, expect, test } from 'vitest';
import { Foos } from '../../examples/foo-operator/generated/foos.v1.example.com.js';
import { startControlPlane } from '../support/control-plane.js';
import { connectReal } from '../support/real.js';
import { until } from '../support/until.js';
import { Workspace } from '../support/workspace.js';
import { prepareWebhooks } from './webhook-setup.js';

const FOO = 'examples/foo-operator';
const ACCOUNT = 'system:serviceaccount:foo-system:foo-operator';
const TSX = ['--import', 'tsx'];

const workspace = new Workspace(join(tmpdir(), 'kube-informers-'));
const [auditPolicy, auditLog] = [join(workspace.dir, 'policy.json'), join(workspace.dir, 'audit.log')];
const rules = [{ level: 'Metadata', users: [ACCOUNT], omitStages: ['RequestReceived'] }];
writeFileSync(auditPolicy, JSON.stringify({ apiVersion: 'audit.k8s.io/v1', kind: 'Policy', rules }));
const controlPlane = await startControlPlane({
  flags: [
    `--audit-policy-file=${auditPolicy}`,
    `--audit-log-path=${auditLog}`,
    // Each Foo has a Service.
    '--service-cluster-ip-range=10.0.0.0/16',
    '--enable-admission-plugins=OwnerReferencesPermissionEnforcement',
  ],
});
afterAll(() => workspace.close().then(() => controlPlane.stop()));
const admin = await connectReal({ kubeConfig: controlPlane.kubeConfig });

test('the pod controller logs the life of a pod, and ends on SIGTERM', async () => {
  const args = [...TSX, 'examples/pod-controller/main.ts', '--kubeconfig', controlPlane.kubeConfig];
  const program = workspace.start(process.execPath, args);
  const logs = (stage: string) => until(stage, () => program.tail().endsWith(`default/web: ${stage}`));
  const pods = admin.api(Pods);
  await pods.create({ metadata: { name: 'web' }, spec: { nodeName: 'n', containers: [{ name: 'c', image: 'i' }] } });
  await logs('Pending');
  await pods.patch('web', { status: { phase: 'Running' } }, { subresource: 'status' });
  await logs('Running');
  await pods.delete('web');
  await logs('Terminating');
  await pods.delete('web', { gracePeriodSeconds: 0 });
  await logs('Deleted');
  program.child.kill('SIGTERM');
  expect(await program.exited()).toBe(0);
});

test("the Foo operator's types are those of its CRD", async () => {
  const args = ['src/cli/main.ts', 'codegen', `${FOO}/manifests/crd.yaml`, '--out', `${FOO}/generated`, '--check'];
  await expect(promisify(execFile)(process.execPath, [...TSX, ...args])).resolves.toBeDefined();
});

test(
  'the Foo operator brings 500 Foos to rest, with its webhooks and the rights in its manifests',
  { timeout: 400_000 },
  async () => {
    const webhooks = await prepareWebhooks(mkdtempSync(join(workspace.dir, 'tls-')));
    await applyAll(admin, (await readManifests([`${FOO}/manifests`])).map(webhooks.redirect));
    const token = (await controlPlane.kubectl(['create', 'token', 'foo-operator', '-n', 'foo-system'])).trim();
    const kubeConfig = controlPlane.writeKubeConfig({ user: { token }, namespace: 'foo-system' });
    const environment = [`KUBECONFIG=${kubeConfig}`, 'PORT=0', ...webhooks.environment];
    const operator = workspace.start('env', [...environment, process.execPath, ...TSX, `${FOO}/operator.ts`]);
    await until('the operator to start', () => operator.tail().includes('The controller has started'));
    const port = /port: (\d+)/.exec(readFileSync(join(workspace.dir, 'env.log'), 'utf8'))?.[1];

    const tryImage = (image: string) =>
      admin
        .api(Foos)
        .create({ metadata: { name: 'try' }, spec: { image } }, { dryRun: true })
        .catch(String);
    await expect.poll(() => tryImage('one:latest')).toContain('spec.image must name a version');
    await expect
      .poll(() => tryImage('one:1'))
      .toMatchObject({ metadata: { annotations: { 'example.com/contact': 'admin' } } });

    using informers = new SharedInformerFactory(admin);
    const [foos, deployments] = [informers.informer(Foos), informers.informer(Deployments, { namespace: 'default' })];
    await Promise.all([foos.synced(), deployments.synced()]);
    const create = (index: number) =>
      admin.api(Foos).create({ metadata: { name: `f${index}` }, spec: { image: 'one' } });
    for (let from = 0; from < 500; from += 50)
      await Promise.all(Array.from({ length: 50 }, (_, i) => create(from + i)));
    const described = () => foos.list().filter((foo) => findCondition(foo, 'Ready')?.observedGeneration === 1);
    await until('500 Foos to converge', () => described().length === 500 && deployments.size === 500);

    // This control plane has no Deployment controller, so the test reports the rollout.
    const status = { observedGeneration: 1, replicas: 1, updatedReplicas: 1, readyReplicas: 1, availableReplicas: 1 };
    await admin.api(Deployments).patch('f0', { status }, { subresource: 'status' });
    await controlPlane.kubectl(['wait', '--for=condition=Ready', 'foo/f0', '--timeout=2m']);

    const { uid } = deployments.get('f0')!.metadata;
    await admin.api(Deployments).delete('f0');
    await waitFor(admin, Deployments, 'f0', ({ metadata }) => metadata.uid !== uid);
    await waitFor(admin, Foos, 'f0', (foo) => findCondition(foo, 'Ready')?.status === 'False');

    const get = (path: string) => fetch(`http://127.0.0.1:${port}${path}`).then((response) => response.text());
    expect(await get('/readyz')).toBe('ok\n');
    expect(await get('/metrics')).toContain('leader_election_master_status{name="foo-operator"} 1');
    await until('it to rest', async () =>
      (await get('/metrics')).includes('active_workers{controller="foo-operator"} 0'),
    );

    operator.child.kill('SIGTERM');
    expect(await operator.exited()).toBe(0);
    expect((await admin.api(Leases).get('foo-operator', { namespace: 'foo-system' })).spec?.holderIdentity).toBe('');

    const requests = readFileSync(auditLog, 'utf8')
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
    expect(requests.filter(({ responseStatus }) => responseStatus?.code === 403)).toEqual([]);
  },
);
