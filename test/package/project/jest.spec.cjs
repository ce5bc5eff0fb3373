/* eslint-disable @typescript-eslint/no-require-imports -- this is how a CommonJS project loads the package */
const entryPoints = require('./entry-points.cjs');
const scenario = require('./scenario.cjs');

test('runs on the embedded server', async () => {
  const server = await entryPoints.testing.startTestServer();
  try {
    expect(await scenario(entryPoints, { kubeConfig: server.kubeConfig })).toEqual(require('./expected.json'));
  } finally {
    await server.close();
  }
}, 60_000);
