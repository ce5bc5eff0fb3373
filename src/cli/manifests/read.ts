import { readdir, readFile, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { addAbortSignal } from 'node:stream';
import { messageOf } from '../../errors/index.js';
import { decodeText } from '../../formats/index.js';
import { wrongCall } from '../exit.js';
import type { Session } from '../session.js';
import { parseDocuments } from './documents.js';
import { objectsIn, type ManifestEntry } from './objects.js';

/** Hidden files are editors' locks and backups, or a tool's settings. */
const MANIFEST_FILE = /^[^.].*\.(ya?ml|json)$/i;

const FILE_PROBLEMS: Readonly<Record<string, string>> = {
  ENOENT: 'there is no such file or folder',
  EACCES: 'permission denied',
};

/**
 * The objects in these files, folders or `-` for standard input, in order, with Lists unpacked. Subfolders count
 * only if `recursive`. Throws a wrong call for a path without objects, and for a broken file, which it names by line.
 */
export async function readManifests(
  paths: readonly string[],
  { stdin, signal }: Pick<Session, 'stdin' | 'signal'>,
  { recursive = false }: { readonly recursive?: boolean | undefined } = {},
): Promise<ManifestEntry[]> {
  const entries: ManifestEntry[][] = [];
  for (const path of new Set(paths)) {
    const found =
      path === '-' ? parse('standard input', await buffer(addAbortSignal(signal, stdin))) : await read(path, recursive);
    // A generator that failed upstream in a pipe must not pass for "nothing to do".
    if (found.length === 0) throw wrongCall(`There are no objects in ${path === '-' ? 'standard input' : path}`);
    entries.push(found);
  }
  return entries.flat();
}

async function read(path: string, recursive: boolean): Promise<ManifestEntry[]> {
  const unreadable = (error: NodeJS.ErrnoException): never => {
    throw wrongCall(`Cannot read ${path}: ${FILE_PROBLEMS[error.code ?? ''] ?? messageOf(error)}`);
  };
  if (!(await stat(path).catch(unreadable)).isDirectory()) return parse(path, await readFile(path).catch(unreadable));

  const children = await readdir(path, { withFileTypes: true }).catch(unreadable);
  const wanted = children.filter((child) =>
    child.isDirectory() ? recursive && !child.name.startsWith('.') : MANIFEST_FILE.test(child.name),
  );
  const entries: ManifestEntry[][] = [];
  for (const name of wanted.map((child) => child.name).sort()) entries.push(await read(join(path, name), recursive));
  return entries.flat();
}

function parse(file: string, bytes: Uint8Array): ManifestEntry[] {
  return parseDocuments(file, decodeText(bytes)).flatMap(objectsIn);
}
