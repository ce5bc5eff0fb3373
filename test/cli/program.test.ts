import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { command } from './command.js';

test("--version prints the package's", async () => {
  const { version } = JSON.parse(readFileSync(new URL('../../package.json', import.meta.url), 'utf8'));
  expect(await command(['--version'])).toEqual({ code: 0, stdout: `${version}\n`, stderr: '' });
});

test.each(['wait', 'watch', 'codegen'])('the help names %s, whose own help has examples', async (name) => {
  expect(await command(['--help'])).toMatchObject({ code: 0, stdout: expect.stringContaining(`\n  ${name} `) });
  const { code, stdout } = await command([name, '--help']);
  expect([code, stdout]).toEqual([0, expect.stringMatching(`\nExamples:\n  # .*\n  kube-informers ${name} `)]);
});

test('no subcommand, or an unknown one, is a wrong call', async () => {
  expect(await command([])).toMatchObject({ code: 2, stdout: '', stderr: expect.stringContaining('Usage:') });
  expect(await command(['wiat'])).toMatchObject({ code: 2, stderr: expect.stringContaining('Did you mean wait?') });
});
