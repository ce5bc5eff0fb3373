import { ClusterSet, ConfigMaps, SharedInformerFactory } from 'kube-informers';
import { expect, test } from 'vitest';
import { connectReal, freshNamespace, userWith } from '../support/real.js';

const admin = await connectReal({ maxBackoffMs: 200 });
const rights = [{ resources: ['configmaps'], verbs: ['list', 'watch'] }];

test.each([
  ['a factory', (cluster) => new SharedInformerFactory(cluster)],
  ['a set', (cluster) => new ClusterSet().add('only', cluster)],
])('on %s, a handle joins a lingering cache only while its user has the rights', async (_, open) => {
  const namespace = await freshNamespace();
  const create = (name) => admin.api(ConfigMaps).create({ metadata: { name, namespace, labels: { shown: '' } } });
  const user = await userWith();
  const revoke = await user.grant(rights, { namespace });
  using informers = open(admin.as(user.name));
  const seen = [];
  const indexes = { name: ({ metadata }) => metadata.name };
  const join = () =>
    informers
      .informer(ConfigMaps, { namespace, labelSelector: 'shown', lingerMs: 60_000, indexes })
      .on('add', (object) => seen.push(object))
      .on('error', () => {});

  await create('before');
  for (let request = 0; request < 2; request++) {
    using handle = join();
    await handle.synced();
    expect(handle.byIndex('name', 'before')).toHaveLength(1);
  }
  // The very same object, so the second handle has not listed again.
  expect(seen).toHaveLength(2);
  expect(seen.pop()).toBe(seen.pop());

  await revoke();
  await create('after');
  await expect.poll(() => informers.caches()[0].size).toBe(2);
  const refused = join();
  expect(() => refused.list()).toThrow(expect.objectContaining({ code: 'NOT_SYNCED' }));
  await expect(refused.synced()).rejects.toMatchObject({ code: 'FORBIDDEN' });
  expect([seen, refused.size]).toEqual([[], 0]);

  await user.grant(rights, { namespace });
  await expect.poll(() => refused.size).toBe(2);
});
