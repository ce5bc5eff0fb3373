import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, it } from 'vitest';

it("the tracing example makes a reconcile's requests its children, and no others", async () => {
  const { stdout } = await promisify(execFile)(process.execPath, ['--import=tsx', 'examples/tracing/main.ts']);
  const lines = stdout.split('\n');
  expect(stdout).toContain('reconcile tidy\n  delete configmaps 200\n  get configmaps 404\n');
  expect(lines.filter((line) => line.startsWith(' '))).toHaveLength(2);
  expect(lines).toEqual(
    expect.arrayContaining(['create configmaps 201', 'watch configmaps 200', 'cache configmaps live']),
  );
});
