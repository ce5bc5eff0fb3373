import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { get, type IncomingMessage } from 'node:http';
import { Pods } from 'kube-informers';
import { describe, expect, onTestFinished, test } from 'vitest';
import { deploy, startOutage } from '../../examples/service/demo.js';
import { ROOT } from '../package/checkout.js';
import { serve, testServer } from './service-fixture.js';

async function ask(url: string) {
  const response = await fetch(url);
  return { status: response.status, body: (await response.json()) as { pods?: { name: string }[] } };
}

const statusOf = async (url: string) => (await fetch(url)).status;
const names = ({ body }: Awaited<ReturnType<typeof ask>>) => body.pods?.map(({ name }) => name);

describe('the HTTP API', () => {
  test('answers by node and by owner, without a request to the cluster', async () => {
    const server = await testServer();
    const pods = server.direct.api(Pods);
    const job = { apiVersion: 'batch/v1', kind: 'Job', name: 'backup', uid: 'uid-of-the-job' };
    for (const [name, nodeName, owners] of [
      ['b', 'node-a', [job]],
      ['a', 'node-a', []],
      ['c', 'node-b', [job]],
    ] as const) {
      const containers = [{ name: 'main', image: 'busybox' }];
      await pods.create({ metadata: { name, ownerReferences: owners }, spec: { nodeName, containers } });
    }
    await deploy(server.direct, 'web', 'web:1', 2);
    await server.playRollout('web');
    const { url } = await serve(server);
    await expect.poll(() => statusOf(`${url}/readyz`)).toBe(200);
    const requests = server.requests().length;

    expect(names(await ask(`${url}/pods?node=node-a`))).toEqual(['a', 'b']);
    expect(names(await ask(`${url}/pods?node=node-z`))).toEqual([]);
    expect(names(await ask(`${url}/pods?owner=default/Job/backup`))).toEqual(['b', 'c']);
    expect(names(await ask(`${url}/pods?owner=kube-system/Job/backup`))).toEqual([]);
    const web = { name: expect.stringMatching(/^web-/), image: 'web:1', ready: true, status: 'Running' };
    expect((await ask(`${url}/pods?owner=default/Deployment/web`)).body).toMatchObject({
      freshness: { state: 'live' },
      pods: [web, web],
    });

    await pods.delete('a', { gracePeriodSeconds: 0 });
    await expect.poll(async () => names(await ask(`${url}/pods?node=node-a`))).toEqual(['b']);
    expect(server.requests()).toHaveLength(requests);
  });

  test('fails its probe while stale, marks its answers so, and recovers', async () => {
    const server = await testServer();
    await deploy(server.direct, 'web', 'web:1', 1);
    await server.playRollout('web');
    const { url } = await serve(server);
    await expect.poll(() => statusOf(`${url}/readyz`)).toBe(200);

    startOutage(server);
    await expect.poll(() => statusOf(`${url}/readyz`)).toBe(503);
    expect(await ask(`${url}/pods?owner=default/Deployment/web`)).toMatchObject({
      status: 200,
      body: { freshness: { state: 'stale' }, pods: [{ image: 'web:1' }] },
    });

    server.heal();
    await expect.poll(() => statusOf(`${url}/readyz`)).toBe(200);
  });

  test('gives no answer, rather than an empty one, while any cache has never synced', async () => {
    const server = await testServer();
    server.failNext(403, { resource: 'replicasets', times: Infinity, message: 'no role grants this' });
    const { url } = await serve(server);
    const freshness = { state: 'syncing', reason: expect.stringContaining('no role grants this') };
    await expect.poll(() => ask(`${url}/pods?node=node-a`)).toMatchObject({ status: 503, body: { freshness } });
    expect(await statusOf(`${url}/readyz`)).toBe(503);
  });

  test('refuses what it does not serve', async () => {
    const { url } = await serve(await testServer());
    for (const query of ['', 'node=', 'owner=web', 'node=a&owner=a/b/c', 'node=a&node=b', 'nod=a']) {
      expect(await ask(`${url}/pods?${query}`), query).toMatchObject({ status: 400 });
    }
    for (const path of ['/main.ts', '/..%2fmain.ts', '//']) expect(await statusOf(url + path), path).toBe(404);
    expect((await fetch(`${url}/pods`, { method: 'DELETE' })).status).toBe(405);

    const request = get(`${url}/events`, { headers: { host: 'localhost.example.com' } });
    const [response] = (await once(request, 'response')) as [IncomingMessage];
    expect(response.destroy().statusCode).toBe(403);
  });
});

describe('the program', () => {
  function run(...flags: string[]) {
    const child = spawn(process.execPath, ['--import', 'tsx', 'examples/service/main.ts', ...flags], { cwd: ROOT });
    onTestFinished(() => void child.kill('SIGKILL'));
    let output = '';
    for (const stream of [child.stdout, child.stderr]) stream.on('data', (chunk) => (output += chunk));
    const ended = once(child, 'close').then(([code]) => ({ code, output }));
    const url = () =>
      expect
        .poll(() => output)
        .toContain('curl')
        .then(() => /http:[^ ]+\d/.exec(output)![0]);
    return { child, ended, url };
  }

  test('runs on the embedded server, on loopback, until Ctrl-C', async () => {
    const { child, ended, url } = run('--port', '0');
    const address = await url();
    expect(address).toMatch(/^http:\/\/127\.0\.0\.1:\d+$/);
    await expect.poll(async () => names(await ask(`${address}/pods?node=node-a`))?.length).toBeGreaterThan(0);
    const reader = await fetch(`${address}/events`);
    expect(reader.headers.get('content-type')).toBe('text/event-stream');
    child.kill('SIGINT');
    expect((await ended).code).toBe(0);
  });

  test("only reads from the user's cluster, and only the context's namespace", async () => {
    const server = await testServer();
    const { child, ended, url } = run('--port', '0', '--kubeconfig', server.kubeConfig);
    const address = await url();
    await expect.poll(() => statusOf(`${address}/readyz`)).toBe(200);
    child.kill('SIGTERM');
    expect((await ended).code).toBe(0);
    const requests = server.requests();
    expect(requests.filter(({ verb }) => verb !== 'list' && verb !== 'watch')).toEqual([]);
    expect(new Set(requests.map(({ namespace }) => namespace))).toEqual(new Set(['default']));
  });

  test('says what to do about a port that is taken or is no port', async () => {
    const { url } = await serve(await testServer());
    expect(await Promise.all([run('--port', new URL(url).port).ended, run('--port', 'http').ended])).toEqual([
      { code: 1, output: expect.stringContaining('Choose another with --port') },
      { code: 1, output: '--port must be from 0 to 65535\n' },
    ]);
  });
});
