// The engine as a controller uses it: one pass that never waits, over members that may be old or incomplete.
import { ConfigMaps, Deployments, type AnyObject, type Resource } from 'kube-informers';
import { ownedBy } from 'kube-informers/controller';
import { expect, test } from 'vitest';
import { converge, declare, noAlterations, type ManifestObject, type ObjectSet } from '../../src/declared/index.js';
import { configMap, isWrite, recordRequests, workload } from '../manifests/fixtures.js';
import { connectReal, freshNamespace } from '../support/real.js';

const cluster = await connectReal();
const maps = cluster.api(ConfigMaps);
const resourceOf = ({ kind }: { kind: string }): Resource => (kind === 'ConfigMap' ? ConfigMaps : Deployments);

async function freshOwner() {
  const namespace = await freshNamespace();
  const owner = await maps.create({ metadata: { name: 'owner', namespace } });
  const id = owner.metadata.uid ?? '';
  const list = async () => {
    const lists = await Promise.all([maps.list({ namespace }), cluster.api(Deployments).list({ namespace })]);
    return lists
      .flatMap(({ items }) => items as unknown as AnyObject[])
      .filter(({ metadata }) => metadata.ownerReferences);
  };
  const pass = (stages: ManifestObject[][], objects: AnyObject[], fieldManager = 'sites') => {
    const set: ObjectSet = { id, fieldManager, mark: (metadata) => ownedBy(owner, metadata), altered: noAlterations() };
    const declared = stages.map((stage) =>
      stage.map((one) => declare(one, { resource: resourceOf(one), namespace, set })),
    );
    const members = objects.map((object) => ({ resource: resourceOf(object), object }));
    return converge(declared, { cluster, signal: cluster.signal, set, members });
  };
  return { namespace, owner, list, pass };
}

const withoutManagedFields = (object: AnyObject) => ({
  ...object,
  metadata: { ...object.metadata, managedFields: undefined },
});

test('a new child costs one write, and an unchanged one no request, or a read where the cache cannot tell', async () => {
  const { list, pass } = await freshOwner();
  const children = [[configMap('a'), workload('Deployment', { container: { resources: { limits: { cpu: 0.5 } } } })]];
  const requests = recordRequests();
  await pass(children, []);
  expect(requests.filter(isWrite)).toHaveLength(2);

  const cached = await list();
  requests.length = 0;
  expect(await pass(children, cached)).toMatchObject({ obstacle: { state: 'waiting', reference: { name: 'web' } } });
  expect(requests).toEqual([]);
  await pass(children, cached.map(withoutManagedFields));
  expect(requests).toEqual([expect.stringMatching(/^GET .*deployments\/web/)]);
});

test('finds a hand edit without managedFields too', async () => {
  const { namespace, list, pass } = await freshOwner();
  await pass([[configMap('a')]], []);
  await maps.patch('a', { data: { a: 'edited' } }, { namespace });
  await pass([[configMap('a')]], (await list()).map(withoutManagedFields));
  expect((await maps.get('a', { namespace })).data).toEqual({ a: '1' });
});

test('a cache that lags makes it neither change nor delete what has been orphaned', async () => {
  const { namespace, list, pass } = await freshOwner();
  await pass([[configMap('a')]], []);
  const stale = await list();
  await maps.patch('a', { metadata: { ownerReferences: null } }, { namespace });
  await expect(pass([[configMap('a', { a: '2' })]], stale)).rejects.toMatchObject({ code: 'NOT_OWNED' });
  await pass([], stale);
  expect((await maps.get('a', { namespace })).data).toEqual({ a: '1' });
});

test("leaves the owner's other dependents alone: those made by hand, and another controller's", async () => {
  const { owner, list, pass } = await freshOwner();
  await maps.create({ metadata: ownedBy(owner, { name: 'by-hand' }) });
  await pass([[configMap('theirs')]], [], 'backups');
  await pass([[configMap('ours')]], await list());
  await expect(pass([[configMap('theirs')]], await list())).rejects.toThrow('declared by "backups"');
  await pass([], await list());
  expect((await list()).map(({ metadata }) => metadata.name)).toEqual(['by-hand', 'theirs']);
});

test('a child that is being deleted is an obstacle until it has gone, and is then made anew', async () => {
  const { namespace, list, pass } = await freshOwner();
  const stages = [[configMap('a')], [configMap('b')]];
  await pass(stages.slice(0, 1), []);
  await maps.patch('a', { metadata: { finalizers: ['example.com/hold'] } }, { namespace });
  await maps.delete('a', { namespace });
  expect(await pass(stages, await list())).toMatchObject({ obstacle: { message: 'being deleted' } });
  expect(await list()).toHaveLength(1);
  await maps.patch('a', { metadata: { finalizers: null } }, { namespace });
  expect(await pass(stages, await list())).toEqual({ obstacle: undefined, spared: [] });
  expect(await list()).toHaveLength(2);
});
