import { join } from 'node:path';
import { ConfigMaps, CustomResourceDefinitions, Deployments, Jobs } from 'kube-informers';
import { ManualClock } from 'kube-informers/testing';
import { describe, expect, test } from 'vitest';
import { folderWith, linesOf, RAW_CONTROL, UNRULY_TEXT } from './command.js';
import { deployment, serve, widget, WIDGET_CRD } from './server.js';

const configMap = (name: string, namespace?: string, labels = {}) => ({
  apiVersion: 'v1' as const,
  kind: 'ConfigMap' as const,
  metadata: { name, namespace, labels },
});
const manifests = (...objects: object[]) => objects.map((object) => JSON.stringify(object)).join('\n---\n');
const labelsIn = ({ stdout }: { stdout: string }) =>
  JSON.parse(stdout)
    .objects.map(({ label }: { label: string }) => label)
    .sort();

test('prints a line for each change in a pipe, and exits with 0 once all are ready', async () => {
  const clock = new ManualClock();
  const { cluster, call, setCondition } = await serve({ clock });
  await cluster.api(ConfigMaps).create(configMap('settings'));
  const waiting = call('wait widget/a cm/settings');
  await expect.poll(() => linesOf(waiting.stdout)).toHaveLength(2);
  await clock.advance(2500);
  await setCondition('a', { status: 'False', message: 'warming up' });
  await expect.poll(() => waiting.stdout).toContain('warming up');
  await setCondition('a', { status: 'True' });

  const { code, stdout, stderr } = await waiting.ended;
  expect([code, stderr]).toEqual([0, '']);
  expect(linesOf(stdout)).toEqual([
    '   0s  waiting  Widget default/a: it does not exist',
    expect.stringMatching(/^ {3}0s {2}done {5}ConfigMap default\/settings: /),
    expect.stringMatching(/^ {3}2s {2}waiting {2}Widget default\/a: .*warming up/),
    expect.stringMatching(/^ {3}2s {2}done {5}Widget default\/a: /),
    'Done after 2.5s',
  ]);
});

test.each([
  ['cm/a configmaps/b -n shop', ['ConfigMap shop/a', 'ConfigMap shop/b']],
  ['cm a b -n shop', ['ConfigMap shop/a', 'ConfigMap shop/b']],
  ['cm -l app', ['ConfigMap default/a']],
  ['cm -l app -A', ['ConfigMap default/a', 'ConfigMap shop/a']],
  ['cm --all -n shop', ['ConfigMap shop/a', 'ConfigMap shop/b']],
  ['cm -A --field-selector metadata.name=b', ['ConfigMap shop/b']],
  ['cm,widgets -l app --allow-empty', ['ConfigMap default/a', 'widgets.example.com matching app in default']],
  ['ns/shop -n other', ['Namespace shop']],
])('wait %s', async (args, expected) => {
  const { cluster, call } = await serve();
  const objects = [
    configMap('a', 'default', { app: 'db' }),
    configMap('a', 'shop', { app: 'web' }),
    configMap('b', 'shop'),
  ];
  for (const object of objects) await cluster.api(ConfigMaps).create(object);
  const result = await call(`wait ${args} -o json`).ended;
  expect([result.code, labelsIn(result)]).toEqual([0, expected]);
});

test.each([
  ['widget/a --for condition=Synced=false', 0],
  ['widget/a --for=condition=synced', 1],
  ['widget/a --for delete', 1],
  ['widget/b --for Delete', 0],
  ['widget/b', 1],
  ['widgets -l app=none', 1],
  ['widgets -l app=none --for delete', 0],
  ['deploy/web --for rollout', 1],
])('one look at %s exits with %i', async (args, code) => {
  const { cluster, call, setCondition } = await serve();
  await setCondition('a', { type: 'Synced', status: 'False' });
  await cluster.api(Deployments).create(deployment('web'));
  expect((await call(`wait ${args} --timeout 0`).ended).code).toBe(code);
});

test.each([
  ['', 300_000, '5m'],
  [' --timeout 1m30s', 90_000, '1m30s'],
  [' --timeout=1.5s', 1500, '1.5s'],
])('"wait cm/a%s" times out after %i ms', async (flag, ms, text) => {
  const clock = new ManualClock();
  const { call } = await serve({ clock });
  const waiting = call(`wait cm/a${flag}`);
  await expect.poll(() => waiting.stdout).toContain('does not exist');
  await clock.advance(ms);
  const { code, stderr } = await waiting.ended;
  expect([code, stderr]).toEqual([
    1,
    expect.stringContaining(`error: ConfigMap default/a is not ready after ${text}: `),
  ]);
});

test('the timeout also ends a wait for a server that never answers', async () => {
  const { server, call } = await serve();
  server.goSilent();
  expect(await call('wait cm/a --timeout 50ms').ended).toMatchObject({
    code: 1,
    stderr: 'error: The server has not said within 50ms what it serves\n',
  });
});

test('says when the connection is lost and when it is back', async () => {
  const clock = new ManualClock();
  const { server, cluster, call } = await serve({ clock });
  const waiting = call('wait cm/a --timeout 1000h');
  await expect.poll(() => waiting.stdout).toContain('does not exist');
  server.failNext(503, { times: Infinity });
  server.dropConnections();
  const soon = () => clock.advance(1000).then(() => waiting.stderr);
  await expect.poll(soon).toMatch(/^warning: .*503.*Retrying\.$/m);
  await cluster.api(ConfigMaps).create(configMap('a'));
  server.heal();
  await expect.poll(soon).toContain('Connected, and up to date.');
  expect((await waiting.ended).code).toBe(0);
});

describe('-o json', () => {
  test('prints one object for a failure, with its code', async () => {
    const { cluster, call } = await serve();
    await cluster.api(Jobs).create({ metadata: { name: 'migrate' }, spec: { template: {} } });
    const conditions = [{ type: 'Failed', status: 'True', reason: 'BackoffLimitExceeded' }];
    await cluster.api(Jobs).patch('migrate', { status: { conditions } }, { subresource: 'status' });
    const { code, stdout, stderr } = await call('wait job/migrate -o json').ended;
    expect([code, stderr]).toEqual([1, expect.stringMatching(/^error: Job default\/migrate failed/)]);
    expect(JSON.parse(stdout)).toMatchObject({
      ok: false,
      code: 'JOB_FAILED',
      objects: [{ kind: 'Job', namespace: 'default', name: 'migrate', state: 'failed', causes: [] }],
    });
  });

  test('prints one for a refusal too, and none when it is interrupted', async () => {
    const { server, call } = await serve();
    const waiting = call('wait cm/a -o json');
    await expect.poll(() => server.openWatches).toBe(1);
    waiting.interrupt();
    expect(await waiting.ended).toEqual({ code: 130, stdout: '', stderr: '' });

    server.failNext(403, { resource: ConfigMaps, times: Infinity });
    const { code, stdout } = await call('wait cm/a -o json').ended;
    expect([code, JSON.parse(stdout)]).toMatchObject([1, { ok: false, code: 'FORBIDDEN' }]);
  });
});

test.each(['text', 'json'])('-o %s prints no control character from the cluster', async (format) => {
  const { call, setCondition } = await serve();
  await setCondition('a', { type: 'Stalled', status: 'True', message: UNRULY_TEXT });
  const { stdout, stderr } = await call(`wait widget/a -o ${format}`).ended;
  for (const output of [stdout, stderr]) {
    expect(linesOf(output)).toEqual([expect.stringContaining('forged')]);
    expect(output).not.toMatch(RAW_CONTROL);
  }
});

describe('-f', () => {
  test('reads files, folders and standard input, and takes a saved object by its name', async () => {
    const { cluster, call } = await serve();
    for (const name of ['a', 'b', 'c', 'd']) await cluster.api(ConfigMaps).create(configMap(name, 'shop'));
    const saved = { ...configMap('a'), metadata: { name: 'a', uid: 'from-another-cluster' } };
    const folder = folderWith({ 'a.yaml': manifests(saved), 'app/deep/b.json': manifests(configMap('b', 'shop')) });
    const args = `wait cm/d -f ${join(folder, 'a.yaml')} -Rf ${join(folder, 'app')} -f - -n shop -o json`;
    const result = await call(args, { stdin: manifests(configMap('c'), configMap('a')) }).ended;
    expect([result.code, labelsIn(result)]).toEqual([0, ['a', 'b', 'c', 'd'].map((name) => `ConfigMap shop/${name}`)]);
  });

  test('200 objects take one watch', async () => {
    const { server, call } = await serve();
    const stdin = manifests(...Array.from({ length: 200 }, (_, index) => configMap(`c${index}`)));
    expect((await call('wait -f - --for delete', { stdin }).ended).code).toBe(0);
    expect(server.requests({ verb: 'watch', resource: ConfigMaps })).toHaveLength(1);
  });

  test('objects whose CRD is gone with them are gone', async () => {
    const { cluster, call } = await serve();
    await cluster.api(CustomResourceDefinitions).delete(WIDGET_CRD.metadata.name);
    expect((await call('wait -f - --for delete', { stdin: manifests(WIDGET_CRD, widget('a')) }).ended).code).toBe(0);
    expect((await call('wait -f - --for delete', { stdin: manifests(widget('a')) }).ended).code).toBe(2);
  });

  test.each([
    [{ ...configMap('a'), kind: 'Configmap' }, /input:3: The server has no kind Configmap in v1/],
    [configMap('a', 'default'), /input:3: Its namespace is default, but -n says shop/],
    [configMap('a/b'), /input:3: The name must be/],
    [{ ...configMap('a'), metadata: { generateName: 'a-' } }, /input:3: it has only a generateName/],
  ])('names the line of an object that cannot be waited for (%#)', async (object, message) => {
    const { call } = await serve();
    const result = await call('wait -f - -n shop', { stdin: manifests(configMap('fine'), object) }).ended;
    expect(result).toEqual({ code: 2, stdout: '', stderr: expect.stringMatching(message) });
  });
});

test.each([
  ['wait', /Say what to wait for/],
  ['wait pods', /Say which pods/],
  ['wait pods/a b', /"b" is not KIND\/NAME/],
  ['wait pods/', /is not KIND\/NAME/],
  ['wait ./app.yaml', /a file after -f/],
  ['wait pods/a -l app', /go with a kind/],
  ['wait pods/a -A', /go with a kind/],
  ['wait -f - -A', /go with a kind/],
  ['wait -f -', /no objects in standard input/],
  ['wait nothings/a -o json', /no resource called/],
  ['wait pods -l a=b=c', /selector/],
  ['wait pods --selector=', /It is empty/],
  ['wait pods/a --for running', /Choose ready, rollout, create, delete, condition/],
  ['wait pods/a --for condition=Ready=', /Choose ready/],
  ['wait pods/a --for jsonpath={.a}==b', /one = between/],
  ['wait pods/a --for jsonpath={.a}=', /value after = is empty/],
  ['wait pods/a --for jsonpath={.a[}', /path/i],
  ['wait pods/a --logs all', /number of lines/],
  ['wait pods/a --as-group staff', /need --as/],
  ['wait pods/a --for rollout', /has no rollout/],
  ['wait pods/a --timeout 30', /with its unit/],
  ['wait pods/a --timout 1s', /Did you mean --timeout/],
])('%s is a wrong call', async (args, message) => {
  const { call } = await serve();
  expect(await call(args).ended).toEqual({ code: 2, stdout: '', stderr: expect.stringMatching(message) });
});
