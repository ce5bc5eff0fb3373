import { ConfigMaps, watch } from 'kube-informers';
import { describe, expect, it } from 'vitest';
import { reply, startRig, startStreamingRig } from '../support/rig.js';

describe('watch()', () => {
  it('gives the existing objects, then every change across a relist, and closes with the loop', async () => {
    const rig = await startRig();
    const a = await rig.put('a', '1');
    const [states, errors] = [[], []];
    const events = watch(rig.cluster, ConfigMaps, {
      onStatus: ({ state }) => states.push(state),
      onError: ({ code }) => errors.push(code),
    });
    const key = { name: 'a', namespace: 'default' };
    expect((await events.next()).value).toEqual({ type: 'ADDED', object: a, ...key });
    const changed = await rig.put('a', '2');
    expect((await events.next()).value).toEqual({ type: 'MODIFIED', object: changed, previous: a, ...key });

    rig.cut();
    await rig.remove('a');
    rig.server.expireHistory();
    await rig.clock.advance(1000);
    for await (const event of events) {
      expect(event).toEqual({
        type: 'DELETED',
        object: changed,
        reason: 'inferred',
        inferred: true,
        detached: false,
        ...key,
      });
      break;
    }
    await rig.clock.advance(0);
    expect([rig.watches.size, errors, states]).toEqual([0, ['CONNECTION'], ['live', 'stale', 'live', 'stopped']]);
  });

  it('makes no request until it is read, but refuses bad options at the call', async () => {
    const rig = await startRig();
    watch(rig.cluster, ConfigMaps);
    expect(() => watch(rig.cluster, ConfigMaps, { labelSelector: '=' })).toThrow(/selector/);
    expect(() => watch(Promise.resolve(rig.cluster), ConfigMaps)).toThrow('await connect()');
    await rig.clock.advance(0);
    expect(rig.requests).toEqual([]);
  });

  it('throws on a 403 before its first sync, and then stops trying', async () => {
    const rig = await startRig();
    rig.answer('*', reply(403), Infinity);
    await expect(watch(rig.cluster, ConfigMaps).next()).rejects.toMatchObject({ code: 'FORBIDDEN' });
    await rig.clock.advance(60_000);
    expect(rig.requests).toHaveLength(1);
  });

  it('ends without an error when aborted before any answer', async () => {
    const rig = await startStreamingRig();
    rig.answer('*', () => {});
    const abort = new AbortController();
    const waiting = watch(rig.cluster, ConfigMaps, { signal: abort.signal }).next();
    await expect.poll(() => rig.watches.size).toBe(1);
    abort.abort();
    expect((await waiting).done).toBe(true);
    await expect.poll(() => rig.watches.size).toBe(0);
  });
});
