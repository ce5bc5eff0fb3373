import { fileURLToPath } from 'node:url';
import { ConfigMaps, Deployments, Events, SharedInformerFactory, waitFor, waitForDeletion } from 'kube-informers';
import { controllerOf, EventRecorder, findCondition, runAsLeader } from 'kube-informers/controller';
import { readManifests } from 'kube-informers/manifests';
import { startTestServer, type RbacRule, type TestServer } from 'kube-informers/testing';
import { expect, test } from 'vitest';
import { fooController } from './controller.js';
import { Foos } from './generated/foos.v1.example.com.js';

const manifests = (file: string) => readManifests([fileURLToPath(new URL(`manifests/${file}`, import.meta.url))]);
const crds = await manifests('crd.yaml');
const rules = (await manifests('rbac.yaml')).flatMap((object) => (object.rules ?? []) as RbacRule[]);

/** Runs the operator, and takes one Foo through its life. */
async function liveAndDie(server: TestServer): Promise<void> {
  const cluster = await server.connect();
  const controller = fooController(
    new SharedInformerFactory(cluster),
    new EventRecorder(cluster, { component: 'foo' }),
  );
  void runAsLeader(cluster, { name: 'foo-operator' }, (signal) => controller.run({ signal }));

  const { direct } = server;
  const reaches = (reason: string) =>
    waitFor(direct, Foos, 'web', (foo) => findCondition(foo, 'Ready')?.reason === reason);
  await direct.api(Foos).create({ metadata: { name: 'web' }, spec: { image: 'nginx:1.27' } });
  await reaches('RollingOut');
  expect(controllerOf(await direct.api(Deployments).get('web'))).toMatchObject({ kind: 'Foo', name: 'web' });
  expect((await direct.api(ConfigMaps).get('default.web')).data).toEqual({ image: 'nginx:1.27' });

  // Neither server runs pods, so the test reports the rollout.
  const rolledOut = { observedGeneration: 1, replicas: 1, updatedReplicas: 1, readyReplicas: 1, availableReplicas: 1 };
  await direct.api(Deployments).patchStatus('web', rolledOut);
  expect((await reaches('RolledOut')).status).toMatchObject({ availableReplicas: 1, conditions: [{ status: 'True' }] });
  const events = () => direct.api(Events).list({ fieldSelector: 'reason=RolledOut' });
  await expect.poll(events).toMatchObject({ items: [{ type: 'Normal' }] });

  await direct.api(Foos).delete('web');
  await waitForDeletion(direct, Foos, 'web');
  await expect(direct.api(ConfigMaps).get('default.web')).rejects.toMatchObject({ code: 'NOT_FOUND' });
}

/** One line for each right, so that rules compare however they are grouped. */
const rightsIn = (rules: RbacRule[]) =>
  rules
    .flatMap(({ apiGroups, resources = [], verbs }) =>
      resources.flatMap((resource) => verbs.map((verb) => `${verb} ${resource} ${apiGroups}`)),
    )
    .sort();

test('a Foo rolls out and is cleaned up, which takes exactly the rights in rbac.yaml', async () => {
  await using server = await startTestServer({ crds });
  await liveAndDie(server);
  expect(rightsIn(rules)).toEqual(rightsIn(server.rbacRules()));
});

test('the same holds if the first try of the clean-up fails', async () => {
  await using server = await startTestServer({ crds });
  server.failNext(500, { verb: 'delete', resource: ConfigMaps });
  await liveAndDie(server);
  expect(server.requests({ verb: 'delete', resource: ConfigMaps })).toHaveLength(2);
});

test.skipIf(!process.env.KUBEBUILDER_ASSETS)('and on a real server, with only those rights', async () => {
  const flags = ['--enable-admission-plugins=OwnerReferencesPermissionEnforcement'];
  await using server = await startTestServer({ crds, real: { rules, flags } });
  await liveAndDie(server);
});
