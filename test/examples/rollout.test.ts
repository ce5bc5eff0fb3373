import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, it } from 'vitest';

it('npm start rolls out a Deployment on the embedded server, through a dropped connection', async () => {
  const { stdout } = await promisify(execFile)('npm', ['start', '--silent']);
  expect(stdout).toMatch(/added web-.*1 of 3 ready.*\] +stale.*\] +live.*3 of 3 ready.*is ready.*deleted web-/s);
});
