import { expect, test } from 'vitest';
import { brief, type Wire } from '../wire.js';
import { freshPaths, named, ownerReference, pod, versionOf, type Widgets } from './fixtures.js';

export function deletionContract(api: Wire, widgets: Widgets): void {
  test('a deletion is answered with a Status that has the uid, and the name can return with another', async () => {
    const { configMaps } = await freshPaths(api);
    const { uid } = (await api.post(configMaps, named('a'))).metadata;
    expect(await api.delete(`${configMaps}/a`)).toMatchObject({
      kind: 'Status',
      status: 'Success',
      details: { name: 'a', kind: 'configmaps', uid },
    });
    await expect(api.delete(`${configMaps}/a`)).rejects.toMatchObject({ code: 404 });
    expect((await api.post(configMaps, named('a'))).metadata.uid).not.toBe(uid);
  });

  test('preconditions hold a deletion back', async () => {
    const { configMaps } = await freshPaths(api);
    const { uid, resourceVersion } = (await api.post(configMaps, named('a'))).metadata;
    for (const preconditions of [{ uid: 'other' }, { resourceVersion: '1' }]) {
      await expect(api.delete(`${configMaps}/a`, { preconditions })).rejects.toMatchObject({ code: 409 });
    }
    const status = await api.delete(`${configMaps}/a`, { preconditions: { uid, resourceVersion } });
    expect(status.status).toBe('Success');
  });

  test('an object stays until its last finalizer goes, and takes no new one meanwhile', async () => {
    const path = await widgets.freshPath();
    const setFinalizers = (...finalizers: string[]) => api.patch(`${path}/a`, { metadata: { finalizers } });
    const created = await api.post(path, widgets.named('a', { finalizers: ['example.com/a', 'example.com/b'] }));
    using watch = await api.watch(path, `resourceVersion=${versionOf(created)}`);

    const marked = await api.delete(`${path}/a`);
    expect(marked.metadata).toMatchObject({
      deletionTimestamp: expect.any(String),
      deletionGracePeriodSeconds: 0,
      generation: 2,
    });
    expect(await api.delete(`${path}/a`)).toEqual(marked);
    await expect(setFinalizers('example.com/a', 'example.com/c')).rejects.toMatchObject({ code: 422 });
    const last = await setFinalizers('example.com/b');
    const released = await setFinalizers();
    expect([versionOf(released), released.metadata.finalizers]).toEqual([versionOf(last), undefined]);
    await expect(api.get(`${path}/a`)).rejects.toMatchObject({ code: 404 });

    const events = await watch.take(3);
    expect(brief(events)).toEqual(['MODIFIED a', 'MODIFIED a', 'DELETED a']);
    expect(events[2].object.metadata.finalizers).toEqual(['example.com/b']);
  });

  test('a pod on a node gets a grace period, which a second deletion can only shorten', async () => {
    const { pods } = await freshPaths(api);
    await api.post(pods, pod('a', { nodeName: 'node-1' }));
    const graceAfter = async (options?: object) =>
      (await api.delete(`${pods}/a`, options)).metadata.deletionGracePeriodSeconds;
    expect(await graceAfter()).toBe(30);
    expect(await graceAfter({ gracePeriodSeconds: 60 })).toBe(30);
    expect(await graceAfter({ gracePeriodSeconds: 20 })).toBe(20);
    expect(await graceAfter({ gracePeriodSeconds: 0 })).toBe(0);
    await expect(api.get(`${pods}/a`)).rejects.toMatchObject({ code: 404 });
  });

  test('a pod on no node is marked, and goes at once', async () => {
    const { pods } = await freshPaths(api);
    const created = await api.post(pods, pod('a'));
    using watch = await api.watch(pods, `resourceVersion=${versionOf(created)}`);
    const answer = await api.delete(`${pods}/a`);
    expect(answer).toMatchObject({ kind: 'Pod', metadata: { deletionTimestamp: expect.any(String) } });
    await expect(api.get(`${pods}/a`)).rejects.toMatchObject({ code: 404 });
    await api.post(pods, pod('b'));
    const events = await watch.take(3);
    expect(brief(events)).toEqual(['MODIFIED a', 'DELETED a', 'ADDED b']);
    expect(answer).toEqual(events[1].object);
  });

  test('dependents go with their last owner', async () => {
    const { configMaps } = await freshPaths(api);
    const create = (name: string, ...owners: object[]) =>
      api.post(configMaps, named(name, { ownerReferences: owners.map(ownerReference) }));
    const [first, second] = [await create('first'), await create('second')];
    await create('grandchild', await create('child', first));
    const shared = await create('shared', first, second);
    using watch = await api.watch(configMaps, `resourceVersion=${versionOf(shared)}`);
    await api.delete(`${configMaps}/first`);
    const events = brief(await watch.take(4)).sort();
    expect(events).toEqual(['DELETED child', 'DELETED first', 'DELETED grandchild', 'MODIFIED shared']);
    expect((await api.get(`${configMaps}/shared`)).metadata.ownerReferences).toEqual([ownerReference(second)]);
  });
}
