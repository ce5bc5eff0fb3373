/* eslint-disable @typescript-eslint/no-require-imports -- this is how a CommonJS project loads the package */
const entryPoints = require('./entry-points.cjs');
const scenario = require('./scenario.cjs');

/** A program that forgets its write if it crashes while it sleeps. */
async function exploreForgetful({ root: { ConfigMaps }, testing: { explore } }) {
  const { findings } = await explore({
    faults: ['crash-after'],
    async program({ cluster }) {
      const configMaps = cluster.api(ConfigMaps);
      if ((await configMaps.list()).items.length > 0) return;
      await configMaps.create({ metadata: { name: 'first' }, data: { at: new Date().toISOString() } });
      await new Promise((resolve) => setTimeout(resolve, 60_000));
      await configMaps.create({ metadata: { name: 'second' } });
    },
    steps: [({ cluster }) => cluster.api(ConfigMaps).list()],
  });
  return findings.map(({ message }) => message.split('\n')[0]);
}

test('runs on the embedded server', async () => {
  expect(await exploreForgetful(entryPoints)).toEqual([
    'After a crash following `create configmaps/first` at the start, ConfigMap `second` is never created',
  ]);
  const server = await entryPoints.testing.startTestServer();
  try {
    expect(await scenario(entryPoints, { kubeConfig: server.kubeConfig })).toEqual(require('./expected.json'));
  } finally {
    await server.close();
  }
}, 60_000);
