import { readdirSync, readFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import { fileURLToPath } from 'node:url';

/** The checkout. */
export const ROOT = fileURLToPath(new URL('../..', import.meta.url));

/** The project's package.json. */
export const MANIFEST = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8')) as {
  name: string;
  version: string;
  engines: { node: string };
  files: string[];
  exports: Record<string, unknown>;
};

/** What users can import, and the source of each. */
export const ENTRY_POINTS = Object.keys(MANIFEST.exports)
  .filter((subpath) => subpath !== './package.json')
  .map((subpath) => ({
    specifier: posix.join(MANIFEST.name, subpath),
    source: join(ROOT, 'src', subpath, 'index.ts'),
  }));

/** The files of the project that go into the package as they are. npm adds the first three by itself. */
export function shippedFiles(): string[] {
  const roots = ['LICENSE', 'README.md', 'package.json', ...MANIFEST.files];
  return projectFiles().filter((path) => roots.some((root) => `${path}/`.startsWith(`${root}/`)));
}

/** The files that the project wrote, from the root: nothing that was installed or generated. */
export function projectFiles(folder = ''): string[] {
  return readdirSync(join(ROOT, folder), { withFileTypes: true }).flatMap((entry) => {
    const path = posix.join(folder, entry.name);
    if (entry.name === 'node_modules' || ['.git', 'dist', 'docs/api'].includes(path)) return [];
    return entry.isDirectory() ? projectFiles(path) : [path];
  });
}
