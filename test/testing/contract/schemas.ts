// What `generated.real.test.ts` does not reach: messages, options, versions, and a schema that changes.
import { expect, test } from 'vitest';
import type { Json, Wire } from '../wire.js';
import { CRDS, install, named, widgetCrd } from './fixtures.js';

const version = (name: string, fields: Json, status: Json = { type: 'object' }) => ({
  name,
  served: true,
  storage: name === 'v1',
  subresources: { status: {} },
  schema: { openAPIV3Schema: { type: 'object', properties: { spec: { type: 'object', properties: fields }, status } } },
});

export function schemaContract(api: Wire, minorVersion: number): void {
  async function installed(...versions: Json[]) {
    const crd = widgetCrd({ scope: 'Cluster', versions });
    await install(api, crd);
    const { group } = crd.spec;
    return {
      group,
      path: (version = 'v1') => `/apis/${group}/${version}/widgets`,
      widget: (spec: Json, version = 'v1') =>
        named('a', {}, { apiVersion: `${group}/${version}`, kind: 'Widget', spec }),
      change: (...versions: Json[]) => api.patch(`${CRDS}/${crd.metadata.name}`, { spec: { versions } }),
    };
  }

  test('a refusal says what is wrong, and an unknown field is warned of, ignored or refused as asked', async () => {
    const fields = { size: { type: 'integer', maximum: 9 }, colour: { type: 'string', enum: ['red', 'blue'] } };
    const { group, path, widget } = await installed(version('v1', fields));
    const refusal = (spec: Json) => api.post(path(), widget(spec)).catch(({ message }) => message);
    const prefix = `Widget.${group} "a" is invalid: `;
    expect([await refusal({ size: 10 }), await refusal({ size: '1' }), await refusal({ colour: 'green' })]).toEqual([
      `${prefix}spec.size: Invalid value: 10: spec.size in body should be less than or equal to 9`,
      `${prefix}spec.size: Invalid value: "string": spec.size in body must be of type integer: "string"`,
      `${prefix}spec.colour: Unsupported value: "green": supported values: "red", "blue"`,
    ]);

    const stray = { ...widget({ größe: 1 }), metadata: { name: 'a', label: 'x' } };
    const create = (mode: string) => api.exchange('POST', `${path()}?dryRun=All&fieldValidation=${mode}`, stray);
    expect((await create('Warn')).warnings).toEqual(['unknown field "metadata.label"', 'unknown field "spec.größe"']);
    expect((await create('Ignore')).warnings).toEqual([]);
    await expect(create('Strict')).rejects.toMatchObject({ code: 400, message: expect.stringContaining('spec.größe') });
    await api.post(path(), widget({}));
    await expect(api.patch(`${path()}/a?fieldValidation=Strict`, stray)).rejects.toMatchObject({ code: 422 });
  });

  test('an embedded resource needs no name, but its metadata must be valid', async () => {
    const inner = {
      type: 'object',
      'x-kubernetes-embedded-resource': true,
      'x-kubernetes-preserve-unknown-fields': true,
    };
    const { path, widget } = await installed(version('v1', { inner }));
    const blamed = (metadata: Json) =>
      api.post(`${path()}?dryRun=All`, widget({ inner: { apiVersion: 'v1', kind: 'Pod', metadata } })).then(
        () => 'nothing',
        ({ code, details }) => `${code} ${details.causes[0].field}`,
      );
    const cases = [
      {},
      { name: 'Any_Name' },
      { name: 'a/b' },
      { name: '..' },
      { namespace: 'A' },
      { labels: { a: '?' } },
    ];
    expect(await Promise.all(cases.map(blamed))).toEqual([
      ...['nothing', 'nothing'],
      ...['name', 'name', 'namespace', 'labels'].map((field) => `422 spec.inner.metadata.${field}`),
    ]);
  });

  test('additionalProperties: false refuses a field, and cannot stand beside properties', async () => {
    const closed = { type: 'object', additionalProperties: false };
    const { path, widget } = await installed(version('v1', { closed }));
    await expect(api.post(path(), widget({ closed: { a: 1 } }))).rejects.toMatchObject({
      code: 422,
      message: expect.stringContaining(
        'spec.closed: Invalid value: "a": spec.closed.a in body is a forbidden property',
      ),
    });
    expect((await api.post(path(), widget({ closed: {} }))).spec).toEqual({ closed: {} });
    const versions = [version('v1', { closed: { ...closed, properties: { a: { type: 'string' } } } })];
    await expect(api.post(CRDS, widgetCrd({ versions }))).rejects.toThrow('mutual exclusive');
  });

  test('a nullable int-or-string takes null, though neither of its alternatives does', async () => {
    const port = {
      'x-kubernetes-int-or-string': true,
      anyOf: [{ type: 'integer' }, { type: 'string' }],
      nullable: true,
    };
    const { path, widget } = await installed(version('v1', { port }));
    expect((await api.post(path(), widget({ port: null }))).spec).toEqual({ port: null });
  });

  test("an object passes through the stored version's schema, and gets its defaults when it is read", async () => {
    const [text, defaulted] = [{ type: 'string' }, { type: 'string', default: 'default' }];
    const status = { type: 'object', default: {}, properties: { phase: defaulted } };
    const v2 = version('v2', { both: defaulted, onlyV2: text });
    const { path, widget, change } = await installed(version('v1', { both: text, onlyV1: defaulted }, status), v2);
    expect((await api.post(path('v2'), widget({ onlyV2: 'lost' }, 'v2'))).spec).toEqual({ both: 'default' });
    const { spec, status: read } = await api.get(`${path()}/a`);
    expect([spec, read]).toEqual([{ both: 'default', onlyV1: 'default' }, { phase: 'default' }]);
    await change(version('v1', { later: defaulted }), v2);
    await expect.poll(async () => (await api.get(path())).items[0].spec).toEqual({ later: 'default' });
  });

  test.runIf(minorVersion >= 30)('a stricter schema lets a value stay as it is, but not change', async () => {
    const { path, widget, change } = await installed(version('v1', { size: { type: 'integer' } }));
    await api.post(path(), widget({ size: 20 }));
    await change(version('v1', { size: { type: 'integer', maximum: 9 }, note: { type: 'string' } }));
    const resize = () => api.patch(`${path()}/a?dryRun=All`, { spec: { size: 21 } }).catch(({ code }) => code);
    await expect.poll(resize).toBe(422);
    expect((await api.patch(`${path()}/a`, { spec: { note: 'fine' } })).spec).toEqual({ size: 20, note: 'fine' });
  });
}
