/* eslint-disable @typescript-eslint/no-require-imports -- this is how a CommonJS project loads the package */
const root = require('kube-informers');
const runtime = require('./runtime.cjs');

test('runs an informer and a wait', async () => {
  expect(await runtime(root, 'jest')).toBe('off on on live');
}, 120_000);
