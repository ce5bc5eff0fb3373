// What is written and what is not, through `deploy`: only a real server defaults, normalises and tracks fields.
import { inspect } from 'node:util';
import {
  ClusterRoles,
  ConfigMaps,
  Deployments,
  Jobs,
  MutatingWebhookConfigurations,
  NetworkPolicies,
  Secrets,
  Services,
  StatefulSets,
  type ConfigMap,
} from 'kube-informers';
import { deploy, type DeployOptions, type ManifestObject } from 'kube-informers/manifests';
import { mutating } from 'kube-informers/webhooks';
import { expect, onTestFinished, test } from 'vitest';
import { uniqueName } from '../support/access.js';
import { connectReal, freshNamespace, freshResource } from '../support/real.js';
import { serve } from '../webhooks/fixture.js';
import { configMap, isWrite, job, object, recordRequests, rules, workload } from './fixtures.js';

const cluster = await connectReal();

async function freshSet() {
  const namespace = await freshNamespace();
  const make = async (manifests: ManifestObject[], options: Partial<DeployOptions> = {}) =>
    (await deploy(cluster, manifests, { name: 'shop', namespace, rules, ...options })).changes;
  /** Deploys twice, and checks that the second run writes nothing. */
  const settle = async (manifests: ManifestObject[], options?: Partial<DeployOptions>) => {
    const changes = await make(manifests, options);
    const requests = recordRequests();
    await make(manifests, options);
    expect(requests.filter(isWrite)).toEqual([]);
    return changes;
  };
  return { make, settle, at: { namespace }, byHand: { namespace, fieldManager: 'kubectl-edit' } };
}

const service = (spec: object) => object('Service', 'web', { spec: { ports: [{ name: 'http', port: 80 }], ...spec } });

test('an unchanged set costs no write, whatever the server defaults, rewrites or fills in', async () => {
  const { settle } = await freshSet();
  const container = {
    resources: { limits: { cpu: 0.5, memory: '1024Mi' }, requests: {} },
    args: [],
    env: [
      { name: 'A', value: '1' },
      { name: 'B', value: '' },
      { name: 'A', value: '2' },
    ],
    ports: [{ containerPort: 53 }, { containerPort: 53, protocol: 'UDP' }],
    volumeMounts: null,
  };
  const claim = {
    metadata: { name: 'data' },
    spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '0.5Gi' } } },
  };
  const rbac = 'rbac.authorization.k8s.io';
  const aggregationRule = { clusterRoleSelectors: [{ matchLabels: { [`${rbac}/aggregate-to-view`]: 'true' } }] };
  const role = object('ClusterRole', uniqueName('role'), { aggregationRule, rules: [] }, `${rbac}/v1`);
  const manifests = [
    workload('Deployment', { container, spec: { replicas: null }, pod: { hostNetwork: false, volumes: [] } }),
    workload('StatefulSet', { spec: { volumeClaimTemplates: [claim] } }),
    service({ clusterIP: '', selector: {} }),
    object('Secret', 'login', { stringData: { user: 'ü' }, data: { key: 'YWJj\nZGVm' } }),
    object(
      'RoleBinding',
      'a',
      { roleRef: { apiGroup: '', kind: 'Role', name: 'a' }, subjects: [{ kind: 'User', name: 'a' }] },
      `${rbac}/v1`,
    ),
    object('ConfigMap', 'empty', { data: {} }),
    role,
  ];
  await settle(manifests);
  const aggregated = { metadata: role.metadata, rules: [{ apiGroups: [''], resources: ['pods'], verbs: ['get'] }] };
  await cluster
    .api(ClusterRoles)
    .apply(aggregated, { fieldManager: 'clusterrole-aggregation-controller', force: true });
  expect(new Set((await settle(manifests)).map(({ action }) => action))).toEqual(new Set(['none']));
});

test("a hand edit of a declared field is put back, and others' fields stay", async () => {
  const { settle, at, byHand } = await freshSet();
  const Widgets = await freshResource();
  const manifests = [
    configMap('settings', { a: '1', b: '2' }),
    object('Secret', 'login', { stringData: { user: 'me' } }),
    service({ selector: { app: 'web' } }),
    object('NetworkPolicy', 'deny', { spec: { podSelector: {}, ingress: [] } }, 'networking.k8s.io/v1'),
    object('Widget', 'a', { spec: { size: 1 } }, Widgets.apiVersion),
    workload('Deployment', { container: { env: [], livenessProbe: { httpGet: { port: 80 } } } }),
  ];
  await settle(manifests);
  await cluster.api(ConfigMaps).patch('settings', { data: { b: null, theirs: '3' } }, byHand);
  await cluster.api(Secrets).patch('login', { stringData: { user: 'you' } }, byHand);
  await cluster
    .api(Services)
    .patch('web', { spec: { selector: { extra: 'x' }, ports: [{ name: 'http', port: 81 }] } }, byHand);
  await cluster.api(NetworkPolicies).patch('deny', { spec: { ingress: [{}] } }, byHand);
  await cluster.api(Widgets).patch('a', { spec: { size: null } }, byHand);
  const edited = {
    name: 'app',
    env: [{ name: 'DEBUG', value: '1' }],
    livenessProbe: { httpGet: null, tcpSocket: { port: 80 } },
  };
  const patch = { spec: { template: { spec: { containers: [edited] } } } };
  await cluster.api(Deployments).patch('web', patch as never, { ...byHand, type: 'strategic' });

  expect((await settle(manifests)).map(({ action }) => action)).toEqual(Array(6).fill('update'));
  expect((await cluster.api(ConfigMaps).get('settings', at)).data).toEqual({ a: '1', b: '2', theirs: '3' });
  expect((await cluster.api(Secrets).get('login', at)).data).toEqual({ user: btoa('me') });
  const { spec } = await cluster.api(Services).get('web', at);
  expect([spec?.selector, spec?.ports?.map(({ port }) => port)]).toEqual([{ app: 'web' }, [80]]);
  expect((await cluster.api(NetworkPolicies).get('deny', at)).spec?.ingress).toBeUndefined();
  expect((await cluster.api(Widgets).get('a', at)).spec).toEqual({ size: 1 });
  const [container] = (await cluster.api(Deployments).get('web', at)).spec?.template.spec?.containers ?? [];
  expect(container).toMatchObject({ env: edited.env, livenessProbe: { httpGet: { port: 80 } } });
});

test('a field that is no longer declared goes, and one of a choice makes way for another', async () => {
  const { settle, at } = await freshSet();
  await settle([
    workload('Deployment', { pod: { serviceAccountName: 'admin', volumes: [{ name: 'v' }] } }),
    workload('StatefulSet'),
    object('Secret', 'login', { stringData: { a: '1', b: '2' } }),
  ]);
  const volumes = [{ name: 'v', configMap: { name: 'settings' } }];
  await settle([
    workload('Deployment', { spec: { strategy: { type: 'Recreate' } }, pod: { volumes } }),
    workload('StatefulSet', { spec: { updateStrategy: { type: 'OnDelete' } } }),
    object('Secret', 'login', { stringData: { a: '1' } }),
  ]);
  const { spec } = await cluster.api(Deployments).get('web', at);
  expect(spec).toMatchObject({ strategy: { type: 'Recreate' }, template: { spec: { volumes } } });
  expect(spec?.template.spec?.serviceAccountName).toBeUndefined();
  expect((await cluster.api(StatefulSets).get('web', at)).spec?.updateStrategy).toEqual({ type: 'OnDelete' });
  expect(Object.keys((await cluster.api(Secrets).get('login', at)).data ?? {})).toEqual(['a']);

  await settle([workload('Deployment')]);
  expect((await cluster.api(Deployments).get('web', at)).spec?.strategy?.type).toBe('RollingUpdate');
});

test("neither the plan nor what is stored beside a Secret's data depends on its values", async () => {
  const { make, at } = await freshSet();
  const secret = (password: string) => object('Secret', 'login', { stringData: { password } });
  const annotations = async () => (await cluster.api(Secrets).get('login', at)).metadata.annotations;
  await make([secret('hunter1')]);
  const before = await annotations();
  const changes = await make([secret('hunter2')]);
  expect(changes).toMatchObject([{ action: 'update', diff: [{ path: 'data.password', after: '(hidden)' }] }]);
  expect(inspect(changes, { depth: null })).not.toMatch(/hunter|aHVudGVy/);
  expect(await annotations()).toEqual(before);
});

test('an immutable change is refused with its field, or replaces the object if the new one is valid', async () => {
  const { make, settle, at } = await freshSet();
  const long = { env: Array.from({ length: 200 }, (_, index) => ({ name: `V${index}`, value: 'x' })) };
  const secret = (a: string) => object('Secret', 'login', { immutable: true, stringData: { a } });
  const uid = async () => (await cluster.api(Jobs).get('migrate', at)).metadata.uid;
  await make([job('a', long), secret('1')]);
  const first = await uid();

  await expect(make([job('b', long), secret('1')])).rejects.toMatchObject({
    code: 'INVALID',
    message: expect.stringMatching(/^.{0,80}: spec.template: field is immutable\. .* add Job to replace/),
  });
  await expect(make([job('a', long), secret('2')])).rejects.toThrow('data: field is immutable');
  await expect(make([job('b', { name: 'Bad_Name' })], { replace: ['Job'] })).rejects.toThrow('Bad_Name');
  expect(await uid()).toBe(first);

  expect(await settle([job('b', long), secret('2')], { replace: ['Job', 'Secret'] })).toMatchObject([
    { action: 'replace' },
    { action: 'replace', diff: [{ path: 'spec.template.spec.containers[name=app].image', before: 'a', after: 'b' }] },
  ]);
  expect(await uid()).not.toBe(first);
});

test('takes nothing of another set, owner or release, and what is nobody’s only with adopt', async () => {
  const { make, at } = await freshSet();
  const create = (name: string, metadata: object) =>
    cluster.api(ConfigMaps).create({ metadata: { name, ...metadata }, data: { a: 'theirs' } }, at);
  const { uid } = (await create('plain', {})).metadata;
  await create('child', {
    ownerReferences: [{ apiVersion: 'v1', kind: 'ConfigMap', name: 'plain', uid, controller: true }],
  });
  await create('chart', { annotations: { 'meta.helm.sh/release-name': 'db' } });
  await make([configMap('member')], { name: 'other' });

  for (const [name, holder] of Object.entries({
    child: 'ConfigMap "plain"',
    chart: 'Helm release "db"',
    member: 'set, "other"',
  })) {
    await expect(make([configMap('new'), configMap(name)], { adopt: true })).rejects.toMatchObject({
      code: 'NOT_OWNED',
      message: expect.stringContaining(holder),
      applied: [],
    });
  }
  await expect(make([configMap('plain')])).rejects.toThrow('use adopt');
  expect(await make([configMap('plain')], { adopt: true })).toMatchObject([{ action: 'update' }]);
});

test("a copy of a member's labels makes no member, and is no bar to adoption", async () => {
  const { make, at } = await freshSet();
  const api = cluster.api(ConfigMaps);
  await make([configMap('original')]);
  const { labels, annotations, uid = '' } = (await api.get('original', at)).metadata;
  const ownerReferences = [{ apiVersion: 'v1', kind: 'ConfigMap', name: 'original', uid, controller: true }];
  await api.create({ metadata: { name: 'copy', labels, annotations } }, at);
  await api.create({ metadata: { name: 'child', labels, ownerReferences } }, at);

  await expect(make([configMap('child')], { adopt: true })).rejects.toThrow('belongs to ConfigMap "original"');
  await expect(make([configMap('copy')])).rejects.toThrow('use adopt');
  await make([configMap('copy')], { name: 'other', adopt: true });
});

test('takes no object that appears between the plan and the write', async () => {
  const { make, at } = await freshSet();
  const onPlan = () => cluster.api(ConfigMaps).create({ metadata: { name: 'late' }, data: { a: 'theirs' } }, at);
  await expect(make([configMap('late')], { onPlan })).rejects.toMatchObject({ code: 'NOT_OWNED' });
  expect((await cluster.api(ConfigMaps).get('late', at)).data).toEqual({ a: 'theirs' });
});

test('removes neither a copy of a member, nor an object that has taken its place', async () => {
  const { make, at } = await freshSet();
  const api = cluster.api(ConfigMaps);
  await make([configMap('kept'), configMap('dropped')]);
  const { labels, annotations } = (await api.get('dropped', at)).metadata;
  await api.create({ metadata: { name: 'copy', labels, annotations } }, at);
  const onPlan = () => api.delete('dropped', at).then(() => api.create({ metadata: { name: 'dropped' } }, at));
  expect(await make([configMap('kept')], { onPlan })).toMatchObject([
    { name: 'kept' },
    { action: 'delete', name: 'dropped' },
  ]);
  const { items } = await api.list(at);
  expect(items.map(({ metadata }) => metadata.name)).toEqual(expect.arrayContaining(['copy', 'dropped']));
});

test('dropping replicas keeps the count if an autoscaler takes over, and otherwise resets it', async () => {
  const { settle, at } = await freshSet();
  const replicas = async () => (await cluster.api(Deployments).get('web', at)).spec?.replicas;
  const three = workload('Deployment', { spec: { replicas: 3 } });
  const spec = { maxReplicas: 5, scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' } };
  await settle([three]);
  await settle([workload('Deployment'), object('HorizontalPodAutoscaler', 'web', { spec }, 'autoscaling/v2')]);
  expect(await replicas()).toBe(3);
  await settle([three]);
  await settle([workload('Deployment')]);
  expect(await replicas()).toBe(1);
});

test('what a mutating webhook rewrites or adds is no reason to write again', async () => {
  const { settle, at } = await freshSet();
  const mutate = (given: ConfigMap) => ({ ...given, data: { ...given.data, a: 'rewritten', added: 'yes' } });
  const { clientConfig } = await serve((options) => ({ '/mutate': mutating(ConfigMaps, mutate, options) }));
  const webhook = {
    name: 'test.example.com',
    clientConfig: clientConfig('/mutate'),
    rules: [{ apiGroups: [''], apiVersions: ['v1'], resources: ['configmaps'], operations: ['CREATE', 'UPDATE'] }],
    namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': at.namespace } },
    admissionReviewVersions: ['v1'],
    sideEffects: 'None',
  };
  const webhooks = cluster.api(MutatingWebhookConfigurations);
  await webhooks.create({ metadata: { name: at.namespace }, webhooks: [webhook] });
  onTestFinished(async () => void (await webhooks.delete(at.namespace)));
  const probe = () => cluster.api(ConfigMaps).create({ metadata: { name: 'probe' } }, { ...at, dryRun: true });
  await expect.poll(async () => (await probe()).data).toBeDefined();

  await settle([configMap('settings', { a: '1', b: '1' })]);
  await settle([configMap('settings', { a: '1', b: '2' })]);
  expect((await cluster.api(ConfigMaps).get('settings', at)).data).toEqual({ a: 'rewritten', b: '2', added: 'yes' });
});
