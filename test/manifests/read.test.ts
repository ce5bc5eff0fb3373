import { join } from 'node:path';
import { Readable } from 'node:stream';
import { pathToFileURL } from 'node:url';
import { parseManifests, readManifests, sourceOf } from 'kube-informers/manifests';
import { describe, expect, test } from 'vitest';
import { folderWith } from '../cli/command.js';

const read = (paths: string[], stdin: string | Buffer = '', options = {}) =>
  readManifests(paths, { stdin: Readable.from([Buffer.from(stdin)]), ...options });
const objectsIn = (content: string | Buffer) => read(['-'], content);
const failureOf = (content: string | Buffer) =>
  read(['-'], content).then(
    () => expect.unreachable(),
    (error: Error) => error,
  );

const web = { apiVersion: 'apps/v1', kind: 'Deployment', metadata: { name: 'web', namespace: 'shop' } };
const config = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'config' }, data: { text: 'é }\n"{\n' } };
const WEB = 'apiVersion: apps/v1\nkind: Deployment\nmetadata:\n  name: web\n  namespace: shop\n';
const CONFIG = 'apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: config\ndata:\n  text: |\n    é }\n    "{\n';
const CLEAN = `${WEB}---\n${CONFIG}`;

describe('a file reads like a clean one', () => {
  test.each(
    Object.entries({
      'as it is': CLEAN,
      'with CRLF': CLEAN.replaceAll('\n', '\r\n'),
      'with a byte-order mark': `\uFEFF${CLEAN}`,
      'joined from files with byte-order marks': `\uFEFF${WEB}\uFEFF---\n\uFEFF${CONFIG}`,
      'in UTF-16': Buffer.from(`\uFEFF${CLEAN}`, 'utf16le'),
      'with empty documents and comments': `---\n---\n# note\n---\n${WEB}--- # next\n{}\n---\n${CONFIG}...\n---\n`,
      'from Helm': `Pulled: example.com/web:1\nDigest: sha256:0a\n---\n# Source: web/a.yaml\n${WEB}  name: web\n---\n# Source: web/off.yaml\n---\n${CONFIG.replace('\ndata:', '\n  namespace:\ndata:')}`,
      'as a List': JSON.stringify({ apiVersion: 'v1', kind: 'List', items: [web, config] }, null, '\t'),
      'as JSON objects in a row': `${JSON.stringify(web)}\n${JSON.stringify(config, null, 2)}\n`,
      'as JSON documents': `${JSON.stringify(web)}\n---\n${JSON.stringify(config)}`,
      'with a list as the server sends it': `{ apiVersion: apps/v1, kind: DeploymentList, items: [{ metadata: ${JSON.stringify(web.metadata)} }] }\n---\n${CONFIG}`,
    }),
  )('%s', async (_name, content) => {
    expect(await objectsIn(content)).toEqual([web, config]);
  });
});

test('reads values as kubectl does', async () => {
  const [object] = await objectsIn(
    `${WEB}base: &base { a: 1 }\nspec:\n  <<: *base\n  paused: yes\n  mode: 0644\n  day: 2024-01-02\n  time: 12:30\n  op: =\n  id: e1\n  __proto__: own\n`,
  );
  expect(JSON.stringify(object?.spec)).toBe(
    '{"a":1,"paused":true,"mode":420,"day":"2024-01-02","time":"12:30","op":"=","id":"e1","__proto__":"own"}',
  );
});

test('reads JSON that is nested 10,000 deep, or holds a megabyte of escapes', async () => {
  const deep = `${'{"a":'.repeat(10_000)}1${'}'.repeat(10_000)}`;
  const long = JSON.stringify('"\n'.repeat(500_000));
  const [object] = await objectsIn(`{"spec":${deep},"long":${long},${JSON.stringify(web).slice(1)}`);
  expect([object?.metadata, String(object?.long).length]).toEqual([web.metadata, 1_000_000]);
});

test('keeps every digit of an int64, in YAML and in JSON', async () => {
  const numbers = '[9007199254740991, 9007199254740993, -9223372036854775808, 1e18, 9223372036854776000, 1e19]';
  const exact = [2 ** 53 - 1, 2n ** 53n + 1n, -(2n ** 63n), 10n ** 18n, 2n ** 63n - 1n, 1e19];
  const json = `{"spec":${numbers},${JSON.stringify(web).slice(1)}\n`;
  const objects = await objectsIn(`${json}${json}---\n${WEB}one: &one ${numbers}\nspec: *one\n`);
  expect(objects.map(({ spec }) => spec)).toEqual([exact, exact, exact]);
  expect((await read(['-'], `${WEB}spec: ${numbers}`, { exact: false }))[0].spec).toEqual(exact.map(Number));
});

test('a kind that merely ends in List is an object', async () => {
  expect(await objectsIn(WEB.replace('Deployment', 'AllowList'))).toEqual([{ ...web, kind: 'AllowList' }]);
});

test('reads the manifests in a folder in order, and subfolders on request', async () => {
  const folder = folderWith({
    'b.yml': `# note\n${WEB}`,
    'a.JSON': `\n${JSON.stringify(config, null, 1)}\n${JSON.stringify({ apiVersion: 'v1', kind: 'List', items: [web] })}`,
    'README.md': 'Not: [a manifest',
    '._b.yml': '\0',
    'more/c.yaml': WEB,
  });
  const sources = async (options: object) => (await read([folder], '', options)).map(sourceOf);
  const top = ['a.JSON:2', 'a.JSON:12, item 1', 'b.yml:2'].map((name) => join(folder, name));
  expect(await sources({})).toEqual(top);
  expect(await sources({ recursive: true })).toEqual([...top, join(folder, 'more/c.yaml:1')]);
});

describe('a broken file is named with its line', () => {
  test.each([
    [`${WEB}spec:\n\treplicas: 1\n`, /:7: it is indented with a tab/],
    [`\`\`\`yaml\n${WEB}\`\`\`\n`, /:1: this is a Markdown code fence/],
    [`// note\n${JSON.stringify(web, null, 2)}`, /:1: a comment must start with #/],
    [WEB.replace(': ', ':\u00a0'), /:1: it has a no-break space/],
    ['{"apiVersion":"v1","kind":"list","items":[]}', /:1: kind must be List, but is "list"/],
    [`${WEB}${CONFIG}`, /:7: a second object starts here/],
    [`${WEB}---\nkind: Pod\n`, /:7: apiVersion is missing/],
    [`${WEB}---\n- a\n`, /:7: this is not an object/],
    [WEB.replace('web', '{{ .Release.Name }}'), /:4: .*render it first/],
    [WEB.replace('web', '2024'), /:1: metadata.name must be text/],
    [WEB.replace('shop', 'no'), /:1: metadata.namespace must be text/],
    [`${WEB}spec: &loop\n  again: *loop\n`, /:7: an alias refers to nothing, or to itself/],
    [`${WEB.replace('web', '"web')}  labels:\n    app: "web"\n`, /:4: a quote or bracket opens here/],
    [`${WEB}args: [a, b\nspec:\n  a: 1\n---\n${CONFIG}`, /:6: a quote or bracket opens here/],
    [`${WEB}args: [\n"a\nb",\n]\nspec: @a\n`, /:10: a value starts with a reserved/],
    [`${WEB}limit: .inf\n`, /:6: JSON has no number for infinity/],
    [`${WEB}spec:\n  <<: text\n`, /:7: "<<" merges what is not a map/],
    [`${JSON.stringify(web)}\n${JSON.stringify(web)}\n{"kind": "Pod" "a": 1}\n`, /:3: /],
    ['{\n "apiVersion": "v1"\n "kind": "Pod"\n}', /:[23]: /],
    ['{"apiVersion":"v1","kind":"List","items":[{"apiVersion":"v1","kind":"Pod"}]}', /:1, item 1: metadata is missing/],
  ])('%j', async (content, message) => {
    expect(await failureOf(content)).toMatchObject({
      code: 'INVALID_ARGUMENT',
      message: expect.stringMatching(message),
    });
  });

  test.each([
    '*hunter2',
    '"\\Uhunter2xx"',
    '|hunter2',
    '"a" hunter2',
    '@hunter2',
    '!h!unter2 x',
    'hunter2: x',
    ']hunter2',
  ])('and the value %s is not quoted', async (value) => {
    const error = await failureOf(
      `apiVersion: v1\nkind: Secret\nmetadata: { name: s }\nstringData:\n  key: ${value}\n`,
    );
    expect(error.message).toMatch(/^standard input:5: /);
    expect(`${error.stack} ${error.cause}`).not.toContain('unter');
  });
});

test('refuses a large JSON file that is cut off among escapes', async () => {
  const whole = JSON.stringify({ ...config, data: { json: '"a",'.repeat(100_000) } });
  expect((await failureOf(whole.slice(0, 450_000))).message).toMatch(/^standard input:1: .*quote/);
});

test('refuses text in another encoding, rather than garble it', async () => {
  expect((await failureOf(Buffer.from(CLEAN, 'latin1'))).message).toMatch(/^standard input: it is not text in UTF-8/);
});

describe('aliases', () => {
  const levels = (count: number, body: (alias: string) => string) =>
    Array.from({ length: count }, (_, n) => `l${n + 1}: &l${n + 1} ${body(`*l${n},`.repeat(9))}\n`).join('');

  test.each([
    ['texts', `${WEB}l0: &l0 x\n${levels(10, (aliases) => `[${aliases}]`)}`],
    ['empty lists', `${WEB}l0: &l0 []\n${levels(10, (aliases) => `[${aliases}]`)}`],
    ['merges', `${WEB}l0: &l0 {}\n${levels(10, (aliases) => `{ <<: [${aliases}] }`)}`],
    ['one long text', `${WEB}l0: &l0 ${'x'.repeat(200_000)}\n${levels(2, (aliases) => `[${aliases}]`)}`],
    [
      'many documents',
      `${WEB}l0: &l0 ${'x'.repeat(10_000)}\n${levels(2, (aliases) => `[${aliases}]`)}---\n`.repeat(20),
    ],
  ])('that would fill the memory with %s are refused', async (_name, content) => {
    expect((await failureOf(content)).message).toMatch(/input:\d+: the aliases expand to more than 10 MB/);
  });

  test('may be many, and each is a copy', async () => {
    const [object] = await objectsIn(`${WEB}one: &one { a: 1 }\nall: [${'*one,'.repeat(12_000)}]\n`);
    expect([object.all.length, object.all[0]]).toEqual([12_000, { a: 1 }]);
    expect(object.all[0]).not.toBe(object.one);
  });
});

describe('a kustomization', () => {
  test.each([
    ['kustomization.yaml', 'resources: [web.yaml]\n'],
    ['kustomization.yml', 'apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\nmetadata: { name: a }\n'],
  ])('in %s is refused, or skipped on request', async (name, content) => {
    const folder = folderWith({ [name]: content, 'web.yaml': WEB });
    await expect(read([folder])).rejects.toThrow(/kustomization.ya?ml:1: .*`kubectl kustomize FOLDER`/);
    expect(await read([folder], '', { kustomization: 'skip' })).toEqual([web]);
  });

  test("of Flux's is an object", async () => {
    const flux = { ...web, apiVersion: 'kustomize.toolkit.fluxcd.io/v1', kind: 'Kustomization' };
    const folder = folderWith({ 'kustomization.yaml': JSON.stringify(flux) });
    expect(await readManifests(pathToFileURL(folder))).toEqual([flux]);
  });
});

test('rejects with the reason of its signal while standard input stays open', async () => {
  const stop = new AbortController();
  const reading = readManifests('-', { stdin: new Readable({ read() {} }), signal: stop.signal });
  stop.abort('enough');
  await expect(reading).rejects.toBe('enough');
});

test('refuses input without objects, and a path that does not exist', async () => {
  const folder = folderWith({ 'notes.txt': '' });
  await expect(read(['-'], '# nothing\n')).rejects.toThrow('There are no objects in standard input');
  await expect(read([folder])).rejects.toThrow(`There are no objects in ${folder}`);
  await expect(read([join(folder, 'a.yaml')])).rejects.toThrow(/a\.yaml: there is no such file or folder/);
});

test('reads the items of a YAML List one by one, to the same objects and with the line of a mistake', () => {
  const item = (name: string, more = '') =>
    `- apiVersion: v1\n  kind: ConfigMap\n  metadata: { name: ${name} }\n${more}`;
  const list = (...items: string[]) => `apiVersion: v1\nitems:\n${items.join('')}kind: List\n`;
  const text = list(
    item('a', '  data:\n    items: |\n      - text\n\n  # a comment\n# another\n'),
    item('b'),
    item('c', '  data: &shared { k: v }\n'),
    item('d', '  data: *shared\n'),
  );
  const objects = parseManifests(`${list(item('first'), item('second'))}---\n${text}`, { source: 'chart' });
  expect(objects.map((object) => [object.metadata.name, object.data])).toEqual([
    ['first', undefined],
    ['second', undefined],
    ['a', { items: '- text\n' }],
    ['b', undefined],
    ['c', { k: 'v' }],
    ['d', { k: 'v' }],
  ]);
  expect(sourceOf(objects[3]!)).toBe('chart:11, item 2');
  expect(() => parseManifests(list(item('a'), item('b', '  data: a: b\n'), item('c')))).toThrow(/^the text:9: /);
  expect(() => parseManifests('# nothing\n')).toThrow('There are no objects in the text');
});
