// Compiles src/ into esm/ and cjs/ under dist/, or under the folder that is given. Each has its own copy of the types.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, cpSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { build } from 'esbuild';

const [dist = 'dist'] = process.argv.slice(2);
const [esm, cjs] = [join(dist, 'esm'), join(dist, 'cjs')];
const compiler = createRequire(import.meta.url).resolve('typescript/bin/tsc');

async function tsc(...flags) {
  // `npm run typecheck` checks the types; here they are only written.
  const [code] = await once(spawn(process.execPath, [compiler, '--noCheck', ...flags], { stdio: 'inherit' }), 'exit');
  if (code !== 0) throw new Error(`tsc ${flags.join(' ')} exited with ${code}`);
}

for (const folder of [esm, cjs]) rmSync(folder, { recursive: true, force: true });
await tsc('--module', 'commonjs', '--moduleResolution', 'bundler', '--outDir', cjs);
// Nobody imports the command, so it needs neither CommonJS nor types.
for (const folder of ['cli', 'codegen']) rmSync(join(cjs, folder), { recursive: true });
cpSync(cjs, esm, { recursive: true, filter: (path) => !path.endsWith('.js') });
writeFileSync(join(cjs, 'package.json'), '{ "type": "commonjs", "sideEffects": false }\n');

// Node 20 defines these two only in its main context, and Jest 29 runs tests in another. These are Node's own values.
const disposeSymbols =
  "Symbol.dispose ??= Symbol.for('nodejs.dispose'); Symbol.asyncDispose ??= Symbol.for('nodejs.asyncDispose');";
const { exports, bin } = JSON.parse(readFileSync('package.json', 'utf8'));
for (const target of Object.values(exports).flatMap((entry) => entry.require?.default ?? [])) {
  const file = target.replace('./dist/cjs', cjs);
  writeFileSync(file, readFileSync(file, 'utf8').replace('"use strict";', `$&\n${disposeSymbols}`));
}

// Node takes longer to load a hundred small modules than a script takes to wait, so they are joined into a few.
const targets = [...Object.values(exports).flatMap((entry) => entry.import?.default ?? []), ...Object.values(bin)];
await build({
  entryPoints: targets.map((path) => path.replace('./dist/esm/', 'src/').replace(/\.js$/, '.ts')),
  outdir: esm,
  chunkNames: 'chunks/[hash]',
  banner: { js: disposeSymbols },
  bundle: true,
  splitting: true,
  packages: 'external',
  platform: 'node',
  target: 'node20',
  format: 'esm',
});
chmodSync(join(esm, 'cli/main.js'), 0o755);
