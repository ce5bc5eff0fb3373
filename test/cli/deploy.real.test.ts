import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ConfigMaps } from 'kube-informers';
import { expect, test } from 'vitest';
import { configMap, job, object } from '../manifests/fixtures.js';
import { connectReal, controlPlane, freshNamespace } from '../support/real.js';
import { command, folderWith } from './command.js';

const cluster = await connectReal();
const asText = (objects: object[]) => objects.map((one) => JSON.stringify(one)).join('\n');

async function inFreshNamespace() {
  const namespace = await freshNamespace();
  const flags = ['--kubeconfig', controlPlane.kubeConfig, '-n', namespace];
  const kubectl = (args: string, input?: string) =>
    execFileSync(join(controlPlane.bin, 'kubectl'), [...flags, ...args.split(' ')], {
      input,
      encoding: 'utf8',
      stdio: 'pipe',
      env: { KUBECTL_APPLYSET: 'true', HOME: folderWith() },
    });
  const run = (args: string, stdin?: string) => command([...args.split(' '), ...flags], { stdin });
  return { namespace, kubectl, run };
}

test('prints the plan with its diff, without the values of a Secret, and undeploy removes all', async () => {
  const { namespace, run } = await inFreshNamespace();
  const secret = (password: string) => object('Secret', 'login', { stringData: { password } });
  await run('deploy shop -f -', asText([configMap('a'), configMap('b'), configMap('old'), secret('hunter1')]));
  const next = asText([configMap('a'), configMap('b', { a: '2' }), configMap('new'), secret('hunter2')]);
  const plan = `update   ConfigMap NS/b
  ~ data.a: "1" → "2"
create   ConfigMap NS/new
update   Secret NS/login
  ~ data.password: (hidden) → (hidden)
delete   ConfigMap NS/old
Plan: 1 to create, 2 to update, 1 to delete, 1 unchanged
`.replaceAll('NS', namespace);
  const dryRun = { code: 0, stdout: `${plan}This was a dry run: nothing has changed\n`, stderr: '' };
  expect(await run('deploy shop -f - --dry-run', next)).toEqual(dryRun);

  const { stdout } = await run('deploy shop -f -', next);
  expect(stdout.slice(0, plan.length)).toBe(plan);
  expect(stdout.slice(plan.length)).toMatch(/done +Secret \S+login.*\nDone after/s);
  expect(JSON.parse((await run('undeploy shop -o json')).stdout)).toMatchObject({
    ok: true,
    changes: Array(4).fill({ action: 'delete' }),
  });
  expect(await run('undeploy shop')).toMatchObject({ code: 1, stderr: expect.stringContaining('no set "shop"') });
});

test('exits with 1 and the state of each object for a stage that is late, and with 2 for an empty pipe', async () => {
  const { run } = await inFreshNamespace();
  const folder = folderWith({ 'a.json': asText([job('a')]), 'b.json': asText([configMap('later')]) });
  const late = await run(`deploy shop --stages -f ${folder}/a.json -f ${folder}/b.json --timeout 2s -o json`);
  expect([late.code, JSON.parse(late.stdout)]).toMatchObject([
    1,
    { ok: false, code: 'TIMEOUT', changes: [{ name: 'migrate' }, { name: 'later' }], objects: [{ state: 'waiting' }] },
  ]);
  expect(JSON.parse(late.stdout).message).toContain('is not ready after 2s:');
  expect(await run('deploy shop -f -', '')).toMatchObject({ code: 2, stderr: expect.stringContaining('no objects') });
});

test('a kustomization with a generated ConfigMap, deployed three times over, leaves one, which kubectl finds', async () => {
  const { namespace, kubectl, run } = await inFreshNamespace();
  const folder = folderWith();
  for (const release of [1, 2, 3]) {
    const configMapGenerator = [{ name: 'settings', literals: [`release=${release}`] }];
    writeFileSync(join(folder, 'kustomization.yaml'), JSON.stringify({ configMapGenerator }));
    expect(await run('deploy shop -f -', kubectl(`kustomize ${folder}`))).toMatchObject({ code: 0 });
  }
  const { items } = await cluster.api(ConfigMaps).list({ namespace });
  const generated = items.filter(({ metadata }) => metadata.name.startsWith('settings-'));
  expect(generated).toMatchObject([{ data: { release: '3' } }]);

  // Given a parent of the same name, kubectl works out the same id.
  const id = (await cluster.api(ConfigMaps).get('applyset.shop', { namespace })).metadata.labels?.[
    'applyset.kubernetes.io/id'
  ];
  const members = () => kubectl(`get configmaps -l applyset.kubernetes.io/part-of=${id} -o name`).trim();
  expect(members()).toBe(`configmap/${generated[0]?.metadata.name}`);
  await run('undeploy shop');
  kubectl('apply --prune --applyset=configmaps/applyset.shop -f -', asText([configMap('theirs')]));
  expect(members()).toBe('configmap/theirs');
  expect((await run('undeploy shop')).stderr).toContain('is not a record of ours');
});

test.each(['apply', 'apply --server-side'])(
  '--adopt takes the fields of kubectl %s, so that a dropped one goes',
  async (apply) => {
    const { namespace, kubectl, run } = await inFreshNamespace();
    const manifests = (data: object) => asText([configMap('a', data), object('Secret', 'b', { stringData: data })]);
    kubectl(`${apply} -f -`, manifests({ kept: '1', dropped: '2', later: '3' }));
    kubectl('label configmap a theirs=yes');
    expect(await run('deploy shop -f -', manifests({ kept: '1' }))).toMatchObject({ code: 1 });

    const { stdout } = await run('deploy shop -f - --adopt', manifests({ kept: '4', later: '3' }));
    expect(stdout).toMatch(/- data.dropped: "2".*- data.dropped: \(hidden\)/s);
    await run('deploy shop -f -', manifests({ kept: '4' }));
    const { data, metadata } = await cluster.api(ConfigMaps).get('a', { namespace });
    expect([data, metadata.labels?.theirs]).toEqual([{ kept: '4' }, 'yes']);
    expect(Object.keys(metadata.annotations ?? {})).toEqual(['kube-informers/declared']);
    expect(JSON.parse(kubectl('get secret b -o jsonpath={.data}'))).toEqual({ kept: btoa('4') });
  },
);
