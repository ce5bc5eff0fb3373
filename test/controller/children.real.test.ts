// Each promise of the engine, through a controller.
import {
  ClusterRoles,
  ConfigMaps,
  Deployments,
  Jobs,
  Namespaces,
  PersistentVolumeClaims,
  Secrets,
  waitForDeletion,
  type KubeObject,
} from 'kube-informers';
import { controllerOf, generationChanged, ownedBy, shardOf } from 'kube-informers/controller';
import { describe, test } from 'vitest';
import { job, object, rules, workload } from '../manifests/fixtures.js';
import { uniqueName } from '../support/access.js';
import { freshNamespace, freshResource } from '../support/real.js';
import { until } from '../support/until.js';
import { map, setUpOperator } from './declared-fixtures.js';
import type { Widget } from './fixtures.js';

const Widgets = await freshResource<Widget>();
const FINALIZER = 'children.kube-informers/operator';
const isWrite = (method: string) => method !== 'GET';

describe.concurrent('declared children', () => {
  test('cost one write each and one for the status, and no request after a restart', async (context) => {
    const { operate, want, ready } = await setUpOperator(context, Widgets);
    const names = Array.from({ length: 20 }, (_, index) => `w${index}`);
    for (const name of names) await want({}, name);
    const reconcile = ({ metadata: { name } }: Widget) => ({
      children: ['a', 'b', 'c'].map((part) => map(`${name}-${part}`, { part })),
      status: { parts: 3 },
    });
    const first = await operate({ reconcile, concurrency: 8 });
    for (const name of names) await ready('Reconciled', name);
    await first.stop();
    context.expect(first.seen.requests).toEqual(Array(80).fill('PATCH'));

    const { seen } = await operate({ reconcile, concurrency: 8 });
    await until('all to be reconciled', () => seen.finished >= 20);
    context.expect(seen).toMatchObject({ requests: [], errors: [] });
  });

  test.for([{}, { dropManagedFields: true }, { metadataOnly: true }, { transform: () => ({}) as KubeObject }])(
    'cost no write whatever the server rewrites, in caches with %o',
    async (shape, context) => {
      const { operate, want, ready } = await setUpOperator(context, Widgets);
      const container = { resources: { limits: { cpu: 0.5 } }, args: [] };
      const secret = object('Secret', 's', { stringData: { password: 'x' } });
      const web = workload('Deployment', { container, spec: { replicas: 0 } });
      await want({ children: [secret, web] });
      const owns = [Secrets, Deployments].map((resource) => ({ resource, ...shape }));
      const first = await operate({ owns });
      await ready();
      await first.stop();
      const { seen, again } = await operate({ owns });
      await again();
      context.expect([seen.requests.filter(isWrite), seen.errors]).toEqual([[], []]);
    },
  );

  test('are put back, lose what is no longer declared, and are removed, while all else stays', async (context) => {
    const { operate, want, ready, maps, names } = await setUpOperator(context, Widgets);
    const widget = await want({ children: [map('a', { kept: '1', dropped: '1' }), false, map('b')] });
    await maps.create({ metadata: ownedBy(widget, { name: 'by-hand' }) });
    await operate();
    await operate({ name: 'other', readyCondition: false, reconcile: () => ({ children: [map('others')] }) });
    await ready();
    context.expect(controllerOf(await maps.get('a'))).toMatchObject({ uid: widget.metadata.uid });
    await maps.patch('a', { data: { kept: 'edited', note: '' } });
    await context.expect.poll(() => maps.get('a')).toMatchObject({ data: { kept: '1' } });

    await want({ children: [map('a', { kept: '1' })] });
    await ready();
    context.expect((await maps.get('a')).data).toEqual({ kept: '1', note: '' });
    await want({ requeueAfterMs: 60_000 });
    await ready();
    await context.expect.poll(() => names()).toEqual(['a', 'by-hand', 'others']);
    await want({ children: [] });
    await ready();
    context.expect(await names()).toEqual(['by-hand', 'others']);
  });

  test('go stage by stage, and nothing is removed while a stage falters', async (context) => {
    const { operate, want, ready, names, person } = await setUpOperator(context, Widgets);
    const Parts = await freshResource<Widget>({ kind: 'Part' });
    const part = object('Part', 'p', {}, Parts.apiVersion);
    const judge = ({ status }: Widget) => ({ state: (status?.state ?? 'waiting') as 'ready', message: 'because' });
    const report = (state: string) => person.api(Parts).patchStatus('p', { state });
    await want({ children: [[part], [map('old')]] });
    await operate({
      owns: [ConfigMaps, { resource: Parts, filters: [generationChanged] }],
      rules: [{ group: Parts.group, kind: 'Part', judge }],
    });
    context.expect((await ready('ChildNotReady')).message).toMatch(/^Part \S+\/p is not ready: because$/);
    context.expect(await names()).toEqual([]);
    await report('ready');
    await ready();
    await report('failed');
    await ready('ChildFailed');
    await want({ children: [[part], [map('new')]] });
    await ready('ChildFailed');
    context.expect(await names()).toEqual(['old']);
    await want({});
    await ready('ChildFailed');
    await want({ children: [[part], [map('new')]] });
    await report('ready');
    await ready();
    context.expect(await names()).toEqual(['new']);
  });

  test("take nothing of another owner's, and what is nobody's only with adopt", async (context) => {
    const { operate, want, ready, maps, names } = await setUpOperator(context, Widgets);
    await maps.apply({ metadata: { name: 'found' }, data: { old: '' } }, { fieldManager: 'kubectl' });
    await maps.create({ metadata: ownedBy(await want({}, 'rival'), { name: 'taken' }) });
    await want({ children: [map('mine')] });
    const careful = await operate();
    await ready();
    await want({ children: [map('found', { new: '' })] });
    context.expect((await ready('ReconcileFailed')).message).toMatch(/^ConfigMap \S+\/found: .*use adopt/);
    context.expect(await names()).toContain('mine');
    await careful.stop();

    await operate({ adopt: true });
    await ready();
    context.expect((await maps.get('found')).data).toEqual({ new: '' });
    await want({ children: [map('taken')] });
    context.expect((await ready('ReconcileFailed')).message).toContain('belongs to Widget "rival"');
  });

  test('are replaced only if their kind is in replace, and get past the traps of an apply', async (context) => {
    const { operate, want, ready, person } = await setUpOperator(context, Widgets);
    const options = { owns: [Jobs, Deployments], rules };
    await want({ children: [job('one'), workload('Deployment')] });
    const careful = await operate(options);
    await ready();
    await want({ children: [job('two'), workload('Deployment', { spec: { strategy: { type: 'Recreate' } } })] });
    context.expect((await ready('ReconcileFailed')).message).toMatch(/spec.template: field is immutable.*replace$/);
    await careful.stop();
    await operate({ ...options, replace: ['Job'] });
    await ready();
    context.expect((await person.api(Jobs).get('migrate')).spec?.template.spec?.containers[0]?.image).toBe('two');
    context.expect((await person.api(Deployments).get('web')).spec?.strategy).toEqual({ type: 'Recreate' });
  });

  test('that hold data are spared and reported, unless their kind is in prune', async (context) => {
    const { operate, want, ready, person } = await setUpOperator(context, Widgets);
    const spec = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };
    const options = { owns: [PersistentVolumeClaims], rules };
    const isKept = async () => {
      const claim = await person.api(PersistentVolumeClaims).get('data', { ignoreNotFound: true });
      return claim !== undefined && !claim.metadata.deletionTimestamp;
    };
    await want({ children: [object('PersistentVolumeClaim', 'data', { spec })] });
    const careful = await operate(options);
    await ready();
    await want({ children: [] });
    context.expect((await ready()).message).toMatch(/but kept: PersistentVolumeClaim \S+\/data/);
    context.expect(await isKept()).toBe(true);
    await careful.stop();
    await operate({ ...options, prune: ['PersistentVolumeClaim'] });
    await context.expect.poll(isKept).toBe(false);
  });

  test('cannot be a Job that deletes itself, since it would run for ever', async (context) => {
    const { operate, want, ready } = await setUpOperator(context, Widgets);
    await want({ children: [{ ...job('one'), spec: { ttlSecondsAfterFinished: 0 } }] });
    await operate({ owns: [Jobs] });
    context.expect((await ready('ReconcileFailed')).message).toContain('ttlSecondsAfterFinished');
  });

  test.for([
    [object('Secret', 's'), /"Secret" of "v1" is not in the controller's owns/],
    [map('m', {}, { namespace: 'default', labels: { a: 'b' } }), /does not watch the namespace "default"/],
    [map('m'), /does not match the selectors/],
  ] as const)('that owns does not cover are refused before any is applied: %$', async ([child, message], context) => {
    const { operate, want, ready, names } = await setUpOperator(context, Widgets);
    await want({ children: [[map('first', {}, { labels: { a: 'b' } })], [child]] });
    await operate({ owns: [{ resource: ConfigMaps, labelSelector: 'a=b' }] });
    context.expect((await ready('ReconcileFailed')).message).toMatch(message);
    context.expect(await names()).toEqual([]);
  });
});

describe.concurrent('children without an owner reference', () => {
  async function setUpAfar(context: Parameters<typeof setUpOperator>[0]) {
    const rig = await setUpOperator(context, Widgets);
    const afar = await freshNamespace();
    const owns = [{ resource: ConfigMaps, namespace: [rig.namespace, afar] }];
    const remote = (name: string) => map(name, { a: '1' }, { namespace: afar });
    const gone = (name = 'w') => waitForDeletion(rig.person, Widgets, name);
    return { ...rig, afar, owns, remote, gone, remotes: () => rig.names(ConfigMaps, afar) };
  }

  test('have a label and an annotation, are put back, and go before their owner', async (context) => {
    const { operate, want, ready, maps, widgets, namespace, afar, owns, remote, remotes, gone, person } =
      await setUpAfar(context);
    const role = object('ClusterRole', uniqueName('role'), {}, ClusterRoles.apiVersion);
    const { uid } = (await want({ children: [remote('r'), role] })).metadata;
    let atCleanup: string[] = [];
    const finalizer = { name: 'example.com/own', cleanup: async () => (atCleanup = await remotes()) };
    const { seen } = await operate({ owns: [...owns, ClusterRoles], finalizer, filters: [generationChanged] });
    await ready();
    const { metadata } = await maps.get('r', { namespace: afar });
    context.expect(metadata.ownerReferences).toBeUndefined();
    context.expect(metadata).toMatchObject({
      labels: { 'kube-informers/owner': uid },
      annotations: { 'kube-informers/owner': `Widget.${Widgets.group}/${namespace}/w` },
    });
    context.expect((await widgets.get('w')).metadata.finalizers).toEqual(['example.com/own', FINALIZER]);
    await maps.delete('r', { namespace: afar });
    await context.expect.poll(remotes).toEqual(['r']);

    await widgets.delete('w');
    await gone();
    const left = await person.api(ClusterRoles).get(role.metadata.name, { ignoreNotFound: true });
    context.expect([atCleanup, await remotes(), left, seen.errors]).toEqual([['r'], [], undefined, []]);
  });

  test('take the finalizer along when the last one is dropped', async (context) => {
    const { operate, want, ready, widgets, owns, remote, remotes } = await setUpAfar(context);
    await want({ children: [remote('r')] });
    await operate({ owns });
    await ready();
    await want({ children: [map('near')] });
    await context.expect.poll(async () => (await widgets.get('w')).metadata.finalizers).toBeUndefined();
    context.expect(await remotes()).toEqual([]);
  });

  test('are orphaned with the others, and can then be adopted', async (context) => {
    const { operate, want, ready, widgets, maps, afar, owns, remote, gone } = await setUpAfar(context);
    const children = [map('near'), remote('r')];
    const both = async () => [await maps.get('near'), await maps.get('r', { namespace: afar })].map((m) => m.metadata);
    await want({ children });
    await operate({ owns, adopt: true });
    await ready();
    const uids = (await both()).map(({ uid }) => uid);
    await widgets.delete('w', { propagationPolicy: 'Orphan' });
    await gone();
    context.expect((await both()).flatMap((one) => one.ownerReferences ?? one.labels ?? [])).toEqual([]);
    await want({ children });
    await ready();
    context.expect((await both()).map(({ uid }) => uid)).toEqual(uids);
  });

  test.for([
    ['Orphan', ['r'], {}],
    ['Orphan', ['r'], { dropManagedFields: true }],
    ['Background', [], { dropManagedFields: true }],
    ['Foreground', [], {}],
  ] as const)('follow the policy %s, though no controller ran: %j, %o', async ([policy, left, shape], context) => {
    const { operate, want, ready, widgets, owns, remote, remotes, gone } = await setUpAfar(context);
    await want({ children: [remote('r')] });
    const first = await operate({ owns, ...shape });
    await ready();
    await first.stop();
    await want({ children: [remote('r')], edited: true });
    await widgets.update({ ...(await widgets.get('w')), spec: {} });
    await widgets.delete('w', { propagationPolicy: policy });
    await context.expect.poll(async () => (await widgets.get('w')).metadata.finalizers).toEqual([FINALIZER]);
    await operate({ owns, ...shape });
    await gone();
    context.expect(await remotes()).toEqual(left);
  });

  test('go with an owner whose managedFields were cleared while the controller ran', async (context) => {
    const { operate, want, ready, widgets, owns, remote, remotes, gone } = await setUpAfar(context);
    await want({ children: [remote('r')] });
    await operate({ owns });
    await ready();
    await widgets.patch('w', { metadata: { managedFields: [{}] }, spec: { requeueAfterMs: 60_000 } });
    await ready();
    await widgets.delete('w');
    await gone();
    context.expect(await remotes()).toEqual([]);
  });

  test('go with an owner that left the selectors while no controller ran', async (context) => {
    const { operate, want, ready, widgets, owns, remote, remotes, gone } = await setUpAfar(context);
    await want({ children: [remote('r')] });
    const options = { owns, labelSelector: '!away' };
    const first = await operate(options);
    await ready();
    await first.stop();
    await widgets.patch('w', { metadata: { labels: { away: '' } } });
    await widgets.delete('w');
    await operate(options);
    await gone();
    context.expect(await remotes()).toEqual([]);
  });

  test.for([1, 2, 3, 4])('are not leaked by a crash after write %i', async (count, context) => {
    const { operate, want, widgets, connect, owns, remote, remotes, gone, names } = await setUpAfar(context);
    await want({ children: [remote('r'), map('near'), remote('s')] });
    const doomed = await connect();
    let writes = 0;
    doomed.telemetry.on('response', (method) => isWrite(method) && ++writes === count && void doomed.close());
    await (await operate({ owns }, doomed), until('the crash', () => doomed.signal.aborted));
    await widgets.delete('w');
    await operate({ owns });
    await gone();
    context.expect(await remotes()).toEqual([]);
    if (count < 3) context.expect(await names()).toEqual([]);
  });

  test('may be a Namespace and what is in it, and the Namespace outlives its owner', async (context) => {
    const { operate, want, ready, widgets, person, names, gone } = await setUpAfar(context);
    const name = uniqueName('made');
    const home = { apiVersion: 'v1', kind: 'Namespace', metadata: { name, labels: { [name]: '' } } };
    await want({ children: [home, map('inside', {}, { namespace: name })] });
    const { seen } = await operate({ owns: [Namespaces, { resource: ConfigMaps, namespaceSelector: name }] });
    await ready();
    context.expect(await names(ConfigMaps, name)).toEqual(['inside']);
    await widgets.delete('w');
    await gone();
    const { metadata } = await person.api(Namespaces).get(name);
    context
      .expect([metadata.deletionTimestamp, metadata.labels?.['kube-informers/owner']])
      .toEqual([undefined, undefined]);
    context.expect([await names(ConfigMaps, name), seen.errors]).toEqual([[], []]);
  });

  test("are in their owner's shard", async (context) => {
    const { operate, want, ready, widgets, namespace, owns, remote, remotes, gone } = await setUpAfar(context);
    const all = Array.from({ length: 40 }, (_, index) => `w${index}`);
    const owners = [0, 1].map((index) => all.find((name) => shardOf({ name, namespace }, 2) === index)!);
    for (const [index, name] of owners.entries()) {
      await want({ children: all.slice(0, 4).map((part) => remote(`${name}-${part}`)) }, name);
      await operate({ owns, shard: { index, count: 2 } });
      await ready('Reconciled', name);
    }
    context.expect(await remotes()).toHaveLength(8);
    for (const name of owners) await widgets.delete(name).then(() => gone(name));
    context.expect(await remotes()).toEqual([]);
  });
});
