import { fileURLToPath } from 'node:url';
import { defineConfig, type Plugin } from 'vitest/config';

const src = fileURLToPath(new URL('src', import.meta.url));
const REAL = 'test/**/*.real.test.ts';
/** These need a kubelet, and run only under `npm run test:node`. */
const NODE = 'test/**/*.node.test.ts';
/** `npm run test:quick` has a minute. It covers the caches, waits and controllers, without their longest files. */
const QUICK = {
  include: [
    'test/{cluster,compose,controller,informer,readiness,reflector,store,wait,watch-stream,webhooks}/*.test.ts',
  ],
  exclude: [REAL, '**/{backoff,cluster-set,guide,lifecycle,model,recorded}.test.ts'],
  // Loading the library anew for each file would take half of the time.
  isolate: false,
};
/** Each file starts an emulated machine, which takes a core. Its tests wait in line for room on it. */
const ON_NODE = {
  name: 'node',
  include: [NODE],
  fileParallelism: false,
  testTimeout: 900_000,
  hookTimeout: 600_000,
};

// Go collects garbage less often, which takes 30% off the work of starting a kube-apiserver.
process.env.GOGC ??= '400';

/** Where the global setup found no server, a real-server file cannot even be imported, so a skip stands in for it. */
const skipWithoutServer: Plugin = {
  name: 'skip-without-server',
  enforce: 'pre',
  load: (id) =>
    process.env.KUBE_INFORMERS_SKIP_REAL && id.endsWith('.real.test.ts')
      ? "import { test } from 'vitest'; test.skip('needs a real control plane');"
      : undefined,
};

export default defineConfig(({ mode }) => ({
  resolve: {
    alias: [
      { find: /^kube-informers$/, replacement: `${src}/index.ts` },
      { find: /^kube-informers\/(\w+)$/, replacement: `${src}/$1/index.ts` },
    ],
  },
  test: {
    // Many tests wait for a server, so even two cores have room for three at a time.
    maxWorkers: 3,
    // These limits only end a test that hangs, so they leave room for a loaded machine.
    testTimeout: 60_000,
    hookTimeout: 60_000,
    expect: { poll: { timeout: 30_000 } },
    projects: [
      {
        extends: true,
        test: { name: 'unit', include: ['test/**/*.test.ts'], exclude: [REAL, NODE], ...(mode === 'quick' && QUICK) },
      },
      {
        extends: true,
        plugins: [skipWithoutServer],
        test: {
          name: 'real',
          include: [REAL],
          globalSetup: 'test/support/global-setup.ts',
          testTimeout: 180_000,
          hookTimeout: 180_000,
        },
      },
      ...(mode === 'node' ? [{ extends: true as const, test: ON_NODE }] : []),
    ],
  },
}));
