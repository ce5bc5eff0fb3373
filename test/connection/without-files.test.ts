import { connect } from 'kube-informers';
import { ManualClock } from 'kube-informers/testing';
import { describe, expect, test, vi } from 'vitest';
import {
  ca,
  configOf,
  createPlugin,
  execCredential,
  failureOf,
  keyPairData,
  open,
  print,
  printed,
  seenBy,
  startMirror,
  useEmptyHome,
  write,
} from './fixtures.js';

useEmptyHome();

const SECRET = 'hunter2-s3cret';
/** Nothing connects to it. */
const server = 'https://127.0.0.1:1';

describe('a server and a token', () => {
  test('need no kubeconfig, and trust only the given authority', async () => {
    const { url } = await startMirror();
    write('.kube/config', 'not: [valid');
    const cluster = await open({ server: url, token: SECRET, ca: Buffer.from(ca.cert) });
    expect((await seenBy(cluster)).authorization).toBe(`Bearer ${SECRET}`);
    expect(printed(cluster)).not.toContain(SECRET);
    await expect(seenBy(await open({ server: url, token: SECRET }))).rejects.toMatchObject({ code: 'TLS' });
  });

  test('may stand beside a kubeConfigText that is undefined', async () => {
    expect((await open({ server, kubeConfigText: undefined })).server).toBe(server);
  });

  test('a function is asked once for all who wait, each minute, and after a 401', async () => {
    const [mirror, clock] = [await startMirror(), new ManualClock()];
    let calls = 0;
    const cluster = await open({ server: mirror.url, ca: ca.cert, token: async () => `t${++calls}`, clock });
    expect(calls).toBe(0);
    await Promise.all([seenBy(cluster), seenBy(cluster.as('jane'))]);
    await clock.advance(60_000);
    mirror.accepts = ({ authorization }) => authorization !== 'Bearer t2';
    await seenBy(cluster);
    expect(mirror.requests.map(({ authorization }) => authorization.slice(7))).toEqual(['t1', 't1', 't2', 't3']);
  });

  test.each([
    ['failed (refused …)', () => Promise.reject(new Error(`refused ${SECRET}`))],
    ['must give a string', () => ({ token: SECRET })],
    ['must give a string', () => ''],
    ['did not finish within 3m', () => new Promise(() => {})],
  ])('a function is reported: %s', async (cause, token) => {
    const [mirror, clock] = [await startMirror(), new ManualClock()];
    const failure = failureOf(seenBy(await open({ server: mirror.url, ca: ca.cert, token, clock })));
    await clock.advance(180_000);
    expect(await failure).toMatchObject({ code: 'CREDENTIALS', message: expect.stringContaining(cause) });
    expect(printed(await failure)).not.toContain(SECRET);
    expect(mirror.requests).toEqual([]);
  });
});

describe('a kubeconfig as text', () => {
  const textOf = (cluster, user?, context?) => JSON.stringify(configOf(cluster, user, context));

  test('works with the credentials that it holds, also after a byte-order mark', async () => {
    const { entry } = await startMirror();
    const text = textOf(entry, { token: SECRET, ...keyPairData(await ca.client('CN=alice')) }, { namespace: 'shop' });
    const cluster = await open({ kubeConfigText: `\ufeff${text}\r\n` });
    expect(await seenBy(cluster)).toMatchObject({ authorization: `Bearer ${SECRET}`, client: 'alice' });
    expect(cluster.namespace).toBe('shop');
  });

  test.each([
    ['allowFiles', { 'certificate-authority': 'file' }, {}],
    ['allowFiles', {}, { tokenFile: 'file', token: SECRET }],
    ['allowFiles', {}, { 'client-certificate': 'file', 'client-key-data': 'a2V5' }],
    ['allowFiles', {}, { 'client-certificate-data': 'a2V5', 'client-key': 'file' }],
    ['allowPlugins', {}, { exec: { apiVersion: 'client.authentication.k8s.io/v1beta1', command: './plugin' } }],
    ['allowPlugins', {}, { 'auth-provider': { name: 'oidc' } }],
  ])('needs %s for %j %j', async (needed, cluster, user) => {
    const kubeConfigText = textOf({ server, ...cluster }, user);
    const error = await failureOf(
      connect({ kubeConfigText, allowFiles: true, allowPlugins: true, [needed]: undefined }),
    );
    expect(error).toMatchObject({ code: 'INVALID_CONFIG', message: expect.stringContaining(needed) });
  });

  test('reads a file, or runs a plugin, where that is allowed', async () => {
    const { entry } = await startMirror();
    const byFile = await open({ kubeConfigText: textOf(entry, { tokenFile: write('token', 'a') }), allowFiles: true });
    const { user } = createPlugin(print(execCredential({ token: 'b' })));
    const byPlugin = await open({ kubeConfigText: textOf(entry, user), allowPlugins: true });
    expect([await seenBy(byFile), await seenBy(byPlugin)]).toMatchObject([
      { authorization: 'Bearer a' },
      { authorization: 'Bearer b' },
    ]);
  });
});

test.each([
  ['only one of kubeConfig and server', { server, kubeConfig: 'file' }],
  ['only one of context and server', { server, context: 'main' }],
  ['got undefined for kubeConfigText', { kubeConfigText: undefined }],
  ['got undefined for server', { server: undefined, token: undefined, ca: undefined }],
  ['token only with server', { token: SECRET }],
  ['allowPlugins only with kubeConfigText', { kubeConfig: 'file', allowPlugins: false }],
  ['token must be a token', { server, token: '' }],
  ['token must be one line', { server, token: `${SECRET}\nx` }],
  ['must start with https://', { server: '127.0.0.1:1', token: SECRET }],
  ['must not hold a user', { server: `https://me:${SECRET}@127.0.0.1:1`, token: 'a-token' }],
  ['no certificate in the option "ca"', { server, ca: 'ca.crt' }],
  ['No current-context is set in kubeConfigText', { kubeConfigText: 'kind: Config' }],
  ['not valid YAML', { kubeConfigText: `token: "${SECRET}` }],
  ['must be a map, but is text', { kubeConfigText: btoa(SECRET) }],
])('connect() refuses, whatever the default cluster: %s', async (cause, options) => {
  vi.stubEnv('KUBECONFIG', write('default', configOf({ server })));
  const error = await failureOf(connect(options));
  expect(error.message).toContain(cause);
  expect(printed(error)).not.toContain(SECRET);
});
