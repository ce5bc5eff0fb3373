import { CoreV1Api, KubeConfig, KubernetesObjectApi, makeInformer, PatchStrategy } from '@kubernetes/client-node';
import { startTestServer, type TestServer } from 'kube-informers/testing';
import { expect, test } from 'vitest';
import { selfSigned } from './certificate.js';

const namespace = 'default';

function configFor(server: TestServer): KubeConfig {
  const config = new KubeConfig();
  config.loadFromFile(server.kubeConfig);
  return config;
}

test.for(['HTTP', 'HTTPS'])("client-node's informer follows client-node's writes over %s", async (scheme) => {
  await using server = await startTestServer({ tls: scheme === 'HTTPS' ? await selfSigned() : undefined });
  const config = configFor(server);
  const core = config.makeApiClient(CoreV1Api);
  await core.createNamespacedConfigMap({ namespace, body: { metadata: { name: 'a' } } });

  const informer = makeInformer(config, '/api/v1/namespaces/default/configmaps', () =>
    core.listNamespacedConfigMap({ namespace }),
  );
  const heard: string[] = [];
  for (const verb of ['add', 'update', 'delete'] as const)
    informer.on(verb, ({ metadata }) => heard.push(`${verb} ${metadata?.name}`));
  await informer.start();

  const b = await core.createNamespacedConfigMap({ namespace, body: { metadata: { name: 'b' } } });
  const replace = () => core.replaceNamespacedConfigMap({ namespace, name: 'b', body: { ...b, data: { k: 'v' } } });
  await replace();
  await expect(replace()).rejects.toMatchObject({ code: 409 });
  await core.patchNamespacedConfigMap({
    namespace,
    name: 'a',
    body: [{ op: 'add', path: '/data', value: { k: 'v' } }],
  });
  await core.deleteNamespacedConfigMap({ namespace, name: 'b' });
  await expect.poll(() => heard).toEqual(['add a', 'add b', 'update b', 'update a', 'delete b']);
  await informer.stop();
});

test("client-node's object API discovers a kind, and applies to it", async () => {
  await using server = await startTestServer();
  const objects = KubernetesObjectApi.makeApiClient(configFor(server));
  const object = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'a', namespace }, data: { k: 'v' } };
  await objects.patch(object, undefined, undefined, 'test', true, PatchStrategy.ServerSideApply);
  expect(await objects.read(object)).toMatchObject(object);
});
