import { ConfigMaps, SharedInformerFactory } from 'kube-informers';
import { describe, expect, it } from 'vitest';
import { connectReal, controlPlane, freshNamespace, freshResource, userWith } from '../support/real.js';
import { names, record } from '../support/rig.js';

const admin = await connectReal();
const informers = new SharedInformerFactory(admin);
const configMaps = admin.api(ConfigMaps);
const READ = [{ resources: ['configmaps'], verbs: ['list', 'watch'] }];

describe('an informer', () => {
  it('watches several namespaces without cluster-wide rights, and heals when a right is granted', async () => {
    const namespace = [await freshNamespace(), await freshNamespace()];
    for (const one of namespace) await configMaps.create({ metadata: { name: one, namespace: one } });
    const user = await userWith(READ, { namespace: namespace[0] });
    const informer = new SharedInformerFactory(await connectReal({ kubeConfig: user.kubeConfig })).informer(
      ConfigMaps,
      { namespace },
    );
    record(informer);
    const message = expect.stringMatching(`watch configmaps in namespace "${namespace[1]}".*${user.name}`);
    await expect(informer.synced()).rejects.toMatchObject({ code: 'FORBIDDEN', message });
    await user.grant(READ, { namespace: namespace[1] });
    await expect.poll(() => informer.status.state).toBe('live');
    expect(names(informer.list())).toEqual(namespace.toSorted());
  });

  it('works under a role for one name', async () => {
    const namespace = await freshNamespace();
    const user = await userWith([{ ...READ[0], resourceNames: ['mine'] }], { namespace });
    const options = { namespace, fieldSelector: { 'metadata.name': 'mine' } };
    const informer = new SharedInformerFactory(await connectReal({ kubeConfig: user.kubeConfig })).informer(
      ConfigMaps,
      options,
    );
    await informer.synced();
    await configMaps.create({ metadata: { name: 'other', namespace } });
    await informer.caughtUp(await configMaps.create({ metadata: { name: 'mine', namespace } }));
    expect(names(informer.list())).toEqual(['mine']);
  });

  it('catches up with every kind of write', async () => {
    const namespace = await freshNamespace();
    using informer = informers.informer(ConfigMaps, { namespace, labelSelector: 'app', metadataOnly: true });
    const { events, errors } = record(informer);
    await informer.synced();
    const patch = (metadata) => () => configMaps.patch('a', { metadata }, { namespace });
    const create = () =>
      configMaps.create({ metadata: { name: 'a', namespace, labels: { app: 'x' } }, data: { value: '1' } });
    const remove = () => configMaps.delete('a', { namespace });
    const steps = [
      [create, 'add a'],
      [patch({ labels: null }), 'delete a'],
      [patch({ labels: { app: 'y' }, finalizers: ['example.com/hold'] }), 'add a'],
      [remove, 'update a'],
      [patch({ finalizers: null }), 'delete a'],
      [create, 'add a'],
      [remove, 'delete a'],
    ];
    for (const [write, event] of steps) {
      await informer.caughtUp(await write());
      expect(events.splice(0)).toEqual([event]);
    }
    expect(errors).toEqual([]);
  });

  it('caches an object that is nested 10,000 deep, which can be written back', async () => {
    const [Widgets, namespace] = [await freshResource(), await freshNamespace()];
    // The server's limit counts from the object itself.
    const DEPTH = 9_990;
    const deep = JSON.parse(`${'{"a":'.repeat(DEPTH)}1${'}'.repeat(DEPTH)}`);
    await admin.api(Widgets).create({ metadata: { name: 'deep', namespace }, spec: { deep: [deep] } });
    for (const options of [{}, { transform: (widget) => ({ ...widget }) }]) {
      using informer = informers.informer(Widgets, { namespace, ...options });
      const { errors } = record(informer);
      await informer.synced();
      const cached = informer.get('deep');
      const generation = cached.metadata.generation + 1;
      await informer.caughtUp(await admin.api(Widgets).update({ ...cached, spec: { ...cached.spec, generation } }));
      let depth = 0;
      for (let part = informer.get('deep').spec.deep[0]; part !== 1 && Object.isFrozen(part); part = part.a) depth++;
      expect([depth, informer.get('deep').spec.generation, errors]).toEqual([DEPTH, generation, []]);
    }
  });

  it("syncs 150 times over, past the server's limit of streams, and requests still get through", async () => {
    const namespace = await freshNamespace();
    await using proxy = await controlPlane.startProxy();
    await using cluster = await connectReal({ kubeConfig: proxy.kubeConfig });
    const factory = new SharedInformerFactory(cluster);
    const all = Array.from({ length: 150 }, (_, i) =>
      factory.informer(ConfigMaps, { namespace, labelSelector: `n=${i}` }),
    );
    await Promise.all(all.map((informer) => informer.synced()));
    await all[149].caughtUp(
      await cluster.api(ConfigMaps).create({ metadata: { name: 'a', namespace, labels: { n: '149' } } }),
    );
    expect([all[149].size, proxy.accepted <= 2]).toEqual([1, true]);
  });
});
