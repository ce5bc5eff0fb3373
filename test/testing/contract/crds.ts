import { expect, test } from 'vitest';
import { until } from '../../support/until.js';
import { brief, type Json, type Wire } from '../wire.js';
import { ANY_CONTENT, CRDS, install, named, versionOf, widgetCrd } from './fixtures.js';

export function crdContract(api: Wire): void {
  test('discovery leads from the root to a resource', async () => {
    expect(await api.get('/version')).toMatchObject({ major: '1', gitVersion: expect.stringMatching(/^v1\.\d+\./) });
    expect((await api.get('/api')).versions).toEqual(['v1']);
    const preferredVersion = { groupVersion: 'apps/v1', version: 'v1' };
    expect((await api.get('/apis')).groups).toContainEqual({
      name: 'apps',
      versions: [preferredVersion],
      preferredVersion,
    });
    const { resources } = await api.get('/apis/apps/v1');
    expect(resources.find(({ name }: Json) => name === 'deployments')).toMatchObject({
      kind: 'Deployment',
      singularName: 'deployment',
      namespaced: true,
      shortNames: ['deploy'],
      verbs: expect.arrayContaining(['list', 'watch']),
    });
  });

  test.for([
    '/apis/absent.example.com/v1',
    '/apis/apps/v9/deployments',
    '/api/v1/absent',
    '/api/v1/namespaces/default/nodes',
  ])('%s is not found', async (path) => {
    await expect(api.get(path)).rejects.toMatchObject({ code: 404 });
  });

  test('a CRD must be named for its plural and group, and have a scope', async () => {
    await expect(api.post(CRDS, { ...widgetCrd(), ...named('other.example.com') })).rejects.toMatchObject({
      code: 422,
    });
    await expect(api.post(CRDS, widgetCrd({ scope: 'Galaxy' }))).rejects.toMatchObject({ code: 422 });
    await expect(api.post(CRDS, widgetCrd({ versions: [] }))).rejects.toMatchObject({ code: 422 });
  });

  test("a CRD's names are in discovery, and its columns in a Table", async () => {
    const additionalPrinterColumns = [
      { name: 'Ready', type: 'string', jsonPath: '.status.conditions[?(@.type=="Ready")].status' },
      { name: 'Size', type: 'integer', jsonPath: '.spec.size', priority: 1, description: 'How large' },
      { name: 'Tags', type: 'string', jsonPath: '.spec.tags' },
      { name: 'Wrong', type: 'boolean', jsonPath: '.spec.size' },
      { name: 'Absent', type: 'string', jsonPath: '.spec.absent' },
      { name: 'Since', type: 'date', jsonPath: '.spec.since' },
    ];
    const v1 = { name: 'v1', served: true, storage: true, schema: ANY_CONTENT };
    const names = { kind: 'Widget', plural: 'widgets', singular: 'gadget', categories: ['toys'] };
    const versions = [
      { ...v1, additionalPrinterColumns },
      { ...v1, name: 'v2', storage: false },
    ];
    const crd = widgetCrd({ scope: 'Cluster', names, versions });
    await install(api, crd);
    const apiVersion = `${crd.spec.group}/v1`;
    expect((await api.get(`/apis/${apiVersion}`)).resources).toMatchObject([
      { singularName: 'gadget', categories: ['toys'] },
    ]);

    const spec = { size: 3, tags: ['a', 'b'], since: new Date(Date.now() - 76.5 * 3_600_000).toISOString() };
    const status = {
      conditions: [
        { type: 'Synced', status: 'False' },
        { type: 'Ready', status: 'True' },
      ],
    };
    await api.post(`/apis/${apiVersion}/widgets`, named('a', {}, { apiVersion, kind: 'Widget', spec, status }));
    const table = (path: string) =>
      api.get(`/apis/${path}`, { accept: 'application/json;as=Table;g=meta.k8s.io;v=v1' });
    const { columnDefinitions, rows } = await table(`${apiVersion}/widgets`);
    expect(columnDefinitions.slice(0, 3)).toMatchObject([
      { name: 'Name', format: 'name' },
      { name: 'Ready', priority: 0, description: expect.stringContaining('(in JSONPath format): .status.conditions') },
      { name: 'Size', priority: 1, description: 'How large' },
    ]);
    const cells = ['a', 'True', 3, '["a","b"]', null, null, '3d4h'];
    expect(rows).toMatchObject([{ cells, object: { kind: 'PartialObjectMetadata', metadata: { name: 'a' } } }]);
    expect((await table(`${apiVersion}/widgets/a?includeObject=None`)).rows).toEqual([{ cells, object: null }]);
    expect((await table(`${crd.spec.group}/v2/widgets`)).columnDefinitions).toMatchObject([
      { name: 'Name' },
      { name: 'Age' },
    ]);
  });

  test('a CRD is served in each of its versions until it is deleted, which deletes its objects', async () => {
    const version = (name: string, served: boolean) => ({ name, served, storage: name === 'v1', schema: ANY_CONTENT });
    const versions = [version('v1', true), version('v2beta1', true), version('v2', false)];
    const crd = widgetCrd({ scope: 'Cluster', versions });
    await install(api, crd);
    const { group } = crd.spec;
    const path = (version: string) => `/apis/${group}/${version}/widgets`;
    const { status } = await api.get(`${CRDS}/${crd.metadata.name}`);
    expect(status.conditions).toContainEqual(expect.objectContaining({ type: 'Established', status: 'True' }));
    expect((await api.get(`/apis/${group}`)).preferredVersion.version).toBe('v1');
    await expect(api.get(path('v2'))).rejects.toMatchObject({ code: 404 });

    await expect(api.post(path('v1'), named('untyped'))).rejects.toMatchObject({ code: 400 });
    const widget = { apiVersion: `${group}/v1`, kind: 'Widget', ...named('a'), status: { n: 1 } };
    const created = await api.post(path('v1'), widget);
    expect(await api.get(`${path('v2beta1')}/a`)).toEqual({ ...created, apiVersion: `${group}/v2beta1` });

    // Without the subresource, status is content like any other.
    const patched = await api.patch(`${path('v1')}/a`, { status: { n: 2 } });
    expect([created.status, patched.status, patched.metadata.generation]).toEqual([{ n: 1 }, { n: 2 }, 2]);
    await expect(api.get(`${path('v1')}/a/status`)).rejects.toMatchObject({ code: 404 });

    using watch = await api.watch(path('v1'), `resourceVersion=${versionOf(patched)}`);
    await api.delete(`${CRDS}/${crd.metadata.name}`);
    expect(brief(await watch.take())).toEqual(['DELETED a']);
    await until('the type to go', () =>
      api.get(path('v1')).then(
        () => false,
        ({ code }) => code === 404,
      ),
    );
  });
}
