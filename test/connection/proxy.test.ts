import { createServer } from 'node:net';
import { describe, expect, test, vi } from 'vitest';
import { chooseProxy } from '../../src/client/connection/config/proxy-rules.js';
import { ca, failureOf, openAs, printed, seenBy, serving, startMirror, useEmptyHome, write } from './fixtures.js';
import { createAuthority, HIDDEN_HOST } from './pki.js';
import { listen, startProxy } from './proxies.js';

useEmptyHome();

const server = `https://${HIDDEN_HOST}:6443`;

describe.for(['http', 'https', 'socks5'])('through a %s proxy', (scheme) => {
  test('one tunnel carries HTTP/2 to a name that only the proxy knows', async () => {
    const mirror = await startMirror();
    using proxy = await startProxy(scheme, mirror.port, { tls: serving, login: 'me:p@ss' });
    const cluster = await openAs({ ...mirror.entry, server, 'proxy-url': proxy.url('me:p%40ss') });
    for (const seen of await Promise.all([seenBy(cluster), seenBy(cluster)])) {
      expect(seen).toMatchObject({ protocol: '2.0', serverName: HIDDEN_HOST });
      expect(seen.headers).not.toContain('proxy-authorization');
    }
    expect(proxy.targets).toEqual([`${HIDDEN_HOST}:6443`]);
  });

  test("the server's name is verified, not the proxy's", async () => {
    const mirror = await startMirror(await ca.server(['127.0.0.1']));
    using proxy = await startProxy(scheme, mirror.port, { tls: serving });
    const cluster = await openAs({ ...mirror.entry, server, 'proxy-url': proxy.url() });
    await expect(seenBy(cluster)).rejects.toThrow(`certificate of ${HIDDEN_HOST}:6443 is for another name`);
  });

  test('a server without TLS is reached too', async () => {
    const mirror = await startMirror(false);
    using proxy = await startProxy(scheme, mirror.port, { tls: serving });
    vi.stubEnv('SSL_CERT_FILE', write('system.pem', ca.cert));
    expect((await seenBy(await openAs({ server: mirror.url, 'proxy-url': proxy.url() }))).protocol).toBe('1.1');
    expect(proxy.targets).toEqual([`127.0.0.1:${mirror.port}`]);
  });

  test('a refusal names the proxy, without its password', async () => {
    const mirror = await startMirror();
    using proxy = await startProxy(scheme, mirror.port, { tls: serving, login: 'me:right' });
    const cluster = await openAs({ ...mirror.entry, 'proxy-url': proxy.url('me:hunter2') });
    const error = await failureOf(seenBy(cluster));
    expect(error.code).toBe('CONNECTION');
    expect(error.message).toMatch(new RegExp(`the proxy 127.0.0.1:${proxy.port} did not connect .*Authentication`));
    expect(printed([error, cluster])).not.toContain('hunter2');
  });

  test('a proxy that hangs up is reported', async () => {
    using proxy = await listen(createServer((socket) => socket.end()));
    const cluster = await openAs({
      ...(await startMirror()).entry,
      'proxy-url': `${scheme}://127.0.0.1:${proxy.port}`,
    });
    const error = await failureOf(seenBy(cluster));
    expect(error).toMatchObject({ code: 'CONNECTION', message: expect.stringContaining('the proxy') });
  });
});

test('a proxy that hangs up just after it agreed is reported', async () => {
  using proxy = await listen(
    createServer((socket) => socket.once('data', () => socket.end('HTTP/1.1 200 OK\r\n\r\n'))),
  );
  for (const entry of [{}, { 'certificate-authority-data': null }]) {
    const cluster = await openAs({
      ...(await startMirror()).entry,
      ...entry,
      'proxy-url': `http://127.0.0.1:${proxy.port}`,
    });
    const error = await failureOf(seenBy(cluster));
    expect(error).toMatchObject({ code: 'CONNECTION', message: expect.not.stringContaining('within') });
  }
});

test("a proxy's own certificate is verified", async () => {
  const mirror = await startMirror();
  using proxy = await startProxy('https', mirror.port, { tls: await (await createAuthority('other')).server() });
  const error = await failureOf(seenBy(await openAs({ ...mirror.entry, 'proxy-url': proxy.url() })));
  expect(error).toMatchObject({ code: 'TLS', message: expect.stringContaining('certificate of the proxy') });
});

test('HTTPS_PROXY applies, unless the cluster has a proxy-url', async () => {
  const mirror = await startMirror();
  using ambient = await startProxy('http', mirror.port);
  using own = await startProxy('http', mirror.port);
  vi.stubEnv('HTTPS_PROXY', `127.0.0.1:${ambient.port}`);
  await seenBy(await openAs({ ...mirror.entry, server }));
  vi.stubEnv('NO_PROXY', '*');
  await seenBy(await openAs({ ...mirror.entry, 'proxy-url': own.url() }));
  expect([ambient.targets, own.targets]).toEqual([[`${HIDDEN_HOST}:6443`], [`127.0.0.1:${mirror.port}`]]);
});

// These ask only for the decision: a request that is not proxied would go to the name itself.
describe("the environment's proxy, by Go's rules", () => {
  test.each([
    ['https://a.test', { https_proxy: 'lower:1', HTTPS_PROXY: 'upper:1' }, 'http://upper:1/'],
    ['https://a.test', { https_proxy: 'socks5://lower', HTTPS_PROXY: '' }, 'socks5://lower'],
    ['https://a.test', { HTTP_PROXY: 'plain:1', ALL_PROXY: 'all:1' }, undefined],
    ['http://a.test', { HTTP_PROXY: 'plain:1', HTTPS_PROXY: 'secure:1' }, 'http://plain:1/'],
    ['http://a.test', { HTTP_PROXY: 'plain:1', REQUEST_METHOD: 'GET' }, undefined],
    ['https://a.test', { HTTPS_PROXY: 'proxy:1', no_proxy: 'a.test' }, undefined],
  ])('%s with %j', (address, env, expected) => {
    expect(chooseProxy(new URL(address), env)?.href).toBe(expected);
  });

  test.each([
    ['', ['localhost', '127.9.9.9:1', '[::1]'], ['a.test', '192.0.2.1']],
    ['*', ['a.test', '192.0.2.1'], []],
    [' x , A.test ,', ['a.test', 'b.a.test:1'], ['ba.test', 'a.test.b']],
    ['.a.test,*.b.test', ['x.a.test', 'x.b.test'], ['a.test', 'b.test']],
    ['a.test:443,192.0.2.1:1', ['a.test', '192.0.2.1:1'], ['a.test:6443', '192.0.2.1']],
    ['192.0.2.9/25,2001:db8::/64', ['192.0.2.127', '[2001:db8::1]'], ['192.0.2.128', '[2001:db8:1::1]', 'a.test']],
    ['2001:db8:0::1,[2001:db8::2]:1', ['[2001:db8::1]', '[2001:db8::2]:1'], ['[2001:db8::2]']],
    ['bücher.test', ['xn--bcher-kva.test'], ['bucher.test']],
    ['192.0.2.*,2.1,192.0.2.1/99,:443,https://a.test,.', [], ['192.0.2.1', 'a.test']],
  ])('NO_PROXY=%s', (NO_PROXY, direct, proxied) => {
    const isProxied = (host) => chooseProxy(new URL(`https://${host}`), { HTTPS_PROXY: 'proxy:1', NO_PROXY });
    expect([...direct, ...proxied].filter(isProxied)).toEqual(proxied);
  });

  test('an unusable one is refused, without its password', () => {
    const choose = () => chooseProxy(new URL(server), { HTTPS_PROXY: 'ftp://me:hunter2@proxy' });
    expect(choose).toThrow(/^HTTPS_PROXY must be [^@]*$/);
  });
});
