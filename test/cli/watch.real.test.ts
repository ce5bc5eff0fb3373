import { expect, test } from 'vitest';
import { startControlPlane } from '../support/control-plane.js';
import { controlPlane, freshNamespace, userWith } from '../support/real.js';
import { command, linesOf, spawnCommand, start } from './command.js';

test('survives a restart of the server, and prints what changed meanwhile and nothing twice', async () => {
  await using server = await startControlPlane();
  const path = '/api/v1/namespaces/default/configmaps';
  for (const name of ['kept', 'removed']) await server.request('POST', path, { metadata: { name } });
  const watching = spawnCommand(['watch', 'cm', '-o', 'diff', '--kubeconfig', server.kubeConfig]);
  await expect.poll(() => linesOf(watching.stdout), { timeout: 120_000 }).toHaveLength(2);

  await server.kill();
  await expect.poll(() => watching.stderr).toMatch(/^warning: .*Retrying\.$/m);
  await server.resume();
  await server.request('DELETE', `${path}/removed`);
  await expect.poll(() => watching.stderr, { timeout: 120_000 }).toMatch(/Connected, and up to date\.\n$/);
  await server.request('PATCH', `${path}/kept`, { data: { a: '1' } });

  await expect
    .poll(() => linesOf(watching.stdout).slice(2))
    .toEqual(['DELETED   default/removed', 'MODIFIED  default/kept', '  + data.a: "1"']);
});

test('-o diff shows no value of a Secret, though kubectl copies them into an annotation', async () => {
  const namespace = await freshNamespace();
  const apply = (password: string) => {
    const secret = { apiVersion: 'v1', kind: 'Secret', metadata: { name: 'db', namespace }, stringData: { password } };
    return controlPlane.kubectl(['apply', '--validate=false', '-f', '-'], { input: JSON.stringify(secret) });
  };
  await apply('hunter2');
  const watching = start([
    'watch',
    'secret/db',
    '-n',
    namespace,
    '-o',
    'diff',
    '--kubeconfig',
    controlPlane.kubeConfig,
  ]);
  await expect.poll(() => watching.stdout).toContain('ADDED');
  await apply('hunter3');
  await expect
    .poll(() => linesOf(watching.stdout).slice(1))
    .toEqual([`MODIFIED  ${namespace}/db`, '  ~ data.password: (hidden) → (hidden)']);
});

test('the right to one name is enough to watch that name, and no more', async () => {
  const namespace = await freshNamespace();
  await controlPlane.request('POST', `/api/v1/namespaces/${namespace}/configmaps`, { metadata: { name: 'mine' } });
  const rule = { resources: ['configmaps'], verbs: ['list', 'watch'], resourceNames: ['mine'] };
  const { kubeConfig } = await userWith([rule], { namespace });
  const watching = start(['watch', 'cm', 'mine', '--kubeconfig', kubeConfig]);
  await expect.poll(() => watching.stdout).toMatch(/ADDED +mine/);
  expect(await command(['watch', 'cm', '--kubeconfig', kubeConfig])).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/^error: .*configmaps is forbidden/),
  });
});
