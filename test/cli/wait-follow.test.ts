import { Jobs, Pods } from 'kube-informers';
import { expect, test } from 'vitest';
import { stage } from '../logs/stage.js';
import { linesOf, start } from './command.js';

async function migration() {
  const { server, clock, pod } = await stage();
  const jobs = server.direct.api(Jobs);
  const template = { spec: { restartPolicy: 'Never', containers: [{ name: 'app', image: 'app' }] } };
  const { apiVersion, kind, metadata, spec } = await jobs.create({ metadata: { name: 'migrate' }, spec: { template } });
  const ownerReferences = [{ apiVersion, kind, name: 'migrate', uid: metadata.uid }];
  const one = await pod('migrate-1', { metadata: { ownerReferences, labels: spec?.selector?.matchLabels } });
  await one.start();
  const end = async (type: string) => {
    await one.succeed();
    await jobs.patch('migrate', { status: { conditions: [{ type, status: 'True' }] } }, { subresource: 'status' });
  };
  const call = (args: string) => start(['wait', ...args.split(' '), '--kubeconfig', server.kubeConfig], { clock });
  return { server, clock, one, end, call };
}

test.each([
  ['Complete', 0],
  ['Failed', 1],
])('prints the logs while it waits, escaped, and all of them when the Job is %s', async (type, exitCode) => {
  const { one, end, call } = await migration();
  const waiting = call('job/migrate --follow');
  one.write('step \x1b[2J1\n');
  await expect.poll(() => waiting.stdout).toContain('step');
  one.write('last words');
  await end(type);
  const { code, stdout } = await waiting.ended;
  expect(code).toBe(exitCode);
  expect(linesOf(stdout).filter((line) => line.startsWith('['))).toEqual([
    '[migrate-1/app] step \\u001b[2J1',
    '[migrate-1/app] last words',
  ]);
});

test('ends with the wait although the pod runs on, and keeps the logs out of the JSON', async () => {
  const { one, call } = await migration();
  one.write('up\n');
  const { code, stdout, stderr } = await call('pod/migrate-1 --for create --follow -o json').ended;
  expect([code, JSON.parse(stdout).ok, stderr]).toEqual([0, true, '[migrate-1/app] up\n']);
});

test.each([
  [403, 'get pods/log'],
  [500, 'nothing more could be read'],
])('logs that answer %i are a warning, and the outcome is that of the wait', async (statusCode, words) => {
  const { server, clock, end, call } = await migration();
  server.failNext(statusCode, { verb: 'get', resource: Pods, times: Infinity });
  await end('Complete');
  const waiting = call('job/migrate --follow');
  await expect
    .poll(() => clock.advance(2000).then(() => waiting.stderr), { interval: 1, timeout: 10_000 })
    .toContain(words);
  expect((await waiting.ended).code).toBe(0);
});

test('is a wrong call for objects without logs', async () => {
  const { call } = await migration();
  expect(await call('cm/a --follow').ended).toMatchObject({ code: 2, stderr: expect.stringContaining('needs a pod') });
});
