// The command as a process of its own, with signals and pipes.
import { describe, expect, test } from 'vitest';
import { controlPlane, freshNamespace } from '../support/real.js';
import { spawnCommand } from './command.js';

async function running(...args: string[]) {
  const namespace = await freshNamespace();
  const create = (name: string, data = {}) =>
    controlPlane.request('POST', `/api/v1/namespaces/${namespace}/configmaps`, { metadata: { name }, data });
  await create('a');
  const command = spawnCommand([...args, '-n', namespace, '--kubeconfig', controlPlane.kubeConfig]);
  await expect.poll(() => command.stdout, { timeout: 120_000 }).not.toBe('');
  return { ...command, create };
}

describe('ends without a word', () => {
  test('on Ctrl-C', async () => {
    const { child, ended } = await running('wait', 'cm/b');
    child.kill('SIGINT');
    expect(await ended).toEqual({ code: 130, stderr: '' });
  });

  test('on SIGTERM, though its reader has stopped reading', async () => {
    const { child, create } = await running('watch', 'cm', '-o', 'json');
    const exit = new Promise((resolve) => child.once('exit', resolve));
    child.stdout.pause();
    await create('large', { text: 'x'.repeat(1_000_000) });
    await expect.poll(() => child.stdout.readableLength).toBeGreaterThan(0);
    child.kill('SIGTERM');
    expect(await exit).toBe(143);
  });

  test('on a closed pipe, which for a watch is success', async () => {
    const { child, ended, create } = await running('watch', 'cm');
    child.stdout.destroy();
    await create('b');
    expect(await ended).toEqual({ code: 0, stderr: '' });
  });

  test('on a closed pipe, which for an unfinished wait is not', async () => {
    const { child, ended, create } = await running('wait', 'cm/b', 'cm/c');
    child.stdout.destroy();
    await create('b');
    expect(await ended).toEqual({ code: 141, stderr: '' });
  });
});
