import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cp, mkdir, symlink, writeFile } from 'node:fs/promises';
import { delimiter, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { pathToFileURL } from 'node:url';
import { MANIFEST, projectFiles, ROOT } from './checkout.js';

/** Where a program runs. */
export interface Place {
  readonly cwd: string;
  readonly env?: NodeJS.ProcessEnv;
}

/** Runs a program with none of the checkout's tools on its paths. Unless it exits with 0, rejects with all it wrote. */
export async function run([command = '', ...args]: readonly string[], { cwd, env }: Place) {
  const { PATH = '', NODE_PATH, NODE_OPTIONS, ...inherited } = process.env;
  const folders = PATH.split(delimiter).filter((folder) => !folder.endsWith(join('node_modules', '.bin')));
  // Git's own variables are set in a hook, and would point it at the checkout.
  const foreign = Object.fromEntries(Object.entries(inherited).filter(([name]) => !name.startsWith('GIT_')));
  const child = spawn(command, args, {
    cwd,
    env: { ...foreign, PATH: folders.join(delimiter), NO_COLOR: '1', ...env },
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')]);
  if (code !== 0) throw new Error(`${[command, ...args].join(' ')} exited with ${code}:\n${stdout}${stderr}`);
  return { stdout, stderr };
}

/** The path of one of the checkout's dev tools. */
export const tool = (name: string): string => join(ROOT, 'node_modules', '.bin', name);

/** Packs the working tree, and installs it into empty projects under `dir`. The checkout is left as it is. */
export async function installEverywhere(dir: string) {
  const repository = await commitWorkingTree(join(dir, 'repository'));
  const tarball = pack(repository, dir);
  const installs = [
    tarball.then((path) => project(join(dir, 'from-tarball'), path)),
    project(join(dir, 'from-git'), `git+${pathToFileURL(repository)}`),
    tarball.then((path) => project(join(dir, 'with-client-node-2'), path, '@kubernetes/client-node@2')),
  ] as const;
  // A failure must not leave the others writing to a folder that is about to be removed.
  await Promise.allSettled(installs);
  const [fromTarball, fromGit, withClientNode2] = await Promise.all(installs);
  return { tarball: await tarball, fromTarball, fromGit, withClientNode2 };
}

/** A repository of the working tree, so that what is tested is the code at hand, committed or not. */
async function commitWorkingTree(cwd: string): Promise<string> {
  await Promise.all(projectFiles().map((path) => cp(join(ROOT, path), join(cwd, path))));
  const env = { GIT_CONFIG_GLOBAL: '/dev/null' };
  const git = (...args: string[]) => run(['git', '-c', 'user.name=test', '-c', 'user.email=', ...args], { cwd, env });
  await git('init');
  await git('add', '--all');
  await git('commit', '--message', 'The working tree');
  return cwd;
}

async function pack(repository: string, destination: string): Promise<string> {
  await symlink(join(ROOT, 'node_modules'), join(repository, 'node_modules'));
  await run(['npm', 'pack', '--pack-destination', destination], { cwd: repository });
  return join(destination, `${MANIFEST.name}-${MANIFEST.version}.tgz`);
}

/** An empty project that installs `packages`, and then gets a user's programs and the type tests. */
async function project(cwd: string, ...packages: string[]): Promise<string> {
  await mkdir(cwd);
  await writeFile(join(cwd, 'package.json'), '{ "private": true, "type": "module" }\n');
  // In the environment, so that they also reach the install that npm runs to build from git.
  const env = { npm_config_prefer_offline: 'true', npm_config_audit: 'false', npm_config_fund: 'false' };
  await run(['npm', 'install', ...packages], { cwd, env });
  await cp(join(ROOT, 'test/package/project'), cwd, { recursive: true });
  await cp(join(ROOT, 'test/types'), join(cwd, 'types'), { recursive: true });
  return cwd;
}
