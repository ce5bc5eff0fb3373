import { AsyncLocalStorage } from 'node:async_hooks';
import { ConfigMaps, defineResource, Deployments, Namespaces } from 'kube-informers';
import { describe, expect, it } from 'vitest';
import { configMap, endOfList, hold, line, names, record, reply, startRig, startStreamingRig } from '../support/rig.js';

describe('a handle', () => {
  it('that is opened on a stale cache says so', async () => {
    const rig = await startRig();
    const first = await rig.observe();
    rig.answer('*', reply(503), Infinity);
    rig.cut();
    await rig.clock.advance(1000);
    const late = await rig.observe();
    // It has told of that change already, so one who now waits for the next change does not get this one.
    const { states } = record(first.informer);
    rig.heal();
    await rig.clock.advance(60_000);
    expect([late.states, states]).toEqual([['stale', 'live'], ['live']]);
  });

  it('that is stopped keeps what it held, while another goes on', async () => {
    const rig = await startRig();
    await rig.put('a', 'x');
    await rig.observe();
    const { informer } = await rig.observe({ indexes: { value: ({ data }) => data.value } });
    informer.stop();
    await rig.put('b', 'x');
    await rig.remove('a');
    const answers = [informer.list(), informer.byIndex('value', 'x'), [informer.get('a')]];
    expect([informer.size, ...answers.map(names)]).toEqual([1, ['a'], ['a'], ['a']]);
  });

  it('that is stopped by a listener which hears what is cached tells no more of it', async () => {
    const rig = await startRig();
    for (const name of ['a', 'b']) await rig.put(name);
    const { informer, states } = await rig.observe();
    const heard = [];
    informer.on('add', ({ metadata }) => heard.push(metadata.name) && informer.stop());
    expect([heard, states]).toEqual([['a'], ['live', 'stopped']]);
  });

  it("keeps a subresource's answer from its filter", async () => {
    const rig = await startRig();
    const informer = rig.informers.informer(Deployments, { filter: ({ spec }) => spec.template.spec !== undefined });
    const labels = { app: 'web' };
    const template = { metadata: { labels }, spec: { containers: [{ name: 'web', image: 'web' }] } };
    const spec = { selector: { matchLabels: labels }, template };
    const { metadata } = await rig.cluster.api(Deployments).create({ metadata: { name: 'web' }, spec });
    await informer.caughtUp({ apiVersion: 'autoscaling/v1', kind: 'Scale', metadata, spec: { replicas: 1 } });
    expect(informer.size).toBe(1);
  });

  it('gives an add listener the key, which a transform may have left out of the object', async () => {
    const rig = await startRig();
    const keys = [];
    (await rig.observe()).informer.on('add', (_object, key) => keys.push(key));
    await rig.put('a');
    expect(keys).toEqual([{ name: 'a', namespace: 'default' }]);
  });

  it('calls each listener in the async context that added it, and its filter in none', async () => {
    const rig = await startRig();
    const user = new AsyncLocalStorage();
    const seen = [];
    const filter = () => seen.push(['filter', user.getStore()]) > 0;
    for (const name of ['alice', 'bob']) {
      user.run(name, () =>
        rig.informers.informer(ConfigMaps, { filter }).on('add', () => seen.push([name, user.getStore()])),
      );
    }
    await rig.put('a');
    expect(seen).toEqual([
      ['filter', undefined],
      ['alice', 'alice'],
      ['bob', 'bob'],
    ]);
  });

  it('with lingerMs leaves its cache running for the next one, and then closes it', async () => {
    const rig = await startRig();
    await rig.put('a');
    (await rig.observe({ lingerMs: 10_000 })).informer.stop();
    await rig.clock.advance(9000);
    using second = rig.informers.informer(ConfigMaps, { lingerMs: 5000 });
    expect(second.size).toBe(1);
    second.stop();
    await rig.clock.advance(4000);
    expect([rig.takeRequests(), rig.watches.size]).toEqual([['list', 'watch'], 1]);
    await rig.clock.advance(1000);
    expect([rig.watches.size, rig.informers.caches()]).toEqual([0, []]);
  });

  it('does not linger past its factory', async () => {
    const rig = await startRig({ bookmarks: false });
    (await rig.observe({ lingerMs: 10_000 })).informer.stop();
    await rig.observe({ lingerMs: 20_000 });
    rig.informers.stop();
    await rig.clock.advance(0);
    expect([rig.watches.size, rig.clock.pendingTimers]).toEqual([0, 0]);
  });
});

describe('a large list', () => {
  it('is committed at once and heard in slices, while listeners come and go, before synced() resolves', async () => {
    const rig = await startStreamingRig();
    const objects = Array.from({ length: 2000 }, (_, index) => configMap(`c${index}`, index + 1));
    const deletion = line('DELETED', configMap('c1999', 2001));
    rig.answer('stream', hold(objects.map((object) => line('ADDED', object)).join('') + endOfList(2000) + deletion));
    const informer = rig.informers.informer(ConfigMaps, { indexes: { kind: ({ kind }) => kind } });
    const first = record(informer);
    let atFirstEvent, atNextTurn, late;
    informer.once('add', () => {
      atFirstEvent = [informer.size, informer.byIndex('kind', 'ConfigMap').length];
      setImmediate(() => {
        atNextTurn = first.events.length;
        late = record(informer);
      });
    });
    await informer.synced();
    expect(first.events.filter((event) => event.startsWith('add'))).toHaveLength(2000);
    expect([atFirstEvent, atNextTurn < 2000]).toEqual([[2000, 2000], true]);
    await informer.caughtUp(configMap('other', 2001));
    // Whenever it joined, what the late listener has heard adds up to the cache.
    const count = (type) => late.events.filter((event) => event.startsWith(type)).length;
    expect([first.events.at(-1), count('add') - count('delete')]).toEqual(['delete c1999', 1999]);
  });
});

describe('namespaceSelector', () => {
  async function startTeams() {
    const rig = await startRig({ namespaces: ['a', 'b'] });
    const label = async (name, team) => {
      await rig.server.direct.api(Namespaces).patch(name, { metadata: { labels: { team } } });
      await rig.clock.advance(0);
    };
    for (const namespace of ['a', 'b']) await rig.put('x', namespace, { namespace });
    return { ...rig, label };
  }

  it('follows namespaces as their labels come and go', async () => {
    const rig = await startTeams();
    const { informer, events } = await rig.observe({ namespaceSelector: 'team=shop' });
    const detached = [];
    informer.on('delete', (_object, details) => detached.push(details));
    expect([informer.status.state, informer.list()]).toEqual(['live', []]);
    await rig.label('a', 'shop');
    await rig.label('b', 'shop');
    await rig.label('a', 'bank');
    expect(events).toEqual(['add x=a', 'add x=b', 'inferred delete x=a']);
    expect(detached).toEqual([{ name: 'x', namespace: 'a', reason: 'detached', inferred: true, detached: true }]);
    expect([Object.keys(informer.status.parts), informer.get('x', { namespace: 'a' })]).toEqual([['b'], undefined]);
    informer.stop();
    await rig.clock.advance(0);
    expect([rig.watches.size, rig.informers.caches()]).toEqual([0, []]);
  });

  it('is stale while it cannot watch the namespaces themselves', async () => {
    const rig = await startTeams();
    await rig.label('a', 'shop');
    const { informer } = await rig.observe({ namespaceSelector: { team: 'shop' } });
    rig.server.failNext(403, { resource: Namespaces, times: Infinity });
    rig.cut();
    await rig.clock.advance(5000);
    expect(informer.status).toMatchObject({
      state: 'stale',
      lastError: { code: 'FORBIDDEN' },
      parts: { a: { state: 'live' } },
    });
  });

  it('is refused beside namespace', async () => {
    const { informers } = await startRig();
    expect(() => informers.informer(ConfigMaps, { namespace: 'a', namespaceSelector: 'b' })).toThrow('and not both');
  });
});

describe('optional', () => {
  it('makes a kind that is not served an empty, live cache of its own', async () => {
    const rig = await startRig();
    const Absent = defineResource({
      group: 'example.com',
      version: 'v1',
      kind: 'Absent',
      plural: 'absents',
      namespaced: true,
    });
    const informer = rig.informers.informer(Absent, { optional: true });
    const required = rig.informers.informer(Absent).on('error', () => {});
    await informer.synced();
    expect([informer.list(), informer.status]).toMatchObject([[], { state: 'live', served: false }]);
    await expect(required.synced()).rejects.toMatchObject({ code: 'TYPE_MISSING' });
  });
});
