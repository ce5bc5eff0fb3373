// These run the real kubectl against the test server. They are among the real tests for the sake of that binary.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { dirname, join } from 'node:path';
import { ConfigMaps, Deployments } from 'kube-informers';
import { startTestServer, type TestServer } from 'kube-informers/testing';
import { expect, onTestFinished, test } from 'vitest';
import { controlPlane } from '../support/real.js';
import { selfSigned } from './certificate.js';
import { deployment, named } from './contract/fixtures.js';

function kubectl({ kubeConfig }: TestServer, command: string, input = '') {
  const flags = ['--kubeconfig', kubeConfig, '--cache-dir', join(dirname(kubeConfig), 'cache')];
  const child = spawn(join(controlPlane.bin, 'kubectl'), [...flags, ...command.split(' ')]);
  onTestFinished(() => void child.kill());
  child.stdin.on('error', () => {}).end(input);
  let output = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (chunk) => (output += chunk));
  const lines = () => output.trim().split('\n');
  return { lines, ended: once(child, 'close').then(([code]) => ({ code, last: lines().at(-1) })) };
}

test.for(['HTTP', 'HTTPS'])('kubectl get -w prints each change over %s', async (scheme) => {
  await using server = await startTestServer({ tls: scheme === 'HTTPS' ? await selfSigned() : undefined });
  const configMaps = server.direct.api(ConfigMaps);
  await configMaps.create(named('a'));
  const { lines } = kubectl(server, 'get cm -w --output-watch-events');
  await expect.poll(() => server.openWatches).toBe(1);
  await configMaps.create(named('b'));
  await configMaps.patch('a', { data: { k: 'v' } });
  await configMaps.delete('b');
  await expect
    .poll(() => lines().map((line) => line.split(/\s+/, 2).join(' ')))
    .toEqual(['EVENT NAME', 'ADDED a', 'ADDED b', 'MODIFIED a', 'DELETED b']);
});

test('kubectl applies, labels and deletes', async () => {
  await using server = await startTestServer();
  const run = (command: string, input?: string) => kubectl(server, command, input).ended;
  expect(await run('apply --server-side --validate=false -f -', JSON.stringify(deployment('web')))).toEqual({
    code: 0,
    last: 'deployment.apps/web serverside-applied',
  });
  expect(await run('label deploy web tier=front')).toMatchObject({ code: 0 });
  expect(await run('get deploy -l tier=front -o name')).toEqual({ code: 0, last: 'deployment.apps/web' });
  expect(await run('delete deploy web')).toMatchObject({ code: 0 });
  expect((await server.direct.api(Deployments).list()).items).toEqual([]);
});

test.for([
  ['success', 0, 'deployment "web" successfully rolled out'],
  ['stall', 1, 'error: deployment "web" exceeded its progress deadline'],
] as const)('kubectl rollout status judges a played %s', async ([outcome, code, last]) => {
  await using server = await startTestServer();
  await server.direct.api(Deployments).create(deployment('web', { replicas: 2 }));
  const { lines, ended } = kubectl(server, 'rollout status deploy/web');
  await expect.poll(() => lines()[0]).toContain('Waiting for deployment spec update');
  await server.playRollout('web', { outcome });
  expect(await ended).toEqual({ code, last });
});
