// Compiles src/ twice, into dist/esm and dist/cjs, each with its own types.
import { execFileSync } from 'node:child_process';
import { chmodSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';

const compiler = createRequire(import.meta.url).resolve('typescript/bin/tsc');
// `npm run typecheck` checks the types; here they are only written.
const tsc = (...flags) => execFileSync(process.execPath, [compiler, '--noCheck', ...flags], { stdio: 'inherit' });

rmSync('dist', { recursive: true, force: true });
tsc();
tsc('--module', 'commonjs', '--moduleResolution', 'bundler', '--outDir', 'dist/cjs');
writeFileSync('dist/cjs/package.json', '{ "type": "commonjs", "sideEffects": false }\n');
for (const commandOnly of ['cli', 'codegen']) rmSync(`dist/cjs/${commandOnly}`, { recursive: true, force: true });
chmodSync('dist/esm/cli/main.js', 0o755);
