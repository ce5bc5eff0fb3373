import * as library from 'kube-informers';
import { ConfigMaps, Deployments, NetworkPolicies, Secrets, ServiceAccounts, watch } from 'kube-informers';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { connectReal, controlPlane, freshNamespace, freshResource } from '../support/real.js';

const cluster = await connectReal();
const namespace = await freshNamespace();

describe('cluster.api()', () => {
  it('tolerates a missing object on request, but not a missing resource', async () => {
    const options = { namespace, ignoreNotFound: true };
    const api = cluster.api(ConfigMaps);
    await api.create({ metadata: { name: 'passing', namespace } });
    expect(await api.get('passing', options)).toMatchObject({ kind: 'ConfigMap' });
    expect(await api.delete('passing', options)).toMatchObject({ status: 'Success' });
    expect([await api.get('passing', options), await api.delete('passing', options)]).toEqual([undefined, undefined]);
    expect(await api.get('passing', { ...options, namespace: 'no-such-namespace' })).toBeUndefined();
    await expect(api.get('passing', { namespace })).rejects.toMatchObject({ key: `${namespace}/passing` });
    for (const mistake of [{ plural: 'confgmaps' }, { group: 'absent.example.com' }]) {
      const wrong = cluster.api(library.defineResource({ ...ConfigMaps, ...mistake }));
      await expect(wrong.get('passing', options)).rejects.toMatchObject({ code: 'NOT_FOUND' });
      await expect(wrong.delete('passing', options)).rejects.toMatchObject({ code: 'NOT_FOUND' });
    }
  });

  it('lists metadata alone', async () => {
    const labels = { listed: 'thinly' };
    const { metadata } = await cluster
      .api(Secrets)
      .create({ metadata: { name: 'thin', namespace, labels }, stringData: { a: 'b' } });
    const { items } = await cluster.api(Secrets).list({ namespace, labelSelector: labels, metadataOnly: true });
    expect(items).toEqual([{ apiVersion: 'v1', kind: 'Secret', metadata }]);
  });

  it('creates, updates, applies, patches and deletes', async () => {
    const api = cluster.api(ConfigMaps);
    const created = await api.create({ metadata: { name: 'verbs', namespace }, data: { a: '1' } });
    await expect(api.create({ metadata: { name: 'verbs', namespace } })).rejects.toMatchObject({
      code: 'ALREADY_EXISTS',
    });
    await api.update({ ...created, data: { a: '2' } });
    await expect(api.update(created)).rejects.toMatchObject({ code: 'CONFLICT' });

    const mine = { metadata: { name: 'verbs', namespace }, data: { a: '3' } };
    await expect(api.apply(mine, { fieldManager: 'other' })).rejects.toMatchObject({
      code: 'CONFLICT',
      message: expect.stringContaining('Apply with force'),
    });
    await api.apply(mine, { fieldManager: 'other', force: true });
    await api.patch('verbs', { data: { b: 'merge' } }, { namespace });
    await api.patch('verbs', { data: { c: 'strategic' } }, { namespace, type: 'strategic' });
    await api.patch('verbs', [{ op: 'add', path: '/data/d', value: 'json' }], { namespace });
    await api.patch('verbs', { data: { e: 'dry' } }, { namespace, dryRun: true });
    await api.delete('verbs', { namespace, dryRun: true });
    await expect(api.delete('verbs', { namespace, preconditions: { uid: 'other' } })).rejects.toMatchObject({
      code: 'CONFLICT',
    });
    expect((await api.get('verbs', { namespace })).data).toEqual({ a: '3', b: 'merge', c: 'strategic', d: 'json' });

    expect(await api.delete('verbs', { namespace })).toMatchObject({
      kind: 'Status',
      details: { uid: created.metadata.uid },
    });
    await expect(api.get('verbs', { namespace })).rejects.toMatchObject({ code: 'NOT_FOUND' });
  });

  it('reaches subresources of the same type and of others', async () => {
    const api = cluster.api(Deployments);
    const labels = { app: 'web' };
    const template = { metadata: { labels }, spec: { containers: [{ name: 'app', image: 'web' }] } };
    await api.create({
      metadata: { name: 'web', namespace },
      spec: { paused: true, selector: { matchLabels: labels }, template },
    });
    await api.patch('web', { spec: { replicas: 0 } }, { namespace, subresource: 'scale' });
    expect(await api.get('web', { namespace, subresource: 'scale' })).toMatchObject({ kind: 'Scale' });
    expect((await api.get('web', { namespace })).spec.replicas).toBe(0);

    const metadata = { name: 'robot', namespace };
    await cluster.api(ServiceAccounts).create({ metadata });
    const request = await cluster.api(ServiceAccounts).create({ metadata, spec: {} }, { subresource: 'token' });
    expect(request.status.token.split('.')).toHaveLength(3);
  });

  it('writes back an object from any read path without losing a field', async () => {
    const api = cluster.api(NetworkPolicies);
    const ingress = [{ from: [{ podSelector: { matchLabels: { app: 'web' } } }] }];
    await api.create({ metadata: { name: 'policy', namespace }, spec: { podSelector: {}, ingress } });
    const reads = {
      get: () => api.get('policy', { namespace }),
      list: async () => (await api.list({ namespace })).items[0],
      async watch() {
        for await (const { object } of watch(cluster, NetworkPolicies, { namespace })) return object;
      },
    };
    for (const [path, read] of Object.entries(reads)) {
      const object = await read();
      expect(object).toStrictEqual(await reads.get());
      const stored = await api.update({ ...object, metadata: { ...object.metadata, labels: { path } } });
      expect(stored.spec.ingress).toEqual(ingress);
    }
  });

  it('applies an object as it was read, logs what the server warns of, and names a Secret that is not base64', async () => {
    const warnings = [];
    const logger = { debug() {}, info() {}, warn: (_, message) => warnings.push(message), error() {} };
    const api = (await connectReal({ logger })).api(ConfigMaps);
    const created = await api.create({ metadata: { name: 'typo', namespace }, dta: {} });
    expect(warnings).toEqual([expect.stringMatching(/unknown field.*dta/)]);
    expect((await api.apply({ ...created, data: { a: '1' } })).data).toEqual({ a: '1' });
    const plain = cluster.api(Secrets).create({ metadata: { name: 'plain', namespace }, data: { key: 'not base64' } });
    await expect(plain).rejects.toThrow('must be base64');
  });

  it.each([
    ['a field is unknown', { stringdata: { password: 'hunter2' } }],
    ['a value is not text', { stringData: { pin: 271828 } }],
  ])('says of an applied Secret that %s, without quoting it', async (hint, content) => {
    const secret = { metadata: { name: 'mistaken', namespace }, ...content };
    const { message } = await cluster
      .api(Secrets)
      .apply(secret)
      .catch((error) => error);
    expect(message).toContain(hint);
    expect(message).not.toMatch(/hunter2|271828/);
  });

  it('withholds what the server quotes of a Secret', async () => {
    const secret = { metadata: { name: 'bad', namespace }, type: 'kubernetes.io/dockerconfigjson' };
    await cluster.api(Secrets).create({ ...secret, stringData: { '.dockerconfigjson': '{"hunter2":1}' } });
    const error = await cluster
      .api(Secrets)
      .patch('bad', { data: { key: 7 } }, { namespace })
      .catch((thrown) => thrown);
    expect(error.statusCode).toBeGreaterThanOrEqual(400);
    expect(JSON.stringify([error.message, error.causes])).not.toContain(btoa('{"hunter2":1}'));
  });
});

it('cluster.request() reaches a path as the user of cluster.as()', async () => {
  const identity = { groups: ['a,b', 'system:authenticated'], uid: '7', extra: { 'example.com/scope': ['view'] } };
  const zoe = cluster.as('Zoë', identity);
  const review = await zoe.request('/apis/authentication.k8s.io/v1/selfsubjectreviews', { method: 'POST', body: {} });
  expect(review.status.userInfo).toEqual({ username: 'Zoë', ...identity });
  await expect(zoe.request('/api/v1/secrets')).rejects.toMatchObject({ code: 'FORBIDDEN' });
  const accept = 'application/json;as=Table;g=meta.k8s.io;v=v1';
  expect(await cluster.request('/api/v1/namespaces/default', { accept })).toMatchObject({ kind: 'Table' });
  expect(await cluster.request('/livez', { responseType: 'text' })).toBe('ok');
});

describe('cluster.resolve()', () => {
  it('has its names from cluster.resources()', async () => {
    const served = await cluster.resources({ onError() {} });
    expect(served.filter(({ kind }) => kind === 'HorizontalPodAutoscaler')).toMatchObject([
      {
        apiVersion: 'autoscaling/v2',
        shortNames: ['hpa'],
        categories: ['all'],
        verbs: expect.arrayContaining(['watch']),
      },
    ]);
  });

  it.each([
    'deploy',
    'Deployment',
    'deployments.apps',
    'deployments.v1.apps',
    { apiVersion: 'apps/v1', kind: 'Deployment' },
  ])('finds %j', async (name) => expect(await cluster.resolve(name)).toEqual(Deployments));

  it('finds a kind that was installed since it last asked, and says so of one that is missing', async () => {
    await expect(cluster.resolve('gizmo')).rejects.toMatchObject({ code: 'UNKNOWN_RESOURCE' });
    const Gizmos = await freshResource({ kind: 'Gizmo' });
    await expect.poll(() => cluster.resolve('gizmo').catch(() => undefined)).toEqual(Gizmos);
  });

  it('agrees with the built-in resources, of which there is one for every stable kind that can be watched', async () => {
    const builtIn = Object.values(library).filter((value) => value.plural);
    const table = await controlPlane.kubectl(['api-resources', '--verbs=watch', '--no-headers']);
    const served = table
      .trim()
      .split('\n')
      .map((row) => row.split(/\s+/).slice(-3))
      .filter(([apiVersion]) => /^([a-z]+(\.[a-z.]*k8s\.io)?\/)?v\d+$/.test(apiVersion));
    expect(served.length).toBeGreaterThan(45);
    for (const [apiVersion, , kind] of served) {
      expect(builtIn).toContainEqual(await cluster.resolve({ apiVersion, kind }));
    }
  });
});

describe("the server's warnings", () => {
  function processWarnings() {
    const emitWarning = vi.spyOn(process, 'emitWarning').mockImplementation(() => undefined);
    onTestFinished(() => emitWarning.mockRestore());
    return () => emitWarning.mock.calls.map(([message]) => message);
  }
  const metadata = { generateName: 'warned-', namespace };

  it('are each shown once without a logger', async () => {
    const shown = processWarnings();
    const misspelt = { metadata, 'dä"ta': {}, imutable: true };
    await cluster.api(ConfigMaps).create(misspelt);
    await cluster.api(ConfigMaps).create(misspelt);
    await cluster.api(ConfigMaps).create({ metadata, other: true }, { fieldValidation: 'Ignore' });
    expect(shown()).toEqual([
      'The server warns: unknown field "dä\\"ta"',
      'The server warns: unknown field "imutable"',
    ]);
  });

  it("name a Secret's misspelt field, and quote nothing else", async () => {
    const shown = processWarnings();
    const stringData = { password: 'hunter2' };
    await cluster.api(Secrets).create({ metadata, stringdata: stringData });
    await cluster
      .api(Secrets)
      .create({ metadata, type: 'kubernetes.io/tls', stringData: { 'tls.crt': 'a', 'tls.key': 'b' } });
    expect(shown()).toEqual([expect.stringContaining('"stringdata"'), expect.stringContaining('withheld')]);
  });

  it('become refusals under fieldValidation: Strict', async () => {
    const [api, strict] = [cluster.api(ConfigMaps), { namespace, fieldValidation: 'Strict' }];
    await expect(api.create({ metadata, dta: {} }, strict)).rejects.toThrow('unknown field "dta"');
    const { name } = (await api.create({ metadata }, strict)).metadata;
    await expect(api.patch(name, { dta: {} }, strict)).rejects.toThrow('unknown field "dta"');
  });
});
