import { ClusterSet, ConfigMaps, connect, groupBy, Namespaces, SharedInformerFactory } from 'kube-informers';
import { expect, test } from 'vitest';
import { uniqueName } from '../support/access.js';
import { startControlPlane } from '../support/control-plane.js';
import { connectReal, freshNamespace, userWith } from '../support/real.js';
import { listen, quiet } from './fixtures.js';

const admin = await connectReal();
const watching = (resource) => [{ resources: [resource], verbs: ['list', 'watch'] }];
const valueOf = ({ data }) => data.value;

test('a namespace whose rights come after its label holds up no other, and heals by itself', async () => {
  const team = uniqueName('team');
  const [ready, late] = [await freshNamespace(), await freshNamespace()];
  const label = (name, value) => admin.api(Namespaces).patch(name, { metadata: { labels: { team: value } } });
  for (const namespace of [ready, late]) {
    await admin.api(ConfigMaps).create({ metadata: { name: 'x', namespace }, data: { value: namespace } });
    await label(namespace, team);
  }
  const user = await userWith(watching('namespaces'));
  await user.grant(watching('configmaps'), { namespace: ready });
  using informers = new SharedInformerFactory(await connectReal({ kubeConfig: user.kubeConfig }));
  const informer = informers.informer(ConfigMaps, { namespaceSelector: { team }, fieldSelector: 'metadata.name=x' });
  const { take } = listen(informer, valueOf);

  await informer.synced();
  expect(take()).toEqual([`add x ${ready}`]);
  const parts = { [ready]: { state: 'live' }, [late]: { state: 'syncing', lastError: { code: 'FORBIDDEN' } } };
  expect(informer.status).toMatchObject({ state: 'stale', parts });
  expect(() => informer.list({ namespace: late })).toThrow(expect.objectContaining({ code: 'NOT_SYNCED' }));

  await user.grant(watching('configmaps'), { namespace: late });
  await expect.poll(() => informer.status.state).toBe('live');
  await label(ready, null);
  await expect.poll(() => informer.size).toBe(1);
  expect(take()).toEqual([`add x ${late}`, `detach x ${ready}`]);
});

test('a set of two control planes goes on when one is killed, and says which', async () => {
  await using doomed = await startControlPlane();
  await using west = await connect({ kubeConfig: doomed.kubeConfig, fieldManager: 'test' });
  using clusters = new ClusterSet().add('east', admin).add('west', west);
  const name = uniqueName('greeting');
  const write = (cluster, value) =>
    clusters
      .get(cluster)
      .api(ConfigMaps)
      .apply({ metadata: { name, namespace: 'default' }, data: { value } });
  const greetings = quiet(clusters.informer(ConfigMaps, { fieldSelector: { 'metadata.name': name } }));
  const counts = groupBy(greetings, valueOf, (group) => group.length);
  for (const cluster of clusters.names) await greetings.caughtUp(await write(cluster, 'hello'), { cluster });
  expect([counts.get('hello'), counts.status.state]).toEqual([2, 'live']);

  await doomed.kill();
  await expect.poll(() => counts.status.state).toBe('stale');
  await greetings.caughtUp(await write('east', 'bye'), { cluster: 'east' });
  expect([counts.get('hello'), counts.get('bye')]).toEqual([1, 1]);
  expect(counts.status.lastError.message).toContain('In the cluster "west"');
  expect(greetings.status.parts).toMatchObject({ east: { state: 'live' }, west: { state: 'stale' } });

  clusters.remove('west');
  expect([counts.get('hello'), counts.status.state]).toEqual([undefined, 'live']);
});
