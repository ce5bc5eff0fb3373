import { cp, readFile, readdir, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join, relative } from 'node:path';
import { build } from 'esbuild';
import { startTestServer, type TestTls } from 'kube-informers/testing';
import { afterAll, beforeAll, describe, expect, test, vi, type TestContext } from 'vitest';
import { install, NoBinariesError } from '../support/binaries.js';
import { Workspace } from '../support/workspace.js';
import { installEverywhere, run, tool } from './install.js';
import { ENTRY_POINTS, MANIFEST } from './checkout.js';
import expected from './project/expected.json' with { type: 'json' };

vi.setConfig({ testTimeout: 300_000, hookTimeout: 900_000, maxConcurrency: 2 });

const NEWEST_NODE = '24';
/** Checks the types of every package, but not TypeScript's own, which only takes time. */
const checkLibraries = { skipLibCheck: false, skipDefaultLibCheck: true };

let workspace: Workspace;
let installed: Awaited<ReturnType<typeof installEverywhere>>;
let tls: TestTls;

beforeAll(async () => {
  workspace = new Workspace(join(tmpdir(), 'kube-informers-package-'));
  [installed, tls] = await Promise.all([installEverywhere(workspace.dir), selfSigned(workspace.dir)]);
});
afterAll(() => workspace.close());

async function selfSigned(cwd: string): Promise<TestTls> {
  const subject = ['-subj', '/CN=test', '-addext', 'subjectAltName=IP:127.0.0.1'];
  await run(
    ['openssl', 'req', '-x509', '-newkey', 'rsa:2048', '-nodes', '-keyout', 'key', '-out', 'cert', ...subject],
    { cwd },
  );
  return { key: await readFile(join(cwd, 'key')), cert: await readFile(join(cwd, 'cert')) };
}

const nodes = new Map<string, Promise<string>>();

/** A PATH that starts with conda-forge's Node of that version. Outside CI, the test is skipped where there is none. */
async function pathWithNode(version: string, { skip }: TestContext): Promise<string> {
  if (!nodes.has(version)) nodes.set(version, install(`node-${version}`, [`nodejs=${version}`]));
  const bin = await nodes.get(version)!.catch((error: unknown) => {
    if (error instanceof NoBinariesError && process.env.CI !== 'true') skip(`Node ${version} cannot be installed`);
    throw error;
  });
  const PATH = [bin, process.env.PATH].join(delimiter);
  expect((await run(['node', '--version'], { cwd: bin, env: { PATH } })).stdout).toContain(`v${version}.`);
  return PATH;
}

/** Runs a program whose default cluster is a new server with TLS. The program must end by itself, without a warning. */
async function runOnCluster(command: string[], cwd: string, env: NodeJS.ProcessEnv = {}): Promise<string> {
  await using server = await startTestServer({ tls });
  const { stdout, stderr } = await run(command, { cwd, env: { ...env, KUBECONFIG: server.kubeConfig } });
  expect(stderr).toBe('');
  return stdout;
}

async function expectScenario(file: string, cwd: string, env?: NodeJS.ProcessEnv): Promise<void> {
  const seen: unknown = JSON.parse(await runOnCluster(['node', file], cwd, env));
  expect(seen).toEqual([expected, { clientNode: true, grpc: 'CREDENTIALS' }]);
}

describe.concurrent.for([
  { title: 'the tarball, on this Node', project: 'fromTarball', node: undefined },
  { title: `the tarball, on Node ${NEWEST_NODE}`, project: 'fromTarball', node: NEWEST_NODE },
  { title: 'a git URL, on this Node', project: 'fromGit', node: undefined },
] as const)('installed from $title', ({ project, node }) => {
  const envOf = async (context: TestContext) => (node ? { PATH: await pathWithNode(node, context) } : {});

  test.for(['main.mjs', 'main.cjs'])('%s uses every entry point', async (file, context) => {
    await expectScenario(file, installed[project], await envOf(context));
  });

  test('the command runs', async (context) => {
    const env = await envOf(context);
    const command = (...args: string[]) =>
      runOnCluster(['node_modules/.bin/kube-informers', ...args], installed[project], env);
    expect(await command('--version')).toBe(`${MANIFEST.version}\n`);
    expect(await command('wait', 'namespace/default')).toContain('default');
  });
});

describe.concurrent("a user's tools", () => {
  test.for([
    { module: 'nodenext', types: ['module', 'commonjs'] },
    { module: 'preserve', types: ['module'], moduleResolution: 'bundler', exactOptionalPropertyTypes: true },
  ])('TypeScript passes the type tests with skipLibCheck off: $module, $types', async ({ types, ...options }) => {
    const cwd = join(installed.fromTarball, options.module);
    for (const type of types) {
      await cp(join(installed.fromTarball, 'types'), join(cwd, type), { recursive: true });
      await writeFile(join(cwd, type, 'package.json'), JSON.stringify({ type }));
    }
    const compilerOptions = { ...options, target: 'es2022', types: ['node'], strict: true, ...checkLibraries };
    await writeFile(join(cwd, 'tsconfig.json'), JSON.stringify({ compilerOptions }));
    // Declarations too: a library of the user's must be able to name whatever it infers from this one.
    const { stdout } = await run([tool('tsc'), '--declaration', '--noEmit', '--listFiles'], { cwd });
    for (const build of types.map((type) => (type === 'module' ? 'esm' : 'cjs'))) {
      for (const { specifier } of ENTRY_POINTS) {
        expect(stdout).toContain(`/${specifier.replace(MANIFEST.name, `${MANIFEST.name}/dist/${build}`)}/index.d.ts`);
      }
    }
  });

  test('Jest needs no configuration', async () => {
    const cwd = installed.fromTarball;
    const { stderr } = await run([tool('jest'), '--cacheDirectory', join(workspace.dir, 'jest'), 'jest.spec'], { cwd });
    expect(stderr).toMatch(/Tests: +1 passed, 1 total/);
  });

  test.for(['cjs', 'esm'] as const)("esbuild's %s bundle runs without node_modules", async (format) => {
    const outfile = join(workspace.dir, 'bundles', format === 'esm' ? 'main.mjs' : 'main.cjs');
    // Any ESM bundle that holds CommonJS dependencies needs this.
    const js = "import { createRequire } from 'node:module'; const require = createRequire(import.meta.url);";
    const { warnings } = await build({
      entryPoints: [join(installed.fromTarball, 'main.mjs')],
      ...{ bundle: true, platform: 'node', minify: true, format, outfile },
      ...(format === 'esm' && { banner: { js } }),
    });
    expect(warnings).toEqual([]);
    await expectScenario(outfile, dirname(outfile));
  });

  test(`client-node 2 gives and takes a KubeConfig on Node ${NEWEST_NODE}`, async (context) => {
    const cwd = installed.withClientNode2;
    const PATH = await pathWithNode(NEWEST_NODE, context);
    expect(await readFile(join(cwd, 'node_modules/@kubernetes/client-node/package.json'), 'utf8')).toContain(
      '"version": "2.',
    );
    // client-node's own root types do not pass without skipLibCheck.
    const options = ['--module', 'nodenext', '--target', 'esnext', '--types', 'node', '--strict', '--skipLibCheck'];
    await run([tool('tsc'), ...options, 'client-node.mts'], { cwd });
    expect(await runOnCluster(['node', 'client-node.mjs'], cwd, { PATH })).toBe('default default\n');
  });
});

describe.concurrent('the package', () => {
  test.for(['import', 'require'])(
    "%s of the root loads no other entry point, nor any one's dependencies",
    async (how) => {
      const { stdout } = await run(['node', 'loaded.mjs', how, MANIFEST.name], { cwd: installed.fromTarball });
      const captured = (pattern: RegExp) =>
        [...new Set(Array.from(stdout.matchAll(pattern), ([, name]) => name))].sort();
      expect(captured(/node_modules\/([^/]+)/g)).toEqual(['eventemitter3', 'kube-informers', 'lru-cache']);
      expect(
        captured(/\/dist\/(?:esm|cjs)\/(cli|codegen|controller|manifests|metrics|operations|rxjs|testing)\//g),
      ).toEqual([]);
    },
  );

  test('publint has nothing to say', async () => {
    const { stdout } = await run([tool('publint'), 'run', installed.tarball, '--strict'], { cwd: workspace.dir });
    expect(stdout).toContain('All good!');
  });

  test('are-the-types-wrong has nothing to say', async () => {
    const { stdout } = await run([tool('attw'), installed.tarball, '--no-definitely-typed'], { cwd: workspace.dir });
    expect(stdout).toContain('No problems found');
  });

  test('holds only what users need, and the same from git', async () => {
    const [packed = [], built] = await Promise.all([installed.fromTarball, installed.fromGit].map(filesOfPackage));
    const isCode = (path: string) => /^dist\/(esm\/.*\.js|(esm|cjs)\/(?!cli\/|codegen\/).*\.(js|d\.ts))$/.test(path);
    expect(packed.filter((path) => !isCode(path))).toEqual([
      'LICENSE',
      'README.md',
      'dist/cjs/package.json',
      'package.json',
    ]);
    expect(built).toEqual(packed);
  });
});

async function filesOfPackage(project: string): Promise<string[]> {
  const paths = await readdir(join(project, 'node_modules', MANIFEST.name), { recursive: true, withFileTypes: true });
  return paths
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => relative(join(project, 'node_modules', MANIFEST.name), join(parentPath, name)))
    .filter((path) => !path.startsWith('node_modules'))
    .sort();
}
