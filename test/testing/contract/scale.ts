import { expect, test } from 'vitest';
import { APPLY, JSON_PATCH, type Wire } from '../wire.js';
import { ANY_CONTENT, deployment, freshPaths, install, named, widgetCrd, type Widgets } from './fixtures.js';

const SCALE = { apiVersion: 'autoscaling/v1', kind: 'Scale' };

export function scaleContract(api: Wire, widgets: Widgets): void {
  test("a Deployment's replicas are read and written through its Scale", async () => {
    const { deployments } = await freshPaths(api);
    const path = `${deployments}/web/scale`;
    const { metadata } = await api.patch(
      `${deployments}/web?fieldManager=one`,
      deployment('web', { replicas: 2, paused: true }),
      APPLY,
    );
    expect(await api.get(path)).toMatchObject({
      ...SCALE,
      metadata: { name: 'web', uid: metadata.uid },
      spec: { replicas: 2 },
      status: { replicas: 0, selector: 'app=web' },
    });
    const scale = (replicas: number, more = {}) => ({ ...SCALE, ...named('web', more), spec: { replicas } });
    await expect(api.patch(`${path}?fieldManager=two`, scale(5), APPLY)).rejects.toMatchObject({ code: 409 });
    expect((await api.put(path, scale(3))).spec).toEqual({ replicas: 3 });
    expect((await api.patch(path, { spec: { replicas: 0 } })).spec).toEqual({});
    expect((await api.patch(`${path}?fieldManager=two&force=true`, scale(4), APPLY)).spec).toEqual({ replicas: 4 });
    await expect(api.put(path, scale(-1))).rejects.toMatchObject({ code: 422 });
    await expect(api.put(path, scale(1, { resourceVersion: metadata.resourceVersion }))).rejects.toMatchObject({
      code: 409,
    });
    const stored = await api.get(`${deployments}/web`);
    expect(stored).toMatchObject({ metadata: { generation: 4 }, spec: { replicas: 4, paused: true } });
    expect(stored.metadata.managedFields).toContainEqual(
      expect.objectContaining({ manager: 'two', subresource: 'scale' }),
    );
  });

  test('a custom object has a Scale where its CRD says where to find the fields', async () => {
    const scale = {
      specReplicasPath: '.spec.pool.size',
      statusReplicasPath: '.status.size',
      labelSelectorPath: '.status.pods',
    };
    const versions = [{ name: 'v1', served: true, storage: true, schema: ANY_CONTENT, subresources: { scale } }];
    const crd = widgetCrd({ scope: 'Cluster', versions });
    await install(api, crd);
    const apiVersion = `${crd.spec.group}/v1`;
    const path = `/apis/${apiVersion}/widgets`;
    await api.post(path, named('a', {}, { apiVersion, kind: 'Widget', status: { size: 1, pods: 'a=b' } }));
    await expect(api.get(`${path}/a/scale`)).rejects.toMatchObject({ code: 500 });
    await api.patch(`${path}/a/scale`, { spec: { replicas: 2 } });
    const scaled = await api.patch(
      `${path}/a/scale`,
      [{ op: 'replace', path: '/spec/replicas', value: 3 }],
      JSON_PATCH,
    );
    expect(scaled).toMatchObject({ ...SCALE, spec: { replicas: 3 }, status: { replicas: 1, selector: 'a=b' } });
    expect((await api.get(`${path}/a`)).spec).toEqual({ pool: { size: 3 } });

    const without = await widgets.freshPath();
    await api.post(without, widgets.named('a'));
    await expect(api.get(`${without}/a/scale`)).rejects.toMatchObject({ code: 404 });
  });
}
