// Version 2 of client-node sends its requests in another way than version 1, which the other tests use.
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { build } from 'esbuild';
import { expect, test } from 'vitest';
import { run } from '../package/install.js';
import { install } from '../support/binaries.js';
import { controlPlane } from '../support/real.js';
import { Workspace } from '../support/workspace.js';

test('toKubeConfig() impersonates every group and extra with client-node 2', async () => {
  await using workspace = new Workspace(join(tmpdir(), 'kube-informers-'));
  const cwd = workspace.dir;
  const [nodeFolder] = await Promise.all([
    // Version 2 does not run on Node 20.
    install('node-24', ['nodejs=24']),
    run(['npm', 'install', '--prefix=.', '--prefer-offline', '--no-audit', '@kubernetes/client-node@2'], { cwd }),
    build({
      entryPoints: [join(import.meta.dirname, 'impersonate.mjs')],
      ...{ bundle: true, platform: 'node', format: 'esm', target: 'node20', outfile: join(cwd, 'main.mjs') },
      alias: { 'kube-informers': join(import.meta.dirname, '../../src/index.ts') },
      banner: { js: "import { createRequire } from 'node:module'; const require = createRequire(import.meta.url);" },
      external: ['@kubernetes/client-node'],
    }),
  ]);
  const { stdout } = await run([join(nodeFolder, 'node'), 'main.mjs'], {
    cwd,
    env: { KUBECONFIG: controlPlane.kubeConfig },
  });
  expect(JSON.parse(stdout)).toEqual(['jane', ['a', 'b,c', 'd', 'system:authenticated'], ['x', 'y']]);
});
