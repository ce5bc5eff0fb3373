import { delimiter } from 'node:path';
import { connect } from 'kube-informers';
import { describe, expect, test, vi } from 'vitest';
import { stringify } from 'yaml';
import {
  base64,
  ca,
  configOf,
  failureOf,
  inHome,
  keyPairData,
  open,
  openAs,
  printed,
  seenBy,
  startMirror,
  useEmptyHome,
  V1,
  write,
} from './fixtures.js';

useEmptyHome();

const SECRET = 'hunter2-s3cret';
const alice = await ca.client('CN=alice');
const bob = await ca.client('CN=bob');
/** For tests that make no request. */
const server = 'https://127.0.0.1:6443';

describe('finding the kubeconfig', () => {
  test('the option comes before KUBECONFIG, and that before ~/.kube/config', async () => {
    const at = (namespace) => configOf({ server }, {}, { namespace });
    write('.kube/config', at('home'));
    expect((await open()).namespace).toBe('home');
    vi.stubEnv('KUBECONFIG', write('variable', at('variable')));
    expect((await open()).namespace).toBe('variable');
    expect((await open({ kubeConfig: write('option', at('option')) })).namespace).toBe('option');
  });

  test('the first file to define a name wins, and paths are relative to that file', async () => {
    const mirror = await startMirror();
    write('b/ca.pem', ca.cert);
    write('c/token', 'from-c');
    const files = [
      write('a/config', 'current-context: main\nclusters: null\nusers:\ncontexts: ~\n'),
      inHome('missing'),
      '',
      write('empty', ''),
      write('b/config', {
        'current-context': 'other',
        clusters: [{ name: 'cluster', cluster: { server: mirror.url, 'certificate-authority': 'ca.pem' } }],
      }),
      write(
        'c/config',
        configOf({ server: `${mirror.url}/loser`, 'tls-server-name': 'loser' }, { tokenFile: 'token' }),
      ),
    ];
    vi.stubEnv('KUBECONFIG', files.join(delimiter));
    expect(await seenBy(await open())).toMatchObject({
      path: '/api/v1/namespaces/default/configmaps/seen',
      authorization: 'Bearer from-c',
    });
  });

  test('with nothing found, the error lists where it looked', async () => {
    const error = await failureOf(connect());
    expect(error.code).toBe('INVALID_CONFIG');
    expect(error.message).toContain(inHome('.kube/config'));
    expect(error.message).toContain('/var/run/secrets/kubernetes.io/serviceaccount/token');

    write('.kube/config', configOf({ server }));
    vi.stubEnv('KUBECONFIG', [inHome('a'), inHome('b')].join(delimiter));
    await expect(connect()).rejects.toThrow(`"${inHome('a')}", "${inHome('b')}" (from KUBECONFIG)`);
  });

  test('a named file must be there, and be a file', async () => {
    await expect(connect({ kubeConfig: inHome('a') })).rejects.toThrow(`${inHome('a')}" (the kubeconfig): there is no`);
    await expect(connect({ kubeConfig: inHome('') })).rejects.toThrow('it is a directory');
  });

  test.each([
    ['YAML', stringify],
    ['JSON', JSON.stringify],
    ['base64', (config) => base64(stringify(config))],
  ])('%s in place of a path is not echoed', async (_, encode) => {
    const content = encode(configOf({ server }, { token: SECRET }));
    const errors = [await failureOf(connect({ kubeConfig: content })), await failureOf(connect(content))];
    vi.stubEnv('KUBECONFIG', content);
    errors.push(await failureOf(connect()));
    expect(errors.map(({ message }) => message)).toEqual([
      expect.stringContaining("a file's content"),
      expect.stringContaining('connect({ kubeConfig })'),
      expect.stringContaining("a file's content"),
    ]);
    expect(printed(errors)).not.toContain(SECRET);
    expect(printed(errors)).not.toContain(content.slice(20, 60));
  });

  test.each([{ kubeConfig: '' }, { context: '' }, { kubeConfig: {} }, { kubeconfig: 'path' }, null])(
    'refuses the options %j rather than use the default',
    async (options) => {
      write('.kube/config', configOf({ server }));
      await expect(connect(options)).rejects.toMatchObject({ code: 'INVALID_ARGUMENT' });
    },
  );
});

describe('files as people save them', () => {
  const clean = (url) => `apiVersion: v1
kind: Config
current-context: main
clusters:
- name: cluster
  cluster:
    server: ${url}
    certificate-authority-data: ${base64(ca.cert)}
contexts:
- name: main
  context: {cluster: cluster, user: user, namespace: e2}
users:
- name: user
  user:
    token: ${SECRET}
`;
  test.each([
    ['CRLF', (text) => text.replaceAll('\n', '\r\n')],
    ['CR', (text) => text.replaceAll('\n', '\r')],
    ['a byte-order mark', (text) => `\uFEFF${text}`],
    ['UTF-16', (text) => Buffer.from(`\uFEFF${text.replaceAll('\n', '\r\n')}`, 'utf16le')],
    ['comments', (text) => `# mine\n---\n${text.replaceAll('\n', ' # note\n')}`],
    ['a second document', (text) => `${text}---\ncurrent-context: other\n`],
    ['anchors', (text) => `x: &login {token: ${SECRET}}\n${text.replace(/token: .*/, '<<: *login')}`],
    ['a repeated key', (text) => `current-context: other\n${text}`],
    ['null and empty fields', (text) => `${text}    exec: null\n    as: ""\n    as-groups:\npreferences:\n`],
    ['a token with a trailing newline', (text) => text.replace('token: ', 'token: |\n      ')],
    [
      'wrapped base64',
      (text) => text.replace(/data: (.*)/, (_, data) => `data: |${data.replace(/.{1,64}/g, '\n      $&')}`),
    ],
    ['"no" for false', (text) => text.replace('server:', 'insecure-skip-tls-verify: no\n    server:')],
    ['a context named like a date', (text) => text.replaceAll('main', '2024-01-01')],
    ['a context named __proto__', (text) => text.replaceAll('main', '__proto__')],
  ])('%s', async (_, save) => {
    const mirror = await startMirror();
    const cluster = await open({ kubeConfig: write('config', save(clean(mirror.url))) });
    expect(cluster.namespace).toBe('e2');
    expect((await seenBy(cluster)).authorization).toBe(`Bearer ${SECRET}`);
  });

  test('certificates, keys and tokens from a PowerShell redirect', async () => {
    const mirror = await startMirror();
    const save = (name, text) => write(name, Buffer.from(`\uFEFF${text.replaceAll('\n', '\r\n')}`, 'utf16le'));
    const cluster = await openAs(
      { server: mirror.url, 'certificate-authority': save('ca', `subject=cluster\n${ca.cert}`) },
      {
        'client-certificate': save('cert', alice.cert),
        'client-key': save('key', alice.key),
        tokenFile: save('t', 'a\n'),
      },
    );
    expect(await seenBy(cluster)).toMatchObject({ client: 'alice', authorization: 'Bearer a' });
  });
});

describe('the server address', () => {
  test.each([
    ['https://127.0.0.1:6443/', 'https://127.0.0.1:6443'],
    ['HTTPS://LocalHost:443', 'https://localhost'],
    ['https://[::1]:6443', 'https://[::1]:6443'],
    ['https://localhost/k8s//clusters/c-1/?x=1#y', 'https://localhost/k8s/clusters/c-1'],
    ['localhost:8001', 'http://localhost:8001'],
    [`https://me:${SECRET}@localhost`, 'https://localhost'],
  ])('%s', async (address, expected) => {
    expect((await openAs({ server: address })).server).toBe(expected);
  });
});

describe('a broken kubeconfig names the file and the cause, and no credential', () => {
  const user = (entry) => configOf({ server }, entry);
  const cluster = (entry) => configOf({ server, ...entry }, { token: SECRET });
  const exec = (entry) => user({ exec: { apiVersion: V1, command: 'x', interactiveMode: 'Never', ...entry } });
  const yaml = (line) => `users:\n- name: user\n  user:\n    ${line}\n`;
  test.each([
    [yaml(`token: "${SECRET}`), 'not valid YAML: line 4: a quote or bracket opens here'],
    [yaml(`token: ${SECRET}: x`), 'not valid YAML: line 4: the indentation is wrong, or a value'],
    [yaml(`token: "\\q${SECRET}"`), 'not valid YAML: line 4: a backslash'],
    [yaml(`token: *${SECRET}`), 'line 4: an alias refers to nothing'],
    [`users:\n\t- token: ${SECRET}`, 'line 2: it is indented with a tab'],
    [yaml(`token:\u00a0${SECRET}\n    as: a`), 'line 4: it has a no-break space'],
    ['```yaml\nkind: Config\n```', 'line 1: this is a Markdown code fence'],
    [`// mine\n${JSON.stringify(user({ token: SECRET }), null, 2)}`, 'line 1: a comment must start with #'],
    ['['.repeat(20_000), 'not valid YAML'],
    [SECRET, 'it must be a map, but is text'],
    [{ kind: 'Pod' }, 'kind must be Config'],
    ['', 'No current-context is set'],
    [{ clusters: {} }, 'clusters must be a list, but is a map'],
    [{ users: [{ name: 'a' }, { name: 'a' }] }, 'users has two entries named "a"'],
    [{ ...user({}), 'current-context': 'mian' }, /no context "mian" in .*Its contexts are: "main"/],
    [configOf({ server }, {}, { cluster: 'gone' }), 'no cluster "gone"'],
    [configOf({ server }, {}, { user: 'gone' }), 'no user "gone"'],
    [configOf({ server }, {}, { namespace: 7 }), 'namespace must be text, but is a number. Put it in quotes'],
    [cluster({ server: null }), 'clusters[0].cluster.server is missing'],
    [cluster({ server: `https://me:${SECRET}@localhost:x` }), 'server must be a URL'],
    [cluster({ server: 'ftp://localhost' }), 'server must be a URL'],
    [cluster({ server: 'localhost:8001/path' }), 'server must be a URL'],
    [cluster({ 'proxy-url': `socks4://me:${SECRET}@localhost` }), 'proxy-url must be a URL'],
    [cluster({ 'insecure-skip-tls-verify': 'false' }), 'must be true or false'],
    [cluster({ 'insecure-skip-tls-verify': true, 'certificate-authority': 'ca' }), 'cannot be combined'],
    [cluster({ 'certificate-authority': 'ca', 'certificate-authority-data': 'AA==' }), 'cannot be combined'],
    [cluster({ 'certificate-authority': 'gone.pem' }), /gone\.pem" \(clusters.*there is no such file/],
    [cluster({ 'certificate-authority-data': ca.cert }), 'must be a PEM file encoded as base64'],
    [cluster({ 'certificate-authority-data': base64(SECRET) }), 'There is no certificate in'],
    [cluster({ 'certificate-authority-data': 'DATA+OMITTED' }), '--raw'],
    [user({ token: 'REDACTED' }), '--raw'],
    [user({ token: `${SECRET}\nx: y` }), 'token must be one line'],
    [user({ token: SECRET, username: 'me' }), 'both a token and a username'],
    [user({ 'client-certificate-data': base64(alice.cert) }), 'client-key is missing'],
    [user(keyPairData({ cert: alice.cert, key: bob.key })), 'does not belong to the certificate'],
    [user(keyPairData({ cert: alice.cert, key: SECRET })), 'There is no private key in'],
    [user({ 'client-certificate-data': base64(alice.cert), 'client-key': alice.key }), "looks like a file's content"],
    [user({ 'as-groups': ['a'] }), 'as-groups needs "as"'],
    [user({ as: 'a\r\nx: y' }), 'as must not hold a line break'],
    [user({ exec: {}, 'auth-provider': {} }), 'both exec and auth-provider'],
    [exec({ command: '' }), 'exec.command is missing'],
    [exec({ apiVersion: `${V1}alpha1` }), 'exec.apiVersion must be'],
    [exec({ interactiveMode: null }), 'exec.interactiveMode must be set'],
    [exec({ args: ['--port', 8000] }), 'exec.args[1] must be text'],
  ])('%#: $1', async (content, cause) => {
    const kubeConfig = write('config', content);
    const error = await failureOf(connect({ kubeConfig }));
    expect(error.code).toBe('INVALID_CONFIG');
    expect(error.message).toMatch(cause);
    expect(error.message).toContain(kubeConfig);
    for (const secret of [SECRET, base64(SECRET), alice.key.split('\n')[1]])
      expect(printed(error)).not.toContain(secret);
  });
});
