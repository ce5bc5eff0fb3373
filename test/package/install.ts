import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cp, mkdir, writeFile } from 'node:fs/promises';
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

/** The oldest TypeScript that works, as the README states it. The types use `NoInfer`, which came with it. */
export const OLDEST_TYPESCRIPT = '5.4';
/** The other runtimes and tools that the package is tried on, in their makers' own packages. */
const RUNTIMES = ['jest@29.7.0', 'deno@2.9.6', 'bun@1.5.0', `typescript@${OLDEST_TYPESCRIPT}`];
const GRPC_PEERS = ['@grpc/grpc-js', 'protobufjs'];
/** In the environment, so that these also reach the install that npm runs to build from git. */
const NPM_SETTINGS = { npm_config_prefer_offline: 'true', npm_config_audit: 'false', npm_config_fund: 'false' };

/**
 * Packs the working tree, and installs it into two empty projects under `dir`. `project` has the optional peers,
 * and the client-node that npm chooses. `withClientNode2` has no peers. The checkout is left as it is.
 */
export async function installEverywhere(dir: string) {
  const tarball = commitWorkingTree(join(dir, 'repository')).then((repository) => pack(repository, dir));
  const installs = [
    tarball.then((path) => project(join(dir, 'project'), path, ...GRPC_PEERS)),
    tarball.then((path) => project(join(dir, 'with-client-node-2'), path, '@kubernetes/client-node@2')),
    npmInstall(join(dir, 'runtimes'), RUNTIMES),
  ] as const;
  // A failure must not leave the others writing to a folder that is about to be removed.
  await Promise.allSettled(installs);
  const [plain, withClientNode2, runtimes] = await Promise.all(installs);
  const runtime = (name: string): string => join(runtimes, 'node_modules', '.bin', name);
  return { tarball: await tarball, project: plain, withClientNode2, runtime };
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

/** By its git URL. That is how npm installs from git too, so one build tests both ways to get the package. */
async function pack(repository: string, cwd: string): Promise<string> {
  await run(['npm', 'pack', `git+${pathToFileURL(repository)}`], { cwd, env: NPM_SETTINGS });
  return join(cwd, `${MANIFEST.name}-${MANIFEST.version}.tgz`);
}

async function npmInstall(cwd: string, packages: string[]): Promise<string> {
  await mkdir(cwd);
  await writeFile(join(cwd, 'package.json'), '{ "private": true, "type": "module" }\n');
  await run(['npm', 'install', ...packages], { cwd, env: NPM_SETTINGS });
  return cwd;
}

/** An empty project that installs `packages`, and then gets a user's programs and the type tests. */
async function project(cwd: string, ...packages: string[]): Promise<string> {
  await npmInstall(cwd, packages);
  await cp(join(ROOT, 'test/package/project'), cwd, { recursive: true });
  await cp(join(ROOT, 'test/types'), join(cwd, 'types'), { recursive: true });
  return cwd;
}
