// Compiles src/ into dist/esm and dist/cjs, each with its own copy of the types.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, copyFileSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { sep } from 'node:path';

const compiler = createRequire(import.meta.url).resolve('typescript/bin/tsc');

async function tsc(...flags) {
  // `npm run typecheck` checks the types; here they are only written.
  const [code] = await once(spawn(process.execPath, [compiler, '--noCheck', ...flags], { stdio: 'inherit' }), 'exit');
  if (code !== 0) throw new Error(`tsc ${flags.join(' ')} exited with ${code}`);
}

rmSync('dist', { recursive: true, force: true });
const commonJs = ['--module', 'commonjs', '--moduleResolution', 'bundler', '--outDir', 'dist/cjs'];
// The types are the same for both, and without them each file compiles alone, in half the time.
await Promise.all([tsc(), tsc(...commonJs, '--declaration', 'false', '--noResolve')]);
writeFileSync('dist/cjs/package.json', '{ "type": "commonjs", "sideEffects": false }\n');

// Nobody imports the command, so it needs neither CommonJS nor types.
const commandOnly = ['cli', 'codegen'];
for (const folder of commandOnly) rmSync(`dist/cjs/${folder}`, { recursive: true });
for (const path of readdirSync('dist/esm', { recursive: true }).filter((path) => path.endsWith('.d.ts'))) {
  if (commandOnly.includes(path.split(sep)[0])) rmSync(`dist/esm/${path}`);
  else copyFileSync(`dist/esm/${path}`, `dist/cjs/${path}`);
}
chmodSync('dist/esm/cli/main.js', 0o755);
