import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { command, folderWith } from '../cli/command.js';
import { controlPlane } from '../support/real.js';

const WIDGETS = fileURLToPath(new URL('widgets.yaml', import.meta.url));
const fromCluster = (name: string, out: string, ...flags: string[]) =>
  command(['codegen', '--from-cluster', name, '--out', out, '--kubeconfig', controlPlane.kubeConfig, ...flags]);

test('a CRD in the cluster gives the same modules as its file', async () => {
  const out = folderWith();
  await controlPlane.installCrd(parse(readFileSync(WIDGETS, 'utf8')));
  await command(['codegen', WIDGETS, '--out', out]);
  for (const name of ['widgetpolicies.codegen.example.com', 'wp']) {
    await expect
      .poll(() => fromCluster(name, out, '--check'))
      .toEqual({ code: 0, stdout: `${out} is up to date\n`, stderr: '' });
  }
});

test('a built-in or unknown resource is a wrong call', async () => {
  const out = folderWith();
  expect(await fromCluster('deploy', out)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('not a custom resource'),
  });
  expect(await fromCluster('nothings', out)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('no resource called'),
  });
});
