import { ConfigMaps, Jobs, Pods, Secrets, type AnyObject } from 'kube-informers';
import { describe, expect, test } from 'vitest';
import { linesOf, RAW_CONTROL, UNRULY_TEXT } from './command.js';
import { serve, Widgets } from './server.js';

const terminal = { columns: 100, rows: 30 };
const named = (name: string, namespace = 'default', labels = {}) => ({ metadata: { name, namespace, labels } });
const eventsIn = (output: string) => linesOf(output).map((line) => JSON.parse(line));

test('the table has a row for each existing object and each change, in the namespace of the context', async () => {
  const { cluster, call } = await serve();
  const api = cluster.api(ConfigMaps);
  await api.create(named('settings'));
  await api.create(named('other', 'shop'));
  const watching = call('watch cm');
  await expect.poll(() => watching.stdout).toContain('ADDED');
  await api.patch('settings', { data: { a: '1' } });
  await api.delete('settings');
  await expect
    .poll(() => linesOf(watching.stdout))
    .toEqual([
      'EVENT     NAME      STATUS       MESSAGE',
      expect.stringMatching(/^ADDED {5}settings {2}Current/),
      expect.stringMatching(/^MODIFIED {2}settings {2}Current/),
      'DELETED   settings  Gone',
    ]);
  watching.interrupt();
  expect(await watching.ended).toMatchObject({ code: 130, stderr: '' });
});

const podSpec = { containers: [{ name: 'app', image: 'app' }], restartPolicy: 'Never' };
test.each([
  [Pods, podSpec, { phase: 'Failed' }, /Failed +ended in failure/],
  [Jobs, { template: { spec: podSpec } }, { active: 1, startTime: '2026-01-01T00:00:00Z' }, /InProgress +0 of 1/],
])('the table gives the verdict that a wait goes by: %#', async (kind, spec, status, row) => {
  const { cluster, call } = await serve();
  const api = cluster.api<AnyObject>(kind);
  await api.create({ ...named('a'), spec });
  await api.patchStatus('a', status);
  const watching = call(`watch ${kind.plural}`);
  await expect.poll(() => watching.stdout).toMatch(row);
});

test.each(['-n shop', '-nshop', '--namespace=shop --context test'])('%s may come before the verb', async (flags) => {
  const { cluster, call } = await serve();
  await cluster.api(ConfigMaps).create(named('settings', 'shop'));
  const watching = call(`${flags} watch cm`);
  await expect.poll(() => watching.stdout + watching.stderr).toMatch(/ADDED +settings/);
});

test.each([
  ['cm -n shop', ['shop/a', 'shop/b']],
  ['cm -n=shop -l app=web', ['shop/a']],
  ['cm -A -l app', ['default/a', 'shop/a']],
  ['cm -A --field-selector metadata.namespace=shop', ['shop/a', 'shop/b']],
  ['configmap b -n shop', ['shop/b']],
  ['ConfigMaps/a', ['default/a']],
  ['ns shop -n other', ['/shop']],
])('watch %s', async (args, expected) => {
  const { cluster, call } = await serve();
  const objects = [named('a', 'default', { app: 'db' }), named('a', 'shop', { app: 'web' }), named('b', 'shop')];
  for (const object of objects) await cluster.api(ConfigMaps).create(object);
  const watching = call(`watch ${args} -ojson`);
  const keys = () =>
    eventsIn(watching.stdout).map(({ object: { metadata } }) => `${metadata.namespace ?? ''}/${metadata.name}`);
  await expect.poll(() => keys().sort()).toEqual(expected);
});

test('with -A the table names the namespace', async () => {
  const { cluster, call } = await serve();
  await cluster.api(ConfigMaps).create(named('a', 'shop'));
  const watching = call('watch cm -A');
  await expect.poll(() => watching.stdout).toMatch(/NAMESPACE {2}NAME .*\n.*ADDED {5}shop {7}a /);
});

test('says on standard error that nothing matches yet, and prints an event a line', async () => {
  const { cluster, call } = await serve();
  const watching = call('watch cm -o json');
  await expect.poll(() => watching.stderr).toBe('No matching configmaps in default yet. Watching.\n');
  await cluster.api(ConfigMaps).create(named('a'));
  await cluster.api(ConfigMaps).patch('a', { data: { b: '1' } });
  await cluster.api(ConfigMaps).delete('a');
  await expect
    .poll(() => eventsIn(watching.stdout))
    .toEqual([
      { type: 'ADDED', object: expect.objectContaining({ kind: 'ConfigMap' }) },
      { type: 'MODIFIED', object: expect.objectContaining({ data: { b: '1' } }) },
      { type: 'DELETED', object: expect.anything(), inferred: false },
    ]);
});

describe('-o diff', () => {
  async function diffOf(before: AnyObject['spec'], after: AnyObject['spec']) {
    const { cluster, call } = await serve();
    const created = await cluster.api(Widgets).create({ ...named('a'), spec: before });
    const watching = call('watch widgets -o diff');
    await expect.poll(() => linesOf(watching.stdout)).toEqual(['ADDED     default/a']);
    await cluster.api(Widgets).update({ ...created, spec: after });
    await expect.poll(() => watching.stdout).toContain('MODIFIED');
    return linesOf(watching.stdout).slice(2);
  }
  const generation = '  ~ metadata.generation: 1 → 2';

  test('shows just the fields that changed', async () => {
    const before = { same: { a: 1 }, size: 1, old: { 'a.b': true }, args: ['x'], shape: [1] };
    const after = { same: { a: 1 }, size: '1', args: ['x', 'y'], shape: { a: 1 }, empty: {} };
    expect((await diffOf(before, after)).sort()).toEqual([
      '  + spec.args[1]: "y"',
      '  + spec.empty: {}',
      '  - spec.old["a.b"]: true',
      generation,
      '  ~ spec.shape: [1] → {"a":1}',
      '  ~ spec.size: 1 → "1"',
    ]);
  });

  test('matches items by name, and still shows that their order changed', async () => {
    const [a, b] = [{ name: 'a', image: 'v1' }, { name: 'b' }];
    expect((await diffOf([a], [b, { ...a, image: 'v2' }])).sort()).toEqual([
      '  + spec[name=b].name: "b"',
      generation,
      '  ~ spec[name=a].image: "v1" → "v2"',
    ]);
    expect(await diffOf([a, b], [b, a])).toContain('  ~ spec[order]: "a, b" → "b, a"');
  });

  test('shows the part of a long text that changed', async () => {
    const [long, kept] = ['-'.repeat(5000), '-'.repeat(30)];
    expect(await diffOf(`${long}old${long}`, `${long}new${long}`)).toContain(
      `  ~ spec: "…${kept}old${kept}…" → "…${kept}new${kept}…"`,
    );
  });

  test("hides a Secret's values and annotations, but not which of them changed", async () => {
    const { cluster, call } = await serve();
    const secret = (value: string, key: string) => ({
      metadata: { name: 'a', labels: { key }, annotations: { copy: value } },
      data: { password: btoa(value), [key]: btoa(value) },
    });
    await cluster.api(Secrets).create(secret('hunter2', 'old'));
    const watching = call('watch secrets -o diff');
    await expect.poll(() => watching.stdout).toContain('ADDED');
    await cluster.api(Secrets).update(secret('hunter3', 'new'));
    await expect
      .poll(() => linesOf(watching.stdout).sort())
      .toEqual([
        '  + data.new: (hidden)',
        '  - data.old: (hidden)',
        '  ~ data.password: (hidden) → (hidden)',
        '  ~ metadata.annotations.copy: (hidden) → (hidden)',
        '  ~ metadata.labels.key: "old" → "new"',
        'ADDED     default/a',
        'MODIFIED  default/a',
      ]);
  });
});

test.each(['table', 'json', 'diff'])('-o %s prints no control character from the cluster', async (format) => {
  const { cluster, call } = await serve();
  await cluster.api(Widgets).create(named('a'));
  const watching = call(`watch widgets -o ${format}`, { terminal, env: { NO_COLOR: '1' } });
  await expect.poll(() => watching.stdout).toContain('ADDED');
  const conditions = [{ type: 'Stalled', status: 'True', message: UNRULY_TEXT }];
  await cluster.api(Widgets).patch('a', { status: { conditions, [UNRULY_TEXT]: 1 } });
  await expect.poll(() => watching.stdout).toContain('forged');
  expect(watching.stdout).not.toMatch(RAW_CONTROL);
  expect(watching.stdout).not.toMatch(/^forged/m);
  if (format === 'json') expect(eventsIn(watching.stdout)[1].object.status.conditions).toEqual(conditions);
});

test('colours a terminal', async () => {
  const { call } = await serve();
  const watching = call('watch ns', { terminal });
  await expect.poll(() => watching.stdout).toContain('\x1b[32mADDED\x1b[0m');
});

test("a refusal ends it with 1, and with the server's words once and escaped", async () => {
  const { server, call } = await serve();
  server.failNext(403, { resource: ConfigMaps, times: Infinity, message: UNRULY_TEXT });
  const { code, stderr } = await call('watch cm').ended;
  expect([code, linesOf(stderr)]).toEqual([1, [expect.stringMatching(/^error: Cannot .*forged.*403/)]]);
  expect(stderr).not.toMatch(RAW_CONTROL);
});

test.each([
  ['watch', /missing required argument/],
  ['watch nothings', /no resource called "nothings"/],
  ['watch cm a b', /too many arguments/],
  ['watch cm/a b', /name must be/],
  ['watch cm -o yaml', /Choose one of table, json, diff/],
  ['watch cm -l a=b=c', /selector/],
  ['watch cm -n Shop', /namespace must be/],
  ['watch cm --namespace=', /It is empty/],
  ['watch cm --context nowhere', /nowhere/],
])('%s is a wrong call', async (args, message) => {
  const { call } = await serve();
  expect(await call(args).ended).toEqual({ code: 2, stdout: '', stderr: expect.stringMatching(message) });
});
