import { generateKeyPairSync } from 'node:crypto';
import { once } from 'node:events';
import { rmSync, writeFileSync } from 'node:fs';
import { Agent } from 'node:https';
import { connect } from 'node:net';
import { join } from 'node:path';
import { ConfigMaps } from 'kube-informers';
import { serveWebhooks, validating } from 'kube-informers/webhooks';
import { expect, onTestFinished, test } from 'vitest';
import { loopbackTls } from '../support/rig.js';
import { admissionReview, certDirWith, serve, tls } from './fixture.js';

const admitting = () => ({ '/': validating(ConfigMaps, () => undefined) });

test('a renewed certificate is served once both files are whole, and the old one until then', async () => {
  const { ask, clock, certDir, errors } = await serve(admitting);
  const renewed = await loopbackTls();
  const isServed = ({ cert }) =>
    ask('/', admissionReview(), { ca: cert }).then(
      () => true,
      () => false,
    );
  const write = (name, content) => writeFileSync(join(certDir, name), content);
  const firstHalf = (pem) => pem.subarray(0, pem.length / 2);

  for (const step of [
    () => rmSync(join(certDir, 'tls.crt')),
    () => write('tls.crt', ''),
    () => write('tls.crt', renewed.cert),
    () => write('tls.key', firstHalf(renewed.key)),
    () => write('tls.crt', `${renewed.cert}${firstHalf(tls.cert)}`),
    () => write('tls.key', renewed.key),
  ]) {
    step();
    await clock.advance(1000);
    expect(await isServed(tls)).toBe(true);
  }
  expect(errors.map(({ message }) => message)).toEqual([expect.stringMatching(/not a pair.*previous certificate/)]);

  write('tls.crt', renewed.cert);
  await clock.advance(1000);
  expect([await isServed(tls), await isServed(renewed)]).toEqual([false, true]);
});

test('closing lets a running request end, takes no new one, and waits for no idle connection', async () => {
  const waiting = [];
  const lifetime = new AbortController();
  const { server, send, clock } = await serve(
    (options) => ({ '/': validating(ConfigMaps, () => new Promise((end) => waiting.push(end)), options) }),
    { signal: lifetime.signal },
  );
  const agent = new Agent({ keepAlive: true });
  const silent = connect(server.port, '127.0.0.1').on('error', () => undefined);
  onTestFinished(() => (agent.destroy(), void silent.destroy()));
  await once(silent, 'connect');
  const running = send('/', admissionReview(), { agent });
  await expect.poll(() => waiting).toHaveLength(1);
  expect((await send('/idle', '', { agent })).headers['keep-alive']).toBe('timeout=120');

  lifetime.abort();
  await expect(send('/', admissionReview())).rejects.toMatchObject({ code: 'ECONNREFUSED' });
  let isClosed = false;
  const closing = server.close().then(() => (isClosed = true));
  await clock.advance(0);
  expect(isClosed).toBe(false);
  waiting[0]('late, but heard');
  expect(await running).toMatchObject({ headers: { connection: 'close' }, text: expect.stringContaining('but heard') });
  await closing;
  expect(clock.pendingTimers).toBe(0);
});

test('a server that cannot start says why', async () => {
  const { server, certDir } = await serve(admitting);
  const start = (options, handlers = {}) =>
    serveWebhooks(handlers, { certDir, host: '127.0.0.1', port: 0, ...options });
  const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  const otherType = certDirWith({ cert: tls.cert, key: privateKey.export({ type: 'pkcs8', format: 'pem' }) });

  await expect(start({ certDir: otherType })).rejects.toThrow('they are not a pair');
  await expect(start({ certDir: join(certDir, 'absent') })).rejects.toThrow(/in .*absent: ENOENT/);
  await expect(start({ certDir: undefined })).rejects.toThrow('certDir must be a string');
  await expect(start({ port: server.port })).rejects.toThrow(/Cannot serve webhooks on port \d+: .*EADDRINUSE/);
  await expect(start({ port: '9443' })).rejects.toThrow('port must be a port');
  await expect(start({}, { validate: () => undefined })).rejects.toThrow('must be a path such as "/validate"');
  await expect(start({ signal: AbortSignal.abort('enough') })).rejects.toBe('enough');
});
