// From paths to objects: which files count, and what is wrong with one that cannot be read.
import { readdir, readFile, stat } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { addAbortSignal, Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { checkArgument, checkOptions, is, oneOf, type Rule } from '../base/arguments/index.js';
import { abortable } from '../base/cancellation/index.js';
import { KubeError, messageOf } from '../base/errors/index.js';
import { decodeText, isObject } from '../base/formats/index.js';
import { parseYaml } from '../base/formats/yaml.js';
import type { ManifestObject } from '../declared/index.js';
import { invalidAt, objectsIn } from './objects.js';

/** Options of {@link readManifests}. */
export interface ReadManifestsOptions {
  /** Reads the subfolders of a folder too. */
  readonly recursive?: boolean | undefined;
  /** What to do with a `kustomization.yaml`. Default: `refuse`, since the files beside it are not the final objects. */
  readonly kustomization?: 'refuse' | 'skip' | undefined;
  /** What the path `-` reads. Default: standard input. */
  readonly stdin?: Readable | undefined;
  /**
   * Whether no value may change in reading. Then an integer of 2^53 or more becomes a bigint, and a file in an unknown
   * encoding is refused. With `false`, the integer is rounded and the unknown bytes become U+FFFD. Default: `true`.
   */
  readonly exact?: boolean | undefined;
  /** Rejects with `signal.reason`. */
  readonly signal?: AbortSignal | undefined;
}

const RULES: Readonly<Record<keyof ReadManifestsOptions, Rule>> = {
  recursive: is.boolean,
  kustomization: oneOf('refuse', 'skip'),
  stdin: { expected: 'a readable stream', test: (value) => value instanceof Readable },
  exact: is.boolean,
  signal: is.signal,
};
const isPath: Rule = {
  expected: 'the path of a file or folder, or a file: URL',
  test: (value) => (value instanceof URL ? value.protocol === 'file:' : typeof value === 'string' && value !== ''),
};

const STDIN = 'standard input';
/** Hidden files are editors' locks and backups, or a tool's settings. */
const MANIFEST_FILE = /^[^.].*\.(ya?ml|json)$/i;
const FILE_PROBLEMS: Readonly<Record<string, string>> = {
  ENOENT: 'there is no such file or folder',
  EACCES: 'permission denied',
};

interface Document {
  readonly value: unknown;
  readonly file: string;
  /** `file:line` */
  readonly source: string;
}

/**
 * The objects in these files, folders or `-` for standard input, in order, with Lists unpacked. Rejects with
 * `INVALID_ARGUMENT` for a path without objects, and for a broken file, which it names with the line.
 */
export async function readManifests(
  paths: string | URL | readonly (string | URL)[],
  options: ReadManifestsOptions = {},
): Promise<ManifestObject[]> {
  checkOptions(options, RULES);
  const given = [paths].flat();
  for (const path of given) checkArgument('A path', path, isPath);

  const objects: ManifestObject[][] = [];
  for (const path of new Set(given.map((path) => (path instanceof URL ? fileURLToPath(path) : path)))) {
    const documents = await abortable(path === '-' ? readStdin(options) : readPath(path, options), options.signal);
    objects.push(objectsOf(documents, path === '-' ? STDIN : path, options));
  }
  return objects.flat();
}

/**
 * The objects in a text, such as a template's output, read as {@link readManifests} reads a file. `source` is what
 * messages call the text.
 */
export function parseManifests(text: string, options: { readonly source?: string | undefined } = {}): ManifestObject[] {
  checkArgument('text', text, is.string);
  checkOptions(options, { source: is.string });
  const { source = 'the text' } = options;
  return objectsOf(parse(source, text, true), source, {});
}

function objectsOf(documents: readonly Document[], origin: string, options: ReadManifestsOptions): ManifestObject[] {
  const kustomization = documents.find(isKustomization);
  if (kustomization && options.kustomization !== 'skip') {
    const advice = 'Pipe in the output of `kubectl kustomize FOLDER`, and read it as -';
    throw invalidAt(kustomization.source, `this is a kustomization, which has to be built first. ${advice}`);
  }
  const found = documents.flatMap((one) => (isKustomization(one) ? [] : objectsIn(one.value, one.source)));
  // A generator that failed upstream in a pipe must not pass for "nothing to do".
  if (found.length === 0) throw new KubeError('INVALID_ARGUMENT', `There are no objects in ${origin}`);
  return found;
}

async function readStdin(options: ReadManifestsOptions): Promise<Document[]> {
  const { stdin = process.stdin, signal } = options;
  return documentsIn(STDIN, await buffer(signal ? addAbortSignal(signal, stdin) : stdin), options);
}

async function readPath(path: string, options: ReadManifestsOptions): Promise<Document[]> {
  const unreadable = (error: NodeJS.ErrnoException): never => {
    const problem = FILE_PROBLEMS[error.code ?? ''] ?? messageOf(error);
    throw new KubeError('INVALID_ARGUMENT', `Cannot read ${path}: ${problem}`);
  };
  options.signal?.throwIfAborted();
  const isFolder = (await stat(path).catch(unreadable)).isDirectory();
  if (!isFolder) return documentsIn(path, await readFile(path).catch(unreadable), options);

  const children = await readdir(path, { withFileTypes: true }).catch(unreadable);
  const wanted = children.filter((child) =>
    child.isDirectory() ? options.recursive && !child.name.startsWith('.') : MANIFEST_FILE.test(child.name),
  );
  const documents: Document[][] = [];
  for (const name of wanted.map((child) => child.name).sort())
    documents.push(await readPath(join(path, name), options));
  return documents.flat();
}

function documentsIn(file: string, bytes: Uint8Array, { exact = true }: ReadManifestsOptions): Document[] {
  return parse(file, textOf(file, bytes, exact), exact);
}

function parse(file: string, text: string, bigints: boolean): Document[] {
  const invalid = (line: number, problem: string): KubeError => invalidAt(`${file}:${line}`, problem);
  const documents = parseYaml(text, invalid, { bigints });
  return Array.from(documents, ({ value, line, repeatedKeys }) => {
    // The last of two equal keys counts, so the first of two objects would be lost.
    const secondKind = repeatedKeys?.get('kind');
    if (secondKind) throw invalid(secondKind, 'a second object starts here. Put a line with --- before it');
    return { value, file, source: `${file}:${line}` };
  });
}

function textOf(file: string, bytes: Uint8Array, fatal: boolean): string {
  try {
    return decodeText(bytes, { fatal });
  } catch {
    throw invalidAt(file, 'it is not text in UTF-8. Save it in that encoding');
  }
}

/** Kustomize's own file need not state its type. Flux's Kustomization is an object, and often has the same file name. */
function isKustomization({ value, file }: Document): boolean {
  if (!isObject(value)) return false;
  if (typeof value.apiVersion === 'string') return value.apiVersion.startsWith('kustomize.config.k8s.io/');
  return /^kustomization(\.ya?ml)?$/i.test(basename(file));
}
