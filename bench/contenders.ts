import { execFile } from 'node:child_process';
import { cpSync, readFileSync, symlinkSync } from 'node:fs';
import { delimiter, dirname, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { install, which } from '../test/support/binaries.js';

export const LIBRARY = 'kube-informers';
/** The library on the oldest Node that it supports. The others run on Node 24. */
export const LIBRARY_NODE_20 = 'kube-informers-node20';
export const LIBRARY_JSON = 'kube-informers-json';
export const CLIENT_NODE = 'client-node';
export const FLUENT = 'fluent-client';
export const GO_JSON = 'client-go-json';
export const GO_PROTOBUF = 'client-go-protobuf';
/** client-go with its defaults, and with its dynamic informer for custom objects. */
export const GO = 'client-go';
export const CONTENDERS = [
  LIBRARY,
  LIBRARY_NODE_20,
  LIBRARY_JSON,
  CLIENT_NODE,
  FLUENT,
  GO,
  GO_JSON,
  GO_PROTOBUF,
] as const;
export type Contender = (typeof CONTENDERS)[number];

const BENCH = fileURLToPath(new URL('.', import.meta.url));
const ROOT = join(BENCH, '..');
const PEERS = { [CLIENT_NODE]: '@kubernetes/client-node', [FLUENT]: 'kubernetes-fluent-client' };
const isGo = (contender: Contender) => contender.startsWith(GO);

const run = promisify(execFile);
const readJson = (...path: string[]) => JSON.parse(readFileSync(join(...path), 'utf8'));

/** A program and its arguments. */
export type CommandLine = readonly [string, ...string[]];

/** How to start a puppet, and whose it is. */
export interface PuppetCommand {
  readonly contender: Contender;
  readonly commandLine: CommandLine;
}

/** The contenders, built and ready to start. */
export interface Field {
  /** Those that were asked for and can run here. */
  readonly present: readonly Contender[];
  /** The versions of the runtimes and of the peers. */
  readonly versions: readonly string[];
  /** The command that runs a contender as a puppet. On Node, it loads the module `script` of contenders/. */
  puppet(contender: Contender, script: string): PuppetCommand;
  /** The command that runs its script that waits for a Deployment. */
  wait(contender: Contender): CommandLine;
}

/**
 * Builds the contenders in `dir`, laid out like this repository. They thus import the library by name, as compiled for
 * publishing, and it never sees the peers' dependencies. With `profiles`, the library writes CPU profiles there.
 */
export async function buildField(dir: string, wanted: readonly Contender[], profiles?: string): Promise<Field> {
  const node = await findNode(24);
  const oldNode = wanted.includes(LIBRARY_NODE_20) ? await findNode(20) : undefined;
  const scripts = join(dir, 'contenders');
  cpSync(join(BENCH, 'contenders'), scripts, { recursive: true });
  const [peers, go] = await Promise.all([
    wanted.some((contender) => contender in PEERS) ? linkPeers(node, scripts) : [],
    wanted.some(isGo) ? buildGo(join(scripts, 'client-go')) : undefined,
    buildLibrary(dir),
  ]);
  const nodeFor = (contender: Contender): CommandLine => [
    contender === LIBRARY_NODE_20 ? oldNode! : node,
    ...(profiles && contender === LIBRARY ? ['--cpu-prof', `--cpu-prof-dir=${resolve(profiles)}`] : []),
  ];
  const versionOf = async (program: string) => `Node ${(await run(program, ['--version'])).stdout.trim().slice(1)}`;
  const nodes = await Promise.all([node, ...(oldNode ? [oldNode] : [])].map(versionOf));
  return {
    present: wanted.filter((contender) => go || !isGo(contender)),
    versions: [...nodes, ...peers, ...(go ? [go] : [])],
    puppet: (contender, script) => ({
      contender,
      commandLine: isGo(contender)
        ? [join(scripts, 'client-go', 'client-go'), contender]
        : [...nodeFor(contender), '--expose-gc', join(scripts, 'puppet.mjs'), script],
    }),
    wait: (contender) => [...nodeFor(contender), join(scripts, 'waits', `${contender}.mjs`)],
  };
}

/** This Node if it is of that major version, or else conda-forge's. */
async function findNode(major: number): Promise<string> {
  if (parseInt(process.versions.node) === major) return process.execPath;
  return join(await install(`node-${major}`, [`nodejs=${major}`]), 'node');
}

async function buildLibrary(dir: string): Promise<void> {
  cpSync(join(ROOT, 'package.json'), join(dir, 'package.json'));
  symlinkSync(join(ROOT, 'node_modules'), join(dir, 'node_modules'), 'junction');
  await run(process.execPath, ['.ci/build.mjs', join(dir, 'dist')], { cwd: ROOT }).catch((error) => {
    throw new Error(`The library does not compile:\n${error.stdout}${error.stderr}`);
  });
}

/** Installs the peers unless they are there, and resolves to their versions. */
async function linkPeers(node: string, scripts: string): Promise<string[]> {
  const wanted = readJson(BENCH, 'package.json').dependencies;
  const isInstalled = (name: string) => {
    try {
      return readJson(BENCH, 'node_modules', name, 'package.json').version === wanted[name];
    } catch {
      return false;
    }
  };
  if (!Object.values(PEERS).every(isInstalled)) {
    console.error(`Installing the peers in ${BENCH}`);
    const env = { ...process.env, PATH: dirname(node) + delimiter + process.env.PATH };
    await run('npm', ['ci', '--ignore-scripts'], { cwd: BENCH, env });
  }
  symlinkSync(join(BENCH, 'node_modules'), join(scripts, 'node_modules'), 'junction');
  return Object.values(PEERS).map((name) => `${name} ${wanted[name]}`);
}

/** Resolves to Go's version, or to nothing if client-go cannot be built here. */
async function buildGo(source: string): Promise<string | undefined> {
  try {
    const go = which('go');
    if (!go) throw new Error('go is not on PATH');
    // With GO111MODULE=off, the sources in GOPATH stand in for those that go.mod names.
    const fromGopath = process.env.GO111MODULE === 'off';
    await run(go, ['build', ...(fromGopath ? [] : ['-mod=mod']), '-o', 'client-go', '.'], { cwd: source });
    const version = fromGopath
      ? 'from GOPATH'
      : /client-go v(\S+)/.exec(readFileSync(join(source, 'go.mod'), 'utf8'))?.[1];
    return `client-go ${version} on ${(await run(go, ['env', 'GOVERSION'])).stdout.trim()}`;
  } catch (error) {
    console.error(`Leaving out client-go: ${(error as Error).message}`);
    return undefined;
  }
}
