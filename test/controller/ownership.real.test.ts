// A write changes only what is the writer's: its fields, its children, and the very object that it reconciles.
import { ClusterRoles, ConfigMaps, Deployments, Secrets, type Cluster, type KubeObject } from 'kube-informers';
import { controllerOf, mergeConditions, ownedBy, type ReconcileContext } from 'kube-informers/controller';
import { startTestServer } from 'kube-informers/testing';
import { describe, test } from 'vitest';
import { uniqueName } from '../support/access.js';
import { controlPlane, freshNamespace, freshResource, userWith } from '../support/real.js';
import { until } from '../support/until.js';
import { aborted, gate, type Widget } from './fixtures.js';
import { appliers, setUp } from './real-fixtures.js';

const Widgets = await freshResource<Widget>();
const codeOf = (call: Promise<unknown>) =>
  call.then(
    () => 'done',
    (error) => error.code,
  );
const widget = (cluster: Cluster, name: string) => cluster.api(Widgets).create({ metadata: { name } });
const exists = async (cluster: Cluster, name: string) => (await codeOf(cluster.api(ConfigMaps).get(name))) === 'done';

/** The README's reconcile. */
const makesChild =
  (name: string, options = {}) =>
  (owner: KubeObject, { cluster, signal }: ReconcileContext) =>
    cluster
      .api(ConfigMaps)
      .apply(
        { metadata: ownedBy(owner, { name }), data: { of: owner.metadata.name } },
        { force: true, signal, ...options },
      );

describe.concurrent('field managers', () => {
  test("an apply without one is refused, and two programs with one each keep each other's fields", async (context) => {
    const { connect } = await setUp(context);
    const metadata = { name: 'shared' };
    const refusal = (await connect()).api(ConfigMaps).apply({ metadata });
    await context.expect(refusal).rejects.toThrow(/needs a field manager.*connect\(\).*"kube-informers"/);
    await (await connect({ fieldManager: 'one' })).api(ConfigMaps).apply({ metadata, data: { a: '1' } });
    const two = (await connect({ fieldManager: 'two' })).as('admin', { groups: ['system:masters'] });
    const shared = await two.api(ConfigMaps).apply({ metadata: { ...metadata, labels: { b: '2' } } });
    context.expect([shared.data, appliers(shared)]).toEqual([{ a: '1' }, ['one', 'two']]);
  });

  test('named controllers have one each, and an unnamed one may apply only children', async (context) => {
    const { run, person } = await setUp(context);
    const sets =
      (key: string) =>
      (_widget: Widget, { cluster }: ReconcileContext) =>
        cluster.api(ConfigMaps).apply({ metadata: { name: 'shared' }, data: { [key]: '' } });
    for (const name of ['a', 'b']) await run(Widgets, { name, reconcile: sets(name) }, { fieldManager: 'program' });
    const { errors } = await run(Widgets, { reconcile: sets('c') });
    await run(Widgets, { reconcile: makesChild('child') });
    await widget(person, 'w');
    await context.expect.poll(() => person.api(ConfigMaps).get('shared').then(appliers)).toEqual(['a', 'b']);
    await context.expect.poll(() => errors[0]?.message).toContain('give the controller a name');
    await until('the child', () => exists(person, 'child'));
  });

  test.for([
    { name: undefined, force: true, dropManagedFields: false },
    { name: 'sizes', force: false, dropManagedFields: false },
    { name: 'sizes', force: true, dropManagedFields: true },
  ])('a child that 0.1 applied is changed and pruned by a controller with %j', async (how, context) => {
    const { run, person } = await setUp(context);
    const metadata = ownedBy(await widget(person, 'w'), { name: 'child' });
    const maps = person.api(ConfigMaps);
    await maps.apply({ metadata, data: { of: 'old', dropped: '' } }, { fieldManager: 'kube-informers' });
    await maps.apply({ metadata: { name: 'child' }, data: { note: '' } });
    const { name, force, dropManagedFields } = how;
    const owns = [{ resource: ConfigMaps, dropManagedFields }];
    const { errors } = await run(Widgets, { name, owns, reconcile: makesChild('child', { force }) });
    await context.expect.poll(async () => (await maps.get('child')).data).toEqual({ of: 'w', note: '' });
    context
      .expect([appliers(await maps.get('child')), errors])
      .toEqual([[name ?? 'kube-informers', 'person'].sort(), []]);
  });
});

describe.concurrent('children', () => {
  test("a person's object is left alone, unless it is adopted, with only the rights that 0.1 needed", async (context) => {
    const { run, person, namespace } = await setUp(context);
    const rules = [
      { apiGroups: [Widgets.group], resources: ['widgets'], verbs: ['list', 'watch'] },
      { resources: ['configmaps'], verbs: ['list', 'watch', 'create', 'patch'] },
    ];
    const { kubeConfig } = await userWith(rules, { namespace });
    const maps = person.api(ConfigMaps);
    const theirs = await maps.create({ metadata: { name: 'child' }, data: { of: 'person' } });
    await widget(person, 'w');
    const owns = [{ resource: ConfigMaps, labelSelector: 'app' }];
    const { errors, stop } = await run(Widgets, { owns, reconcile: makesChild('child') }, { kubeConfig });
    await context.expect.poll(() => errors[0]?.cause).toMatchObject({ code: 'NOT_OWNED' });
    context.expect(errors[0]?.message).toMatch(/no owner.*adopt/);
    await stop();
    context.expect(await maps.get('child')).toEqual(theirs);

    await run(Widgets, { owns, reconcile: makesChild('child', { adopt: true }) }, { kubeConfig });
    await context.expect.poll(async () => controllerOf(await maps.get('child'))?.name).toBe('w');
  });

  test('of two owners that want one name, the first keeps it, and the other is told whose it is', async (context) => {
    const { run, person } = await setUp(context);
    await Promise.all([widget(person, 'a'), widget(person, 'b')]);
    const reconcile = makesChild('child', { adopt: true });
    const { errors } = await run(Widgets, { owns: [ConfigMaps], concurrency: 2, reconcile });
    await until('several refusals', () => errors.length > 3);
    const child = await person.api(ConfigMaps).get('child');
    context.expect(new Set(errors.map(({ key }) => key)).size).toBe(1);
    context.expect(errors[0]?.message).toContain(`belongs to Widget "${child.data?.of}"`);
  });

  test('a child that is orphaned during a reconcile is not adopted again', async (context) => {
    const { run, person } = await setUp(context);
    await person.api(ConfigMaps).create({ metadata: ownedBy(await widget(person, 'w'), { name: 'child' }) });
    const { errors } = await run(Widgets, {
      owns: [ConfigMaps],
      async reconcile(owner, reconcileContext) {
        await person.api(ConfigMaps).patch('child', { metadata: { ownerReferences: null } });
        await makesChild('child')(owner, reconcileContext);
      },
    });
    await context.expect.poll(() => errors[0]?.cause).toMatchObject({ code: 'NOT_OWNED' });
  });

  test('owners that do not control an object share it, but take none that has no owner', async (context) => {
    const { person } = await setUp(context);
    const maps = person.api(ConfigMaps);
    const share = async (owner: KubeObject, name: string) =>
      maps.apply({ metadata: ownedBy(owner, { name }, { controller: false }) }, { fieldManager: owner.metadata.name });
    const [a, b] = [await widget(person, 'a'), await widget(person, 'b')];
    await share(a, 'shared');
    context.expect((await share(b, 'shared')).metadata.ownerReferences).toHaveLength(2);
    await maps.create({ metadata: { name: 'theirs' } });
    context.expect(await codeOf(share(a, 'theirs'))).toBe('NOT_OWNED');
  });

  test('a reference that the garbage collector will not honour is refused', async (context) => {
    const { run, person } = await setUp(context);
    await using elsewhere = await startTestServer();
    await using sameCluster = await controlPlane.startProxy();
    const { connect } = await setUp(context);
    const [viaProxy, far] = [await connect({ kubeConfig: sameCluster.kubeConfig }), await freshNamespace()];
    await person.api(Secrets).create({ metadata: { name: 'owner' } });
    let outcomes: unknown[] | undefined;
    await run(Secrets, {
      async reconcile(owner, { cluster }) {
        const metadata = ownedBy(owner, { name: uniqueName('child') });
        const { name, ownerReferences } = structuredClone(metadata);
        const writes = [
          cluster.api(ClusterRoles).apply({ metadata }),
          cluster.api(ConfigMaps).create({ metadata: { name, ownerReferences, namespace: far } }),
          elsewhere.direct.api(ConfigMaps).create({ metadata }),
          viaProxy.api(ConfigMaps).create({ metadata }),
        ];
        outcomes = await Promise.all(writes.map(codeOf));
      },
    });
    await context.expect.poll(() => outcomes).toEqual([...Array(3).fill('INVALID_ARGUMENT'), 'done']);

    const metadata = ownedBy(await person.api(Secrets).get('owner'), { name: uniqueName('child') });
    const handmade = { name: metadata.name, ownerReferences: structuredClone(metadata.ownerReferences) };
    await context.expect(person.api(ClusterRoles).create({ metadata: handmade })).rejects.toThrow('cluster-scoped');
    const moved = person.api(ConfigMaps).create({ metadata: { ...metadata, namespace: far } });
    await context.expect(moved).rejects.toThrow("not in its owner's namespace");
  });
});

describe.concurrent('an object that is deleted and made again during its reconcile', () => {
  type Api = ReturnType<typeof widgetsOf>;
  const widgetsOf = (cluster: Cluster) => cluster.api(Widgets);
  const [metadata, status, spec] = [{ name: 'w' }, { stale: true }, { stale: true }];
  const writes: Record<string, (api: Api) => Promise<unknown>> = {
    patchStatus: (api) => api.patchStatus('w', status),
    conditions: (api) => api.patchStatus('w', { conditions: [{ type: 'Ready', status: 'True' }] }),
    'apply of the status': (api) => api.apply({ metadata, status }, { subresource: 'status' }),
    'JSON patch': (api) => api.patch('w', [{ op: 'add', path: '/status', value: status }], { subresource: 'status' }),
    patch: (api) => api.patch('w', { spec }),
    apply: (api) => api.apply({ metadata, spec }),
    'update after a fresh read': async (api) => api.update({ ...(await api.get('w')), spec }),
    'status update after a fresh read': async (api) =>
      api.update({ ...(await api.get('w')), status }, { subresource: 'status' }),
    delete: (api) => api.delete('w'),
  };

  test.for(Object.keys(writes))('aborts it, and is safe from its %s', async (write, context) => {
    const { run, person } = await setUp(context);
    const old = await widget(person, 'w');
    const [began, replaced] = [gate(), gate()];
    const log: unknown[] = [];
    const { errors } = await run(Widgets, {
      name: 'slow',
      async reconcile({ metadata }, { cluster, signal, failures }) {
        if (metadata.uid !== old.metadata.uid) return log.push(`new, after ${failures} failures`);
        began.open();
        await Promise.all([aborted(signal), replaced.opened]);
        const written = writes[write]!(widgetsOf(cluster));
        log.push(signal.reason.code, await codeOf(written));
        return written;
      },
    });
    await began.opened;
    await widgetsOf(person).delete('w');
    const fresh = await widget(person, 'w');
    replaced.open();
    await context.expect.poll(() => log).toEqual(['DELETED', 'DELETED', 'new, after 0 failures']);
    context.expect([await widgetsOf(person).get('w'), errors]).toEqual([fresh, []]);
  });

  test('is safe from a write to the status or scale of a built-in kind', async (context) => {
    const { run, person } = await setUp(context);
    const labels = { app: 'web' };
    const template = { metadata: { labels }, spec: { containers: [{ name: 'main', image: 'none' }] } };
    const web = { metadata: { name: 'web' }, spec: { replicas: 0, selector: { matchLabels: labels }, template } };
    const old = await person.api(Deployments).create(web);
    let outcomes: unknown[] | undefined;
    const { stop } = await run(Deployments, {
      async reconcile({ metadata }, { cluster }) {
        if (metadata.uid !== old.metadata.uid) return;
        await controlPlane.kubectl(['delete', 'deployment', 'web', '-n', metadata.namespace!]);
        await controlPlane.request('POST', `/apis/apps/v1/namespaces/${metadata.namespace}/deployments`, web);
        const api = cluster.api(Deployments);
        const writes = [
          api.patchStatus('web', { collisionCount: 7 }),
          api.patch('web', { spec: { replicas: 7 } }, { subresource: 'scale' }),
        ];
        outcomes = await Promise.all(writes.map(codeOf));
      },
    });
    await context.expect.poll(() => outcomes).toEqual(['DELETED', 'DELETED']);
    await stop();
  });

  test('succeeds to the child of its namesake', async (context) => {
    const { run, person } = await setUp(context);
    const old = await widget(person, 'w');
    // The second owner keeps the garbage collector from deleting the child. `adopt` is for when it has removed the old
    // reference already, which it does only once it has noticed this new kind.
    const kept = ownedBy(await widget(person, 'keeper'), { name: 'child' }, { controller: false });
    await person.api(ConfigMaps).apply({ metadata: kept });
    await person
      .api(ConfigMaps)
      .apply({ metadata: ownedBy(old, { name: 'child' }) }, { fieldManager: 'kube-informers', adopt: true });
    await widgetsOf(person).delete('w');
    const fresh = await widget(person, 'w');
    await run(Widgets, { fieldSelector: 'metadata.name=w', reconcile: makesChild('child', { adopt: true }) });
    await context.expect
      .poll(async () => controllerOf(await person.api(ConfigMaps).get('child'))?.uid)
      .toBe(fresh.metadata.uid);
  });
});

describe.concurrent('a reconcile', () => {
  test.for(['deletes', 'unlabels'])('that %s its own object runs to its end', async (how, context) => {
    const { run, person } = await setUp(context);
    await person.api(Widgets).create({ metadata: { name: 'w', labels: { todo: '' } } });
    const log: unknown[] = [];
    await run(Widgets, {
      labelSelector: 'todo',
      async reconcile(_widget, { cluster, informer, signal }) {
        const api = cluster.api(Widgets);
        await (how === 'deletes'
          ? api.delete('w', { signal })
          : api.patch('w', { metadata: { labels: null } }, { signal }));
        await until('it to leave the cache', () => informer(Widgets).size === 0);
        await cluster.api(ConfigMaps).create({ metadata: { name: 'after' } }, { signal });
        log.push(signal.aborted);
      },
    });
    await context.expect.poll(() => log).toEqual([false]);
  });

  test('keeps the conditions that others set meanwhile, with no right to get', async (context) => {
    const { run, person, namespace } = await setUp(context);
    const on = (resource: string, verbs: string[]) => ({ apiGroups: [Widgets.group], resources: [resource], verbs });
    const { kubeConfig } = await userWith([on('widgets', ['list', 'watch']), on('widgets/status', ['patch'])], {
      namespace,
    });
    const set = (cluster: Cluster, object: Widget, type: string, status: 'True' | 'False') =>
      cluster.api(Widgets).patchStatus('w', { conditions: mergeConditions(object, [{ type, status, reason: 'Set' }]) });
    const stored = await set(person, await set(person, await widget(person, 'w'), 'Ready', 'True'), 'Billed', 'False');
    const [began, changed] = [gate(), gate()];
    let result: Widget | undefined;
    const { errors } = await run(
      Widgets,
      {
        filters: [() => false],
        async reconcile(object, { cluster }) {
          began.open();
          await changed.opened;
          await set(cluster, object, 'Ready', 'False');
          result = await set(cluster, object, 'Ready', 'True');
        },
      },
      { kubeConfig },
    );
    await began.opened;
    await set(person, await set(person, stored, 'Billed', 'True'), 'BackedUp', 'True');
    changed.open();
    const conditions = ['Ready', 'Billed', 'BackedUp'].map((type) => ({ type, status: 'True' }));
    await context.expect.poll(() => result?.status).toMatchObject({ conditions });
    context.expect(errors).toEqual([]);
  });

  test.for([{ rowCount: 1 }, { requeued: 3 }, 'text', null, new Map()])(
    'may return %j, as may cleanup and onGone',
    async (value, context) => {
      const { run, person } = await setUp(context);
      const log: string[] = [];
      const call = (name: string) => () => (log.push(name), value);
      const finalizer = { name: 'example.com/tidy', cleanup: call('cleanup') };
      const { errors, stop } = await run(Widgets, { reconcile: call('reconcile'), onGone: call('gone'), finalizer });
      await widget(person, 'w');
      await until('a reconcile', () => log.length);
      await person.api(Widgets).delete('w');
      await until('onGone', () => log.includes('gone'));
      await stop();
      context.expect([log.filter((name) => name !== 'reconcile'), errors]).toEqual([['cleanup', 'gone'], []]);
    },
  );
});
