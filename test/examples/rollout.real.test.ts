import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, it } from 'vitest';

it('npm start -- --real rolls out a Deployment on a control plane of its own, and stops that', async () => {
  const { stdout } = await promisify(execFile)('npm', ['start', '--silent', '--', '--real']);
  expect(stdout).toMatch(/added web-.*3 of 3 ready.*is ready.*deleted web-/s);
  const [server] = /https:\/\/127\.0\.0\.1:\d+/.exec(stdout);
  await expect(fetch(server)).rejects.toMatchObject({ cause: { code: 'ECONNREFUSED' } });
});
