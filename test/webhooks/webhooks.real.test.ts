import {
  ConfigMaps,
  CustomResourceDefinitions,
  defineResource,
  Deployments,
  MutatingWebhookConfigurations,
  Pods,
  SharedInformerFactory,
  ValidatingWebhookConfigurations,
} from 'kube-informers';
import { converting, mutating, validating } from 'kube-informers/webhooks';
import { expect, onTestFinished, test } from 'vitest';
import { connectReal, controlPlane, freshNamespace, freshResource } from '../support/real.js';
import { until } from '../support/until.js';
import { serve } from './fixture.js';

const cluster = await connectReal();
const configMaps = cluster.api(ConfigMaps);
const messageOf = (promise) =>
  promise.then(
    () => 'admitted',
    ({ statusCode, message }) => `${statusCode} ${message}`,
  );

/**
 * Serves a handler, and has the API server call it for labelled objects in a new namespace. Its failure policy is
 * `Ignore`, so every refusal is one that the webhook has sent.
 */
async function admitting(kind, handler, settings = {}) {
  const namespace = await freshNamespace();
  let isCalled = false;
  const served = await serve((options) => ({
    '/review': kind(
      ConfigMaps,
      (object, context) => (isCalled ? handler(object, context) : void (isCalled = true)),
      options,
    ),
  }));
  const api = cluster.api(kind === mutating ? MutatingWebhookConfigurations : ValidatingWebhookConfigurations);
  const webhook = {
    name: 'test.example.com',
    clientConfig: served.clientConfig('/review'),
    rules: [
      { apiGroups: ['', 'apps'], apiVersions: ['v1'], resources: ['configmaps', 'deployments'], operations: ['*'] },
    ],
    namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': namespace } },
    // The controller manager puts a ConfigMap of its own into each namespace.
    objectSelector: { matchLabels: { reviewed: 'yes' } },
    admissionReviewVersions: ['v1'],
    sideEffects: 'None',
    failurePolicy: 'Ignore',
    timeoutSeconds: 30,
    ...settings,
  };
  await api.create({ metadata: { name: namespace }, webhooks: [webhook] });
  onTestFinished(() => api.delete(namespace));
  const metadata = { name: 'a', namespace, labels: { reviewed: 'yes' } };
  const create = (data = {}, options = {}) => configMaps.create({ metadata, data }, options);
  await until('the webhook to be called', () => create({}, { dryRun: true }).then(() => isCalled));
  return { ...served, namespace, metadata, create };
}

test('a validator refuses, admits and warns, and is told what happens and who asks', async () => {
  const calls = [];
  const { create, namespace, metadata, errors } = await admitting(validating, ({ data }, context) => {
    const { operation, previous, dryRun, user, warn } = context;
    calls.push([operation, data.n, previous?.data.n, dryRun, user.groups.includes('system:masters')]);
    warn('two\nlines, "é"');
    return data.n === 'bad' || (operation === 'DELETE' && data.n === '1') ? `n must not be ${data.n}` : undefined;
  });
  expect(await messageOf(create({ n: 'bad' }))).toMatch(/^403 .*denied the request: n must not be bad/);
  await create({ n: '0' }, { dryRun: true });
  await create({ n: '1' });
  expect(await messageOf(configMaps.delete('a', { namespace }))).toContain('n must not be 1');
  await configMaps.patch('a', { data: { n: '2' } }, { namespace });
  await configMaps.delete('a', { namespace });
  expect(calls).toEqual([
    ['CREATE', 'bad', undefined, false, true],
    ['CREATE', '0', undefined, true, true],
    ['CREATE', '1', undefined, false, true],
    ['DELETE', '1', undefined, false, true],
    ['UPDATE', '2', '1', false, true],
    ['DELETE', '2', undefined, false, true],
  ]);
  const input = JSON.stringify({ apiVersion: 'v1', kind: 'ConfigMap', metadata, data: { n: '3' } });
  const warned = controlPlane.kubectl(['create', '--warnings-as-errors', '-f', '-'], { input });
  await expect(warned).rejects.toThrow('Warning: two lines, "é"');
  expect(errors).toEqual([]);
});

test("a mutator's result is what is stored, and it makes no patch of a deletion", async () => {
  const operations = [];
  const { create, namespace } = await admitting(mutating, (object, { operation }) => {
    operations.push(operation);
    const { drop, ...kept } = object.data;
    const annotations = { 'example.com/by': 'webhook ✓' };
    const finalizers = object.metadata.finalizers?.toReversed();
    return { ...object, metadata: { ...object.metadata, annotations, finalizers }, data: { ...kept, operation } };
  });
  const created = await create({ drop: 'x', keep: 'y' });
  expect(created.data).toEqual({ keep: 'y', operation: 'CREATE' });
  expect(created.metadata.annotations).toEqual({ 'example.com/by': 'webhook ✓' });
  const patch = (metadata) => configMaps.patch('a', { metadata }, { namespace });
  const patched = await patch({
    annotations: { 'example.com/by': 'me', 'a/b': 'c' },
    finalizers: ['x.io/a', 'x.io/b'],
  });
  expect(patched.metadata.annotations).toEqual(created.metadata.annotations);
  expect(patched.metadata.finalizers).toEqual(['x.io/b', 'x.io/a']);
  await patch({ finalizers: null });
  await configMaps.delete('a', { namespace });
  expect(operations).toEqual(['CREATE', 'UPDATE', 'UPDATE', 'DELETE']);
});

test('a handler that throws, runs out of time, reads a dead cache or is sent another kind refuses the request', async () => {
  let hanging;
  const { create, clock, errors, namespace, metadata } = await admitting(
    validating,
    ({ data }, { read, signal }) => {
      if (data.does === 'throw') throw new Error('out of luck');
      if (data.does === 'hang') return new Promise(() => (hanging = signal));
      return read(cache).get('a') ? 'it exists' : undefined;
    },
    { timeoutSeconds: 25 },
  );
  const cache = new SharedInformerFactory(cluster).informer(ConfigMaps, { namespace });
  expect(await messageOf(create({ does: 'throw' }))).toMatch(/^500 .*failed for ConfigMap test-\w+\/a: out of luck/);

  const late = messageOf(create({ does: 'hang' }));
  await until('the handler to hang', () => hanging);
  await clock.advance(24_000);
  expect(await late).toMatch(/^504 .*The webhook at \/review did not decide within 2\ds/);
  expect(hanging.aborted).toBe(true);

  await cache.synced();
  await cache.caughtUp(await create({ does: 'read' }));
  expect(await messageOf(create({ does: 'read' }))).toContain('it exists');
  cache.stop();
  expect(await messageOf(create({ does: 'read' }))).toMatch(/^503 .*its cache of configmaps.* is stopped/);

  const template = { metadata: { labels: { a: 'b' } }, spec: { containers: [{ name: 'a', image: 'a' }] } };
  const deployment = { metadata, spec: { selector: { matchLabels: { a: 'b' } }, template } };
  expect(await messageOf(cluster.api(Deployments).create(deployment))).toContain(
    'is for v1 ConfigMap, but was sent apps/v1 Deployment',
  );
  expect(errors.map(({ code }) => code)).toEqual(['CALLBACK_FAILED', 'TIMEOUT', 'NOT_SYNCED', 'INVALID_CONFIG']);
});

test('an update of the largest ConfigMap is judged, though each of its characters takes six bytes', async () => {
  const { create, namespace } = await admitting(validating, (_object, { previous }) => previous && 'no updates');
  await create({ text: '<'.repeat(1_040_000) });
  const update = configMaps.patch('a', { data: { more: 'x' } }, { namespace });
  expect(await messageOf(update)).toContain('no updates');
});

/** Has the API server call `handler` for these resources in a new namespace. Its failure policy is `Ignore`. */
async function reviewing(configurations, resources, handler) {
  const namespace = await freshNamespace();
  const { clientConfig, errors } = await serve((options) => ({ '/': handler(options) }));
  const webhook = {
    name: 'test.example.com',
    clientConfig: clientConfig('/'),
    rules: [{ apiGroups: ['', 'apps'], apiVersions: ['v1'], resources, operations: ['*'] }],
    namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': namespace } },
    admissionReviewVersions: ['v1'],
    sideEffects: 'None',
    failurePolicy: 'Ignore',
  };
  const register = async () => {
    await cluster.api(configurations).create({ metadata: { name: namespace }, webhooks: [webhook] });
    onTestFinished(() => cluster.api(configurations).delete(namespace));
  };
  const kubectl = (...args) => messageOf(controlPlane.kubectl(['-n', namespace, ...args]));
  return { namespace, register, kubectl, errors };
}

/** The API server learns of a webhook a moment after it is registered. */
const onceCalled = (call) => expect.poll(() => messageOf(call()));

function pausedDeployment(namespace, replicas, finalizers = []) {
  const template = { metadata: { labels: { a: 'b' } }, spec: { containers: [{ name: 'a', image: 'a' }] } };
  const spec = { replicas, paused: true, selector: { matchLabels: { a: 'b' } }, template };
  return cluster.api(Deployments).create({ metadata: { name: 'web', namespace, finalizers }, spec });
}

test("the docs' validator judges kubectl scale, and lets an object that breaks its rule be deleted", async () => {
  function atMostNine({ spec }, { previous }) {
    const replicas = spec?.replicas ?? 1;
    return replicas > 9 && replicas > (previous?.spec?.replicas ?? 0) ? 'at most 9 replicas' : undefined;
  }
  const { namespace, register, kubectl } = await reviewing(
    ValidatingWebhookConfigurations,
    ['deployments', 'deployments/scale'],
    (options) => validating(Deployments, { object: atMostNine, scale: atMostNine }, options),
  );
  const deployments = cluster.api(Deployments);
  await pausedDeployment(namespace, 20, ['example.com/hold']);
  await register();
  const scale = (replicas, ...more) => kubectl('scale', 'deploy/web', `--replicas=${replicas}`, ...more);
  const dryRun = { namespace, subresource: 'scale', dryRun: true };
  await onceCalled(() => deployments.patch('web', { spec: { replicas: 50 } }, dryRun)).toContain('at most 9');
  expect(await scale(50)).toContain('at most 9 replicas');
  expect(await messageOf(deployments.patch('web', { spec: { replicas: 50 } }, { namespace }))).toContain('at most 9');
  await deployments.patch('web', { metadata: { finalizers: null } }, { namespace });
  expect(await scale(5)).toBe('admitted');
  expect((await deployments.get('web', { namespace })).spec.replicas).toBe(5);
});

test('a mutator sees a scale to zero as such, and may change it', async () => {
  const scale = (object) => (object.spec.replicas === 0 ? { ...object, spec: { replicas: 2 } } : undefined);
  const { namespace, register } = await reviewing(MutatingWebhookConfigurations, ['deployments/scale'], (options) =>
    mutating(Deployments, { scale }, options),
  );
  await pausedDeployment(namespace, 1);
  await register();
  const toZero = () =>
    cluster.api(Deployments).patch('web', { spec: { replicas: 0 } }, { namespace, subresource: 'scale' });
  await expect.poll(async () => (await toZero()).spec.replicas).toBe(2);
});

test("a pod's subresources tell which pod is meant, and one without a handler is refused", async () => {
  const describe = ({ kind, command }, { operation, namespace, name, options }) =>
    `${operation} ${kind} ${namespace}/${name} ${command ?? options.propagationPolicy ?? ''}.`;
  const { namespace, register, kubectl, errors } = await reviewing(
    ValidatingWebhookConfigurations,
    ['pods', 'pods/exec', 'pods/eviction', 'pods/binding'],
    (options) => validating(Pods, { object: describe, exec: describe, eviction: describe }, options),
  );
  const pods = cluster.api(Pods);
  const metadata = { name: 'web', namespace };
  const spec = { containers: [{ name: 'a', image: 'a' }] };
  await until('the service account', () => pods.create({ metadata, spec }).catch(() => false));
  await register();

  const deletion = () => pods.delete('web', { namespace, dryRun: true, propagationPolicy: 'Orphan' });
  await onceCalled(deletion).toContain(`DELETE Pod ${namespace}/web Orphan.`);
  expect(await messageOf(pods.deleteCollection({ namespace }))).toContain(`DELETE Pod ${namespace}/web .`);
  expect(await kubectl('exec', 'web', '--', 'ls')).toContain(`CONNECT PodExecOptions ${namespace}/web ls.`);
  const eviction = { apiVersion: 'policy/v1', kind: 'Eviction', metadata };
  expect(await messageOf(pods.create(eviction, { subresource: 'eviction' }))).toContain(`Eviction ${namespace}/web .`);
  expect(errors).toEqual([]);
  const binding = { apiVersion: 'v1', kind: 'Binding', metadata, target: { name: 'node' } };
  expect(await messageOf(pods.create(binding, { subresource: 'binding' }))).toContain('{ binding: handler }');
});

test('a CRD with two versions is read, written and watched through conversion', async () => {
  const V1 = await freshResource();
  const V2 = defineResource({ ...V1, version: 'v2' });
  const namespace = await freshNamespace();
  const { clientConfig } = await serve((options) => ({
    '/convert': converting(({ spec: { size, replicas, ...rest }, ...object }, to) => {
      if (replicas < 0) throw new Error('v1 has no negative sizes');
      return { ...object, spec: to === V2.apiVersion ? { ...rest, replicas: size } : { ...rest, size: replicas } };
    }, options),
  }));
  const named = (name, spec) => ({ metadata: { name, namespace }, spec });
  const stored = JSON.stringify({ apiVersion: V1.apiVersion, kind: V1.kind, ...named('old', { size: 1, id: 0 }) });
  await controlPlane.kubectl(['create', '-f', '-'], { input: stored.replace('"id":0', '"id":9007199254740993') });

  const crds = cluster.api(CustomResourceDefinitions);
  const name = `${V1.plural}.${V1.group}`;
  const [v1] = (await crds.get(name)).spec.versions;
  const webhook = { clientConfig: clientConfig('/convert'), conversionReviewVersions: ['v1'] };
  const versions = [v1, { ...v1, name: 'v2', storage: false }];
  await crds.patch(name, { spec: { versions, conversion: { strategy: 'Webhook', webhook } } });
  // The garbage collector would otherwise go on calling a webhook that is gone.
  onTestFinished(() => crds.patch(name, { spec: { conversion: { strategy: 'None', webhook: null } } }));
  await until('v2 to be served', () =>
    cluster
      .api(V2)
      .get('old', { namespace })
      .catch(() => false),
  );

  const informer = new SharedInformerFactory(cluster).informer(V2, { namespace }).on('error', () => undefined);
  await informer.synced();
  await informer.caughtUp(await cluster.api(V2).create(named('new', { replicas: 2 })));
  expect((await cluster.api(V1).get('new', { namespace })).spec).toEqual({ size: 2 });
  await cluster.api(V1).patch('new', { spec: { size: 3 } }, { namespace });
  await expect.poll(() => informer.get('new')).toMatchObject({ apiVersion: V2.apiVersion, spec: { replicas: 3 } });
  expect(informer.get('old').spec.replicas).toBe(1);
  informer.stop();

  await cluster.api(V2).patch('old', { spec: { replicas: 5 } }, { namespace });
  const raw = await controlPlane.kubectl([
    'get',
    '--raw',
    `/apis/${V1.apiVersion}/namespaces/${namespace}/widgets/old`,
  ]);
  expect(raw).toContain('"spec":{"id":9007199254740993,"size":5}');

  // To work out the second apply, the server converts the object without the first one's fields, and so without a spec.
  await cluster.api(V2).apply(named('applied', { replicas: 1, old: true }), { fieldManager: 'a' });
  const applied = await cluster.api(V1).apply(named('applied', { size: 2 }), { fieldManager: 'a' });
  expect(applied.spec).toEqual({ size: 2 });
  const bare = await cluster.api(V2).create(named('bare', undefined));
  expect(bare).not.toHaveProperty('spec');

  // The server converts a whole list in one review.
  const text = 'x'.repeat(1_000_000);
  for (let n = 0n; n < 8n; n++) await cluster.api(V1).create(named(`large-${n}`, { text, id: 2n ** 60n + n }));
  expect((await cluster.api(V2).list({ namespace })).items).toHaveLength(12);
  await cluster.api(V1).deleteCollection({ namespace });

  expect(await messageOf(cluster.api(V2).create(named('bad', { replicas: -1 })))).toContain('v1 has no negative sizes');
});
