import { execFile } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { promisify } from 'node:util';
import { ConfigMaps, CustomResourceDefinitions, SharedInformerFactory } from 'kube-informers';
import { findCondition } from 'kube-informers/controller';
import { operationResources, OperationsEngine, outcomeOf } from 'kube-informers/operations';
import { afterEach, expect, onTestFinished, test } from 'vitest';
import { parse } from 'yaml';
import { openClusterStorage } from '../../src/operations/storage/index.js';
import { command, folderWith, spawnCommand, start } from '../cli/command.js';
import { uniqueName } from '../support/access.js';
import { connectReal, controlPlane, freshNamespace, freshResource, userWith } from '../support/real.js';
import { until } from '../support/until.js';
import { configMap, operation, recorder, step, watchOperation } from './fixture.js';

const group = `${uniqueName('ops')}.example.com`;
const { WatchOperations, Operations } = operationResources(group);
const admin = await connectReal();
const [configMaps, owners, operations] = [ConfigMaps, WatchOperations, Operations].map((resource) =>
  admin.api(resource),
);

// The engine gets the rights that the docs list, and no others.
const documented = /```yaml\n([^]*?)(---|```)/.exec(readFileSync('docs/operations-reference.md', 'utf8'))[1];
const user = await userWith(parse(documented.replaceAll('ops.example.com', group)).rules);

let installed;
/** Installs the CRDs as a user would. */
const install = () =>
  (installed ??= (async () => {
    await controlPlane.kubectl(['apply', '-f', '-'], {
      input: (await command(['operations', 'crds', '--group', group])).stdout,
    });
    for (const { apiVersion, kind } of [WatchOperations, Operations]) {
      await until(kind, () =>
        admin
          .resolve({ apiVersion, kind })
          .then((resource) => admin.api(resource).list())
          .catch(() => false),
      );
    }
  })());

afterEach(async () => {
  for (const api of [owners, operations])
    for (const { metadata } of (await api.list()).items) await api.delete(metadata.name).catch(() => undefined);
});

async function startEngine(functions, kubeConfig = user.kubeConfig) {
  await install();
  const engine = new OperationsEngine(new SharedInformerFactory(await connectReal({ kubeConfig })), {
    functions,
    group,
  });
  const errors = [];
  const lifetime = new AbortController();
  const running = engine.on('error', (error) => errors.push(error.message)).run({ signal: lifetime.signal });
  onTestFinished(async () => {
    lifetime.abort();
    await running;
    expect(errors).toEqual([]);
  });
}

const manifest = (namespace, { watch, ...options } = {}) =>
  watchOperation({ group, name: namespace, watch: { namespace, ...watch }, ...options });
const operationsOf = async (name) =>
  (await operations.list({ labelSelector: { 'ops.crossplane.io/watchoperation': name } })).items;

test('the CRDs give defaults, and refuse what the engine would', async () => {
  await install();
  const created = await owners.create(manifest('valid', { successfulHistoryLimit: undefined }));
  expect(created.spec).toMatchObject({
    concurrencyPolicy: 'Allow',
    successfulHistoryLimit: 3,
    failedHistoryLimit: 1,
    operationTemplate: { spec: { mode: 'Pipeline', retryLimit: 5 } },
  });
  await expect(owners.patch('valid', { spec: { watch: { kind: 'Secret' } } })).rejects.toThrow('kind is immutable');

  const both = { requirementName: 'x', apiVersion: 'v1', kind: 'Pod', name: 'a', matchLabels: { a: 'b' } };
  for (const [options, message] of [
    [{ name: 'n'.repeat(64) }, 'metadata.name'],
    [{ concurrencyPolicy: 'Queue' }, 'Unsupported value'],
    [{ pipeline: [] }, 'at least 1 items'],
    [{ pipeline: [step('f'), step('f')] }, 'Duplicate value'],
    [{ pipeline: [step('f', { input: { limit: 1 } })] }, 'input.apiVersion: Required value'],
    [{ pipeline: [step('f', { requirements: { requiredResources: [both] } })] }, 'not both'],
    [{ holdDeletion: true, watch: { events: ['Added'] } }, 'must include Deleted'],
  ]) {
    await expect(owners.create(manifest('invalid', options))).rejects.toThrow(message);
  }
  for (const name of ['validation', 'backup', 'alerting', 'ingress']) {
    const example = parse(
      readFileSync(`examples/operations-${name}/watch.yaml`, 'utf8').replace('ops.example.com', group),
    );
    expect((await owners.create(example, { dryRun: true })).spec).toMatchObject(example.spec);
  }
});

test('kubectl shows a run, whose apply is forced and, being the same again, settles', async () => {
  const namespace = await freshNamespace();
  const r = recorder({
    respond: () => ({
      desired: { self: configMap('a', { owner: 'pipeline' }, { namespace }) },
      output: { nothing: null, list: [1, 1.7e18, 2 ** 63] },
      results: [{ severity: 'warning', message: 'look here' }],
    }),
  });
  await startEngine({ f: r.f });
  await configMaps.apply(configMap('a', { owner: 'person', other: 'kept' }, { namespace }));
  await controlPlane.kubectl(['apply', '-f', '-'], {
    input: JSON.stringify(manifest(namespace, { concurrencyPolicy: 'Forbid' })),
  });
  await expect.poll(async () => (await operationsOf(namespace)).map(outcomeOf)).toEqual(['succeeded', 'succeeded']);

  const applied = await configMaps.get('a', { namespace });
  await expect
    .poll(async () => BigInt((await owners.get(namespace)).status.checkpoint.resourceVersion))
    .toBeGreaterThanOrEqual(BigInt(applied.metadata.resourceVersion));
  expect(r.calls).toEqual(['Added a', 'Modified a']);
  const [{ metadata, status }] = await operationsOf(namespace);
  expect(applied.data).toEqual({ owner: 'pipeline', other: 'kept' });
  expect(applied.metadata.managedFields.map(({ manager }) => manager)).toContain(
    `ops.crossplane.io/operation/${metadata.uid}`,
  );
  expect(status.pipeline).toEqual([{ step: 'f', output: { nothing: null, list: [1, 1.7e18, 2 ** 63] } }]);

  const table = await controlPlane.kubectl(['get', `watchoperations.${group},operations.${group}`]);
  expect(table).toMatch(
    /KIND +COUNT +SYNCED +WATCHING +LAST SCHEDULE +LAST SUCCESS +AGE\n\S+ +ConfigMap +1 +True +True +\d/,
  );
  expect(table).toMatch(/SYNCED +SUCCEEDED +EVENT +OBJECT +AGE\n\S+ +True +True +(Added|Modified) +a /);
  await expect
    .poll(() => controlPlane.kubectl(['describe', `operations.${group}`, metadata.name]))
    .toMatch(/Warning +RunPipelineStep .* Step "f": look here/);
});

test('a function gets the schemas of built-in and custom kinds, with their references written out', async () => {
  const Widgets = await freshResource({ namespaced: false });
  const r = recorder();
  await startEngine({ f: r.f });
  await until('the schema to be published', () =>
    controlPlane.request('GET', `/openapi/v3/apis/${Widgets.apiVersion}`).catch(() => false),
  );
  const requiredSchemas = Object.entries({
    ConfigMap: 'v1',
    CustomResourceDefinition: 'apiextensions.k8s.io/v1',
    Widget: Widgets.apiVersion,
    Absent: 'v1',
  }).map(([kind, apiVersion]) => ({ requirementName: kind, apiVersion, kind }));
  await operations.create(operation([step('f', { requirements: { requiredSchemas } })], { group }));
  await expect.poll(async () => outcomeOf(await operations.get('once'))).toBe('succeeded');

  const { schemas } = r.requests[0];
  expect(schemas.ConfigMap.properties.metadata.properties.creationTimestamp).toMatchObject({
    type: 'string',
    format: 'date-time',
  });
  expect(schemas.Widget['x-kubernetes-preserve-unknown-fields']).toBe(true);
  expect(schemas.CustomResourceDefinition.properties.spec.required).toContain('group');
  expect(schemas.Absent).toBeUndefined();
  expect(JSON.stringify(schemas)).not.toContain('#/components/');
});

test('a kind that the engine may not watch heals when it is granted, and the printed command releases a held deletion', async () => {
  const Widgets = await freshResource({ namespaced: false });
  const widgets = admin.api(Widgets);
  const name = uniqueName('hold');
  await startEngine({ f: () => Promise.reject(new Error('no space')) });
  for (const widget of ['a', 'b']) await widgets.create({ metadata: { name: widget } });
  await owners.create(
    manifest(name, {
      holdDeletion: true,
      retryLimit: 1,
      watch: { apiVersion: Widgets.apiVersion, kind: 'Widget', events: ['Deleted'] },
    }),
  );
  const messageOf = async (type) => findCondition(await owners.get(name), type)?.message;
  await expect.poll(() => messageOf('Watching')).toMatch(/Cannot watch Widget .* forbidden/);

  await user.grant([{ apiGroups: [Widgets.group], resources: ['widgets'], verbs: ['get', 'list', 'watch', 'patch'] }]);
  const finalizers = async () => (await widgets.list()).items.map(({ metadata }) => metadata.finalizers?.length ?? 0);
  await expect.poll(finalizers).toEqual([1, 1]);
  await widgets.delete('a');
  await expect.poll(() => messageOf('Synced')).toContain('stays held');
  const env = {
    KUBECONFIG: controlPlane.kubeConfig,
    HOME: folderWith(),
    PATH: controlPlane.bin + delimiter + process.env.PATH,
  };
  await promisify(execFile)('sh', ['-c', (await messageOf('Synced')).split('run: ')[1]], { env });
  expect(await finalizers()).toEqual([1]);

  await owners.delete(name);
  await expect.poll(async () => (await owners.list()).items).toEqual([]);
  expect(await finalizers()).toEqual([0]);
});

test('a deleted WatchOperation releases its objects, though their CRD no longer serves the version that it watched', async () => {
  const Widgets = await freshResource({ namespaced: false });
  const name = uniqueName('hold');
  await user.grant([{ apiGroups: [Widgets.group], resources: ['widgets'], verbs: ['get', 'list', 'watch', 'patch'] }]);
  await startEngine({ f: () => undefined });
  await admin.api(Widgets).create({ metadata: { name: 'a' } });
  await owners.create(
    manifest(name, { holdDeletion: true, watch: { apiVersion: Widgets.apiVersion, kind: 'Widget' } }),
  );
  const inVersion = (version) => controlPlane.request('GET', `/apis/${Widgets.group}/${version}/widgets/a`);
  await expect.poll(async () => (await inVersion('v1')).metadata.finalizers).toHaveLength(1);

  const crds = admin.api(CustomResourceDefinitions);
  const [v1] = (await crds.get(`widgets.${Widgets.group}`)).spec.versions;
  const versions = [
    { ...v1, served: false, storage: false },
    { ...v1, name: 'v2' },
  ];
  await crds.patch(`widgets.${Widgets.group}`, { spec: { versions } });
  await until('v1 to go', () =>
    inVersion('v1').then(
      () => false,
      () => true,
    ),
  );
  await until(
    'v2 to be announced',
    async () => (await controlPlane.request('GET', `/apis/${Widgets.group}`)).preferredVersion.version === 'v2',
  );
  await owners.delete(name);
  await expect.poll(async () => (await owners.list()).items).toEqual([]);
  expect((await inVersion('v2')).metadata.finalizers).toBeUndefined();
});

test('a status that is written to an Operation whose name has been used again is dropped, and is no error', async () => {
  await install();
  const lifetime = new AbortController();
  onTestFinished(() => lifetime.abort());
  const informers = new SharedInformerFactory(await connectReal({ kubeConfig: user.kubeConfig }));
  const storage = (await openClusterStorage(informers, group, lifetime.signal)).operations;
  const first = await operations.create(operation([step('f')], { group }));
  const r = recorder({ holding: true });
  const outcomes = [];
  async function reconcile(given) {
    await r.f({});
    const failures = given.metadata.uid === first.metadata.uid ? 1 : 'many';
    outcomes.push(await storage.setStatus(given, { failures }, lifetime.signal).catch(({ message }) => message));
  }
  void storage.controller({ reconcile }).run({ signal: lifetime.signal });
  await expect.poll(() => r.calls).toHaveLength(1);
  await operations.delete('once');
  await operations.create(operation([step('f')], { group }));
  r.letGo();

  await expect.poll(() => outcomes).toEqual([undefined, expect.stringContaining('type integer')]);
  expect((await operations.get('once')).status).toBeUndefined();
});

test('killed in the middle of a pipeline and restarted, it finishes every Operation once and catches up', async () => {
  await install();
  const namespace = await freshNamespace();
  const folder = folderWith({ calls: '', stall: '' });
  const [log, stall, functions] = ['calls', 'stall', 'functions.mjs'].map((name) => join(folder, name));
  writeFileSync(
    functions,
    `import { appendFileSync, readFileSync } from 'node:fs';
    const f = ({ event, watched }) => appendFileSync(${JSON.stringify(log)}, event + ' ' + watched.metadata.name + '\\n');
    const wait = () => readFileSync(${JSON.stringify(stall)}, 'utf8') ? new Promise(() => {}) : undefined;
    export default { f, wait };`,
  );
  const calls = () => readFileSync(log, 'utf8').split('\n').filter(Boolean).sort();
  const create = (name) => configMaps.create(configMap(name, {}, { namespace }));
  const args = [
    'operations',
    'run',
    '--kubeconfig',
    user.kubeConfig,
    '--functions',
    functions,
    '--group',
    group,
    '--concurrency-per-watch',
    '2',
  ];

  for (const name of ['same', 'changed', 'deleted']) await create(name);
  await owners.create(manifest(namespace, { pipeline: [step('f'), step('wait')], successfulHistoryLimit: 0 }));
  const doomed = spawnCommand(args);
  await until('the first runs', async () => calls().length === 3 && (await operationsOf(namespace)).length === 0);
  writeFileSync(stall, 'yes');
  for (const name of ['stalled-1', 'stalled-2', 'queued']) await create(name);
  await expect.poll(calls).toHaveLength(5);
  doomed.child.kill('SIGKILL');
  await doomed.ended;
  const unfinished = (await operationsOf(namespace)).map(({ metadata }) => metadata.uid);
  expect(unfinished).toHaveLength(2);

  await configMaps.patch('changed', { data: { value: 'new' } }, { namespace });
  await configMaps.delete('deleted', { namespace });
  await owners.patch(namespace, { spec: { successfulHistoryLimit: 100 } });
  for (const file of [stall, log]) writeFileSync(file, '');
  const restarted = start(args);
  await expect.poll(() => restarted.stdout.match(/succeeded/g)).toHaveLength(5);
  await expect
    .poll(async () => (await owners.get(namespace)).status)
    .toMatchObject({ queuedChanges: 0, runningOperationRefs: [] });

  expect(calls()).toEqual([
    'Added queued',
    'Added stalled-1',
    'Added stalled-2',
    'Deleted deleted',
    'Modified changed',
  ]);
  const all = await operationsOf(namespace);
  expect(all.map((one) => [outcomeOf(one), one.status.failures])).toEqual(Array(5).fill(['succeeded', undefined]));
  expect(all.map(({ metadata }) => metadata.uid)).toEqual(expect.arrayContaining(unfinished));
});
