import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { ConfigMaps, Events, Secrets, ValidatingWebhookConfigurations } from 'kube-informers';
import { startTestServer } from 'kube-informers/testing';
import { afterAll, expect, onTestFinished, test, vi } from 'vitest';
import { controlPlane } from '../support/real.js';
import { loopbackTls } from '../support/rig.js';
import { named, widgetCrd } from './contract/fixtures.js';
import { operateOneWidget, Widgets } from './operator.js';
import type { Json } from './wire.js';

async function rulesOfTheOperator() {
  await using embedded = await startTestServer({ resources: [Widgets] });
  await operateOneWidget(embedded);
  return embedded.rbacRules();
}

vi.stubEnv('KUBEBUILDER_ASSETS', controlPlane.bin);
const crd = widgetCrd();
const server = await startTestServer({
  real: {
    rules: await rulesOfTheOperator(),
    flags: ['--enable-admission-plugins=OwnerReferencesPermissionEnforcement'],
  },
  namespaces: ['team'],
  crds: [crd],
  resources: [Widgets],
});
afterAll(() => server.close());

test('it starts with its namespaces and CRDs', async () => {
  const resource = await server.direct.resolve(crd.metadata.name);
  await server.direct.api(resource).create(named('a', { namespace: 'team' }));
  expect((await server.direct.request<Json>('/version')).compiler).toBe('gc');
});

test('an operator runs under the rules that the embedded server gave, and may do nothing else', async () => {
  await operateOneWidget(server);
  expect((await server.direct.api(Events).list({ fieldSelector: 'reason=Made' })).items).toHaveLength(1);
  await expect((await server.connect()).api(Secrets).list()).rejects.toMatchObject({ code: 'FORBIDDEN' });
});

test('it calls an admission webhook on loopback', async () => {
  const tls = await loopbackTls();
  const webhook = createServer(tls, async (incoming, response) => {
    const { apiVersion, kind, request } = (await json(incoming)) as Json;
    const verdict = { uid: request.uid, allowed: false, status: { message: 'not today' } };
    response.setHeader('content-type', 'application/json').end(JSON.stringify({ apiVersion, kind, response: verdict }));
  });
  await once(webhook.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void webhook.close());
  const url = `https://127.0.0.1:${(webhook.address() as AddressInfo).port}`;
  await server.direct.api(ValidatingWebhookConfigurations).create({
    metadata: { name: 'refuse' },
    webhooks: [
      {
        name: 'refuse.example.com',
        clientConfig: { url, caBundle: tls.cert.toString('base64') },
        rules: [{ apiGroups: [''], apiVersions: ['v1'], resources: ['configmaps'], operations: ['CREATE'] }],
        admissionReviewVersions: ['v1'],
        sideEffects: 'None',
      },
    ],
  });
  const create = () => server.direct.api(ConfigMaps).create(named('b'), { dryRun: true }).catch(String);
  await expect.poll(create).toContain('not today');
});

test('it refuses by name what only the embedded server can do', async () => {
  const methods =
    'requests rbacRules dropConnections goSilent expireHistory failNext corruptNextFrame heal playRollouts writeLog rotateLog';
  for (const method of methods.split(' ')) expect(() => server[method]()).toThrow(`${method}() needs the embedded`);
  for (const count of ['openWatches', 'openConnections']) expect(() => server[count]).toThrow(`${count} needs the`);
  await expect(server.playRollout('web')).rejects.toThrow('playRollout() needs the embedded server');
});

test('a server that cannot start says why', async () => {
  await expect(startTestServer({ real: { flags: ['--no-such-flag'] } })).rejects.toMatchObject({
    code: 'INVALID_CONFIG',
    message: expect.stringMatching(/^kube-apiserver did not start.*unknown flag: --no-such-flag/s),
  });
});

test('closing ends its processes and removes its files', async () => {
  await server.close();
  expect(existsSync(server.kubeConfig)).toBe(false);
  await expect(fetch(server.url)).rejects.toMatchObject({ cause: { code: 'ECONNREFUSED' } });
});
