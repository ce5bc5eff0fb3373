import { createServer as createHttpsServer } from 'node:https';
import { describe, expect, test, vi } from 'vitest';
import { controlPlane } from '../support/real.js';
import {
  base64,
  ca,
  configOf,
  createPlugin,
  execCredential,
  inHome,
  keyPairData,
  print,
  serving,
  useEmptyHome,
  V1,
  write,
} from './fixtures.js';
import { listen } from './proxies.js';
import {
  admin,
  askBoth,
  cluster,
  entry,
  gateway,
  hidden,
  jane,
  listed,
  plugin,
  port,
  proxy,
  robot,
  save,
  server,
  serverCa,
  stranger,
  token,
  trusting,
  untilTheEnd,
  user,
  utf16,
} from './beside-kubectl.js';

useEmptyHome();

const KUBECTL_FAILED = expect.stringMatching(/error|Unable to connect/i);

describe('both refuse', () => {
  test.each([
    ['no kubeconfig', 'Found no kubeconfig', () => undefined],
    ['a named file that is missing', 'there is no such file', () => (save(admin), { kubeConfig: inHome('gone') })],
    ['an unknown context', 'no context "typo"', () => (save(admin), { context: 'typo' })],
    ['no current context', 'No current-context', () => save({ ...admin, 'current-context': '' })],
    ['an unknown cluster', 'no cluster "typo"', () => save(configOf(entry, { token }, { cluster: 'typo' }))],
    ['an unknown user', 'no user "typo"', () => save(configOf(entry, { token }, { user: 'typo' }))],
    ['a broken file after a good one', 'not valid YAML', () => listed(write('a', admin), write('b', 'a: ['))],
    ['two users of one name', 'two entries named', () => save({ ...admin, users: [...admin.users, ...admin.users] })],
    ['no scheme for a server with TLS', '400', () => cluster({ server: `127.0.0.1:${port}` })],
    ['no authority', 'is not trusted', () => trusting({})],
    ['the wrong authority', 'is not trusted', () => cluster({ 'certificate-authority-data': base64(ca.cert) })],
    ['the wrong tls-server-name', 'is for another name', () => cluster({ 'tls-server-name': 'other.test' })],
    [
      'an authority with insecure-skip-tls-verify',
      'cannot be combined',
      () => cluster({ 'insecure-skip-tls-verify': true }),
    ],
    [
      'an authority as both file and data',
      'cannot be combined',
      () => cluster({ 'certificate-authority': controlPlane.caFile }),
    ],
    ['no credential', 'system:anonymous', () => user({})],
    ['the wrong token', '401', () => user({ token: 'wrong' })],
    ['a missing token file', 'there is no such file', () => user({ tokenFile: 'gone' })],
    ['a token with a username', 'both a token and a username', () => user({ token, username: 'me' })],
    ["a stranger's certificate", '401', () => user(keyPairData(stranger))],
    ["another certificate's key", 'does not belong', () => user(keyPairData({ ...jane, key: stranger.key }))],
    ['groups without a user to impersonate', 'needs "as"', () => user({ token, 'as-groups': ['a'] })],
    ['impersonation without the right', 'cannot impersonate', () => user({ token: robot.token, as: 'admin' })],
    ['a missing plugin', 'was not found', () => user(plugin({ token }, { command: './gone' }))],
    ['a failing plugin', 'exit code 1', () => user(createPlugin(`${print(execCredential({ token }))}\nexit 1`).user)],
    ['a v1alpha1 plugin', 'apiVersion must be', () => user(plugin({ token }, { apiVersion: `${V1}alpha1` }))],
    [
      'a v1 plugin without interactiveMode',
      'interactiveMode must be',
      () => user(plugin({ token }, { interactiveMode: undefined })),
    ],
    ['a plugin that needs a terminal', 'not a terminal', () => user(plugin({ token }, { interactiveMode: 'Always' }))],
    [
      'a plugin that answers in another version',
      'did not answer in',
      () => user(createPlugin(print(execCredential({ token }, `${V1}beta1`))).user),
    ],
    [
      'a proxy that refuses',
      '407',
      async () => cluster({ 'proxy-url': (await proxy('http', { login: 'a:b' })).url() }),
    ],
    [
      'the wrong name through a proxy',
      'is for another name',
      async () => cluster({ server: hidden.server, 'proxy-url': (await proxy('http')).url() }),
    ],
  ])('%s', async (_, cause, setUp) => {
    expect(await askBoth(setUp)).toEqual({
      kubectl: { refusal: KUBECTL_FAILED },
      library: { refusal: expect.stringContaining(cause) },
    });
  });
});

// docs/connecting.md lists these.
describe('on purpose, only connect() takes', () => {
  test.each([
    ['a token with a trailing newline', () => user({ token: `${token}\n` })],
    ['a token file in UTF-16', () => user({ tokenFile: write('token', utf16(`${token}\n`)) })],
    ['an authority in UTF-16', () => trusting({ 'certificate-authority': write('ca', utf16(serverCa)) })],
    [
      'a field of the wrong type in an entry that is not used',
      () => save({ ...admin, users: [...admin.users, { name: 'b', user: { token: 7 } }] }),
    ],
    [
      'a socks5h proxy-url',
      async () => cluster({ ...hidden, 'proxy-url': (await proxy('socks5')).url().replace('5', '5h') }),
    ],
    [
      'an HTTPS proxy that the system trusts, under a name other than tls-server-name',
      async () => (
        vi.stubEnv('SSL_CERT_FILE', write('system', ca.cert)),
        cluster({ ...hidden, 'proxy-url': (await proxy('https')).url() })
      ),
    ],
  ])('%s', async (_, setUp) => {
    expect(await askBoth(setUp)).toMatchObject({
      kubectl: { refusal: KUBECTL_FAILED },
      library: { username: 'admin' },
    });
  });
});

describe('on purpose, only kubectl takes', () => {
  async function redirect() {
    const answer = (request, response) => response.writeHead(307, { location: server + request.url }).end();
    const { port } = untilTheEnd(await listen(createHttpsServer(serving, answer)));
    cluster({ server: `https://127.0.0.1:${port}`, 'certificate-authority-data': base64(ca.cert + serverCa) });
  }
  test.each([
    ['a redirect', 'Redirects are not followed', redirect],
    [
      'a default server',
      'Found no kubeconfig',
      async () => void vi.stubEnv('KUBERNETES_MASTER', `http://${await gateway('http', {})}`),
    ],
  ])('%s', async (_, cause, setUp) => {
    expect(await askBoth(setUp)).toMatchObject({
      kubectl: { username: 'admin' },
      library: { refusal: expect.stringContaining(cause) },
    });
  });
});
