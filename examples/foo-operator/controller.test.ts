import { ConfigMaps, Deployments, SharedInformerFactory, waitFor, waitForDeletion } from 'kube-informers';
import { controllerOf, EventRecorder, findCondition } from 'kube-informers/controller';
import { startTestServer } from 'kube-informers/testing';
import { expect, onTestFinished, test } from 'vitest';
import { fooController } from './controller.js';
import { Foos } from './generated/foos.v1.example.com.js';

async function startWithFoo() {
  const server = await startTestServer({ resources: [Foos] });
  const cluster = await server.connect();
  const events = new EventRecorder(cluster, { component: 'foo-operator' });
  const running = fooController(new SharedInformerFactory(cluster), events).run();
  onTestFinished(() => server.close().then(() => running));

  const { direct } = server;
  const reaches = (reason: string) =>
    waitFor(direct, Foos, 'web', (foo) => findCondition(foo, 'Ready')?.reason === reason);
  await direct.api(Foos).create({ metadata: { name: 'web' }, spec: { image: 'nginx:1.27', replicas: 2 } });
  await reaches('RollingOut');
  return { server, direct, reaches };
}

test('a Foo is ready once its Deployment has rolled out', async () => {
  const { server, direct, reaches } = await startWithFoo();
  expect(controllerOf(await direct.api(Deployments).get('web'))).toMatchObject({ kind: 'Foo', name: 'web' });

  await server.playRollout('web');
  const { status } = await reaches('RolledOut');
  expect(status).toMatchObject({ availableReplicas: 2, conditions: [{ status: 'True', observedGeneration: 1 }] });
});

test('a deleted Foo leaves the catalog, even if the first try fails', async () => {
  const { server, direct } = await startWithFoo();
  expect((await direct.api(ConfigMaps).get('default.web')).data).toEqual({ image: 'nginx:1.27' });

  server.failNext(500, { verb: 'delete', resource: ConfigMaps });
  await direct.api(Foos).delete('web');
  await waitForDeletion(direct, Foos, 'web');
  await expect(direct.api(ConfigMaps).get('default.web')).rejects.toMatchObject({ code: 'NOT_FOUND' });
});
