import { cp, readFile, readdir, stat, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join, relative } from 'node:path';
import { build } from 'esbuild';
import { startTestServer, type TestTls } from 'kube-informers/testing';
import { afterAll, beforeAll, describe, expect, test, vi, type TestContext } from 'vitest';
import { expectDeployExample } from '../examples/deploy.js';
import { install, NoBinariesError } from '../support/binaries.js';
import { startControlPlane, type ControlPlane } from '../support/control-plane.js';
import { Workspace } from '../support/workspace.js';
import { installEverywhere, OLDEST_TYPESCRIPT, run, tool } from './install.js';
import { ENTRY_POINTS, MANIFEST, shippedFiles } from './checkout.js';
import expected from './project/expected.json' with { type: 'json' };

vi.setConfig({ testTimeout: 300_000, hookTimeout: 900_000, maxConcurrency: 2 });

const NEWEST_NODE = '24';
/** Checks the types of every package, but not TypeScript's own, which only takes time. */
const checkLibraries = { skipLibCheck: false, skipDefaultLibCheck: true };
/** What `mixed.mjs` prints when no export differs between `import` and `require`. */
const ONE_COPY = 'differ: none\n';
/** Any ESM bundle that holds CommonJS dependencies needs this. */
const REQUIRE_BANNER = {
  js: "import { createRequire } from 'node:module'; const require = createRequire(import.meta.url);",
};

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
  { title: 'this Node', node: undefined },
  { title: `Node ${NEWEST_NODE}`, node: NEWEST_NODE },
] as const)('on $title', ({ node }) => {
  const envOf = async (context: TestContext) => (node ? { PATH: await pathWithNode(node, context) } : {});

  test.for(['main.mjs', 'main.cjs'])('%s uses every entry point', async (file, context) => {
    await expectScenario(file, installed.project, await envOf(context));
  });

  test('import and require give the same copy of everything', async (context) => {
    const { stdout } = await run(['node', 'mixed.mjs'], { cwd: installed.project, env: await envOf(context) });
    expect(stdout).toBe(ONE_COPY);
  });

  test('the command runs', async (context) => {
    const env = await envOf(context);
    const command = (...args: string[]) =>
      runOnCluster(['node_modules/.bin/kube-informers', ...args], installed.project, env);
    expect(await command('--version')).toBe(`${MANIFEST.version}\n`);
    expect(await command('wait', 'namespace/default')).toContain('default');
  });
});

describe.concurrent('an informer and a wait run on a real server', () => {
  let controlPlane: ControlPlane | undefined;
  beforeAll(async () => {
    controlPlane = await startControlPlane().catch((error: unknown) =>
      error instanceof NoBinariesError && process.env.CI !== 'true' ? undefined : Promise.reject(error),
    );
  });
  afterAll(() => controlPlane?.stop());

  function runUnder(name: string, args: string[], { skip }: TestContext) {
    if (!controlPlane) return skip('needs a real control plane');
    // Deno and Bun would otherwise look for updates, report crashes, and write to the home folder.
    const quiet = { DENO_NO_UPDATE_CHECK: '1', DO_NOT_TRACK: '1', XDG_CACHE_HOME: workspace.dir };
    const env = { ...quiet, KUBECONFIG: controlPlane.kubeConfig };
    return run([installed.runtime(name), ...args], { cwd: installed.project, env });
  }

  test('under Jest 29, with no set-up file', async (context) => {
    // Jest 29 does not look for .cjs by itself. The other file uses every entry point on the embedded server.
    const args = ['--cacheDirectory', join(workspace.dir, 'jest-29'), '--runInBand', '--testMatch', '**/*.spec.cjs'];
    expect((await runUnder('jest', args, context)).stderr).toMatch(/Tests: +2 passed, 2 total/);
  });

  test.for([
    ['deno', 'run', '--allow-all'],
    ['bun', 'run'],
  ])('under %s', async ([name, ...args], context) => {
    const output = await runUnder(name, [...args, 'runtime.mjs', name], context);
    expect(output).toEqual({ stdout: 'off on on live\n', stderr: '' });
    expect((await runUnder(name, [...args, 'mixed.mjs'], context)).stdout).toBe(ONE_COPY);
  });
});

describe.concurrent("a user's tools", () => {
  test('the deploy example works on a real control plane, and fails early for a wrong image', async ({ skip }) => {
    await expectDeployExample(installed.project).catch((error: unknown) => {
      if (error instanceof NoBinariesError && process.env.CI !== 'true') skip('Kubernetes cannot be installed');
      throw error;
    });
  });

  /** Compiles the type tests and an import of each entry point, as each of `types` of module, in a new folder. */
  async function expectTypesToPass(tsc: string, cwd: string, types: readonly string[], options: object) {
    for (const type of types) {
      await cp(join(cwd, '../types'), join(cwd, type), { recursive: true });
      await writeFile(join(cwd, type, 'package.json'), JSON.stringify({ type }));
      const imports = ENTRY_POINTS.map(({ specifier }, index) => `export * as entry${index} from '${specifier}';`);
      await writeFile(join(cwd, type, 'all.ts'), imports.join('\n'));
    }
    const compilerOptions = { ...options, target: 'es2022', types: ['node'], strict: true };
    await writeFile(join(cwd, 'tsconfig.json'), JSON.stringify({ compilerOptions }));
    // Declarations too: a library of the user's must be able to name whatever it infers from this one.
    expect(await run([tsc, '--declaration', '--noEmit'], { cwd })).toEqual({ stdout: '', stderr: '' });
  }

  test('TypeScript passes the type tests with skipLibCheck off: nodenext, as ESM and CommonJS', async () => {
    const options = { module: 'nodenext', ...checkLibraries };
    await expectTypesToPass(tool('tsc'), join(installed.project, 'nodenext'), ['module', 'commonjs'], options);
  });

  test('TypeScript passes the type tests with skipLibCheck off: a bundler, and client-node 2', async () => {
    const options = { module: 'preserve', exactOptionalPropertyTypes: true, ...checkLibraries };
    await expectTypesToPass(tool('tsc'), join(installed.withClientNode2, 'bundler'), ['module'], options);
  });

  test(`TypeScript ${OLDEST_TYPESCRIPT} passes the type tests`, async () => {
    // Node's own types need skipLibCheck under a compiler that old.
    const options = { module: 'nodenext', skipLibCheck: true };
    await expectTypesToPass(installed.runtime('tsc'), join(installed.project, 'oldest'), ['commonjs'], options);
  });

  test('Jest needs no configuration', async () => {
    const cwd = installed.project;
    const { stderr } = await run([tool('jest'), '--cacheDirectory', join(workspace.dir, 'jest'), 'jest.spec'], { cwd });
    expect(stderr).toMatch(/Tests: +1 passed, 1 total/);
  });

  test.for(['cjs', 'esm'] as const)("esbuild's %s bundle runs without node_modules", async (format) => {
    const outfile = join(workspace.dir, 'bundles', format === 'esm' ? 'main.mjs' : 'main.cjs');
    const { warnings } = await build({
      entryPoints: [join(installed.project, 'main.mjs')],
      ...{ bundle: true, platform: 'node', minify: true, format, outfile },
      ...(format === 'esm' && { banner: REQUIRE_BANNER }),
    });
    expect(warnings).toEqual([]);
    await expectScenario(outfile, dirname(outfile));
  });

  test("a wait script's bundle is under 1.5 MB without client-node, and says so if it needs that", async () => {
    const outfile = join(workspace.dir, 'bundles', 'wait.mjs');
    await build({
      entryPoints: [join(installed.project, 'wait.mjs')],
      ...{ bundle: true, platform: 'node', format: 'esm', banner: REQUIRE_BANNER, outfile },
      external: ['@kubernetes/client-node'],
    });
    expect((await stat(outfile)).size).toBeLessThan(1_500_000);
    expect(await runOnCluster(['node', outfile], dirname(outfile))).toBe('default\n');

    const KUBECONFIG = join(workspace.dir, 'auth-provider.json');
    const config = {
      'current-context': 'a',
      contexts: [{ name: 'a', context: { cluster: 'a', user: 'a' } }],
      clusters: [{ name: 'a', cluster: { server: 'https://127.0.0.1:1' } }],
      users: [{ name: 'a', user: { 'auth-provider': { name: 'oidc' } } }],
    };
    await writeFile(KUBECONFIG, JSON.stringify(config));
    await expect(run(['node', outfile], { cwd: dirname(outfile), env: { KUBECONFIG } })).rejects.toThrow(
      /KubeError: .*need @kubernetes\/client-node.*If your bundle leaves it out/,
    );
  });

  test('without the gRPC packages, a program and its bundle run, and grpcFunction says what to install', async () => {
    const [cwd, outfile] = [installed.withClientNode2, join(workspace.dir, 'bundles', 'grpc.cjs')];
    const external = ['@kubernetes/client-node'];
    await build({ entryPoints: [join(cwd, 'grpc.mjs')], bundle: true, platform: 'node', outfile, external });
    for (const file of ['grpc.mjs', outfile]) {
      const { stdout } = await run(['node', file], { cwd });
      expect(stdout).toMatch(/^INVALID_CONFIG .*npm install @grpc\/grpc-js protobufjs$/m);
    }
  });

  test.for([1, 2])(
    'client-node %i is there once, and its Watch and Log take our KubeConfig',
    async (major, context) => {
      const cwd = major === 1 ? installed.project : installed.withClientNode2;
      const { stdout } = await run(['npm', 'query', '#@kubernetes/client-node'], { cwd });
      expect(JSON.parse(stdout)).toMatchObject([{ version: expect.stringMatching(`^${major}\\.`) }]);
      // client-node's own root types do not pass without skipLibCheck.
      const options = ['--module', 'nodenext', '--target', 'esnext', '--types', 'node', '--strict', '--skipLibCheck'];
      await run([tool('tsc'), ...options, 'client-node.mts'], { cwd });
      const PATH = await pathWithNode(NEWEST_NODE, context);
      expect(await runOnCluster(['node', 'client-node.mjs'], cwd, { PATH })).toBe('default default default\n');
    },
  );

  test('on Node 20, which client-node 2 does not run on, a wait works all the same', async ({ skip }) => {
    if (!process.version.startsWith('v20.')) skip('needs Node 20');
    const cwd = installed.withClientNode2;
    expect(await runOnCluster(['node', 'wait.mjs'], cwd)).toBe('default\n');
    await expect(runOnCluster(['node', 'main.mjs'], cwd)).rejects.toThrow(/npm install @kubernetes\/client-node@1/);
  });
});

describe.concurrent('the package', () => {
  test.for(['import', 'require'])(
    "%s of the root loads no other entry point, nor any one's dependencies",
    async (how) => {
      const others = ENTRY_POINTS.map(({ specifier }) => specifier.split('/')[1]).filter(Boolean);
      const root = await loadedBy(how, MANIFEST.name);
      expect(root.packages).toEqual(['eventemitter3', 'kube-informers', 'lru-cache']);
      expect(root.folders.filter((folder) => [...others, 'cli'].includes(folder))).toEqual([]);
      expect(root.folders).toContain('caches');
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

  test('holds only its code, docs and examples', async () => {
    const isCode = (path: string) => /^dist\/(.*\.cjs|types\/(?!cli\/).*\.d\.ts)$/.test(path);
    const rest = (await filesOfPackage(installed.project)).filter((path) => !isCode(path));
    expect(rest).toEqual([...shippedFiles(), 'dist/types/package.json'].sort());
    expect(rest).toContain('docs/waits.md');
  });
});

/** The packages that loading a specifier brings in, and the folders of `src/` whose code is among it. */
async function loadedBy(how: string, specifier: string) {
  const { stdout } = await run(['node', 'loaded.mjs', how, specifier], { cwd: installed.project });
  const captured = (text: string, pattern: RegExp) =>
    [...new Set(Array.from(text.matchAll(pattern), ([, name]) => name))].sort();
  // The modules are joined into chunks, in which a comment names the source of each part.
  const chunks = stdout.split('\n').filter((url) => url.includes(`/${MANIFEST.name}/dist/`));
  const code = await Promise.all(chunks.map((url) => readFile(new URL(url), 'utf8')));
  return {
    packages: captured(stdout, /node_modules\/([^/]+)/g),
    folders: captured(code.join('\n'), /^\/\/ src\/([\w-]+)\//gm),
  };
}

async function filesOfPackage(project: string): Promise<string[]> {
  const paths = await readdir(join(project, 'node_modules', MANIFEST.name), { recursive: true, withFileTypes: true });
  return paths
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => relative(join(project, 'node_modules', MANIFEST.name), join(parentPath, name)))
    .filter((path) => !path.startsWith('node_modules'))
    .sort();
}
