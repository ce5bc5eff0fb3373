import { expect, test } from 'vitest';
import type { Wire } from '../wire.js';
import { deployment, freshPaths, named, pod, versionOf, type Widgets } from './fixtures.js';

export function objectContract(api: Wire, widgets: Widgets): void {
  test('a created object gets its type and identity from the server, and reads back the same', async () => {
    const { configMaps, namespace } = await freshPaths(api);
    const claimed = { uid: 'mine', creationTimestamp: '2001-01-01T00:00:00Z', labels: {} };
    const { code, body } = await api.exchange('POST', configMaps, named('a', claimed, { data: { k: 'v' } }));
    expect(code).toBe(201);
    expect(body).toEqual({
      apiVersion: 'v1',
      kind: 'ConfigMap',
      metadata: {
        name: 'a',
        namespace,
        uid: expect.stringMatching(/^[\da-f-]{36}$/),
        resourceVersion: expect.stringMatching(/^\d+$/),
        creationTimestamp: expect.stringMatching(/^(?!2001)\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ$/),
        managedFields: [expect.objectContaining({ manager: 'wire', operation: 'Update', fieldsType: 'FieldsV1' })],
      },
      data: { k: 'v' },
    });
    expect(await api.get(`${configMaps}/a`)).toEqual(body);
  });

  test('generateName gets five more characters', async () => {
    const { configMaps } = await freshPaths(api);
    const { metadata } = await api.post(configMaps, { metadata: { generateName: 'job-' } });
    expect(metadata.name).toMatch(/^job-[a-z\d]{5}$/);
  });

  test('a missing object, a taken name and a missing namespace are named in the Status', async () => {
    const { configMaps, deployments } = await freshPaths(api);
    await expect(api.get(`${deployments}/a`)).rejects.toMatchObject({
      code: 404,
      reason: 'NotFound',
      message: 'deployments.apps "a" not found',
      details: { name: 'a', group: 'apps', kind: 'deployments' },
    });
    await expect(api.put(`${configMaps}/a`, named('a'))).rejects.toMatchObject({ code: 404 });
    await api.post(configMaps, named('a'));
    await expect(api.post(configMaps, named('a'))).rejects.toMatchObject({
      code: 409,
      reason: 'AlreadyExists',
      message: 'configmaps "a" already exists',
    });
    await expect(api.post('/api/v1/namespaces/nowhere/configmaps', named('a'))).rejects.toMatchObject({
      code: 404,
      message: 'namespaces "nowhere" not found',
    });
  });

  const owner = (name: string) => ({ apiVersion: 'v1', kind: 'Pod', name, uid: name, controller: true });
  test.for([
    ['no name', {}, 'metadata.name'],
    ['a name in capitals', named('A'), 'metadata.name'],
    ['a name of 254 characters', named('a'.repeat(254)), 'metadata.name'],
    ['a label key with a space', named('a', { labels: { 'a b': 'c' } }), 'metadata.labels'],
    ['a label value of 64 characters', named('a', { labels: { a: 'c'.repeat(64) } }), 'metadata.labels'],
    ['an annotation key with two slashes', named('a', { annotations: { 'a/b/c': '' } }), 'metadata.annotations'],
    ['annotations over 256 KiB', named('a', { annotations: { a: 'x'.repeat(262_144) } }), 'metadata.annotations'],
    ['a finalizer with a space', named('a', { finalizers: ['a b'] }), 'metadata.finalizers'],
    ['a finalizer without a domain', named('a', { finalizers: ['hold'] }), 'metadata.finalizers'],
    ['an owner without a uid', named('a', { ownerReferences: [{ ...owner('x'), uid: '' }] }), 'metadata.ownerRef'],
    ['two controllers', named('a', { ownerReferences: [owner('x'), owner('y')] }), 'metadata.ownerReferences'],
  ] as const)('an object with %s is invalid', async ([, object, field]) => {
    await expect(api.post('/api/v1/namespaces/default/configmaps?dryRun=All', object)).rejects.toMatchObject({
      code: 422,
      reason: 'Invalid',
      details: { causes: expect.arrayContaining([expect.objectContaining({ field: expect.stringContaining(field) })]) },
    });
  });

  test.for([
    ['broken JSON', '{"metadata":', 400],
    ['another kind', named('a', {}, { apiVersion: 'v1', kind: 'Secret' }), 400],
    ['another namespace', named('a', { namespace: 'other' }), 400],
    ['a number for a label', named('a', { labels: { a: 1 } }), 400],
    ['a number for data', named('a', {}, { data: { a: 1 } }), 400],
    ['more than 3 MiB', named('a', {}, { data: { a: 'x'.repeat(3 * 1024 * 1024) } }), 413],
  ] as const)('a body with %s is refused', async ([, body, code]) => {
    await expect(api.post('/api/v1/namespaces/default/configmaps?dryRun=All', body)).rejects.toMatchObject({ code });
  });

  test('an update from an old version, or for another uid, is a conflict', async () => {
    const { configMaps } = await freshPaths(api);
    const path = `${configMaps}/a`;
    const first = await api.post(configMaps, named('a'));
    const second = await api.put(path, { ...first, data: { k: '1' } });
    expect(versionOf(second)).toBeGreaterThan(versionOf(first));
    await expect(api.put(path, { ...first, data: { k: '2' } })).rejects.toMatchObject({
      code: 409,
      reason: 'Conflict',
      message: expect.stringContaining('the object has been modified'),
    });
    await expect(api.put(path, named('a', { uid: 'other' }))).rejects.toMatchObject({ code: 409 });
    await expect(api.put(path, named('b'))).rejects.toMatchObject({ code: 400 });
    expect(await api.get(path)).toEqual(second);
  });

  test('an update without a version is taken for a ConfigMap, but not for a Lease or a custom object', async () => {
    const { configMaps, leases } = await freshPaths(api);
    const { uid } = (await api.post(configMaps, named('a'))).metadata;
    expect(await api.put(`${configMaps}/a`, named('a', {}, { data: { k: 'v' } }))).toMatchObject({ metadata: { uid } });
    for (const [path, object] of [
      [leases, named('a')],
      [await widgets.freshPath(), widgets.named('a')],
    ]) {
      await api.post(path, object);
      await expect(api.put(`${path}/a`, object)).rejects.toMatchObject({ code: 422 });
    }
  });

  test('a write that changes nothing keeps the version, and a dry run stores nothing', async () => {
    const { configMaps } = await freshPaths(api);
    const path = `${configMaps}/a`;
    const created = await api.post(configMaps, named('a', {}, { data: { k: 'v' } }));
    expect(await api.put(path, created)).toEqual(created);
    expect(await api.patch(path, { data: { k: 'v' } })).toEqual(created);
    expect(await api.patch(`${path}?dryRun=All`, { data: { k: 'w' } })).toMatchObject({ data: { k: 'w' } });
    await api.delete(path, { dryRun: ['All'] });
    expect(await api.get(path)).toEqual(created);
    await api.post(`${configMaps}?dryRun=All`, named('b'));
    await expect(api.get(`${configMaps}/b`)).rejects.toMatchObject({ code: 404 });
  });

  test('generation counts changes to the spec, and neither metadata nor status', async () => {
    const path = await widgets.freshPath();
    const created = await api.post(path, widgets.named('a', { generation: 7 }, { spec: { size: 1 } }));
    const written = [
      created,
      await api.patch(`${path}/a`, { metadata: { labels: { a: 'b' }, annotations: { a: 'b' }, generation: 9 } }),
      await api.patch(`${path}/a/status`, { status: { ready: true } }),
      await api.patch(`${path}/a`, { spec: { size: 2 } }),
      await api.patch(`${path}/a`, { other: true }),
    ];
    expect(written.map(({ metadata }) => metadata.generation)).toEqual([1, 1, 1, 2, 3]);
  });

  test('a Deployment has one replica by default, and its annotations count as its spec', async () => {
    const { deployments } = await freshPaths(api);
    const created = await api.post(deployments, deployment('web', { paused: true }));
    expect(created).toMatchObject({ metadata: { generation: 1 }, spec: { replicas: 1 }, status: {} });
    const generationAfter = async (metadata: object) =>
      (await api.patch(`${deployments}/web`, { metadata })).metadata.generation;
    expect(await generationAfter({ labels: { a: 'b' } })).toBe(1);
    expect(await generationAfter({ annotations: { a: 'b' } })).toBe(2);
  });

  test('status is written through its subresource alone, and nothing else is', async () => {
    const path = await widgets.freshPath();
    const created = await api.post(path, widgets.named('a', {}, { spec: { size: 1 }, status: { ready: true } }));
    expect(created).not.toHaveProperty('status');
    const metadata = { ...created.metadata, labels: { a: 'b' } };
    const reported = await api.put(`${path}/a/status`, { ...created, metadata, spec: { size: 2 }, status: { n: 1 } });
    expect([reported.spec, reported.status, reported.metadata.labels]).toEqual([{ size: 1 }, { n: 1 }, undefined]);
    const updated = await api.put(`${path}/a`, { ...reported, spec: { size: 3 }, status: { n: 2 } });
    expect([updated.spec, updated.status]).toEqual([{ size: 3 }, { n: 1 }]);
    await expect(api.put(`${path}/a/status`, reported)).rejects.toMatchObject({ code: 409 });
    expect(await api.get(`${path}/a/status`)).toEqual(updated);
  });

  test('a new pod is Pending, and a kind without a status has no such subresource', async () => {
    const { pods, configMaps } = await freshPaths(api);
    expect(await api.post(pods, { ...pod('a'), status: { phase: 'Running' } })).toMatchObject({
      status: { phase: 'Pending' },
    });
    await api.post(configMaps, named('a'));
    await expect(api.get(`${configMaps}/a/status`)).rejects.toMatchObject({ code: 404 });
  });

  test("a Secret's stringData becomes data", async () => {
    const { secrets } = await freshPaths(api);
    const secret = await api.post(secrets, named('a', {}, { data: { a: btoa('1') }, stringData: { b: '2' } }));
    expect([secret.type, secret.data, secret.stringData]).toEqual([
      'Opaque',
      { a: btoa('1'), b: btoa('2') },
      undefined,
    ]);
  });

  test('data that is empty is left out, and data that is immutable cannot change', async () => {
    const { configMaps } = await freshPaths(api);
    await api.post(configMaps, named('a', {}, { data: { k: 'v' } }));
    expect(await api.patch(`${configMaps}/a`, { data: { k: null }, immutable: true })).not.toHaveProperty('data');
    await expect(api.patch(`${configMaps}/a`, { data: { k: 'v' } })).rejects.toMatchObject({ code: 422 });
    await expect(api.patch(`${configMaps}/a`, { immutable: false })).rejects.toMatchObject({ code: 422 });
    expect((await api.patch(`${configMaps}/a`, { metadata: { labels: { a: 'b' } } })).metadata.labels).toEqual({
      a: 'b',
    });
  });

  test("a write to a built-in kind's status also writes its metadata", async () => {
    const { pods } = await freshPaths(api);
    await api.post(pods, pod('a'));
    const metadata = { labels: { a: 'b' }, annotations: { c: 'd' }, finalizers: ['example.com/e'] };
    expect(await api.patch(`${pods}/a/status`, { metadata })).toMatchObject({ metadata });
  });

  test('a Lease is created by an update, and its times need microseconds', async () => {
    const { leases } = await freshPaths(api);
    const lease = (renewTime: string) => named('a', {}, { spec: { renewTime } });
    await expect(api.post(leases, lease('2030-01-01T00:00:00.000Z'))).rejects.toMatchObject({ code: 400 });
    expect((await api.exchange('PUT', `${leases}/a`, lease('2030-01-01T00:00:00.000000Z'))).code).toBe(201);
  });

  test('a namespace is Active, and has its name as a label', async () => {
    const { namespace } = await freshPaths(api);
    expect(await api.get(`/api/v1/namespaces/${namespace}`)).toMatchObject({
      metadata: { labels: { 'kubernetes.io/metadata.name': namespace } },
      status: { phase: 'Active' },
    });
  });
}
