import { ConfigMaps } from 'kube-informers';
import { expect, test } from 'vitest';
import { connectReal, controlPlane, freshNamespace, freshResource, userWith } from './real.js';

test('a user has the rights that it is granted, from the grant until its revocation', async () => {
  const namespace = await freshNamespace();
  const user = await userWith([], { namespace });
  const configMaps = (await connectReal({ kubeConfig: user.kubeConfig })).api(ConfigMaps);
  await expect(configMaps.list({ namespace })).rejects.toMatchObject({ statusCode: 403 });
  const revoke = await user.grant([{ resources: ['configmaps'], verbs: ['list'] }]);
  expect((await configMaps.list({ namespace })).items).toEqual([]);
  await expect(configMaps.list()).rejects.toMatchObject({ statusCode: 403 });
  await revoke();
  await expect(configMaps.list({ namespace })).rejects.toMatchObject({ statusCode: 403 });
});

test('a client certificate names its user', async () => {
  const { cert, key } = await controlPlane.clientCertificate('ada');
  const kubeConfig = controlPlane.writeKubeConfig({ user: { 'client-certificate': cert, 'client-key': key } });
  await expect((await connectReal({ kubeConfig })).api(ConfigMaps).list()).rejects.toThrow('User "ada"');
});

test('a fresh resource can be written at once, also through a proxy', async () => {
  const Widgets = await freshResource({ namespaced: false });
  await using proxy = await controlPlane.startProxy();
  await (await connectReal({ kubeConfig: proxy.kubeConfig })).api(Widgets).create({ metadata: { name: 'a' } });
  expect(await controlPlane.kubectl(['get', '--raw', `/apis/${Widgets.apiVersion}/widgets/a`])).toContain('"Widget"');
  expect(proxy.accepted).toBe(1);
});
