import { ConfigMaps, Namespaces, PersistentVolumeClaims, Secrets, type Cluster } from 'kube-informers';
import { applyAll, deploy, undeploy, type DeployOptions, type ManifestObject } from 'kube-informers/manifests';
import { expect, test } from 'vitest';
import { uniqueName } from '../support/access.js';
import { connectReal, freshNamespace, freshResource } from '../support/real.js';
import {
  configMap,
  crd,
  hastyClock,
  isWrite,
  job,
  object,
  recordRequests,
  rules,
  version,
  workload,
} from './fixtures.js';

const cluster = await connectReal();
const hasty = await connectReal({ clock: hastyClock });
const freshGroup = () => `${uniqueName('test')}.example.com`;

async function freshSet() {
  const namespace = await freshNamespace();
  const make = (
    manifests: ManifestObject[] | ManifestObject[][],
    options?: Partial<DeployOptions>,
    on: Cluster = cluster,
  ) => deploy(on, manifests, { name: 'shop', namespace, rules, ...options });
  const names = async () => {
    const lists = await Promise.all([
      cluster.api(ConfigMaps).list({ namespace }),
      cluster.api(Secrets).list({ namespace }),
    ]);
    const all = lists.flatMap(({ items }) => items.map(({ metadata }) => metadata.name));
    return all.filter((name) => name !== 'kube-root-ca.crt').sort();
  };
  const record = async () => (await cluster.api(ConfigMaps).get('applyset.shop', { namespace })).metadata.annotations;
  return { namespace, make, names, record };
}

const gate = (ready: () => boolean) => [
  { group: '', kind: 'ConfigMap', judge: () => ({ state: ready() ? 'ready' : 'waiting', message: 'held' }) as const },
];

test('plans without writing, then applies, and removes what was dropped', async () => {
  const { make, names, record } = await freshSet();
  await make([configMap('a'), configMap('b'), object('Secret', 'old')]);
  const next = [configMap('a'), configMap('b', { a: '2' }), configMap('c')];
  const plan = await make(next, { dryRun: true });
  expect(plan.changes).toMatchObject([
    { action: 'none', name: 'a', diff: [] },
    { action: 'update', name: 'b', diff: [{ path: 'data.a', before: '1', after: '2' }] },
    { action: 'create', name: 'c' },
    { action: 'delete', name: 'old', kind: 'Secret' },
  ]);
  expect(await names()).toEqual(['a', 'applyset.shop', 'b', 'old']);
  expect(await make(next)).toEqual(plan);
  expect(await names()).toEqual(['a', 'applyset.shop', 'b', 'c']);
  expect(await record()).toEqual({
    'applyset.kubernetes.io/tooling': 'kube-informers/v1',
    'applyset.kubernetes.io/contains-group-kinds': 'ConfigMap',
  });
});

test('while a stage is not ready, a later one is neither applied nor removed, and nor is what was dropped', async () => {
  const { make, names } = await freshSet();
  await make([[configMap('first')], [object('Secret', 'second'), object('Secret', 'dropped')]]);
  const next = [[configMap('first', { a: '2' })], [object('Secret', 'second'), object('Secret', 'new')]];
  await expect(make(next, { rules: gate(() => false), timeoutMs: 1500 })).rejects.toMatchObject({ code: 'TIMEOUT' });
  expect(await names()).toEqual(['applyset.shop', 'dropped', 'first', 'second']);
  await make(next);
  expect(await names()).toEqual(['applyset.shop', 'first', 'new', 'second']);
});

test('refuses what a dry run can foresee before it writes, also in a namespace that is yet to be made', async () => {
  const { make, names } = await freshSet();
  const misspelt = object('ConfigMap', 'z', { dta: {} });
  await expect(make([[configMap('a')], [misspelt]])).rejects.toMatchObject({ failed: { name: 'z' }, applied: [] });
  await expect(make([job('a'), object('Widgit', 'a', {}, `${freshGroup()}/v1`)])).rejects.toThrow('no kind Widgit');
  await expect(make([[job('a')], [object('Deploymnet', 'a', {}, 'apps/v1')]])).rejects.toThrow('no kind Deploymnet');
  await expect(make([[], []])).rejects.toThrow('use undeploy');
  expect(await names()).toEqual([]);

  const namespace = uniqueName('test');
  const invalid = workload('Deployment', { spec: { replicas: -1 } });
  await expect(make([object('Namespace', namespace), invalid], { namespace })).rejects.toThrow('spec.replicas');
  await expect(cluster.api(Namespaces).get(namespace)).rejects.toMatchObject({ code: 'NOT_FOUND' });
});

test('deploys an object with its namespace and CRD, then with a new field, then in a new version', async () => {
  const [namespace, group] = [uniqueName('test'), freshGroup()];
  const make = async (versions: ReturnType<typeof version>[], widget: object, name = 'v1') => {
    const manifests = [
      object('Widget', 'a', widget, `${group}/${name}`),
      crd(group, versions),
      object('Namespace', namespace),
    ];
    return (await deploy(cluster, manifests, { name: 'shop', namespace })).changes.at(-1);
  };
  expect(await make([version('v1', 'size')], { size: 1 })).toMatchObject({ action: 'create', unchecked: true });
  const both = ['size', 'weight'];
  expect(await make([version('v1', ...both)], { weight: 2 })).toMatchObject({ diff: [{ path: 'weight', after: 2 }] });
  const versions = [version('v1', ...both), version('v2', ...both)];
  expect(await make(versions, { weight: 3 }, 'v2')).toMatchObject({ action: 'update' });
  expect(await make(versions, { weight: 3 }, 'v2')).toMatchObject({ action: 'none' });
  const stored = await cluster.request(`/apis/${group}/v2/namespaces/${namespace}/widgets/a`);
  expect([stored]).toEqual([expect.not.objectContaining({ size: 1 })]);
  expect(stored).toMatchObject({ weight: 3 });
});

test.each([
  ['deploy', (manifests: ManifestObject[], namespace: string) => deploy(hasty, manifests, { name: 'shop', namespace })],
  ['applyAll', (manifests: ManifestObject[], namespace: string) => applyAll(hasty, manifests, { namespace })],
])('%s moves an object to a version of its kind that has a field which the old one lacks', async (_name, make) => {
  const [namespace, group] = [await freshNamespace(), freshGroup()];
  const widgets = crd(group, [version('v1beta1', 'size', 'age'), version('v1', 'size', 'age', 'weight')]);
  await applyAll(cluster, [widgets]);
  await make([object('Widget', 'a', { size: 1 }, `${group}/v1beta1`)], namespace);
  const theirs = object('Widget', 'a', { age: 5 }, `${group}/v1beta1`);
  await applyAll(cluster, [theirs], { namespace, fieldManager: 'other' });

  await make([object('Widget', 'a', { weight: 2 }, `${group}/v1`)], namespace);
  const stored = await cluster.request(`/apis/${group}/v1/namespaces/${namespace}/widgets/a`);
  expect(stored).toMatchObject({ weight: 2, age: 5 });
  expect(stored).not.toHaveProperty('size');
});

test('waits for a kind that a controller makes from an earlier object, but not for ever', async () => {
  const { make, record } = await freshSet();
  const Templates = await freshResource({ kind: 'Template' });
  const status = { group: Templates.group, kind: 'Template', judge: () => ({ state: 'ready', message: '' }) as const };
  const manifests = (group: string) => [
    object('Widget', 'a', { size: 1 }, `${group}/v1`),
    object('Template', 'a', { spec: { names: { kind: 'Widget' } } }, Templates.apiVersion),
  ];
  const options = { rules: [status] };
  await expect(make(manifests(freshGroup()), options, hasty)).rejects.toMatchObject({ code: 'UNKNOWN_RESOURCE' });

  const group = freshGroup();
  let controller: Promise<unknown> | undefined;
  await make(manifests(group), { ...options, onProgress: () => (controller ??= applyAll(cluster, [crd(group)])) });
  expect((await record())?.['applyset.kubernetes.io/contains-group-kinds']).toContain(`Widget.${group}`);
});

test('spares a volume claim and says so, until it is asked to prune it', async () => {
  const { namespace, make, names } = await freshSet();
  const spec = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };
  const claims = async () => (await cluster.api(PersistentVolumeClaims).list({ namespace })).items.length;
  await make([configMap('a'), object('PersistentVolumeClaim', 'data', { spec })]);
  expect((await make([configMap('a')])).spared).toMatchObject([{ name: 'data' }]);

  const set = { name: 'shop', namespace };
  expect(await undeploy(cluster, set)).toMatchObject({ changes: [{ action: 'delete' }], spared: [{ name: 'data' }] });
  expect([await names(), await claims()]).toEqual([['applyset.shop'], 1]);
  // The controller that releases an unused claim does not run here.
  await cluster.api(PersistentVolumeClaims).patch('data', { metadata: { finalizers: null } }, { namespace });
  await undeploy(cluster, { ...set, prune: ['PersistentVolumeClaim'] });
  expect([await names(), await claims()]).toEqual([[], 0]);
  await expect(undeploy(cluster, set)).rejects.toMatchObject({ code: 'NOT_FOUND' });
});

const annotated = (name: string, annotations: Record<string, string>) => ({
  ...configMap(name),
  metadata: { name, annotations },
});

test('spares what a chart asks to keep, until it is asked to prune it', async () => {
  const { make, names } = await freshSet();
  await make([configMap('a'), annotated('key', { 'helm.sh/resource-policy': 'keep' })]);
  expect((await make([configMap('a')])).spared).toMatchObject([{ name: 'key' }]);
  expect(await names()).toEqual(['a', 'applyset.shop', 'key']);
  await make([configMap('a')], { prune: ['ConfigMap'] });
  expect(await names()).toEqual(['a', 'applyset.shop']);
});

test('does not take a custom kind that is called Namespace for one', async () => {
  const { apiVersion } = await freshResource({ kind: 'Namespace' });
  const { make, namespace } = await freshSet();
  const metadata = { name: namespace, annotations: { 'helm.sh/resource-policy': 'keep' } };
  await make([configMap('a'), { apiVersion, kind: 'Namespace', metadata }]);
  expect((await make([configMap('a')], { prune: ['Namespace'], dryRun: true })).spared).toEqual([]);
});

test("refuses nothing but a chart's hooks, as it does an empty set", async () => {
  const { make, names } = await freshSet();
  await make([configMap('a')]);
  await expect(make([annotated('smoke', { 'helm.sh/hook': 'test' })])).rejects.toThrow(/only Helm hooks/);
  expect(await names()).toEqual(['a', 'applyset.shop']);
});

test('prunes the namespace that holds the record, but not while it holds declared objects', async () => {
  const namespace = uniqueName('test');
  const options = { name: 'shop', namespace, prune: ['Namespace'] };
  await deploy(cluster, [object('Namespace', namespace), configMap('a')], options);
  expect((await deploy(cluster, [configMap('a')], options)).spared).toMatchObject([{ name: namespace }]);
  await undeploy(cluster, options);
  await expect(cluster.api(Namespaces).get(namespace)).rejects.toMatchObject({ code: 'NOT_FOUND' });
});

test('of two deploys at once, one is refused and the other is whole', async () => {
  const { make, names } = await freshSet();
  await make([configMap('old')]);
  const outcomes = await Promise.allSettled(
    ['a', 'b'].map((name) => make([configMap(name), object('Secret', `${name}2`)])),
  );
  const winner = outcomes[0]?.status === 'fulfilled' ? 'a' : 'b';
  expect(outcomes.filter(({ status }) => status === 'rejected')).toMatchObject([{ reason: { code: 'CONFLICT' } }]);
  expect(await names()).toEqual([winner, `${winner}2`, 'applyset.shop'].sort());
});

test('a deploy that is waiting keeps another out', async () => {
  const { make, names } = await freshSet();
  const stop = new AbortController();
  const waiting = make([configMap('a')], { rules: gate(() => false), signal: stop.signal }).catch((reason) => reason);
  await expect.poll(names).toContain('a');
  await expect(make([configMap('b')])).rejects.toThrow('Another deploy of "shop"');
  stop.abort('enough');
  expect([await waiting, await names()]).toEqual(['enough', ['a', 'applyset.shop']]);
});

test('a crash after any write is mended by the next run, also one that declares something else', async () => {
  let onWrite = () => {};
  recordRequests((request) => isWrite(request) && !request.includes('dryRun') && onWrite());
  for (let survived = 0, hasCrashed = true; hasCrashed; survived++) {
    const { make, names, record } = await freshSet();
    await make([configMap('old'), configMap('kept')]);
    const doomed = await connectReal();
    let writes = 0;
    onWrite = () => void (writes++ === survived && doomed.close());
    hasCrashed = await make([configMap('kept', { a: '2' }), object('Secret', 'new')], {}, doomed).then(
      () => false,
      () => true,
    );
    onWrite = () => {};

    await make([configMap('kept')], {}, hasty);
    expect(await names()).toEqual(['applyset.shop', 'kept']);
    expect(Object.values((await record()) ?? {}).sort()).toEqual(['ConfigMap', 'kube-informers/v1']);
    expect(hasCrashed || survived >= 5).toBe(true);
  }
});

test('says that a misspelt field is no fault of the server', async () => {
  const { make } = await freshSet();
  await expect(make([object('ConfigMap', 'a', { dta: {} })])).rejects.toThrow(/dta.*The mistake is in the object/);
});
