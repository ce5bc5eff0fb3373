import { fileURLToPath } from 'node:url';
import {
  ConfigMaps,
  Deployments,
  Ingresses,
  Jobs,
  SharedInformerFactory,
  waitFor,
  waitForDeletion,
} from 'kube-informers';
import { findCondition, runAsLeader } from 'kube-informers/controller';
import { readManifests } from 'kube-informers/manifests';
import { startTestServer, type RbacRule, type TestServer } from 'kube-informers/testing';
import { expect, test } from 'vitest';
import { fooController } from './controller.js';
import { Foos } from './generated/foos.v1.example.com.js';

const manifests = (file: string) => readManifests([fileURLToPath(new URL(`manifests/${file}`, import.meta.url))]);
const crds = await manifests('crd.yaml');
const rules = (await manifests('rbac.yaml')).flatMap((object) => (object.rules ?? []) as RbacRule[]);

/** Runs the operator, rolls a Foo out, and then takes away its host and its file. */
async function rollOut(server: TestServer): Promise<void> {
  const cluster = await server.connect();
  const controller = fooController(new SharedInformerFactory(cluster));
  void runAsLeader(cluster, { name: 'foo-operator' }, (signal) => controller.run({ signal }));

  const { direct } = server;
  const says = (text: string) =>
    waitFor(direct, Foos, 'web', (foo) => JSON.stringify(findCondition(foo, 'Ready') ?? {}).includes(text));
  const spec = { image: 'nginx:1.27', migrate: ['true'], host: 'example.com', files: [{ name: 'motd', text: 'Hi' }] };
  await direct.api(Foos).create({ metadata: { name: 'web' }, spec });
  await says('Job default/web is not ready');
  expect((await direct.api(ConfigMaps).get('web.motd')).data).toEqual({ motd: 'Hi' });
  expect((await direct.api(Deployments).list()).items).toEqual([]);

  // Neither server runs pods, so the test reports how they do.
  const conditions = ['SuccessCriteriaMet', 'Complete'].map((type) => ({ type, status: 'True' }));
  const startTime = '2030-01-01T00:00:00Z';
  await direct.api(Jobs).patchStatus('web', { conditions, succeeded: 1, startTime, completionTime: startTime });
  await says('Deployment default/web is not ready');
  const rolledOut = { replicas: 1, updatedReplicas: 1, readyReplicas: 1, availableReplicas: 1 };
  await direct.api(Deployments).patchStatus('web', { ...rolledOut, observedGeneration: 1 });
  expect((await says('Reconciled')).status?.url).toBe('http://example.com');

  await direct.api(Foos).patch('web', { spec: { host: null, files: null } });
  expect((await says('Deployment default/web is not ready')).status?.url).toBeUndefined();
  await direct.api(Deployments).patchStatus('web', { observedGeneration: 2 });
  await waitForDeletion(direct, ConfigMaps, 'web.motd');
  await waitForDeletion(direct, Ingresses, 'web');
}

/** One line for each right, so that rules compare however they are grouped. */
const rightsIn = (rules: RbacRule[]) =>
  rules
    .flatMap(({ apiGroups, resources = [], verbs }) =>
      resources.flatMap((resource) => verbs.map((verb) => `${verb} ${resource} ${apiGroups}`)),
    )
    .sort();

test('a Foo rolls out, which takes exactly the rights in rbac.yaml', async () => {
  await using server = await startTestServer({ crds });
  await rollOut(server);
  expect(rightsIn(rules)).toEqual(rightsIn(server.rbacRules()));
});

test('the same holds if the first try to remove a child fails', async () => {
  await using server = await startTestServer({ crds });
  server.failNext(500, { verb: 'delete', resource: ConfigMaps });
  await rollOut(server);
  expect(server.requests({ verb: 'delete', resource: ConfigMaps })).toHaveLength(2);
});

test.skipIf(!process.env.KUBEBUILDER_ASSETS)('and on a real server, with only those rights', async () => {
  const flags = ['--enable-admission-plugins=OwnerReferencesPermissionEnforcement'];
  await using server = await startTestServer({ crds, real: { rules, flags } });
  await rollOut(server);
});
