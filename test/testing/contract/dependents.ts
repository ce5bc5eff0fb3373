import { expect, test } from 'vitest';
import { until } from '../../support/until.js';
import { namesIn, type Json, type Wire } from '../wire.js';
import { freshPaths, named, ownerReference, pod } from './fixtures.js';

const HELD = { finalizers: ['example.com/hold'] };

export function dependentsContract(api: Wire): void {
  const isGone = (path: string) =>
    api.get(path).then(
      () => false,
      ({ code }) => code === 404,
    );
  const untilGone = (path: string) => until(`${path} to go`, () => isGone(path));
  const release = (path: string) => api.patch(path, { metadata: { finalizers: null } });
  const blocking = (owner: Json) => ({ ownerReferences: [{ ...ownerReference(owner), blockOwnerDeletion: true }] });

  /** The garbage collector of a real cluster may not have seen a dependent yet. One that it collects shows that it has. */
  async function untilCollectorHasSeen(configMaps: string) {
    const owner = await api.post(configMaps, named('probe-owner'));
    await api.post(configMaps, named('probe', { ownerReferences: [ownerReference(owner)] }));
    await api.delete(`${configMaps}/probe-owner`);
    await untilGone(`${configMaps}/probe`);
  }

  test.for([{ propagationPolicy: 'Orphan' }, { orphanDependents: true }])(
    '%j leaves dependents behind',
    async (options) => {
      const { configMaps } = await freshPaths(api);
      await api.post(configMaps, named('child', blocking(await api.post(configMaps, named('owner')))));
      await untilCollectorHasSeen(configMaps);
      expect((await api.delete(`${configMaps}/owner`, options)).metadata.finalizers).toEqual(['orphan']);
      await untilGone(`${configMaps}/owner`);
      expect((await api.get(`${configMaps}/child`)).metadata).not.toHaveProperty('ownerReferences');
    },
  );

  test('a dependent that is made after its owner has gone is collected', async () => {
    const { configMaps } = await freshPaths(api);
    const owner = await api.post(configMaps, named('owner'));
    await api.delete(`${configMaps}/owner`);
    await api.post(configMaps, named('owner'));
    await api.post(configMaps, named('child', blocking(owner)));
    await untilGone(`${configMaps}/child`);
    expect(await isGone(`${configMaps}/owner`)).toBe(false);
  });

  test("a Job's deletion orphans unless it says otherwise", async () => {
    const jobs = `/apis/batch/v1/namespaces/${(await freshPaths(api)).namespace}/jobs`;
    const template = { spec: pod('a', { restartPolicy: 'Never' }).spec };
    for (const name of 'ab') await api.post(jobs, named(name, {}, { spec: { suspend: true, template } }));
    expect((await api.delete(`${jobs}/a`)).metadata.finalizers).toEqual(['orphan']);
    expect((await api.delete(`${jobs}/b?propagationPolicy=Background`)).status).toBe('Success');
    await expect(api.delete(`${jobs}/b?propagationPolicy=Later`)).rejects.toMatchObject({ code: 422 });
  });

  test('in the foreground an owner waits for the dependents that block it, down to theirs, and for no others', async () => {
    const { configMaps } = await freshPaths(api);
    const create = (name: string, metadata = {}) => api.post(configMaps, named(name, metadata));
    const [owner, other] = [await create('owner'), await create('other')];
    await create('grandchild', { ...blocking(await create('child', blocking(owner))), ...HELD });
    await create('loose', { ownerReferences: [ownerReference(owner)], ...HELD });
    await create('shared', { ownerReferences: [...blocking(owner).ownerReferences, ownerReference(other)] });
    await untilCollectorHasSeen(configMaps);

    const marked = await api.delete(`${configMaps}/owner`, { propagationPolicy: 'Foreground' });
    expect(marked.metadata).toMatchObject({
      finalizers: ['foregroundDeletion'],
      deletionTimestamp: expect.any(String),
    });
    const states = async () =>
      (await api.get(configMaps)).items.map(({ metadata }: Json) =>
        [
          metadata.name,
          metadata.ownerReferences?.length ?? 0,
          ...(metadata.deletionTimestamp ? metadata.finalizers : []),
        ].join(' '),
      );
    const unblocked = ['loose 1 example.com/hold', 'other 0', 'shared 1'];
    const blocked = ['child 1 foregroundDeletion', 'grandchild 1 example.com/hold', 'owner 0 foregroundDeletion'];
    await expect.poll(states).toEqual([...blocked, ...unblocked].sort());
    await release(`${configMaps}/grandchild`);
    await expect.poll(states).toEqual(unblocked);
  });

  test('a namespace that is being deleted takes nothing new, and goes when it is empty', async () => {
    const { namespace, configMaps, secrets } = await freshPaths(api);
    const path = `/api/v1/namespaces/${namespace}`;
    await api.post(configMaps, named('held', HELD));
    await api.post(secrets, named('free'));
    const terminating = { spec: { finalizers: ['kubernetes'] }, status: { phase: 'Terminating' } };
    expect(await api.delete(path)).toMatchObject(terminating);
    await expect
      .poll(() => api.post(`${configMaps}?dryRun=All`, named('late')).catch((error) => error))
      .toMatchObject({
        code: 403,
        message: `configmaps "late" is forbidden: unable to create new content in namespace ${namespace} because it is being terminated`,
        details: { causes: [{ reason: 'NamespaceTerminating' }] },
      });
    expect(await api.delete(path)).toMatchObject(terminating);
    await release(`${configMaps}/held`);
    await untilGone(path);
    expect([await isGone(`${secrets}/free`), await isGone(`${configMaps}/held`)]).toEqual([true, true]);
    await expect(api.delete('/api/v1/namespaces/default')).rejects.toMatchObject({ code: 403 });
  });

  test('the deletion of a collection takes what its selectors match, and answers with that', async () => {
    const [{ configMaps }, elsewhere] = [await freshPaths(api), await freshPaths(api)];
    const labels = { doomed: 'yes' };
    for (const object of [named('a', { labels }), named('b', { labels, ...HELD }), named('c')])
      await api.post(configMaps, object);
    await api.post(elsewhere.configMaps, named('a', { labels }));
    expect(namesIn(await api.delete(`${configMaps}?dryRun=All`))).toEqual(['a', 'b', 'c']);
    const answer = await api.delete(`${configMaps}?labelSelector=doomed`);
    expect([answer.kind, namesIn(answer)]).toEqual(['ConfigMapList', ['a', 'b']]);
    expect([namesIn(await api.get(configMaps)), namesIn(await api.get(elsewhere.configMaps))]).toEqual([
      ['b', 'c'],
      ['a'],
    ]);
    for (const path of ['/api/v1/configmaps', '/api/v1/namespaces']) {
      await expect(api.delete(`${path}?dryRun=All`)).rejects.toMatchObject({ code: 405 });
    }
  });
}
