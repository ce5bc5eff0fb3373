import { afterAll, beforeAll, expect, test } from 'vitest';
import { brief, namesIn } from '../wire.js';
import { freshPaths, named, versionOf, type Subject } from './fixtures.js';

const STREAMING = 'sendInitialEvents=true&resourceVersionMatch=NotOlderThan&allowWatchBookmarks=true';

/** What needs a server of its own: streaming lists, which depend on its flags, and compaction. */
export function historyContract(subject: Subject): void {
  let own: Awaited<ReturnType<Subject['startOwn']>>;
  beforeAll(async () => void (own = await subject.startOwn({ streamingLists: true })));
  afterAll(() => own[Symbol.asyncDispose]());

  test('a watch without a version starts with what exists', async () => {
    // On etcd 3.4, a watch cache refuses this whenever another kind has been written since.
    const { api } = own;
    const { configMaps } = await freshPaths(api);
    await api.post(configMaps, named('a'));
    const a = await api.patch(`${configMaps}/a`, { data: { k: 'v' } });
    using watch = await api.watch(configMaps);
    expect(await watch.take(1)).toEqual([{ type: 'ADDED', object: a }]);
    const b = await api.post(configMaps, named('b'));
    expect(await watch.take(1)).toEqual([{ type: 'ADDED', object: b }]);
  });

  test('a streaming list is the objects, a bookmark that ends them, and then the changes', async () => {
    const { api } = own;
    const { configMaps } = await freshPaths(api);
    await api.post(configMaps, named('a'));
    const last = await api.post(configMaps, named('b'));
    using watch = await api.watch(configMaps, STREAMING);
    expect(brief(await watch.take(2)).sort()).toEqual(['ADDED a', 'ADDED b']);
    const [end] = await watch.take(1);
    expect(end).toMatchObject({
      type: 'BOOKMARK',
      object: { kind: 'ConfigMap', metadata: { annotations: { 'k8s.io/initial-events-end': 'true' } } },
    });
    expect(versionOf(end.object)).toBeGreaterThanOrEqual(versionOf(last));
    await api.delete(`${configMaps}/a`);
    expect(brief(await watch.take(1))).toEqual(['DELETED a']);
    await expect(api.watch(configMaps, 'sendInitialEvents=true')).rejects.toMatchObject({ code: 422 });
  });

  test('a server without streaming lists refuses them', async () => {
    await using old = await subject.startOwn({ streamingLists: false });
    await expect(old.api.watch('/api/v1/configmaps', STREAMING)).rejects.toMatchObject({
      code: 422,
      message: expect.stringContaining('sendInitialEvents is forbidden for watch'),
    });
  });

  test('expired history is a 410: inside the stream for a watch, and as the status for a page', async () => {
    const { api } = own;
    const { configMaps } = await freshPaths(api);
    const version = versionOf(await api.post(configMaps, named('a')));
    using open = await api.watch(configMaps, `resourceVersion=${version}`);
    await api.post(configMaps, named('b'));
    expect(brief(await open.take(1))).toEqual(['ADDED b']);
    const page = await api.get(`${configMaps}?limit=1`);
    await own.expireHistory();

    const expired = { code: 410, reason: 'Expired' };
    using late = await api.watch(configMaps, `resourceVersion=${version}`);
    expect(await late.take()).toMatchObject([{ type: 'ERROR', object: { kind: 'Status', ...expired } }]);
    await expect(api.get(`${configMaps}?limit=1&continue=${page.metadata.continue}`)).rejects.toMatchObject(expired);
    await expect(api.get(`${configMaps}?resourceVersion=${version}&resourceVersionMatch=Exact`)).rejects.toMatchObject(
      expired,
    );

    const list = await api.get(configMaps);
    expect(namesIn(list)).toEqual(['a', 'b']);
    using fresh = await api.watch(configMaps, `resourceVersion=${versionOf(list)}`);
    await api.post(configMaps, named('c'));
    expect(brief([...(await open.take(1)), ...(await fresh.take(1))])).toEqual(['ADDED c', 'ADDED c']);
  });
}
