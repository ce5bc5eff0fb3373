import { join } from 'node:path';
import { ConfigMaps, Pods } from 'kube-informers';
import { ManualClock } from 'kube-informers/testing';
import { describe, expect, test } from 'vitest';
import { folderWith, linesOf } from './command.js';
import { serve, widget, WIDGET_CRD, Widgets } from './server.js';

const rulesFile = (source: string) => join(folderWith({ 'rules.mjs': source }), 'rules.mjs');
const BY_LIGHT = `export default [{ group: 'example.com', kind: 'Widget',
  judge: ({ light }) => ({ state: light === 'green' ? 'ready' : 'waiting', message: 'the light is ' + light }) }];`;

test('--rules decides for wait and for watch', async () => {
  const { cluster, call } = await serve();
  const rules = rulesFile(BY_LIGHT);
  await cluster.api(Widgets).apply({ ...widget('a'), light: 'red' });
  const [waiting, watching] = [call(`wait widget/a --rules ${rules}`), call(`watch widgets --rules ${rules}`)];
  await expect.poll(() => waiting.stdout).toMatch(/waiting .*the light is red/);
  await expect.poll(() => watching.stdout).toMatch(/InProgress +the light is red/);
  await cluster.api(Widgets).apply({ ...widget('a'), light: 'green' });
  expect((await waiting.ended).code).toBe(0);
});

test.each([
  ['export const rules = [];', /rules.mjs: rules must be an array.*export default/],
  ["export default [{ group: 'example.com/v1', kind: 'Widget', judge() {} }];", /rules\[0\].group must be/],
  ['export default [', /Cannot load .*rules.mjs/],
])('the rules %j are a wrong call', async (source, message) => {
  const { call } = await serve();
  const result = await call(`wait widget/a --rules ${rulesFile(source)}`).ended;
  expect(result).toEqual({ code: 2, stdout: '', stderr: expect.stringMatching(message) });
});

test('-f reads a file with a comment in Latin-1', async () => {
  const { call } = await serve();
  const text = '# © Müller\napiVersion: v1\nkind: Namespace\nmetadata: { name: shop }\n';
  const folder = folderWith({ 'shop.yaml': Buffer.from(text, 'latin1') });
  expect(await call(`wait -f ${folder} --for create`).ended).toMatchObject({ code: 0, stderr: '' });
});

test('without a match, only a wait for nothing but deletion passes', async () => {
  const { call } = await serve();
  const folder = folderWith({ 'a.json': JSON.stringify(widget('a')) });
  for (const subject of ['all', `-f ${folder}`]) {
    const exitCode = async (goals: string) =>
      (await call(`wait ${subject} -l app=none --timeout 0 ${goals}`).ended).code;
    expect([await exitCode('--for delete'), await exitCode('--for ready --for delete')], subject).toEqual([0, 1]);
  }
});

test('watch judges a custom resource by its readiness', async () => {
  const { cluster, call } = await serve();
  const statuses = { a: { phase: 'Pending' }, b: { phase: 'Ready' }, c: undefined };
  for (const [name, status] of Object.entries(statuses)) await cluster.api(Widgets).create({ ...widget(name), status });
  const watching = call('watch widgets');
  const verdicts = () => linesOf(watching.stdout).map((line) => line.split(/ +/).slice(1, 3).join(' '));
  await expect.poll(verdicts).toEqual(['NAME STATUS', 'a InProgress', 'b Current', 'c Unknown']);
});

test('says that an object passed without evidence, which --require-evidence refuses', async () => {
  const { cluster, call } = await serve();
  await cluster.api(Widgets).create({ ...widget('a'), status: { colour: 'blue' } });
  const look = (flags = '', terminal?: { columns: number; rows: number }) =>
    call(`wait widget/a --timeout 0${flags}`, { terminal, env: { NO_COLOR: '1' } }).ended;

  expect(linesOf((await look()).stdout)).toEqual([
    expect.stringMatching(/done .*without evidence/),
    expect.stringMatching(/^Done after .*\. 1 passed without evidence/),
  ]);
  expect((await look('', { columns: 200, rows: 9 })).stdout).toContain('? Widget default/a');
  expect(JSON.parse((await look(' -o json')).stdout)).toMatchObject({ ok: true, objects: [{ withoutEvidence: true }] });
  const { code, stdout } = await look(' -o json --require-evidence');
  expect([code, JSON.parse(stdout).code]).toEqual([1, 'NO_EVIDENCE']);
});

describe('a pod in a crash loop', () => {
  async function crashing() {
    const clock = new ManualClock();
    const served = await serve({ clock });
    const pods = served.cluster.api(Pods);
    await pods.create({ metadata: { name: 'web' }, spec: { containers: [{ name: 'app', image: 'web' }] } });
    const container = {
      name: 'app',
      restartCount: 5,
      state: { waiting: { reason: 'CrashLoopBackOff' } },
      lastState: { terminated: { exitCode: 3, message: 'no database' } },
    };
    await pods.patch(
      'web',
      { status: { phase: 'Running', containerStatuses: [container] } },
      { subresource: 'status' },
    );
    /** Polls `read` while the time passes. */
    const soon = (read: () => string) => expect.poll(() => clock.advance(1000).then(read));
    return { ...served, soon };
  }

  test('shows its cause while the wait goes on, in a log and on a terminal', async () => {
    const { call, soon } = await crashing();
    for (const terminal of [undefined, { columns: 200, rows: 9 }]) {
      const waiting = call('wait pod/web --timeout 1000h', { terminal });
      await soon(() => waiting.stdout).toMatch(/Pod default\/web.*\n.* {4}container "app"/);
      expect(waiting.stderr).toBe('');
    }
  });

  test('ends the wait with --fail-fast, and only --logs adds what the container said', async () => {
    const { call, soon } = await crashing();
    for (const flags of ['', ' --logs 5']) {
      const waiting = call(`wait pod/web --timeout 1000h --fail-fast -o json${flags}`);
      await soon(() => waiting.stdout).toContain('RESOURCE_FAILED');
      const { code, stderr } = await waiting.ended;
      expect([code, stderr.includes('no database')]).toEqual([1, flags !== '']);
    }
  });
});

test('--stable-for sets how long a new pod must stay up', async () => {
  const { cluster, call } = await serve();
  await cluster.api(Pods).create({ metadata: { name: 'web' }, spec: { containers: [{ name: 'app', image: 'web' }] } });
  const app = { name: 'app', image: 'web', imageID: '', ready: true, restartCount: 0, state: { running: {} } };
  const status = { phase: 'Running', conditions: [{ type: 'Ready', status: 'True' }], containerStatuses: [app] };
  await cluster.api(Pods).patch('web', { status }, { subresource: 'status' });
  const lookOnce = (time: string) => call(`wait pod/web --timeout 0 --stable-for=${time}`).ended;
  expect(await lookOnce('1h')).toMatchObject({ code: 1, stderr: expect.stringContaining('but not yet for 1h') });
  expect((await lookOnce('0')).code).toBe(0);
  expect(await lookOnce('-1s')).toMatchObject({ code: 2, stderr: expect.stringContaining('0 or more') });
});

test('repeated --for holds goal after goal, with create first', async () => {
  const { call, setCondition } = await serve();
  const waiting = call('wait widget/a --for condition=Ready=False --for condition=Ready --for create');
  await expect.poll(() => waiting.stdout).toContain('does not exist');
  await setCondition('a', { status: 'False', message: 'warming up' });
  await expect.poll(() => waiting.stdout).toMatch(/waiting .*warming up/);
  await setCondition('a', { status: 'True' });
  expect((await waiting.ended).code).toBe(0);
});

test.each(['wait cm/a', 'watch cm'])('--request-timeout ends %s only before the first answer', async (verb) => {
  const clock = new ManualClock();
  const { server, call } = await serve({ clock });
  const answered = call(`${verb} --request-timeout 2s`);
  await expect.poll(() => answered.stdout + answered.stderr).toMatch(/does not exist|Watching/);
  server.goSilent();
  const unanswered = call(`--request-timeout 2 ${verb}`);
  await expect.poll(() => clock.advance(500).then(() => unanswered.stderr)).toMatch(/has not answered within 2s/);
  await clock.advance(5000);
  answered.interrupt();
  expect([(await answered.ended).code, (await unanswered.ended).code]).toEqual([130, 1]);
});

describe('-f', () => {
  const hook = (name: string, events: string, policy?: string) => {
    const annotations = { 'helm.sh/hook': events, 'helm.sh/hook-delete-policy': policy };
    return { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name, annotations } };
  };
  const lines = (...objects: object[]) => objects.map((object) => JSON.stringify(object)).join('\n');

  test('skips the hooks that an install does not leave, unless they are all there is', async () => {
    const { cluster, call } = await serve();
    const kept = hook('kept', 'pre-upgrade, post-install', 'before-hook-creation,hook-failed');
    await cluster.api(ConfigMaps).create(kept);
    const passing = [hook('a', 'test'), hook('b', 'pre-delete'), hook('c', 'pre-install', 'hook-succeeded')];
    const { code, stdout, stderr } = await call('wait -f - --timeout 0', { stdin: lines(kept, ...passing) }).ended;
    expect([code, stdout]).toEqual([0, expect.stringContaining('default/kept')]);
    expect(linesOf(stderr)).toEqual([
      'note: standard input:2: ConfigMap a is skipped: Helm creates it only for test',
      'note: standard input:3: ConfigMap b is skipped: Helm creates it only for pre-delete',
      'note: standard input:4: ConfigMap c is skipped: Helm deletes this hook once it has succeeded',
    ]);
    expect((await call('wait -f - --timeout 0', { stdin: lines(...passing) }).ended).code).toBe(1);
  });

  test('says that its TTL may have removed a Job', async () => {
    const { call } = await serve();
    const job = { apiVersion: 'batch/v1', kind: 'Job', metadata: { name: 'a' }, spec: { ttlSecondsAfterFinished: 0 } };
    const result = await call('wait -f - --timeout 0', { stdin: lines(job) }).ended;
    expect(result).toMatchObject({ code: 1, stderr: expect.stringMatching(/ttl.*removed/i) });
  });

  test('a kustomization stops wait, and codegen skips it', async () => {
    const { call } = await serve();
    const folder = folderWith({ 'kustomization.yaml': 'resources: [crd.json]\n', 'crd.json': lines(WIDGET_CRD) });
    const refusal = { code: 2, stderr: expect.stringContaining('kubectl kustomize') };
    expect(await call(`wait -f ${folder}`).ended).toMatchObject(refusal);
    expect(await call(`codegen ${folder} --out ${folderWith()}`).ended).toMatchObject({ code: 0, stderr: '' });
  });
});
