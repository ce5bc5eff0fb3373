import { expect, test } from 'vitest';
import { APPLY, JSON_PATCH, STRATEGIC, type Json, type Wire } from '../wire.js';
import { deployment, freshPaths, named, type Widgets } from './fixtures.js';

export function patchContract(api: Wire, widgets: Widgets): void {
  const spec = { a: { b: 1, c: 2 }, list: [1, 2, 3], 'x/~y': 0 };
  const freshWidget = async () => {
    const path = await widgets.freshPath();
    await api.post(path, widgets.named('a', {}, { spec }));
    return `${path}/a`;
  };

  test('a merge patch merges objects, replaces lists and removes by null', async () => {
    const patched = await api.patch(await freshWidget(), { spec: { a: { b: null, d: { e: 1, f: null } }, list: [4] } });
    expect(patched.spec).toEqual({ ...spec, a: { c: 2, d: { e: 1 } }, list: [4] });
  });

  test('a patch that states a version is held to it', async () => {
    const path = await freshWidget();
    const { resourceVersion } = (await api.get(path)).metadata;
    await api.patch(path, { metadata: { resourceVersion }, spec: { n: 1 } });
    await expect(api.patch(path, { metadata: { resourceVersion }, spec: { n: 2 } })).rejects.toMatchObject({
      code: 409,
    });
    const unconditional = await api.patch(path, { spec: { n: 3 } });
    expect(unconditional.spec.n).toBe(3);
  });

  test('a patch can neither rename an object, nor give it another uid, nor create it', async () => {
    const path = await freshWidget();
    await expect(api.patch(path, { metadata: { name: 'b' } })).rejects.toMatchObject({ code: 400 });
    await expect(api.patch(path, { metadata: { uid: 'other' } })).rejects.toMatchObject({ code: 422 });
    await expect(api.patch(`${path}-missing`, {})).rejects.toMatchObject({ code: 404 });
  });

  test("a uid does not guard a patch of a custom object's status", async () => {
    const path = `${await freshWidget()}/status`;
    expect((await api.patch(path, { metadata: { uid: 'other' }, status: { n: 1 } })).status).toEqual({ n: 1 });
    const intent = widgets.named('a', { uid: 'other' }, { status: { m: 2 } });
    expect((await api.patch(`${path}?fieldManager=one`, intent, APPLY)).status).toEqual({ n: 1, m: 2 });
  });

  test('a JSON patch runs its operations in order', async () => {
    const operations = [
      { op: 'test', path: '/spec/a', value: { c: 2, b: 1 } },
      { op: 'test', path: '/spec/absent', value: null },
      { op: 'add', path: '/spec/list/-', value: 4 },
      { op: 'add', path: '/spec/list/0', value: 0 },
      { op: 'remove', path: '/spec/list/2' },
      { op: 'replace', path: '/spec/x~1~0y', value: 'escaped' },
      { op: 'replace', path: '/spec/fresh', value: true },
      { op: 'copy', from: '/spec/a', path: '/spec/copy' },
      { op: 'move', from: '/spec/a/b', path: '/spec/moved' },
    ];
    expect((await api.patch(await freshWidget(), operations, JSON_PATCH)).spec).toEqual({
      a: { c: 2 },
      copy: { b: 1, c: 2 },
      fresh: true,
      list: [0, 1, 3, 4],
      moved: 1,
      'x/~y': 'escaped',
    });
  });

  test("a JSON patch takes JavaScript's own names for keys like any other", async () => {
    const operations = [
      { op: 'add', path: '/spec/a/__proto__', value: { x: 1 } },
      { op: 'add', path: '/spec/a/constructor', value: { prototype: 1 } },
      { op: 'move', from: '/spec/a/__proto__/x', path: '/spec/a/constructor/prototype' },
    ];
    const { a } = (await api.patch(await freshWidget(), operations, JSON_PATCH)).spec;
    expect(Object.entries(a).sort()).toEqual([
      ['__proto__', {}],
      ['b', 1],
      ['c', 2],
      ['constructor', { prototype: 1 }],
    ]);
  });

  test.for([
    { op: 'test', path: '/spec/a/b', value: 2 },
    { op: 'remove', path: '/spec/absent' },
    { op: 'add', path: '/spec/absent/b', value: 1 },
    { op: 'add', path: '/spec/list/5', value: 1 },
    { op: 'replace', path: '/spec/list/3', value: 1 },
    { op: 'invent', path: '/spec' },
  ])('a JSON patch that cannot $op $path changes nothing', async (operation) => {
    const path = await freshWidget();
    const operations = [{ op: 'add', path: '/spec/first', value: 1 }, operation];
    await expect(api.patch(path, operations, JSON_PATCH)).rejects.toMatchObject({ code: 422 });
    expect((await api.get(path)).spec).toEqual(spec);
  });

  test('a patch in the wrong form is refused', async () => {
    const path = await freshWidget();
    await expect(api.patch(path, {}, JSON_PATCH)).rejects.toMatchObject({ code: 400 });
    await expect(api.patch(`${path}?force=true`, {})).rejects.toMatchObject({ code: 422 });
    await expect(api.patch(`${path}?dryRun=true`, {})).rejects.toMatchObject({ code: 422 });
    await expect(api.patch(path, {}, 'application/json')).rejects.toMatchObject({ code: 415 });
    await expect(api.patch(path, {}, STRATEGIC)).rejects.toMatchObject({ code: 415 });
  });

  test('a strategic merge patch without lists is a merge patch', async () => {
    const { configMaps } = await freshPaths(api);
    await api.post(configMaps, named('a', {}, { data: { a: '1', b: '2' } }));
    const patched = await api.patch(`${configMaps}/a`, { data: { a: null, c: '3' } }, STRATEGIC);
    expect(patched.data).toEqual({ b: '2', c: '3' });
  });

  const env = (...names: string[]) => names.map((name) => ({ name, value: name }));
  const order = (...names: string[]) => ({ '$setElementOrder/env': names.map((name) => ({ name })) });

  test.for<[string, Json, Json]>([
    ['adds an item at the front', { env: env('d') }, { env: env('d', 'a', 'b', 'c') }],
    ['changes an item in place', { env: [{ name: 'b', value: 'x' }] }, { env: [{}, { name: 'b', value: 'x' }, {}] }],
    ['orders the items that it states', { env: env('c', 'd', 'b') }, { env: env('a', 'c', 'd', 'b') }],
    ['deletes an item', { env: [{ name: 'a', $patch: 'delete' }] }, { env: env('b', 'c') }],
    ['replaces a list on demand', { env: [...env('d'), { $patch: 'replace' }] }, { env: env('d') }],
    ['takes an order', { ...order('a', 'b', 'c', 'd'), env: env('d') }, { env: env('a', 'b', 'c', 'd') }],
    ['takes an order alone', order('c', 'a'), { env: env('b', 'c', 'a') }],
    ['replaces a list that has no key', { args: ['y'] }, { args: ['y'], env: env('a', 'b', 'c') }],
    ['merges ports', { ports: [{ containerPort: 81 }] }, { ports: [{ containerPort: 81 }, { containerPort: 80 }] }],
  ])('a strategic merge patch %s', async ([, patch, expected]) => {
    const { deployments } = await freshPaths(api);
    const web = deployment('web', { replicas: 0 });
    const [app] = web.spec.template.spec.containers;
    Object.assign(app, { env: env('a', 'b', 'c'), args: ['x'], ports: [{ containerPort: 80 }] });
    web.spec.template.spec.containers.push({ name: 'proxy', image: 'proxy:1' });
    await api.post(deployments, web);
    const containers = [{ name: 'app', ...patch }];
    const { spec } = await api.patch(`${deployments}/web`, { spec: { template: { spec: { containers } } } }, STRATEGIC);
    expect(spec.template.spec.containers).toMatchObject([{ image: 'app:1', ...expected }, { name: 'proxy' }]);
    expect(JSON.stringify(spec)).not.toContain('$');
  });

  test('a strategic merge patch edits finalizers, keeps or replaces the keys of a map, and needs keys', async () => {
    const { deployments } = await freshPaths(api);
    const strategy = { type: 'RollingUpdate', rollingUpdate: { maxSurge: 2 } };
    const metadata = { name: 'web', labels: { a: '1' }, finalizers: ['a.b/one', 'a.b/two'] };
    await api.post(deployments, { ...deployment('web', { replicas: 0, strategy }), metadata });
    const patch = (body: Json) => api.patch(`${deployments}/web`, body, STRATEGIC);
    await patch({ metadata: { finalizers: ['a.b/three'], labels: { $patch: 'replace', b: '2' } } });
    const patched = await patch({
      metadata: { '$deleteFromPrimitiveList/finalizers': ['a.b/one'] },
      spec: { strategy: { $retainKeys: ['type'], type: 'Recreate' } },
    });
    expect([patched.metadata.finalizers, patched.metadata.labels, patched.spec.strategy]).toEqual([
      ['a.b/three', 'a.b/two'],
      { b: '2' },
      { type: 'Recreate' },
    ]);
    const keyless = { spec: { template: { spec: { containers: [{ image: 'app:2' }] } } } };
    await expect(patch(keyless)).rejects.toMatchObject({ code: 500, message: expect.stringContaining('merge key') });
  });
}
