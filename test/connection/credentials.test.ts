import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { delimiter } from 'node:path';
import { promisify } from 'node:util';
import { ConfigMaps } from 'kube-informers';
import { ManualClock } from 'kube-informers/testing';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import {
  base64,
  ca,
  configOf,
  createPlugin,
  execCredential,
  failureOf,
  inHome,
  keyPairData,
  openAs,
  print,
  printed,
  project,
  seenBy,
  serving,
  startMirror,
  useEmptyHome,
  V1,
  write,
} from './fixtures.js';
import { createAuthority } from './pki.js';
import { listen } from './proxies.js';

useEmptyHome();

const SECRET = 'hunter2-s3cret';
const alice = await ca.client('CN=alice');
const bob = await ca.client('CN=bob');

describe('what is sent', () => {
  test('a username and password, from the user or from the address', async () => {
    const mirror = await startMirror();
    const fromUser = await openAs(mirror.entry, { username: 'zoë', password: 'p:w' });
    expect((await seenBy(fromUser)).authorization).toBe(`Basic ${base64('zoë:p:w')}`);
    const fromAddress = await openAs({ ...mirror.entry, server: mirror.url.replace('//', '//me:p%40w@') });
    expect((await seenBy(fromAddress)).authorization).toBe(`Basic ${base64('me:p@w')}`);
  });

  test('no credential without TLS', async () => {
    const mirror = await startMirror(false);
    const seen = await seenBy(await openAs(mirror.entry, { token: SECRET, as: 'jane' }));
    expect(seen.headers).toContain('jane');
    expect(JSON.stringify(seen)).not.toContain(SECRET);
  });

  test.for([false, {}])('an impersonated name arrives as UTF-8 (TLS: %j)', async (tls) => {
    const mirror = await startMirror(tls);
    await (await openAs(mirror.entry, { as: 'Zoë 李' })).api(ConfigMaps).create({ metadata: { name: 'seen' } });
    expect(mirror.requests[0].headers.map((text) => Buffer.from(text, 'latin1').toString())).toContain('Zoë 李');
  });

  test('nothing after a redirect', async () => {
    const elsewhere = await startMirror();
    const redirect = (_, response) => response.writeHead(307, { location: elsewhere.url }).end();
    using server = await listen(createServer(serving, redirect));
    const cluster = await openAs({ ...elsewhere.entry, server: `https://127.0.0.1:${server.port}` }, { token: SECRET });
    await expect(seenBy(cluster)).rejects.toMatchObject({ statusCode: 307 });
    expect(elsewhere.sockets.size).toBe(0);
  });

  test('a cluster and its errors print without credentials', async () => {
    const mirror = await startMirror();
    mirror.accepts = () => false;
    const cluster = await openAs(mirror.entry, { token: SECRET, ...keyPairData(alice) });
    const error = await failureOf(seenBy(cluster));
    expect(error.code).toBe('UNAUTHORIZED');
    expect(mirror.requests).toHaveLength(1);
    expect(printed([cluster, cluster.api(ConfigMaps), error])).not.toMatch(/hunter2|PRIVATE KEY/);
  });
});

describe('a token file', () => {
  test('is read again after a 401, and each minute', async () => {
    const mirror = await startMirror();
    const clock = new ManualClock();
    project({ token: 'first\n' });
    const cluster = await openAs(mirror.entry, { tokenFile: 'volume/token' }, { clock });
    project({ token: 'second\n' });
    mirror.accepts = ({ authorization }) => authorization !== 'Bearer first';
    await seenBy(cluster);
    for (const files of [{ token: 'third' }, { token: '' }, {}]) {
      project(files);
      await clock.advance(60_000);
      await seenBy(cluster);
    }
    const tokens = mirror.requests.map(({ authorization }) => authorization.replace('Bearer ', ''));
    expect(tokens).toEqual(['first', 'second', 'third', 'third', 'third']);
  });

  test('comes before the token beside it, which stands in while it is missing', async () => {
    const mirror = await startMirror();
    const user = { token: 'inline', tokenFile: 'token' };
    expect((await seenBy(await openAs(mirror.entry, user))).authorization).toBe('Bearer inline');
    write('token', 'file');
    expect((await seenBy(await openAs(mirror.entry, user))).authorization).toBe('Bearer file');
  });

  test.each([
    [undefined, 'there is no such file'],
    ['', 'must hold one line'],
    [`${SECRET}\n${SECRET}`, 'must hold one line'],
  ])('that holds %j is reported by connect()', async (content, cause) => {
    if (content !== undefined) write('token', content);
    const error = await failureOf(openAs((await startMirror()).entry, { tokenFile: 'token' }));
    expect(error).toMatchObject({ code: 'CREDENTIALS', message: expect.stringContaining(cause) });
    expect(error.message).toContain(inHome('token'));
    expect(printed(error)).not.toContain(SECRET);
  });
});

describe('an exec plugin', () => {
  const counting = (status = {}) => createPlugin(print(execCredential({ token: 'run-$RUN', ...status })));
  const isRunning = (pid) => {
    try {
      return process.kill(pid, 0);
    } catch {
      return false;
    }
  };
  function captureStandardError() {
    const spy = vi.spyOn(process.stderr, 'write').mockReturnValue(true);
    onTestFinished(() => spy.mockRestore());
    return () => spy.mock.calls.map(([chunk]) => chunk).join('');
  }

  test('runs once however many wait, and once more when its token is revoked', async () => {
    const mirror = await startMirror();
    const plugin = counting();
    const cluster = await openAs(mirror.entry, plugin.user);
    expect(plugin.runs()).toHaveLength(0);
    const burst = async () => {
      const seen = await Promise.all(Array.from({ length: 20 }, () => seenBy(cluster)));
      return [...new Set(seen.map(({ authorization }) => authorization))];
    };
    expect([await burst(), await burst()]).toEqual([['Bearer run-1'], ['Bearer run-1']]);
    mirror.accepts = ({ authorization }) => authorization !== 'Bearer run-1';
    expect(await burst()).toEqual(['Bearer run-2']);
    expect(plugin.runs()).toHaveLength(2);
  });

  test('runs again when its token expires', async () => {
    const clock = new ManualClock(new Date('2030-01-01T00:00:00Z'));
    const plugin = counting({ expirationTimestamp: '2030-01-01T01:15:00+01:00' });
    const cluster = await openAs((await startMirror()).entry, plugin.user, { clock });
    const after = async (ms) => (await clock.advance(ms), (await seenBy(cluster)).authorization);
    expect([await after(0), await after(899_000), await after(1000)]).toEqual([1, 1, 2].map((n) => `Bearer run-${n}`));
  });

  test('does not run again for a server that is not trusted', async () => {
    const mirror = await startMirror(await (await createAuthority('other')).server());
    const plugin = counting();
    await expect(seenBy(await openAs(mirror.entry, plugin.user))).rejects.toMatchObject({ code: 'TLS' });
    expect(plugin.runs()).toHaveLength(1);
  });

  test('shares no credential between clusters', async () => {
    const [mirror, { user }] = [await startMirror(), counting()];
    expect((await seenBy(await openAs(mirror.entry, user))).authorization).toBe('Bearer run-1');
    expect((await seenBy(await openAs(mirror.entry, user))).authorization).toBe('Bearer run-2');
  });

  test('can print a certificate, and then another', async () => {
    const mirror = await startMirror();
    const issue = ({ cert, key }) => write('out', execCredential({ clientCertificateData: cert, clientKeyData: key }));
    const cluster = await openAs(mirror.entry, createPlugin(`cat '${issue(alice)}'`).user);
    expect((await seenBy(cluster)).client).toBe('alice');
    issue(bob);
    mirror.accepts = ({ client }) => client === 'bob';
    expect((await seenBy(cluster)).client).toBe('bob');
  });

  test('gets its arguments as they are, its variables, and the cluster if it asks', async () => {
    const mirror = await startMirror();
    const script = `printf '%s\\n' "$KUBERNETES_EXEC_INFO" "$REGION" "$@" >"$HOME/given"\n${print(execCredential({ token: 'a' }))}`;
    const args = ['two words', '$HOME; echo *', ''];
    const entry = {
      command: './bin/plugin',
      args,
      env: [{ name: 'REGION', value: 'north' }],
      provideClusterInfo: true,
    };
    const extensions = [{ name: 'client.authentication.k8s.io/exec', extension: { audience: 7 } }];
    await seenBy(await openAs({ ...mirror.entry, extensions }, createPlugin(script, entry).user));
    const [info, ...rest] = readFileSync(inHome('given'), 'utf8').split('\n');
    expect(rest).toEqual(['north', ...args, '']);
    const spec = { interactive: false, cluster: { ...mirror.entry, config: { audience: 7 } } };
    expect(JSON.parse(info)).toEqual({ apiVersion: V1, kind: 'ExecCredential', spec });

    await seenBy(await openAs(mirror.entry, createPlugin(script).user));
    expect(JSON.parse(readFileSync(inHome('given'), 'utf8')).spec).toEqual({ interactive: false });
  });

  test("is found in the caller's PATH, not in the one that it is given", async () => {
    const entry = { command: 'plugin', env: [{ name: 'PATH', value: process.env.PATH }] };
    const plugin = createPlugin(print(execCredential({ token: 'found' })), entry);
    vi.stubEnv('PATH', inHome('bin') + delimiter + process.env.PATH);
    expect((await seenBy(await openAs((await startMirror()).entry, plugin.user))).authorization).toBe('Bearer found');
  });

  test('is done when it exits, though a browser that it opened lives on', async () => {
    const plugin = createPlugin(
      `sleep 600 >/dev/null & echo $! >"$HOME/pid"\n${print(execCredential({ token: 'a' }))}`,
    );
    expect((await seenBy(await openAs((await startMirror()).entry, plugin.user))).authorization).toBe('Bearer a');
    process.kill(Number(readFileSync(inHome('pid'), 'utf8')));
  });

  test.each([
    [
      'its deadline',
      ({ clock }) => clock.advance(180_000),
      { message: expect.stringContaining('not finish within 3m') },
    ],
    ['the end of the cluster', ({ cluster }) => cluster.close(), { code: 'STOPPED' }],
    [
      'the end of the cluster, after its last caller has left',
      async ({ controller, cluster, failure }) => (controller.abort(), await failure, cluster.close()),
      { name: 'AbortError' },
    ],
  ])('shows its prompt while it waits, and is ended by %s', async (_, end, expected) => {
    const standardError = captureStandardError();
    const [clock, controller] = [new ManualClock(), new AbortController()];
    const plugin = createPlugin('echo Enter the code >&2; exec sleep 600');
    const cluster = await openAs((await startMirror()).entry, plugin.user, { clock });
    const failure = failureOf(seenBy(cluster, controller.signal));
    await expect.poll(standardError, { timeout: 10_000 }).toContain('Enter the code');
    await end({ clock, cluster, controller, failure });
    expect(await failure).toMatchObject(expected);
    await expect.poll(() => plugin.runs().map(isRunning), { timeout: 10_000 }).toEqual([false]);
    expect(clock.pendingTimers).toBe(0);
  });

  test('runs on for the others when one caller leaves', async () => {
    const cluster = await openAs((await startMirror()).entry, counting().user);
    const controller = new AbortController();
    const [leaving, staying] = [seenBy(cluster, controller.signal), seenBy(cluster)];
    controller.abort('enough');
    await expect(leaving).rejects.toBe('enough');
    expect((await staying).authorization).toBe('Bearer run-1');
  });

  test('outlives callers who give up sooner than it finishes, but not its deadline', async () => {
    const clock = new ManualClock();
    const script = `until [ -e "$HOME/go" ]; do sleep 0.05; done\n${print(execCredential({ token: 'run-$RUN' }))}`;
    const plugin = createPlugin(script);
    const cluster = await openAs((await startMirror()).entry, plugin.user, { clock });
    const giveUp = async (runs) => {
      const controller = new AbortController();
      const failure = failureOf(seenBy(cluster, controller.signal));
      await expect.poll(plugin.runs).toHaveLength(runs);
      controller.abort();
      await failure;
    };
    await giveUp(1);
    await clock.advance(180_000);
    await giveUp(2);
    write('go', '');
    expect((await seenBy(cluster)).authorization).toBe('Bearer run-2');
    await expect.poll(() => plugin.runs().map(isRunning)).toEqual([false, false]);
  });

  test('keeps no process alive that has stopped waiting for it, and ends with that process', async () => {
    const plugin = createPlugin('exec sleep 600');
    const kubeConfig = write('kubeconfig', configOf((await startMirror()).entry, plugin.user));
    const script = `
      import { readFileSync } from 'node:fs';
      import { connect } from './src/index.ts';
      const controller = new AbortController();
      (await connect({ kubeConfig: process.argv[1] })).request('/', { signal: controller.signal }).catch(() => {});
      while (!readFileSync(process.argv[2], 'utf8')) await new Promise((resolve) => setTimeout(resolve, 10));
      controller.abort();`;
    const args = ['--import=tsx', '--input-type=module', '--eval', script, kubeConfig, inHome('plugin.log')];
    await promisify(execFile)(process.execPath, args, { cwd: new URL('../..', import.meta.url) });
    await expect.poll(() => plugin.runs().map(isRunning)).toEqual([false]);
  });

  test('is tried again after a failure', async () => {
    const plugin = createPlugin(`[ $RUN = 1 ] && exit 1\n${print(execCredential({ token: 'a' }))}`);
    const cluster = await openAs((await startMirror()).entry, plugin.user);
    await expect(seenBy(cluster)).rejects.toThrow('exit code 1');
    expect((await seenBy(cluster)).authorization).toBe('Bearer a');
  });

  test.each([
    ['was not found. Get it with brew', '', { command: 'no-such-plugin', installHint: '\x1b[2JGet it with brew\n' }],
    ['could not be started (EACCES)', '', { command: './kubeconfig' }],
    ['standard input is not a terminal', '', { interactiveMode: 'Always' }],
    ['exit code 3 (SSO session has expired)', 'echo SSO session has expired >&2; exit 3'],
    ['exit code 1 (+ token=… refused …)', `echo "+ token=abc refused ${SECRET}" >&2; exit 1`],
    ['exit code 1 (bad …)', 'echo bad $KEY >&2; exit 1', { env: [{ name: 'KEY', value: 'swordfish' }] }],
    ['was ended by SIGTERM', 'kill $$'],
    ['printed more than 1 MiB', 'exec yes'],
    ['must go to standard error', print(`Logging in\n${execCredential({ token: SECRET })}`)],
    ['did not print an ExecCredential', print(JSON.stringify({ token: SECRET }))],
    [`did not answer in ${V1}`, print(execCredential({ token: SECRET }, `${V1}beta1`))],
    ['neither a token nor a certificate', print(execCredential({}))],
    ['a token that is not one line', print(execCredential({ token: `${SECRET}\nx` }))],
    ['not an RFC 3339 time', print(execCredential({ token: SECRET, expirationTimestamp: 'soon' }))],
    ['no private key in the clientKeyData', print(execCredential({ clientCertificateData: alice.cert }))],
  ])('reports: %s', async (cause, script, entry = {}) => {
    captureStandardError();
    const mirror = await startMirror();
    const { user } = createPlugin(script, { args: [`--secret=${SECRET}`], ...entry });
    const error = await failureOf(seenBy(await openAs(mirror.entry, user)));
    expect(error).toMatchObject({ code: 'CREDENTIALS', message: expect.stringContaining(cause) });
    expect(printed(error)).not.toContain(SECRET);
    expect(mirror.requests).toEqual([]);
  });
});
