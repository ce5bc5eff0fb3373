import { AsyncLocalStorage } from 'node:async_hooks';
import { tracingChannel } from 'node:diagnostics_channel';
import { getEventListeners } from 'node:events';
import { inspect } from 'node:util';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { ConfigMaps, Secrets } from 'kube-informers';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { loopbackTls, reply, startRig, status } from '../support/rig.js';

it('gives up an endless answer as soon as it is past the limit', async () => {
  const rig = await startRig({ maxFrameBytes: 200 });
  rig.answer('*', (response) => response.writeHead(200).write(`"${'x'.repeat(200)}`));
  await expect(rig.cluster.api(ConfigMaps).get('a')).rejects.toMatchObject({ code: 'FRAME_TOO_LARGE' });
});

describe('cluster.request()', () => {
  it('gives JSON or text, and sends its query and Accept header', async () => {
    const rig = await startRig();
    rig.answer('*', reply(200, '[1]'), 2);
    expect(await rig.cluster.request('/a?b=1', { query: { 'c&': 'd&e', f: undefined } })).toEqual([1]);
    expect(await rig.cluster.request('/log', { responseType: 'text', accept: 'text/plain' })).toBe('[1]');
    expect(rig.requests.map(({ path, query, headers }) => [path, query, headers.accept])).toEqual([
      ['/a', { b: '1', 'c&': 'd&e' }, 'application/json, */*'],
      ['/log', {}, 'text/plain'],
    ]);
  });

  it.each([
    ['version'],
    ['//host/version'],
    ['/a b'],
    ['/a\r\nb'],
    ['/a/../b'],
    ['/a/%2E%2e'],
    ['/a', { body: {} }],
    ['/a', { method: 'POST', body: Buffer.from('a') }],
    ['/a', { query: new URLSearchParams('a=1') }],
    ['/a', { accept: 'a\nb' }],
  ])('refuses %j %j', async (path, options?) => {
    const rig = await startRig();
    await expect(rig.cluster.request(path, options)).rejects.toMatchObject({ code: 'INVALID_ARGUMENT' });
    expect(rig.requests).toEqual([]);
  });

  it('says so of an answer that is too large or not JSON, and withholds what is quoted of a Secret', async () => {
    const rig = await startRig({ maxFrameBytes: 200 });
    rig.answer('*', reply(200, 'x'.repeat(201)));
    await expect(rig.cluster.request('/a')).rejects.toMatchObject({ code: 'FRAME_TOO_LARGE' });
    rig.answer('*', reply(200, 'ok'));
    await expect(rig.cluster.request('/a')).rejects.toThrow("responseType: 'text'");
    rig.answer('*', reply(422, status(422, { message: 'hunter2' })));
    const write = rig.cluster.request('/api/v1/namespaces/a/secrets', { method: 'POST', body: {} });
    await expect(write).rejects.toThrow(/^(?!.*hunter2).*withheld/);
  });
});

describe('cluster.as()', () => {
  it('shares the connection, and closes with its cluster but not the other way round', async () => {
    const rig = await startRig({ tls: await loopbackTls() });
    const [jane, joe] = [rig.cluster.as('jane'), rig.cluster.as('joe')];
    await jane.api(ConfigMaps).list();
    await jane.close();
    await expect(jane.api(ConfigMaps).list()).rejects.toMatchObject({ code: 'STOPPED' });
    await joe.api(ConfigMaps).list();
    await rig.cluster.api(ConfigMaps).list();
    expect(rig.requests.map(({ headers }) => headers['impersonate-user'])).toEqual(['jane', 'joe', undefined]);
    expect(rig.sessions.size).toBe(1);
    await rig.cluster.close();
    await expect(joe.api(ConfigMaps).list()).rejects.toMatchObject({ code: 'STOPPED' });
  });

  it('leaves nothing on its cluster once it is dropped, unless its signal is still listened to', async () => {
    setFlagsFromString('--expose-gc');
    const collectGarbage = runInNewContext('gc');
    const [forgets, remembers] = [(await startRig()).cluster, (await startRig()).cluster];
    const onAbort = vi.fn();
    remembers.as('jane').signal.addEventListener('abort', onAbort);
    forgets.as('jane');
    // `AbortSignal.any` would hide its entry, and Node 20 would never remove it.
    expect(getEventListeners(forgets.signal, 'abort')).toHaveLength(1);
    await vi.waitFor(() => {
      collectGarbage();
      expect(getEventListeners(forgets.signal, 'abort')).toEqual([]);
    }, 20_000);
    await remembers.close();
    expect(onAbort).toHaveBeenCalledOnce();
  });

  it('refuses a name that would be taken for another, or for none', async () => {
    const { cluster } = await startRig();
    for (const name of [undefined, '', ' ', 'admin ', 'a\nb']) {
      expect(() => cluster.as(name)).toThrow('user must be');
      expect(() => cluster.as('jane', { groups: [name] })).toThrow('groups must be');
    }
  });
});

describe('discovery', () => {
  /** A server with these resources in each version. A number is a refusal. */
  async function serving(versions) {
    const rig = await startRig();
    const answer = (response, { path }) => {
      const groups = Object.keys(versions).map((groupVersion) => ({ versions: [{ groupVersion }] }));
      const resources = path === '/api/v1' ? [] : (versions[path.replace('/apis/', '')] ?? 404);
      if (path === '/apis') return reply(200, { groups })(response);
      return (typeof resources === 'number' ? reply(resources) : reply(200, { resources }))(response);
    };
    rig.answer('*', answer, Infinity);
    return rig;
  }
  const foos = { name: 'foos', kind: 'Foo' };

  it('remembers for 30 s, and looks again at once for what it lacks', async () => {
    const versions = { 'a.io/v1': [foos] };
    const { cluster, clock, requests } = await serving(versions);
    await cluster.resolve('foo');
    delete versions['a.io/v1'];
    versions['a.io/v2'] = [foos];
    requests.length = 0;
    expect([(await cluster.resolve('foo')).version, requests.length]).toEqual(['v1', 0]);
    await clock.advance(30_000);
    expect((await cluster.resolve('foo')).version).toBe('v2');
    await expect(cluster.resolve({ apiVersion: 'a.io/v1', kind: 'Foo' })).rejects.toThrow('no kind Foo');
    versions['a.io/v2'] = [foos, { name: 'bars', kind: 'Bar' }];
    expect((await cluster.resolve('bar')).plural).toBe('bars');
  });

  it('asks once for callers who come together, even if the first gives up', async () => {
    const { cluster, requests } = await serving({ 'a.io/v1': [foos] });
    const type = { apiVersion: 'a.io/v1', kind: 'Foo' };
    const impatient = new AbortController();
    const first = cluster.resolve(type, { signal: impatient.signal });
    const others = [cluster, cluster, cluster.as('jane')].map((caller) => caller.resolve(type));
    impatient.abort(new Error('no time'));
    await expect(first).rejects.toThrow('no time');
    expect((await Promise.all(others)).map(({ plural }) => plural)).toEqual(['foos', 'foos', 'foos']);
    expect(requests).toHaveLength(1);
  });

  // These are the answers of kubectl 1.34 on the same documents.
  it('takes the last of the resources that share a kind, in the first group', async () => {
    const [processed, stored] = ['processedtemplates', 'templates'].map((name) => ({ name, kind: 'Template' }));
    const unsorted = ['zs', 'as'].map((name) => ({ name, kind: 'Letter' }));
    const { cluster } = await serving({ 'a.io/v1': [processed, stored, ...unsorted], 'b.io/v1': [stored] });
    for (const wanted of ['template', 'Template', 'templates', { apiVersion: 'a.io/v1', kind: 'Template' }]) {
      expect(await cluster.resolve(wanted)).toMatchObject({ group: 'a.io', plural: 'templates' });
    }
    expect((await cluster.resolve('letter')).plural).toBe('as');
    expect((await cluster.resolve('templates.b')).group).toBe('b.io');
  });

  it('takes a plural or a short name for its own resource, where kubectl goes on to the last of that kind', async () => {
    const processed = { name: 'processedtemplates', kind: 'Template', shortNames: ['pt'] };
    const { cluster } = await serving({ 'a.io/v1': [processed, { name: 'templates', kind: 'Template' }] });
    for (const name of ['processedtemplates', 'pt']) expect((await cluster.resolve(name)).plural).toBe(processed.name);
  });

  it('lists each resource once, and leaves out a group that is down only for a caller who hears of it', async () => {
    const { cluster } = await serving({ 'a.io/v2': [foos], 'a.io/v1': [foos], 'metrics.io/v1': 503 });
    await expect(cluster.resources()).rejects.toThrow('/apis/metrics.io/v1');
    const errors = [];
    expect(await cluster.resources({ onError: (error) => errors.push(error.code) })).toMatchObject([{ version: 'v2' }]);
    expect(errors).toEqual(['SERVER_ERROR']);
  });
});

it("traces each request in its caller's async context, without credentials or content", async () => {
  const rig = await startRig({ tls: await loopbackTls() });
  const caller = new AsyncLocalStorage();
  const ended = [];
  const { asyncEnd } = tracingChannel('kube-informers:request');
  const onEnd = (message) => ended.push({ ...message, caller: caller.getStore() });
  asyncEnd.subscribe(onEnd);
  onTestFinished(() => void asyncEnd.unsubscribe(onEnd));

  const api = rig.cluster.api(Secrets);
  await caller.run('first', () => api.create({ metadata: { name: 'a' }, stringData: { key: 'hunter2' } }));
  await caller.run('second', () => api.get('b').catch(() => undefined));
  expect(ended).toMatchObject([
    {
      caller: 'first',
      server: rig.cluster.server,
      method: 'POST',
      verb: 'create',
      resource: 'secrets',
      statusCode: 201,
    },
    { caller: 'second', path: '/api/v1/namespaces/default/secrets/b', statusCode: 404, error: { code: 'NOT_FOUND' } },
  ]);
  expect(ended[0].result).toBeUndefined();
  expect(inspect(ended, { depth: null })).not.toMatch(/hunter2|the-secret-token/);
});
