// Compiles src/ twice, into dist/esm and dist/cjs, each with its own types.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';

const compiler = createRequire(import.meta.url).resolve('typescript/bin/tsc');

async function tsc(...flags) {
  // `npm run typecheck` checks the types; here they are only written.
  const [code] = await once(spawn(process.execPath, [compiler, '--noCheck', ...flags], { stdio: 'inherit' }), 'exit');
  if (code !== 0) throw new Error(`tsc ${flags.join(' ')} exited with ${code}`);
}

rmSync('dist', { recursive: true, force: true });
await Promise.all([tsc(), tsc('--module', 'commonjs', '--moduleResolution', 'bundler', '--outDir', 'dist/cjs')]);
writeFileSync('dist/cjs/package.json', '{ "type": "commonjs", "sideEffects": false }\n');

// Nobody imports the command, so it needs neither CommonJS nor types.
for (const folder of ['cli', 'codegen']) {
  rmSync(`dist/cjs/${folder}`, { recursive: true });
  for (const path of readdirSync(`dist/esm/${folder}`, { recursive: true })) {
    if (path.endsWith('.d.ts')) rmSync(`dist/esm/${folder}/${path}`);
  }
}
chmodSync('dist/esm/cli/main.js', 0o755);
