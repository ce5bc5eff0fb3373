import { startTestServer } from 'kube-informers/testing';
import { afterAll, expect, test } from 'vitest';
import { CRDS, deployment, install, named, widgetCrd } from './contract/fixtures.js';
import { JSON_PATCH, Wire } from './wire.js';

const server = await startTestServer();
afterAll(() => server.close());
const api = new Wire(server);

const CORE = '/api/v1/namespaces/default';
const JOBS = '/apis/batch/v1/namespaces/default/jobs';
const WEB = '/apis/apps/v1/namespaces/default/deployments/web';
await api.post('/apis/apps/v1/namespaces/default/deployments', deployment('web'));
await api.post(`${CORE}/pods`, named('run'));
const crd = widgetCrd({ scope: 'Cluster' });
await install(api, crd);
const apiVersion = `${crd.spec.group}/v1`;
await api.post(`/apis/${apiVersion}/widgets`, named('held', { finalizers: ['a.b/c'] }, { apiVersion, kind: 'Widget' }));

const revision = async () => (await api.get(`${CORE}/pods`)).metadata.resourceVersion;

test.for([
  ['the subresource "exec"', () => api.get(`${CORE}/pods/run/exec`)],
  ['the subresource "eviction"', () => api.post(`${CORE}/pods/run/eviction`, named('run'))],
  ['negative indexes', () => api.patch(WEB, [{ op: 'remove', path: '/spec/template/spec/containers/-1' }], JSON_PATCH)],
  ['the clearing of managedFields', () => api.patch(WEB, { metadata: { managedFields: [{}] } })],
  ['conversion webhooks', () => api.post(CRDS, widgetCrd({ conversion: { strategy: 'Webhook' } }))],
  ['the deletion of a CRD whose objects have finalizers', () => api.delete(`${CRDS}/${crd.metadata.name}`)],
  ['the deprecated /watch/ paths', () => api.get('/api/v1/watch/pods')],
  ['the path "/openapi/v3"', () => api.get('/openapi/v3')],
  ['the path "/healthz"', () => api.get('/healthz')],
  ['tokenreviews', () => api.post('/apis/authentication.k8s.io/v1/tokenreviews', named('a'))],
  ['events.events.k8s.io', () => api.get('/apis/events.k8s.io/v1/events')],
] as const)('it says that it does not implement %s, and changes nothing', async ([feature, call]) => {
  const before = await revision();
  await expect(call()).rejects.toMatchObject({
    code: 400,
    message: expect.stringContaining(`The test server does not implement ${feature}`),
  });
  expect(await revision()).toBe(before);
});

test('it speaks JSON alone', async () => {
  const protobuf = 'application/vnd.kubernetes.protobuf';
  await expect(api.get(WEB, { accept: protobuf })).rejects.toMatchObject({ code: 406 });
  await expect(api.get(WEB, { accept: 'application/json;as=Table;g=meta.k8s.io;v=v1' })).rejects.toMatchObject({
    code: 406,
  });
  await expect(api.send('PUT', WEB, 'k8s', { 'content-type': protobuf })).rejects.toMatchObject({ code: 415 });
  expect((await api.get(WEB, { accept: `${protobuf}, application/json` })).kind).toBe('Deployment');
});

test('a field that it cannot select by is refused, with those that it can', async () => {
  await expect(api.get(`${JOBS}?fieldSelector=status.successful=1`)).rejects.toThrow(
    'field label not supported: status.successful. The test server knows metadata.name, metadata.namespace',
  );
});

test('a body that cannot be parsed is not quoted', async () => {
  const refusal = await api.post(`${CORE}/secrets`, '{"stringData":{"password":hunter2}}').catch((error) => error);
  expect([refusal.code, refusal.message]).toEqual([400, 'the body of the request cannot be parsed']);
});
