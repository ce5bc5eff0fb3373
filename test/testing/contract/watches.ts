import { expect, test } from 'vitest';
import { until } from '../../support/until.js';
import { brief, type Wire } from '../wire.js';
import { freshPaths, named, versionOf } from './fixtures.js';

export function watchContract(api: Wire): void {
  test('a watch from a version replays what followed it, in its own namespace and kind', async () => {
    const { configMaps, secrets } = await freshPaths(api);
    const created = await api.post(configMaps, named('a'));
    await api.post(secrets, named('other-kind'));
    await api.post((await freshPaths(api)).configMaps, named('other-namespace'));
    const patched = await api.patch(`${configMaps}/a`, { data: { k: 'v' } });
    await api.patch(`${configMaps}/a`, { data: { k: 'v' } });
    await api.delete(`${configMaps}/a`);

    using watch = await api.watch(configMaps, `resourceVersion=${versionOf(created)}`);
    const [modified, deleted] = await watch.take(2);
    expect(modified).toEqual({ type: 'MODIFIED', object: patched });
    expect(deleted).toMatchObject({ type: 'DELETED', object: { data: { k: 'v' } } });
    expect(versionOf(deleted.object)).toBeGreaterThan(versionOf(patched));
  });

  test('entering a selector is ADDED, and leaving it is DELETED with the last state that matched', async () => {
    const { configMaps } = await freshPaths(api);
    const created = await api.post(configMaps, named('a'));
    using watch = await api.watch(configMaps, `labelSelector=tier=web&resourceVersion=${versionOf(created)}`);
    const label = (tier: string) => api.patch(`${configMaps}/a`, { metadata: { labels: { tier } } });
    await label('db');
    await label('web');
    const left = await label('cache');
    const events = await watch.take(2);
    expect(brief(events)).toEqual(['ADDED a', 'DELETED a']);
    expect([events[1].object.metadata.labels, versionOf(events[1].object)]).toEqual([{ tier: 'web' }, versionOf(left)]);
  });

  test('a watch ends cleanly at its timeout, even one from a version that the server has not reached', async () => {
    const { configMaps } = await freshPaths(api);
    using future = await api.watch(configMaps, 'resourceVersion=999999999&timeoutSeconds=1');
    await api.post(configMaps, named('a'));
    expect(await future.take()).toEqual([]);
  });

  test('a bookmark carries a quiet watch past the writes of others, if it asks for bookmarks', async () => {
    const [{ configMaps }, elsewhere] = [await freshPaths(api), await freshPaths(api)];
    const query = `resourceVersion=${versionOf(await api.post(configMaps, named('a')))}&timeoutSeconds=3`;
    // A server tries to send one shortly before the timeout, but owes none to any one watch.
    const seesBookmark = async () => {
      using plain = await api.watch(configMaps, query);
      using marked = await api.watch(configMaps, `${query}&allowWatchBookmarks=true`);
      const written = await api.post(elsewhere.configMaps, { metadata: { generateName: 'b-' } });
      expect(await plain.take()).toEqual([]);
      const events = await marked.take();
      for (const event of events) {
        expect(event).toMatchObject({ type: 'BOOKMARK', object: { apiVersion: 'v1', kind: 'ConfigMap' } });
      }
      return events.some(({ object }) => versionOf(object) >= versionOf(written));
    };
    await until('a bookmark', seesBookmark, 45_000);
  });

  test('a watch with bad options is refused before it starts', async () => {
    const path = '/api/v1/namespaces/default/configmaps';
    await expect(api.watch(path, 'labelSelector=a+b')).rejects.toMatchObject({ code: 400 });
    await expect(api.watch(path, 'resourceVersionMatch=NotOlderThan')).rejects.toMatchObject({ code: 422 });
  });
}
