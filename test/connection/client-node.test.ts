import { PassThrough } from 'node:stream';
import { CoreV1Api, Exec, KubeConfig, Log } from '@kubernetes/client-node';
import { connect } from 'kube-informers';
import { describe, expect, test } from 'vitest';
import {
  base64,
  ca,
  configOf,
  createPlugin,
  execCredential,
  failureOf,
  keyPairData,
  open,
  openAs,
  print,
  printed,
  project,
  seenBy,
  serving,
  startMirror,
  useEmptyHome,
  inHome,
  write,
} from './fixtures.js';
import { HIDDEN_HOST } from './pki.js';
import { startProxy } from './proxies.js';

useEmptyHome();

const alice = await ca.client('CN=alice');

function load(config, kubeConfig = new KubeConfig()) {
  kubeConfig.loadFromFile(write('config', config));
  return kubeConfig;
}

describe("a caller's KubeConfig", () => {
  test('gives its server, namespace, token, certificate and impersonation', async () => {
    const mirror = await startMirror();
    const user = { token: 'a\n', as: 'jane', ...keyPairData(alice) };
    const seen = await seenBy(await open({ kubeConfig: load(configOf(mirror.entry, user, { namespace: 'team' })) }));
    expect(seen).toMatchObject({ authorization: 'Bearer a', client: 'alice', path: expect.stringContaining('/team/') });
    expect(seen.headers.filter((text) => text === 'jane')).toHaveLength(1);
  });

  test('gives a username and password', async () => {
    const kubeConfig = load(configOf((await startMirror()).entry, { username: 'me', password: 'p:w' }));
    expect((await seenBy(await open({ kubeConfig }))).authorization).toBe(`Basic ${base64('me:p:w')}`);
  });

  test('sends credentials without TLS only where client-node would', async () => {
    const { url } = await startMirror(false);
    const send = async (entry) => seenBy(await open({ kubeConfig: load(configOf(entry, { token: 'a' })) }));
    expect((await send({ server: url })).authorization).toBeUndefined();
    expect((await send({ server: url, 'insecure-skip-tls-verify': true })).authorization).toBe('Bearer a');
  });

  test('has its own authenticators asked for each request', async () => {
    const kubeConfig = load(configOf((await startMirror()).entry, { 'auth-provider': { name: 'mine' } }));
    let calls = 0;
    kubeConfig.addAuthenticator({
      isAuthProvider: (user) => user.authProvider.name === 'mine',
      async applyAuthentication(_user, options) {
        if (++calls > 2) throw new Error('the vault is sealed');
        Object.assign(options, alice).headers.Authorization = `Bearer call-${calls}`;
      },
    });
    const cluster = await open({ kubeConfig });
    expect(await seenBy(cluster)).toMatchObject({ authorization: 'Bearer call-1', client: 'alice' });
    expect(await seenBy(cluster)).toMatchObject({ authorization: 'Bearer call-2', client: 'alice' });
    const error = await failureOf(seenBy(cluster));
    expect(error).toMatchObject({ code: 'CREDENTIALS', message: expect.stringContaining('the vault is sealed') });
  });

  test('is followed when it is loaded again, but never to the credentials of another server', async () => {
    const mirror = await startMirror();
    const kubeConfig = load(configOf(mirror.entry, { token: 'first' }));
    const cluster = await open({ kubeConfig });
    load(configOf(mirror.entry, { token: 'second' }), kubeConfig);
    expect((await seenBy(cluster)).authorization).toBe('Bearer second');
    load(configOf((await startMirror()).entry, { token: 'for-another' }), kubeConfig);
    expect((await seenBy(cluster)).authorization).toBe('Bearer second');
  });

  test('takes a context without being changed', async () => {
    const config = configOf((await startMirror()).entry, { token: 'main' });
    config.users.push({ name: 'other', user: { token: 'other' } });
    config.contexts.push({ name: 'other', context: { cluster: 'cluster', user: 'other' } });
    const kubeConfig = load(config);
    const before = kubeConfig.exportConfig();
    expect((await seenBy(await open({ kubeConfig, context: 'other' }))).authorization).toBe('Bearer other');
    expect(kubeConfig.exportConfig()).toBe(before);
    await expect(connect({ kubeConfig, context: 'typo' })).rejects.toThrow('Its contexts are: "main", "other"');
    await expect(connect({ kubeConfig: new KubeConfig() })).rejects.toThrow('It has no contexts');
  });

  test('has a rejected token file or plugin token replaced at once', async () => {
    const mirror = await startMirror();
    mirror.accepts = ({ authorization }) => authorization === 'Bearer run-2';
    project({ token: 'run-1' });
    const provider = { name: 'tokenFile', config: { tokenFile: inHome('volume/token') } };
    const fromFile = await open({ kubeConfig: load(configOf(mirror.entry, { 'auth-provider': provider })) });
    project({ token: 'run-2' });
    expect((await seenBy(fromFile)).authorization).toBe('Bearer run-2');

    const plugin = createPlugin(
      print(execCredential({ token: 'run-$RUN', expirationTimestamp: '2099-01-01T00:00:00Z' })),
    );
    const fromPlugin = await open({ kubeConfig: load(configOf(mirror.entry, plugin.user)) });
    expect((await seenBy(fromPlugin)).authorization).toBe('Bearer run-2');
  });

  test("leaves a plugin to version 2's policy, if it has one", async () => {
    const plugin = createPlugin(print(execCredential({ token: 'a' })));
    const kubeConfig = Object.assign(load(configOf((await startMirror()).entry, plugin.user)), {
      setExecCredentialPluginPolicy() {},
      execAuth: { policy: { credentialPluginPolicy: 'DenyAll' } },
      applyToHTTPSOptions: () => Promise.reject(new Error('not allowed')),
    });
    await expect(seenBy(await open({ kubeConfig }))).rejects.toThrow('not allowed');
    expect(plugin.runs()).toEqual([]);
  });
});

describe('an auth-provider', () => {
  const jwt = (exp) =>
    [{}, { exp }, {}].map((part) => Buffer.from(JSON.stringify(part)).toString('base64url')).join('.');
  const oidc = (token) => ({ 'auth-provider': { name: 'oidc', config: { 'id-token': token } } });

  test('goes through client-node', async () => {
    const cluster = await openAs((await startMirror()).entry, oidc(jwt(2 ** 32)));
    expect((await seenBy(cluster)).authorization).toBe(`Bearer ${jwt(2 ** 32)}`);
  });

  test.for([oidc(jwt(1)), { 'auth-provider': { name: 'unknown' } }])('without a token sends nothing', async (user) => {
    const mirror = await startMirror();
    await expect(seenBy(await openAs(mirror.entry, user))).rejects.toMatchObject({ code: 'CREDENTIALS' });
    expect(mirror.requests).toEqual([]);
  });
});

describe('toKubeConfig()', () => {
  const seenThrough = async (kubeConfig, mirror) => {
    await kubeConfig.makeApiClient(CoreV1Api).readNamespacedConfigMap({ name: 'seen', namespace: 'default' });
    return mirror.requests.at(-1);
  };

  test('has the same identity, follows rotation, and prints no credential', async () => {
    const mirror = await startMirror();
    project({ token: 'hunter1' });
    const user = { tokenFile: 'volume/token', as: 'jane', 'as-groups': ['a', 'b', 'c'], ...keyPairData(alice) };
    const cluster = await openAs({ ...mirror.entry, server: `${mirror.url}/prefix` }, user);
    const kubeConfig = await cluster.toKubeConfig();
    expect(kubeConfig).toBeInstanceOf(KubeConfig);

    project({ token: 'hunter2' });
    mirror.accepts = ({ authorization }) => authorization === 'Bearer hunter2';
    const { path } = await seenBy(cluster);
    mirror.requests.length = 0;
    await seenThrough(kubeConfig, mirror);
    await seenBy(await open({ kubeConfig }));
    await new Log(kubeConfig).log('default', 'web', 'app', new PassThrough().resume());
    // The mirror speaks no WebSocket, but sees the attempt.
    await failureOf(new Exec(kubeConfig).exec('default', 'web', 'app', 'ls', null, null, null, false));
    const ofPod = (subresource) => expect.stringContaining(`/prefix/api/v1/namespaces/default/pods/web/${subresource}`);
    expect(mirror.requests.map((seen) => seen.path)).toEqual([path, path, ofPod('log'), ofPod('exec')]);
    for (const seen of mirror.requests) {
      expect(seen).toMatchObject({ client: 'alice', authorization: 'Bearer hunter2' });
      const groups = seen.headers.filter((_, index) => /^impersonate-group$/i.test(seen.headers[index - 1]));
      expect(groups).toEqual(['a', 'b', 'c']);
    }
    expect(printed(kubeConfig)).not.toMatch(/hunter|PRIVATE KEY/);
  });

  test.for(['http', 'socks5'])('goes through the same %s proxy', async (scheme) => {
    const mirror = await startMirror();
    using proxy = await startProxy(scheme, mirror.port, { tls: serving, login: 'me:hunter2' });
    const cluster = await openAs({
      ...mirror.entry,
      'tls-server-name': HIDDEN_HOST,
      'proxy-url': proxy.url('me:hunter2'),
    });
    const kubeConfig = await cluster.toKubeConfig();
    expect((await seenThrough(kubeConfig, mirror)).serverName).toBe(HIDDEN_HOST);
    expect(proxy.targets).toEqual([`127.0.0.1:${mirror.port}`]);
    expect(printed(kubeConfig)).not.toContain('hunter2');
  });

  test("works without TLS, and with the caller's own class", async () => {
    class Own extends KubeConfig {}
    const mirror = await startMirror(false);
    const kubeConfig = await (await openAs({ server: mirror.url })).toKubeConfig(Own);
    expect(kubeConfig).toBeInstanceOf(Own);
    expect((await seenThrough(kubeConfig, mirror)).protocol).toBe('1.1');
  });
});
