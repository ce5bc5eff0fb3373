import { inspect } from 'node:util';
import { ApiError, ConfigMaps, KubeError, Namespaces, Secrets } from 'kube-informers';
import { describe, expect, it } from 'vitest';
import { configMap, loopbackTls, page, reply, startRig, status } from '../support/rig.js';

it('deleteCollection does not take a selector that is unset or empty for all objects', async () => {
  const rig = await startRig();
  const api = rig.cluster.api(ConfigMaps);
  for (const selector of [undefined, '', {}]) {
    await expect(api.deleteCollection({ labelSelector: selector })).rejects.toThrow('selector is empty');
    await expect(api.deleteCollection({ fieldSelector: selector })).rejects.toThrow('selector is empty');
  }
  rig.answer('*', reply(200, {}), 2);
  await api.deleteCollection({ labelSelector: 'a=b', fieldSelector: undefined });
  await api.deleteCollection();
  expect(rig.requests.map(({ query }) => query)).toEqual([{ labelSelector: 'a=b' }, {}]);
});

describe('a name', () => {
  it.each(['', '.', '..', '../secrets', 'a/b', 'a%2Fb', undefined, 7])('such as %j reaches no server', async (name) => {
    const rig = await startRig();
    const api = rig.cluster.api(ConfigMaps);
    const calls = [api.get(name), api.delete(name), api.patch(name, {}), api.update({ metadata: { name } })];
    if (name !== undefined) calls.push(api.get('a', { namespace: name }), api.get('a', { subresource: name }));
    for (const { reason } of await Promise.allSettled(calls)) expect(reason.code).toBe('INVALID_ARGUMENT');
    expect(rig.requests).toEqual([]);
  });

  it('stays one segment of the path, and a selector one parameter', async () => {
    const rig = await startRig();
    const api = rig.cluster.api(ConfigMaps);
    await Promise.allSettled([api.get('a?b#c d')]);
    await api.list({ fieldSelector: { 'metadata.name': 'x,y=z&watch=1' } });
    expect(rig.requests.map(({ path, query }) => [path, query])).toEqual([
      ['/api/v1/namespaces/default/configmaps/a%3Fb%23c%20d', {}],
      ['/api/v1/configmaps', { fieldSelector: 'metadata.name=x\\,y\\=z&watch\\=1', limit: '500' }],
    ]);
  });

  it("is in the object's namespace, else the option's, else the context's, and never in two", async () => {
    const rig = await startRig({ namespaces: ['a', 'b'] });
    const create = async (own, namespace) =>
      (await rig.cluster.api(ConfigMaps).create({ metadata: { name: 'x', namespace: own } }, { namespace })).metadata
        .namespace;
    expect([await create('a'), await create(undefined, 'b'), await create()]).toEqual(['a', 'b', 'default']);
    await expect(create('a', 'b')).rejects.toMatchObject({ code: 'INVALID_ARGUMENT' });
    expect((await rig.cluster.api(Namespaces).get('a', { namespace: 'b' })).metadata.name).toBe('a');
  });
});

describe('a call', () => {
  it('lists in one response after its continue token has expired', async () => {
    const rig = await startRig();
    const { metadata } = await rig.put('a');
    rig.answer('list', page([configMap('lost', 1)], { resourceVersion: '1', continue: 'next' }));
    rig.answer('list', reply(410));
    expect((await rig.cluster.api(ConfigMaps).list()).items).toMatchObject([{ kind: 'ConfigMap', metadata }]);
    expect(rig.requests.map(({ query }) => query.limit)).toEqual(['500', '500', undefined]);
  });

  it.each(['HTTP/2', 'HTTP/1.1'])('succeeds with a thousand warnings, over %s', async (protocol) => {
    const logged = [];
    const logger = { debug() {}, info() {}, warn: (_, message) => logged.push(message), error() {} };
    const rig = await startRig({ logger, tls: protocol === 'HTTP/2' ? await loopbackTls() : undefined });
    const warning = Array.from({ length: 1000 }, (_, index) => `299 - "${index}"`);
    rig.answer('write', reply(201, configMap('a', 1), { warning }));
    expect(await rig.cluster.api(ConfigMaps).create({ metadata: { name: 'a' } })).toEqual(configMap('a', 1));
    expect(logged.at(-1)).toBe('999');
  });

  it('refuses an object that holds itself', async () => {
    const object = { metadata: { name: 'a' }, id: 1n, items: [] };
    object.items.push(object.items);
    await expect((await startRig()).cluster.api(ConfigMaps).create(object)).rejects.toThrow('circular');
  });

  it('waits when it is throttled, but not for ever', async () => {
    const rig = await startRig();
    rig.answer('*', reply(429, status(429), { 'retry-after': '2' }), Infinity);
    const failure = rig.cluster
      .api(ConfigMaps)
      .delete('a')
      .catch((error) => error);
    await rig.clock.advance(60_000);
    expect(await failure).toMatchObject({ code: 'TOO_MANY_REQUESTS', retryAfterMs: 2000 });
    expect(rig.requests.map(({ at }) => at / 1000)).toEqual([0, 2, 4, 6, 8, 10]);
  });

  it('that gets no answer ends with its signal, its deadline or its cluster', async () => {
    const rig = await startRig();
    rig.answer('*', () => {}, Infinity);
    const get = (signal?) =>
      rig.cluster
        .api(ConfigMaps)
        .get('a', { signal })
        .catch((error) => error.code ?? error);
    const abort = new AbortController();
    const [aborted, stalled] = [get(abort.signal), get()];
    await rig.clock.advance(1000);
    abort.abort('enough');
    await rig.clock.advance(75_000);
    const closed = get();
    await rig.cluster.close();
    expect(await Promise.all([aborted, stalled, closed, get()])).toEqual(['enough', 'STALLED', 'STOPPED', 'STOPPED']);
  });
});

describe('a refusal', () => {
  it('names the request, and carries what the server said', async () => {
    const rig = await startRig();
    const error = await rig.cluster
      .api(ConfigMaps)
      .get('a')
      .catch((thrown) => thrown);
    expect([error instanceof ApiError, error instanceof KubeError]).toEqual([true, true]);
    expect(error).toMatchObject({ code: 'NOT_FOUND', statusCode: 404, reason: 'NotFound' });
    expect(error.message).toBe(
      'Cannot get configmaps "a" in namespace "default": configmaps "a" not found (404 NotFound)',
    );
  });

  it.each([
    ['the credential', ConfigMaps, 403, 'the-secret-token'],
    ["a Secret's data", Secrets, 422, 'hunter2'],
    ["a Secret's data, from a webhook", Secrets, 403, 'hunter2'],
  ])('never repeats %s', async (_, resource, code, secret) => {
    const rig = await startRig({ tls: await loopbackTls() });
    const message = `got ${secret}`;
    rig.answer('*', reply(code, status(code, { message, details: { causes: [{ field: 'data', message }] } })));
    const error = await rig.cluster
      .api(resource)
      .create({ metadata: { name: 'a' } })
      .catch((thrown) => thrown);
    expect(error.statusCode).toBe(code);
    expect(inspect(error, { depth: null, showHidden: true })).not.toContain(secret);
  });
});
