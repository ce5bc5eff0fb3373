// Builds src/ into dist/, or into the folder that is given.
//
// There is one build, in CommonJS, which both `import` and `require` load. With a second one in ESM, a program that
// mixes the two would have two copies of the library's state. ESM alone would not do, since Jest cannot load it.
import { execFileSync } from 'node:child_process';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join, parse } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'rolldown';

const [dist = 'dist'] = process.argv.slice(2);
const { exports, dependencies, peerDependencies } = JSON.parse(readFileSync('package.json', 'utf8'));
const packages = Object.keys({ ...dependencies, ...peerDependencies });
const entryPoints = Object.entries(exports)
  .filter(([subpath]) => subpath !== './package.json')
  .map(([subpath, target]) => [parse(target.default).name, join('src', subpath, 'index.ts')]);

/**
 * Turns the `import()` of a package into `require`. Jest has no `import()` unless it is configured, and on Node 20 one
 * that fails can end the process although it is caught. The `try` tells a user's bundler that the package may be
 * missing, as an optional peer is.
 */
const requireOnFirstUse = {
  name: 'require-on-first-use',
  resolveId(id, _importer, { kind }) {
    if (!packages.includes(id)) return null;
    return kind === 'dynamic-import' ? `lazy:${id}` : { id, external: true };
  },
  load: (id) =>
    id.startsWith('lazy:') ? `try { module.exports = require('${id.slice(5)}') } catch (error) { throw error }` : null,
};

rmSync(dist, { recursive: true, force: true });

// Node takes longer to load hundreds of small modules than a script takes to wait, so they are joined into a few.
await build({
  input: { ...Object.fromEntries(entryPoints), cli: 'src/cli/main.ts' },
  platform: 'node',
  transform: { target: 'node20.19' },
  plugins: [requireOnFirstUse],
  output: {
    dir: dist,
    format: 'cjs',
    strict: true,
    entryFileNames: '[name].cjs',
    chunkFileNames: 'chunks/[name]-[hash].cjs',
    comments: false,
    // Node 20 defines these two only in its main context, and Jest 29 runs tests in another. These are Node's own values.
    intro: ({ isEntry }) =>
      isEntry
        ? "Symbol.dispose ??= Symbol.for('nodejs.dispose'); Symbol.asyncDispose ??= Symbol.for('nodejs.asyncDispose');"
        : '',
  },
});

// `npm run typecheck` checks the types; here they are only written. Nobody imports the command, so it needs none.
const [tsc, types] = [fileURLToPath(import.meta.resolve('typescript/bin/tsc')), join(dist, 'types')];
execFileSync(process.execPath, [tsc, '--noCheck', '--emitDeclarationOnly', '--outDir', types], { stdio: 'inherit' });
rmSync(join(types, 'cli'), { recursive: true });
writeFileSync(join(types, 'package.json'), '{ "type": "commonjs" }\n');
