import { join } from 'node:path';
import { ConfigMaps, CustomResourceDefinitions, Leases } from 'kube-informers';
import { operationCrds } from 'kube-informers/operations';
import { startTestServer } from 'kube-informers/testing';
import { describe, expect, onTestFinished, test } from 'vitest';
import { parseAllDocuments, stringify } from 'yaml';
import { command, folderWith, start } from '../cli/command.js';
import { configMap, eventually, GROUP, operation, Operations, step, watchOperation } from './fixture.js';

const FUNCTIONS = `export default { f: ({ watched }) => ({ results: [{ severity: 'warning', message: 'saw ' + watched?.data.text }] }) };`;

async function surroundings(files = {}) {
  const server = await startTestServer();
  onTestFinished(() => server.close());
  const folder = folderWith({ 'functions.mjs': FUNCTIONS, 'watch.yaml': stringify(watchOperation()), ...files });
  const run = (...args) =>
    ['operations', 'run', '--kubeconfig', server.kubeConfig, '--functions', ...args].map((arg) =>
      /\.(mjs|yaml)$/.test(arg) ? join(folder, arg) : arg,
    );
  return { server, run };
}

describe('operations crds', () => {
  test.each([
    [GROUP, ''],
    ['ops.crossplane.io', expect.stringMatching(/^warning: Do not apply .* where Crossplane is installed/)],
  ])('prints the CRDs of %s', async (group, stderr) => {
    const result = await command(['operations', 'crds', '--group', group]);
    expect(result).toMatchObject({ code: 0, stderr });
    expect(parseAllDocuments(result.stdout, { version: '1.1' }).map((document) => document.toJS())).toEqual(
      operationCrds(group),
    );
  });

  test.each([[[]], [['--group', 'a.b\nkind: x']]])('refuses %j', async (args) => {
    expect(await command(['operations', 'crds', ...args])).toMatchObject({
      code: 2,
      stdout: '',
      stderr: expect.stringContaining('group'),
    });
  });
});

describe('operations run', () => {
  test("runs a file for Crossplane embedded, and prints what happens with an object's text made harmless", async () => {
    const theirFunction = { apiVersion: 'pkg.crossplane.io/v1', kind: 'Function', metadata: { name: 'f' } };
    const { server, run } = await surroundings({
      'all.yaml': [theirFunction, watchOperation({ group: 'ops.crossplane.io' })]
        .map((one) => stringify(one))
        .join('---\n'),
    });
    const running = start(run('functions.mjs', '-f', 'all.yaml'));
    await eventually(() => expect(running.stdout).toContain('WatchActive'));
    await server.direct.api(ConfigMaps).create(configMap('a', { text: '\x1b[2J\nforged' }));
    await eventually(() => expect(running.stdout).toContain('succeeded'));
    running.interrupt();

    const { code, stdout, stderr } = await running.ended;
    expect(
      stdout
        .replace(/^\S+Z /gm, '')
        .replace(/w-\w{7}/g, 'NAME')
        .trimEnd()
        .split('\n'),
    ).toEqual([
      'WatchOperation w: WatchActive',
      'Operation NAME: Warning RunPipelineStep: Step "f": saw \\u001b[2J\\u000aforged',
      'Operation NAME: succeeded (ConfigMap default/a added)',
    ]);
    expect([code, stderr]).toEqual([130, expect.stringMatching(/^warning: .*all.yaml:1: Function f is skipped/)]);
  });

  test('with --leader-elect, works only while it holds the Lease', async () => {
    const { server, run } = await surroundings();
    for (const crd of operationCrds(GROUP)) await server.direct.api(CustomResourceDefinitions).create(crd);
    const args = run('functions.mjs', '--group', GROUP, '--leader-elect', '--leader-elect-namespace', 'kube-system');
    const leader = start(args);
    await eventually(() => expect(leader.stdout).toContain('Holding the Lease'));
    const follower = start(args);
    await eventually(() => expect(follower.stdout).toContain('Waiting for the Lease'));
    await server.direct.api(Operations).create(operation([step('f')], { name: 'first' }));
    await eventually(() => expect(leader.stdout).toContain('Operation first: succeeded'));
    await server.direct.api(Leases).get(`operations.${GROUP}`, { namespace: 'kube-system' });

    leader.interrupt();
    await server.direct.api(Operations).create(operation([step('f')], { name: 'second' }));
    await eventually(() => expect(follower.stdout).toContain('Operation second: succeeded'));
    expect(follower.stdout).not.toContain('first');
  });

  const misspelt = stringify(watchOperation({ name: 'bad', watch: { matchLabel: {} } }));
  test('names the place of an invalid manifest, and runs the others', async () => {
    const { run } = await surroundings({ 'bad.yaml': misspelt });
    const running = start(run('functions.mjs', '-f', 'bad.yaml', '-f', 'watch.yaml'));
    await eventually(() => expect(running.stdout).toContain('WatchOperation w: WatchActive'));
    expect(running.stdout).toContain('WatchOperation bad: Warning InvalidManifest');
    expect(running.stderr).toMatch(/^warning: .*bad.yaml:1: The manifest is invalid/);
  });

  test('prints an error that strikes many objects once', async () => {
    const { server, run } = await surroundings();
    for (const crd of operationCrds(GROUP)) await server.direct.api(CustomResourceDefinitions).create(crd);
    for (const name of 'abc') await server.direct.api(Operations).create(operation([step('f')], { name }));
    server.failNext(403, { verb: 'patch', resource: 'operations', times: 3 });
    const running = start(run('functions.mjs', '--group', GROUP));
    await eventually(() => expect(running.stdout.match(/succeeded/g)).toHaveLength(3));
    expect(running.stderr).toMatch(/^warning: \S+Z .*Cannot patch operations.*\n$/);
  });

  const twice = `${stringify(watchOperation())}---\n${stringify(watchOperation())}`;
  test.each([
    [['functions.mjs'], {}, 'Give --group GROUP'],
    [['functions.mjs', '-f', 'watch.yaml', '--group', GROUP], {}, 'cannot be used with'],
    [['functions.mjs', '-f', 'watch.yaml', '--leader-elect'], {}, 'cannot be used with'],
    [['functions.mjs', '--group', GROUP, '--concurrency', '0'], {}, 'whole number'],
    [['functions.mjs', '--group', GROUP, '--leader-elect'], {}, 'is not installed'],
    [
      ['functions.mjs', '-f', 'bad.yaml'],
      { 'bad.yaml': misspelt },
      'bad.yaml:1: The manifest is invalid: spec.watch has no field "matchLabel"',
    ],
    [
      ['functions.mjs', '-f', 'bad.yaml'],
      { 'bad.yaml': stringify(operation([step('g')])) },
      'bad.yaml:1: Step "g" calls the unknown function',
    ],
    [['absent.mjs', '-f', 'watch.yaml'], {}, 'absent.mjs: there is no such file'],
    [['bad.mjs', '-f', 'watch.yaml'], { 'bad.mjs': 'throw new Error("at load")' }, 'bad.mjs: at load'],
    [['bad.mjs', '-f', 'watch.yaml'], { 'bad.mjs': 'export const f = () => {}' }, 'must map names to functions'],
    [['bad.mjs', '-f', 'watch.yaml'], { 'bad.mjs': 'export default { f: 1 }' }, 'The function "f" must be a function'],
    [
      ['functions.mjs', '-f', 'bad.yaml'],
      { 'bad.yaml': stringify(configMap('a')) },
      'There is no WatchOperation or Operation',
    ],
    [['functions.mjs', '-f', 'bad.yaml'], { 'bad.yaml': twice }, 'WatchOperation w is also at'],
    [
      ['functions.mjs', '-f', 'bad.yaml'],
      { 'bad.yaml': stringify({ ...watchOperation(), apiVersion: 'v1' }) },
      'bad.yaml:1: apiVersion must be',
    ],
  ])('refuses %j with %j', async (args, files, message) => {
    const { run } = await surroundings(files);
    expect(await command(run(...args))).toMatchObject({
      code: 2,
      stdout: '',
      stderr: expect.stringContaining(message),
    });
  });
});
