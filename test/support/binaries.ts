import { accessSync, constants, existsSync, mkdirSync, renameSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, dirname, join, resolve } from 'node:path';
import { Workspace } from './workspace.js';

const DEFAULT_VERSION = '1.34.3';
const PROGRAMS = ['etcd', 'kube-apiserver', 'kubectl'];
const INSTALLERS = ['micromamba', 'mamba', 'conda'];

/** The binaries are not here and cannot be installed. */
export class NoBinariesError extends Error {
  constructor(cause: string) {
    super(
      `${cause}\nPut micromamba, mamba or conda on PATH, to install from conda-forge. For a control plane, you can ` +
        'instead set KUBEBUILDER_ASSETS to a folder that holds etcd, kube-apiserver, kube-controller-manager and kubectl.',
    );
  }
}

/** The folder of the control plane's binaries: `KUBEBUILDER_ASSETS`, or else conda-forge's `KUBERNETES_VERSION`. */
export async function findBinaries(): Promise<string> {
  const assets = process.env.KUBEBUILDER_ASSETS;
  if (assets) {
    const missing = PROGRAMS.filter((name) => !isExecutable(join(assets, name)));
    if (missing.length > 0) throw new Error(`KUBEBUILDER_ASSETS is ${assets}, which has no ${missing.join(', ')}`);
    return resolve(assets);
  }
  const version = process.env.KUBERNETES_VERSION || DEFAULT_VERSION;
  if (!/^\d+\.\d+\.\d+$/.test(version)) {
    throw new Error(`KUBERNETES_VERSION must be a version such as ${DEFAULT_VERSION}, not ${JSON.stringify(version)}`);
  }
  return install(`kubernetes-${version}`, [`kubernetes-server=${version}`, `kubernetes-client=${version}`, 'etcd']);
}

/** The path of a program on PATH. */
export function which(name: string): string | undefined {
  const folders = (process.env.PATH ?? '').split(delimiter).filter(Boolean);
  return folders.map((folder) => join(folder, name)).find(isExecutable);
}

/** A path in this project's part of the user's cache. */
export function cachePath(name: string): string {
  return resolve(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'kube-informers', name);
}

/** Installs conda-forge packages into the cache as `name`, unless they are there, and resolves to their `bin` folder. */
export async function install(name: string, packages: string[]): Promise<string> {
  const prefix = cachePath(name);
  const bin = join(prefix, 'bin');
  if (existsSync(bin)) return bin;
  const installer = INSTALLERS.map(which).find(Boolean);
  if (!installer) throw new NoBinariesError(`Not installed: ${packages.join(', ')}.`);

  console.error(`Installing ${packages.join(' ')} from conda-forge into ${prefix}`);
  mkdirSync(dirname(prefix), { recursive: true });
  // Staged and then renamed, so that no run sees half of an installation.
  await using workspace = new Workspace(`${prefix}.partial-`);
  const staged = join(workspace.dir, name);
  const channel = ['--override-channels', '--channel', 'conda-forge'];
  const program = workspace.start(installer, [
    'create',
    '--yes',
    '--quiet',
    '--prefix',
    staged,
    ...channel,
    ...packages,
  ]);
  if ((await program.exited()) !== 0) throw new NoBinariesError(`${program.name} failed:\n${program.tail()}`);
  try {
    renameSync(staged, prefix);
  } catch (error) {
    const anotherRunWasFirst = existsSync(bin);
    if (!anotherRunWasFirst) throw error;
  }
  return bin;
}

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}
