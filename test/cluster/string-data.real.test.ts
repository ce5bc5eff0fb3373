import { Secrets } from 'kube-informers';
import { expect, test } from 'vitest';
import { connectReal, freshNamespace, userWith } from '../support/real.js';

const cluster = await connectReal();
const secrets = cluster.api(Secrets);
const fieldManager = 'mine';
const base64 = (text: string) => Buffer.from(text).toString('base64');

/** Sends `stringData`, as version 0.1 did. */
const applyAsIs = (metadata: { name: string; namespace: string }, stringData: object) =>
  cluster.request(`/api/v1/namespaces/${metadata.namespace}/secrets/${metadata.name}?fieldManager=${fieldManager}`, {
    method: 'PATCH',
    contentType: 'application/apply-patch+yaml',
    body: { apiVersion: 'v1', kind: 'Secret', metadata, stringData },
  });

test('a key that is dropped from stringData leaves the Secret', async () => {
  const metadata = { name: 'login', namespace: await freshNamespace() };
  await secrets.apply({ metadata, data: { a: base64('old') }, stringData: { a: 'ü', b: '2' } }, { fieldManager });
  const { data } = await secrets.apply({ metadata, stringData: { a: 'ü' } }, { fieldManager });
  expect(data).toEqual({ a: base64('ü') });
});

test("so does one that was sent as stringData before, while another manager's key stays", async () => {
  const metadata = { name: 'login', namespace: await freshNamespace() };
  await applyAsIs(metadata, { a: '1', b: '2' });
  const { resourceVersion } = (await secrets.apply({ metadata, stringData: { c: '3' } }, { fieldManager: 'other' }))
    .metadata;
  const wanted = { metadata: { ...metadata, resourceVersion }, stringData: { a: '4' } };
  expect((await secrets.apply(wanted, { fieldManager })).data).toEqual({ a: base64('4'), c: base64('3') });
});

test('a user who may not read Secrets can apply one, and drop a key that was sent as stringData', async () => {
  const namespace = await freshNamespace();
  const user = await userWith([{ apiGroups: [''], resources: ['secrets'], verbs: ['create', 'patch'] }], { namespace });
  const writer = await connectReal({ kubeConfig: user.kubeConfig });
  const secret = { metadata: { name: 'login', namespace }, stringData: { a: '1' } };
  expect((await writer.api(Secrets).apply(secret, { fieldManager })).data).toEqual({ a: base64('1') });
  await applyAsIs(secret.metadata, { a: '1', b: '2' });
  expect((await writer.api(Secrets).apply(secret, { fieldManager })).data).toEqual({ a: base64('1') });
});
