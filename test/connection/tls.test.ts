import { createServer } from 'node:net';
import { ManualClock } from 'kube-informers/testing';
import { describe, expect, test, vi } from 'vitest';
import {
  base64,
  ca,
  failureOf,
  keyPairData,
  openAs,
  printed,
  project,
  seenBy,
  serving,
  startMirror,
  useEmptyHome,
  write,
} from './fixtures.js';
import { createAuthority, EXPIRED, HIDDEN_HOST } from './pki.js';
import { listen } from './proxies.js';

useEmptyHome();

const otherCa = await createAuthority('other');
const alice = await ca.client('CN=alice');
const bob = await ca.client('CN=bob');

describe("the server's certificate", () => {
  test.each([
    ['from another authority', () => otherCa.server(), /is not trusted .*certificate-authority/],
    ['that has expired', () => ca.server(undefined, EXPIRED), /has expired.*Renew/],
    ['from the future', () => ca.server(undefined, { notBefore: new Date('2098-01-01') }), /not valid yet.*clock/],
    ['for another name', () => ca.server(['other.test']), /is for another name.*tls-server-name/],
  ])('one %s is refused before any request is sent', async (_, issue, message) => {
    const mirror = await startMirror(await issue());
    const error = await failureOf(seenBy(await openAs(mirror.entry, { token: 'secret' })));
    expect(error).toMatchObject({ code: 'TLS', message: expect.stringMatching(message) });
    expect(mirror.requests).toEqual([]);
  });

  test('only the kubeconfig can turn verification off', async () => {
    const mirror = await startMirror();
    vi.stubEnv('NODE_TLS_REJECT_UNAUTHORIZED', '0');
    vi.spyOn(process, 'emitWarning').mockImplementationOnce(() => {});
    await expect(seenBy(await openAs({ server: mirror.url }))).rejects.toMatchObject({ code: 'TLS' });
    expect((await seenBy(await openAs({ server: mirror.url, 'insecure-skip-tls-verify': true }))).protocol).toBe('2.0');
  });

  test("the system's authorities count only for a cluster that names none", async () => {
    const mirror = await startMirror(await otherCa.server());
    vi.stubEnv('SSL_CERT_FILE', write('system.pem', otherCa.cert));
    expect((await seenBy(await openAs({ server: mirror.url }))).protocol).toBe('2.0');
    await expect(seenBy(await openAs(mirror.entry))).rejects.toMatchObject({ code: 'TLS' });
  });

  test('tls-server-name is sent, and is the only name that counts', async () => {
    const mirror = await startMirror();
    const named = (name) => openAs({ ...mirror.entry, 'tls-server-name': name });
    expect((await seenBy(await named(HIDDEN_HOST))).serverName).toBe(HIDDEN_HOST);
    await expect(seenBy(await named('other.test'))).rejects.toThrow('is for another name');
    await expect(seenBy(await named('127.0.0.2'))).rejects.toThrow('is for another name');
  });

  test('an IPv6 address is verified', async () => {
    const mirror = await startMirror(await ca.server(['::1']));
    expect((await seenBy(await openAs({ ...mirror.entry, 'tls-server-name': '::1' }))).protocol).toBe('2.0');
    await expect(seenBy(await openAs({ ...mirror.entry, 'tls-server-name': '::2' }))).rejects.toThrow('another name');
  });

  test('an intermediate authority is enough, as it is for Go', async () => {
    const intermediate = await createAuthority('intermediate', ca);
    const mirror = await startMirror(await intermediate.server());
    const cluster = await openAs({ server: mirror.url, 'certificate-authority-data': base64(intermediate.cert) });
    expect((await seenBy(cluster)).protocol).toBe('2.0');
  });
});

describe('the client certificate', () => {
  test.for(['TLSv1.2', 'TLSv1.3'])('a server that demands one under %s says so', async (maxVersion) => {
    const mirror = await startMirror({ ca: ca.cert, rejectUnauthorized: true, maxVersion });
    const error = await failureOf(seenBy(await openAs(mirror.entry)));
    expect(error).toMatchObject({ code: 'TLS', message: expect.stringContaining('client certificate') });
    expect((await seenBy(await openAs(mirror.entry, keyPairData(alice)))).client).toBe('alice');
  });

  test('a 401 for an expired one names its date', async () => {
    const mirror = await startMirror();
    mirror.accepts = () => false;
    const expired = await ca.client('CN=alice', EXPIRED);
    const error = await failureOf(seenBy(await openAs(mirror.entry, keyPairData(expired))));
    expect(error.message).toContain('the client certificate expired on 2002-02-02');
    expect(printed(error)).not.toContain('PRIVATE KEY');
  });
});

describe('a server that cannot be reached is a CONNECTION error', () => {
  test('it speaks no TLS', async () => {
    const { port } = await startMirror(false);
    const error = await failureOf(seenBy(await openAs({ server: `https://127.0.0.1:${port}` })));
    expect(error).toMatchObject({ code: 'CONNECTION', message: expect.stringContaining('does not speak TLS') });
  });

  test('it hangs up during the handshake', async () => {
    using server = await listen(createServer((socket) => socket.end()));
    const error = await failureOf(seenBy(await openAs({ server: `https://127.0.0.1:${server.port}` })));
    expect(error).toMatchObject({ code: 'CONNECTION', message: expect.stringContaining(`127.0.0.1:${server.port}`) });
  });

  test('a handshake that is given up leaves no socket', async () => {
    const controller = new AbortController();
    using server = await listen(createServer((socket) => socket.once('data', () => controller.abort('enough'))));
    const cluster = await openAs({ server: `https://127.0.0.1:${server.port}` });
    await expect(seenBy(cluster, controller.signal)).rejects.toBe('enough');
    await expect.poll(() => [...server.sockets].map((socket) => socket.destroyed), { timeout: 10_000 }).toEqual([true]);
  });
});

describe('rotation', () => {
  const files = ({ cert, key }, authority = ca) => ({ 'ca.crt': authority.cert, 'tls.crt': cert, 'tls.key': key });
  async function start() {
    const mirror = await startMirror(serving);
    const clock = new ManualClock();
    project(files(alice));
    const cluster = await openAs(
      { server: mirror.url, 'certificate-authority': 'volume/ca.crt' },
      { 'client-certificate': 'volume/tls.crt', 'client-key': 'volume/tls.key' },
      { clock },
    );
    expect((await seenBy(cluster)).client).toBe('alice');
    return { mirror, clock, cluster };
  }

  test('a new authority is used as soon as the old one fails', async () => {
    const { mirror, cluster } = await start();
    project(files(alice, otherCa));
    mirror.present(await otherCa.server());
    mirror.dropConnections();
    expect((await seenBy(cluster)).client).toBe('alice');
  });

  test('a new client certificate is used as soon as the old one is refused', async () => {
    const { mirror, cluster } = await start();
    project(files(bob));
    mirror.accepts = ({ client }) => client === 'bob';
    expect((await seenBy(cluster)).client).toBe('bob');
  });

  test('files are read again each minute, and unchanged ones keep their connection', async () => {
    const { mirror, clock, cluster } = await start();
    const after = async (ms) => (await clock.advance(ms), (await seenBy(cluster)).client);
    expect([await after(30_000), await after(30_000), mirror.sockets.size]).toEqual(['alice', 'alice', 1]);
    project(files(bob));
    expect([await after(30_000), await after(30_000)]).toEqual(['alice', 'bob']);
  });

  test.each([
    ['missing', {}],
    ['half-written', { 'ca.crt': ca.cert.slice(0, 99), 'tls.crt': '', 'tls.key': bob.key.slice(0, 99) }],
    ['from two generations', files({ cert: bob.cert, key: alice.key })],
  ])('the last good files stay in use while the new ones are %s', async (_, broken) => {
    const { mirror, clock, cluster } = await start();
    project(broken);
    mirror.dropConnections();
    await clock.advance(60_000);
    expect((await seenBy(cluster)).client).toBe('alice');
  });
});
