import { inspect } from 'node:util';
import { join } from 'node:path';
import { ConfigMaps, CustomResourceDefinitions, Namespaces } from 'kube-informers';
import { applyAll, ApplyError, readManifests } from 'kube-informers/manifests';
import { expect, test } from 'vitest';
import { folderWith } from '../cli/command.js';
import { uniqueName } from '../support/access.js';
import { connectReal, freshNamespace } from '../support/real.js';
import { configMap, crd, job, object, version, workload } from './fixtures.js';

const cluster = await connectReal();

const freshGroup = () => `${uniqueName('test')}.example.com`;
const failureOf = (applying: Promise<unknown>): Promise<ApplyError> =>
  applying.then(expect.unreachable, (error) => error);

test('applies objects that stand before their namespace, their CRD and their quota', async () => {
  const [namespace, group] = [uniqueName('test'), freshGroup()];
  const manifests = [
    object('Widget', 'a', { size: 1 }, `${group}/v1`),
    object('ConfigMap', 'settings'),
    object('ResourceQuota', 'limits', { spec: { hard: { configmaps: '5' } } }),
    crd(group),
    { ...object('Namespace', namespace), metadata: { name: namespace, namespace: 'as-charts-write-it' } },
  ];
  const applied = await applyAll(cluster, manifests, { namespace, fieldManager: 'deploy' });
  expect(applied.map(({ kind, metadata }) => [kind, metadata.namespace, metadata.managedFields?.[0]?.manager])).toEqual(
    [
      ['Namespace', undefined, undefined],
      ['CustomResourceDefinition', undefined, 'deploy'],
      ['ResourceQuota', namespace, 'deploy'],
      ['ConfigMap', namespace, undefined],
      ['Widget', namespace, 'deploy'],
    ],
  );
});

test('a kind is known as soon as its CRD is applied, and so are a new version and a new field', async () => {
  const namespace = await freshNamespace();
  for (const group of [freshGroup(), freshGroup(), freshGroup()]) {
    await applyAll(cluster, [crd(group)]);
    expect(await cluster.resolve(`widgets.${group}`)).toMatchObject({ group, kind: 'Widget' });
    await applyAll(cluster, [object('Widget', 'a', { size: 1 }, `${group}/v1`)], { namespace });

    const grown = [crd(group, [version('v1', 'size', 'weight')]), object('Widget', 'a', { weight: 2 }, `${group}/v1`)];
    expect((await applyAll(cluster, grown, { namespace }))[1]).toMatchObject({ weight: 2 });
    const next = [crd(group, [version('v1'), version('v2')]), object('Widget', 'b', {}, `${group}/v2`)];
    expect((await applyAll(cluster, next, { namespace }))[1]).toMatchObject({ apiVersion: `${group}/v2` });
  }
});

test('applies an int64 from a file with all its digits, under a schema with a rounded limit', async () => {
  const [namespace, group] = [await freshNamespace(), freshGroup()];
  const text = [crd(group), object('Widget', 'a', { size: 1 }, `${group}/v1`)]
    .map((one) => JSON.stringify(one))
    .join('\n')
    .replace('"integer"', '"integer","minimum":-9223372036854776000')
    .replace('"size":1', '"size":9007199254740993');
  await applyAll(cluster, await readManifests(folderWith({ 'app.json': text })), { namespace });
  const stored = await cluster.request(`/apis/${group}/v1/namespaces/${namespace}/widgets/a`, { responseType: 'text' });
  expect(stored).toContain('"size":9007199254740993');
});

test('a CRD whose kind is taken fails at once', async () => {
  const group = freshGroup();
  await applyAll(cluster, [crd(group)]);
  expect(await failureOf(applyAll(cluster, [crd(group, undefined, 'gadgets')]))).toMatchObject({
    code: 'CONFLICT',
    message: expect.stringMatching(/gadgets.*does not accept its names: .*already in use/),
  });
});

test('a failure names the object, its line and what was applied, and holds no data', async () => {
  const namespace = await freshNamespace();
  const secret = object('Secret', 'login', { stringData: { password: 'hunter2' } });
  const lines = [secret, object('ConfigMap', 'Not_Valid'), object('ConfigMap', 'later')].map((one) =>
    JSON.stringify(one),
  );
  const file = join(folderWith({ 'app.json': lines.join('\n') }), 'app.json');
  const error = await failureOf(applyAll(cluster, await readManifests(file), { namespace }));

  expect(error).toBeInstanceOf(ApplyError);
  expect(error).toMatchObject({ code: 'INVALID', failed: { source: `${file}:2` }, applied: [{ name: 'login' }] });
  expect(error.message).toContain(`ConfigMap ${namespace}/Not_Valid (${file}:2): `);
  expect(error.message).toContain(`\n  Already applied: Secret ${namespace}/login.`);
  expect(inspect(error, { depth: null })).not.toMatch(/hunter2|aHVudGVyMg/);
  await expect(cluster.api(ConfigMaps).get('later', { namespace })).rejects.toMatchObject({ code: 'NOT_FOUND' });
});

test("takes another manager's field only by force", async () => {
  const namespace = await freshNamespace();
  const apply = (mode: string, options: object) =>
    applyAll(cluster, [object('ConfigMap', 'a', { data: { mode } })], { namespace, ...options });
  await apply('off', { fieldManager: 'other' });
  expect(await failureOf(apply('on', {}))).toMatchObject({ code: 'CONFLICT' });
  expect(await apply('on', { force: true })).toMatchObject([{ data: { mode: 'on' } }]);
});

test('a dry run stores nothing, says what it could not check, and finds what the server would refuse', async () => {
  const [namespace, newNamespace, group] = [await freshNamespace(), uniqueName('test'), freshGroup()];
  const inNamespace = (name: string) => ({ ...object('ConfigMap', 'b'), metadata: { name: 'b', namespace: name } });
  const manifests = [
    object('Namespace', newNamespace),
    crd(group),
    inNamespace(namespace),
    inNamespace(newNamespace),
    object('Widget', 'c', {}, `${group}/v1`),
  ];
  const outcomes: string[] = [];
  await applyAll(cluster, manifests, { dryRun: true, onProgress: (_, outcome) => outcomes.push(outcome) });
  expect(outcomes).toEqual(['checked', 'checked', 'checked', 'unchecked', 'unchecked']);
  for (const [resource, name] of [
    [Namespaces, newNamespace],
    [CustomResourceDefinitions, `widgets.${group}`],
    [ConfigMaps, 'b'],
  ] as const) {
    await expect(cluster.api(resource).get(name, { namespace })).rejects.toMatchObject({ code: 'NOT_FOUND' });
  }

  const misplaced = applyAll(cluster, [...manifests, inNamespace('absent')], { dryRun: true });
  expect(await failureOf(misplaced)).toMatchObject({ code: 'NOT_FOUND', failed: { namespace: 'absent' }, applied: [] });
});

test('a dry run does not hold an object to the old schema of a CRD that changes with it', async () => {
  const [namespace, group] = [await freshNamespace(), freshGroup()];
  await applyAll(cluster, [crd(group)]);
  const widget = object('Widget', 'a', { weight: 2 }, `${group}/v1`);
  const outcomes: string[] = [];
  const options = { namespace, dryRun: true, onProgress: (_: unknown, outcome: string) => outcomes.push(outcome) };
  await applyAll(cluster, [crd(group, [version('v1', 'weight')]), widget], options);
  expect(outcomes).toEqual(['checked', 'unchecked']);
  expect((await failureOf(applyAll(cluster, [crd(group), widget], options))).message).toContain('.weight');
});

test('changes a strategy that was left to its default, and back, and names an immutable field', async () => {
  const namespace = await freshNamespace();
  const apply = async (manifest: ReturnType<typeof configMap>) =>
    (await applyAll(cluster, [manifest], { namespace }))[0];
  const withStrategy = (type: string) => workload('Deployment', { spec: { strategy: { type } } });
  await apply(workload('Deployment'));
  expect(await apply(withStrategy('Recreate'))).toHaveProperty('spec.strategy', { type: 'Recreate' });
  expect(await apply(withStrategy('RollingUpdate'))).toHaveProperty('spec.strategy.type', 'RollingUpdate');

  await apply(job('a'));
  expect((await failureOf(apply(job('b')))).message).toMatch(/migrate: spec.template: field is immutable. Delete it/);
});
