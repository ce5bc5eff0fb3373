import { delimiter } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { stringify } from 'yaml';
import { controlPlane } from '../support/real.js';
import {
  ca,
  configOf,
  createPlugin,
  execCredential,
  inHome,
  keyPairData,
  print,
  useEmptyHome,
  V1,
  write,
} from './fixtures.js';
import { HIDDEN_HOST } from './pki.js';
import {
  admin,
  askBoth,
  behind,
  cluster,
  entry,
  gateway,
  hidden,
  isMe,
  jane,
  janeFiles,
  listed,
  oidc,
  plugin,
  port,
  proxy,
  read,
  robot,
  save,
  server,
  serverCa,
  stranger,
  token,
  trusting,
  user,
  utf16,
  yaml,
} from './beside-kubectl.js';

useEmptyHome();

describe('both are the same user', () => {
  test.each([
    // Finding and merging
    ['~/.kube/config, as JSON', 'admin', () => save(admin)],
    ['KUBECONFIG before ~/.kube/config', 'admin', () => (user(keyPairData(jane)), listed(write('a', admin)))],
    ['a named file before KUBECONFIG', 'admin', () => (listed(robot.kubeConfig), { kubeConfig: write('a', admin) })],
    ['a named context', 'nobody', () => ({ kubeConfig: controlPlane.kubeConfig, context: 'nobody' })],
    [
      'missing, empty and repeated files',
      'admin',
      () => listed(inHome('gone'), '', write('a', ''), write('b', admin), inHome('b')),
    ],
    [
      'the first current-context',
      'nobody',
      () => listed(write('a', 'current-context: nobody\nusers: null'), controlPlane.kubeConfig),
    ],
    [
      'the first user of a name, whole',
      'jane',
      () => listed(write('a', configOf(entry, keyPairData(jane))), write('b', configOf(entry, { token, as: 'x' }))),
    ],
    [
      'the first cluster of a name, whole',
      'admin',
      () => listed(write('a', admin), write('b', configOf({ ...entry, 'tls-server-name': 'x' }))),
    ],
    [
      'paths relative to the file that names them',
      'admin',
      () => {
        const { clusters, ...rest } = configOf({ server, 'certificate-authority': 'ca' }, { tokenFile: '../b/token' });
        write('a/ca', serverCa);
        write('b/token', token);
        listed(write('a/config', { clusters }), write('c/config', rest));
      },
    ],
    [
      'a broken entry that is not used',
      'admin',
      () => save({ ...admin, users: [...admin.users, { name: 'b', user: { tokenFile: 'gone', exec: {} } }] }),
    ],

    // Files as people save them
    ['CRLF and a byte-order mark', 'admin', () => save(`\uFEFF${yaml.replaceAll('\n', '\r\n')}`)],
    ['UTF-16', 'admin', () => save(utf16(yaml))],
    [
      'comments, anchors and unknown fields',
      'admin',
      () => save(`# mine\nx: &login {token: ${token}}\n${yaml.replace(/token: .*/, '<<: *login # me')}`),
    ],
    ['JSON indented with tabs', 'admin', () => save(JSON.stringify(admin, null, '\t'))],
    [
      'a repeated key and a second document',
      'admin',
      () => save(`current-context: a\n${yaml}---\ncurrent-context: b\n`),
    ],

    // The server
    ['a trailing slash and a query', 'admin', () => cluster({ server: `${server}/?a=b` })],
    ['a host name', 'admin', () => cluster({ server: `https://localhost:${port}`, 'tls-server-name': '127.0.0.1' })],
    [
      'a path, as Rancher has',
      'admin',
      async () => behind(`https://${await gateway('https', { prefix: '/k8s/c-1' })}/k8s/c-1/`, { token: 'a' }),
    ],
    [
      'no scheme, and so no TLS and no credential',
      'admin',
      async () => behind(await gateway('http', { admits: (given) => !given }), { token: 'a' }),
    ],
    ['tls-server-name', 'admin', () => cluster({ 'tls-server-name': 'kubernetes.default.svc' })],
    ['insecure-skip-tls-verify', 'admin', () => trusting({ 'insecure-skip-tls-verify': true })],
    [
      'a bundle of authorities',
      'admin',
      () => trusting({ 'certificate-authority': write('ca', `${ca.cert}# next\n${serverCa}`) }),
    ],
    ["the system's authorities", 'admin', () => (vi.stubEnv('SSL_CERT_FILE', controlPlane.caFile), trusting({}))],
    ['disable-compression', 'admin', () => cluster({ 'disable-compression': true })],

    // Credentials
    ["a service account's token", robot.name, () => user({ token: robot.token })],
    [
      'a token file with a newline, before a token',
      robot.name,
      () => user({ token, tokenFile: write('t', `${robot.token}\n`) }),
    ],
    ['a token, for a missing token file', 'admin', () => user({ token, tokenFile: 'gone' })],
    [
      'a certificate in files',
      'jane',
      () => user({ 'client-certificate': janeFiles.cert, 'client-key': janeFiles.key }),
    ],
    [
      'a certificate and its key in one file',
      'jane',
      () => user({ 'client-certificate': write('both', jane.key + jane.cert), 'client-key': inHome('both') }),
    ],
    ['a certificate beside a token', 'jane', () => user({ token, ...keyPairData(jane) })],
    ["a token beside a stranger's certificate", 'admin', () => user({ token, ...keyPairData(stranger) })],
    [
      'a username and password',
      'admin',
      async () => behind(`https://${await gateway('https', { admits: isMe })}`, { username: 'me', password: 'p@ss' }),
    ],
    [
      'a password in the address',
      'admin',
      async () => behind(`https://me:p%40ss@${await gateway('https', { admits: isMe })}`, { token: 'a' }),
    ],
    ['an OIDC auth-provider', robot.name, () => user(oidc(robot.token))],
    [
      'impersonation',
      'zoë',
      () =>
        user({
          token,
          as: 'zoë',
          'as-uid': '7',
          'as-groups': ['a,b', 'c'],
          'as-user-extra': { 'Example.com/a b%': ['1', '2'] },
        }),
    ],

    // Plugins
    ['a v1 plugin', 'admin', () => user(plugin({ token }, { command: '../bin/plugin' }))],
    [
      'a v1beta1 plugin without interactiveMode',
      'admin',
      () => user(plugin({ token }, { apiVersion: `${V1}beta1`, interactiveMode: undefined })),
    ],
    [
      'a plugin in PATH',
      'admin',
      () => (
        vi.stubEnv('PATH', inHome('bin') + delimiter + process.env.PATH),
        user(plugin({ token }, { command: 'plugin' }))
      ),
    ],
    [
      "a plugin's arguments and variables",
      'admin',
      () =>
        user(
          plugin({ token: '$1$REST' }, { args: [token.slice(0, 9)], env: [{ name: 'REST', value: token.slice(9) }] }),
        ),
    ],
    [
      'a plugin that prints a certificate',
      'jane',
      () => user(plugin({ clientCertificateData: jane.cert, clientKeyData: jane.key })),
    ],
    [
      'a plugin whose expiry has passed',
      'admin',
      () => user(plugin({ token, expirationTimestamp: '2001-01-01T00:00:00Z' })),
    ],
    [
      'a plugin that prints YAML',
      'admin',
      () => user(createPlugin(print(stringify(JSON.parse(execCredential({ token }))))).user),
    ],
    ['a token before a plugin', robot.name, () => user({ ...plugin({ token }), token: robot.token })],
    ['a certificate before a plugin', 'jane', () => user({ ...createPlugin('exit 1').user, ...keyPairData(jane) })],

    // Proxies
    [
      'an HTTP proxy-url with a password',
      'admin',
      async () => cluster({ ...hidden, 'proxy-url': (await proxy('http', { login: 'me:p@ss' })).url('me:p%40ss') }),
    ],
    [
      'an HTTPS proxy-url',
      'admin',
      async () =>
        cluster({
          server: hidden.server,
          'certificate-authority-data': undefined,
          'insecure-skip-tls-verify': true,
          'proxy-url': (await proxy('https')).url(),
        }),
    ],
    [
      'a SOCKS5 proxy-url with a password',
      'admin',
      async () => cluster({ ...hidden, 'proxy-url': (await proxy('socks5', { login: 'me:p' })).url('me:p') }),
    ],
    [
      'https_proxy, with another NO_PROXY',
      'admin',
      async () => (
        vi.stubEnv('https_proxy', `127.0.0.1:${(await proxy('http')).port}`),
        vi.stubEnv('NO_PROXY', `.${HIDDEN_HOST}`),
        cluster(hidden)
      ),
    ],
    [
      'loopback, past HTTPS_PROXY',
      'admin',
      async () => (vi.stubEnv('HTTPS_PROXY', (await proxy('http', { login: 'a:b' })).url()), save(admin)),
    ],
  ])('%s', async (_, username, setUp) => {
    const { kubectl, library } = await askBoth(setUp);
    expect(kubectl).toMatchObject({ username });
    expect(library).toEqual(kubectl);
  });

  test('a plugin is told the same of the cluster', async () => {
    const script = `printf '%s\\n' "$KUBERNETES_EXEC_INFO" >>"$HOME/info"\n${print(execCredential({ token }))}`;
    const extensions = [{ name: 'client.authentication.k8s.io/exec', extension: { audience: ['a'] } }];
    const fields = {
      ...entry,
      ...hidden,
      extensions,
      'disable-compression': true,
      'proxy-url': (await proxy('http')).url(),
    };
    await askBoth(() => save(configOf(fields, createPlugin(script, { provideClusterInfo: true }).user)));
    const [kubectl, library] = read(inHome('info'))
      .trim()
      .split(/\n+/)
      .map((line) => JSON.parse(line));
    expect(kubectl.spec.cluster.config).toEqual({ audience: ['a'] });
    expect(library).toEqual(kubectl);
  });
});
