import { expect, test } from 'vitest';
import { APPLY, type Json, type Wire } from '../wire.js';
import { deployment, freshPaths, versionOf, type Widgets } from './fixtures.js';

const managersOf = (object: Json): string[] =>
  object.metadata.managedFields.map(({ manager, operation }: Json) => `${manager} ${operation}`).sort();

export function applyContract(api: Wire, widgets: Widgets): void {
  const freshWidget = async () => {
    const path = `${await widgets.freshPath()}/a`;
    const apply = (manager: string, content: object, metadata: object = {}) =>
      api.patch(`${path}?fieldManager=${manager}`, widgets.named('a', metadata, content), APPLY);
    return { path, apply };
  };

  test('the first apply creates, from YAML too, and the same again changes nothing', async () => {
    const { configMaps } = await freshPaths(api);
    const yaml = 'apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\ndata:\n  k: v\n';
    const apply = () => api.exchange('PATCH', `${configMaps}/a?fieldManager=one`, yaml, { 'content-type': APPLY });
    const first = await apply();
    expect(first).toMatchObject({ code: 201, body: { data: { k: 'v' } } });
    expect(first.body.metadata.managedFields).toMatchObject([
      { manager: 'one', operation: 'Apply', apiVersion: 'v1', fieldsV1: { 'f:data': { 'f:k': {} } } },
    ]);
    expect(await apply()).toEqual({ code: 200, body: first.body, warnings: [] });
  });

  test('what a manager leaves out goes, unless another has applied it too', async () => {
    const { apply } = await freshWidget();
    await apply('one', { spec: { kept: 1, dropped: 1, shared: 1 } }, { labels: { dropped: 'yes' } });
    await apply('two', { spec: { shared: 1, theirs: 1 } });
    const applied = await apply('one', { spec: { kept: 2 } });
    expect([applied.spec, applied.metadata.labels]).toEqual([{ kept: 2, shared: 1, theirs: 1 }, undefined]);
    expect(managersOf(applied)).toEqual(['one Apply', 'two Apply']);
  });

  test("changing another manager's field is a conflict, and force takes it over", async () => {
    const { apply } = await freshWidget();
    await apply('one', { spec: { size: 1, colour: 'red' } });
    await expect(apply('two', { spec: { size: 2 } })).rejects.toMatchObject({
      code: 409,
      reason: 'Conflict',
      message: 'Apply failed with 1 conflict: conflict with "one": .spec.size',
      details: { causes: [{ reason: 'FieldManagerConflict', field: '.spec.size' }] },
    });
    await apply('two&force=true', { spec: { size: 2 } });
    expect((await apply('one', { spec: { colour: 'red' } })).spec).toEqual({ size: 2, colour: 'red' });
  });

  test('an update takes the fields that it changes, without a conflict', async () => {
    const { path, apply } = await freshWidget();
    await apply('one', { spec: { size: 1, colour: 'red' } });
    expect(managersOf(await api.patch(path, { spec: { size: 2 } }))).toEqual(['one Apply', 'wire Update']);
    await expect(apply('one', { spec: { size: 1, colour: 'red' } })).rejects.toMatchObject({ code: 409 });
  });

  test('a patch may state the managers, and a claim to an absent field stands', async () => {
    const { path, apply } = await freshWidget();
    const [entry] = (await apply('one', { spec: { size: 1 } })).metadata.managedFields;
    const claim = { ...entry, manager: 'two', operation: 'Update', fieldsV1: { 'f:spec': { 'f:absent': {} } } };
    await api.patch(path, { metadata: { managedFields: [entry, claim] } });
    expect(managersOf(await apply('one', { spec: { size: 2 } }))).toEqual(['one Apply', 'two Update']);
  });

  test('status is applied through its subresource, apart from the spec', async () => {
    const { path, apply } = await freshWidget();
    const applyStatus = (status: object) =>
      api.patch(`${path}/status?fieldManager=one`, widgets.named('a', {}, { spec: { size: 9 }, status }), APPLY);
    await expect(applyStatus({ a: 1 })).rejects.toMatchObject({ code: 404 });
    expect(await apply('one', { spec: { size: 1 }, status: { a: 0 } })).not.toHaveProperty('status');
    await applyStatus({ a: 1, b: 1 });
    const { spec, status, metadata } = await applyStatus({ b: 2 });
    expect([spec, status, metadata.generation]).toEqual([{ size: 1 }, { b: 2 }, 1]);
    expect((await apply('one', { spec: { size: 2 } })).status).toEqual({ b: 2 });
  });

  test('each manager has its own finalizers, and dropping the last one completes a deletion', async () => {
    const { path, apply } = await freshWidget();
    await apply('one', {}, { finalizers: ['example.com/one'] });
    await apply('two', {}, { finalizers: ['example.com/two'] });
    await api.delete(path);
    expect((await apply('one', {})).metadata.finalizers).toEqual(['example.com/two']);
    await apply('two', {});
    await expect(api.get(path)).rejects.toMatchObject({ code: 404 });
  });

  test('a version or a uid in an apply is a precondition', async () => {
    const { path, apply } = await freshWidget();
    const first = await apply('one', { spec: { size: 1 } });
    const { uid, resourceVersion } = first.metadata;
    expect(versionOf(await apply('one', { spec: { size: 2 } }, { uid, resourceVersion }))).toBeGreaterThan(
      versionOf(first),
    );
    await expect(apply('one', { spec: { size: 3 } }, { resourceVersion })).rejects.toMatchObject({ code: 409 });
    await expect(apply('one', { spec: { size: 3 } }, { uid: 'other' })).rejects.toMatchObject({ code: 422 });
    await api.delete(path);
    await expect(apply('one', { spec: { size: 3 } }, { uid })).rejects.toMatchObject({ code: 409 });
  });

  test('an apply needs a manager and a type, and must not hold managedFields', async () => {
    const { path, apply } = await freshWidget();
    const { metadata } = await apply('one', { spec: { size: 1 } });
    await expect(apply('', {})).rejects.toMatchObject({ code: 422 });
    await expect(apply('one', {}, metadata)).rejects.toMatchObject({ code: 400 });
    const untyped = { metadata: { name: 'a' } };
    await expect(api.patch(`${path}?fieldManager=one`, untyped, APPLY)).rejects.toMatchObject({ code: 400 });
  });

  test("a manager's items come in its order, and applying them again moves nobody's", async () => {
    const { apply } = await freshWidget();
    const order = async (manager: string, ...names: string[]) =>
      (await apply(manager, {}, { finalizers: names.map((name) => `a.b/${name}`) })).metadata.finalizers.join(' ');
    await order('one', 'x', 'y');
    expect(await order('one', 'w', 'y', 'x')).toBe('a.b/w a.b/y a.b/x');
    const both = await order('two', 'z');
    expect([await order('one', 'w', 'y', 'x'), await order('two', 'z')]).toEqual([both, both]);
  });

  test('containers and their variables are merged by name', async () => {
    const { deployments } = await freshPaths(api);
    const apply = async (manager: string, containers: object[]) => {
      const web = deployment('web', { paused: true });
      web.spec.template.spec = { containers };
      const { spec } = await api.patch(`${deployments}/web?fieldManager=${manager}`, web, APPLY);
      const described = spec.template.spec.containers.map(({ name, image, env = [] }: Json) =>
        [name, image, ...env.map((variable: Json) => variable.name).sort()].join(' '),
      );
      return described.sort();
    };
    await apply('one', [{ name: 'app', image: 'app:1', env: [{ name: 'A', value: '1' }] }]);
    const injected = [
      { name: 'app', env: [{ name: 'B', value: '2' }] },
      { name: 'proxy', image: 'proxy:1' },
    ];
    expect(await apply('two', injected)).toEqual(['app app:1 A B', 'proxy proxy:1']);
    expect(await apply('one', [{ name: 'app', image: 'app:2' }])).toEqual(['app app:2 B', 'proxy proxy:1']);
    await expect(apply('two', [{ name: 'app', image: 'app:3' }])).rejects.toMatchObject({
      details: { causes: [{ field: '.spec.template.spec.containers[name="app"].image' }] },
    });
    expect(await apply('two', [{ name: 'app' }])).toEqual(['app app:2']);
  });
}
