import { promisify } from 'node:util';
import * as sdk from '@crossplane-org/function-sdk-typescript';
import * as grpc from '@grpc/grpc-js';
import fc from 'fast-check';
import { Secrets } from 'kube-informers';
import { grpcFunction, outcomeOf } from 'kube-informers/operations';
import { describe, expect, onTestFinished, test } from 'vitest';
import { folderWith } from '../cli/command.js';
import { createAuthority } from '../connection/pki.js';
import { configMap, eventually, setUp, step } from './fixture.js';

async function listen(server, credentials = grpc.ServerCredentials.createInsecure()) {
  onTestFinished(() => server.forceShutdown());
  return `127.0.0.1:${await promisify(server.bindAsync.bind(server))('127.0.0.1:0', credentials)}`;
}

/** Serves a function with Crossplane's SDK. */
const serve = (handle, credentials) =>
  listen(
    sdk.newGrpcServer(new sdk.FunctionRunner({ RunFunction: async (request) => handle(request) }), {
      debug() {},
      error() {},
    }),
    credentials,
  );

const request = (fields = {}) => ({
  required: {},
  schemas: {},
  desired: {},
  context: {},
  credentials: {},
  signal: new AbortController().signal,
  ...fields,
});

test("a function of Crossplane's SDK gets all of a request, and all of its response counts", async () => {
  const requests = [];
  const address = await serve((given) => {
    requests.push(given);
    const response = sdk.to(given);
    sdk.requireResource(response, 'peers', {
      apiVersion: 'v1',
      kind: 'ConfigMap',
      namespace: 'other',
      matchLabels: { labels: { x: 'y' } },
    });
    response.requirements.extraResources = { legacy: { apiVersion: 'v1', kind: 'Namespace', matchName: 'other' } };
    sdk.requireSchema(response, 'schema', 'example.com/v1', 'Absent');
    sdk.setDesiredResources(response, { made: configMap('made', { by: 'sdk' }, { namespace: 'other' }) });
    sdk.setContextKey(response, 'from', 'sdk');
    sdk.normal(response, 'fine');
    sdk.warning(response, 'careful');
    return sdk.setOutput(response, { nested: [1.5, null, { ok: true }] });
  });
  const world = await setUp('embedded', {
    before: () => ({ context: { earlier: 1 }, desired: { kept: configMap('kept', {}, { namespace: 'other' }) } }),
    remote: grpcFunction({ address, insecure: true }),
    after: ({ context }) => ({ output: context }),
  });
  await world.direct.api(Secrets).create({ metadata: { name: 's' }, data: { key: '/wAB' } });
  const peer = await world.configMaps.create(configMap('peer', {}, { namespace: 'other', labels: { x: 'y' } }));
  const watched = await world.configMaps.create(configMap('a', { value: 'ü' }));
  const input = { apiVersion: 'example.com/v1', kind: 'Input', limit: 3 };
  const credentials = [{ name: 'api', source: 'Secret', secretRef: { namespace: 'default', name: 's' } }];
  await world.watch({
    watch: { namespace: 'default' },
    pipeline: [step('before'), step('remote', { input, credentials }), step('after')],
  });
  await eventually(() => expect(world.engine.operations().map(outcomeOf)).toEqual(['succeeded']));

  const [first, second] = requests;
  expect(requests).toHaveLength(2);
  expect(sdk.getWatchedResource(first)).toEqual(watched);
  expect(sdk.getInput(first)).toEqual(input);
  expect([...sdk.getCredentials(first, 'api').credentialData.data.key]).toEqual([255, 0, 1]);
  expect(sdk.hasCapability(first, sdk.Capability.CAPABILITY_REQUIRED_SCHEMAS)).toBe(true);
  expect(first.meta.tag).not.toBe(second.meta.tag);
  expect(sdk.getRequiredResource(second, 'peers')[0].map(({ resource }) => resource)).toEqual([peer]);
  expect(second.extraResources.legacy.items[0].resource.metadata.name).toBe('other');
  expect(sdk.getRequiredSchema(second, 'schema')).toEqual([undefined, true]);

  const { status } = world.engine.operations()[0];
  expect(status.pipeline.map(({ output }) => output)).toEqual([
    { nested: [1.5, null, { ok: true }] },
    { earlier: 1, from: 'sdk' },
  ]);
  expect(status.appliedResourceRefs.map(({ name }) => name)).toEqual(['kept', 'made']);
  expect(world.events.map(({ type, message }) => `${type} ${message}`)).toEqual([
    'Normal Step "remote": fine',
    'Warning Step "remote": careful',
  ]);
});

test('any JSON goes to the SDK and comes back the same', async () => {
  const echo = grpcFunction({ address: await serve((given) => sdk.to(given)), insecure: true });
  const values = fc.sample(fc.jsonValue({ maxDepth: 4 }), { seed: 1, numRuns: 300 });
  // The SDK's own decoder loses this key.
  const context = { values: JSON.parse(JSON.stringify(values).replaceAll('__proto__', 'proto')) };
  expect((await echo(request({ context }))).context).toEqual(context);
});

test('what it leaves out is gone, and a fatal result is one', async () => {
  const address = await serve(() => sdk.fatal(sdk.RunFunctionResponse.fromPartial({}), 'no'));
  const response = await grpcFunction({ address, insecure: true })(
    request({ context: { a: 1 }, desired: { a: configMap('a') } }),
  );
  expect(response).toMatchObject({ results: [{ severity: 'fatal', message: 'no' }] });
  expect([response.context, response.desired]).toEqual([{}, {}]);
});

test('a function that serves only v1beta1 is called there', async () => {
  const { runFunction } = sdk.FunctionRunnerServiceService;
  const server = new grpc.Server();
  server.addService(
    { runFunction: { ...runFunction, path: runFunction.path.replace('.v1.', '.v1beta1.') } },
    { runFunction: (call, done) => done(null, sdk.setOutput(sdk.to(call.request), { old: true })) },
  );
  expect((await grpcFunction({ address: await listen(server), insecure: true })(request())).output).toEqual({
    old: true,
  });
});

test('an abort cancels the call on the server', async () => {
  const lifetime = new AbortController();
  const server = new grpc.Server();
  let isCancelled = false;
  server.addService(sdk.FunctionRunnerServiceService, {
    runFunction(call) {
      call.on('cancelled', () => (isCancelled = true));
      lifetime.abort('replaced');
    },
  });
  const call = grpcFunction({ address: await listen(server), insecure: true });
  await expect(call(request({ signal: lifetime.signal }))).rejects.toBe('replaced');
  await eventually(() => expect(isCancelled).toBe(true));
});

describe('mutual TLS', async () => {
  const [authority, stranger] = [await createAuthority('ours'), await createAuthority('theirs')];
  const { cert, key } = await authority.server(['function.test']);
  const folderOf = (ca, pair) => folderWith({ 'ca.crt': ca.cert, 'tls.crt': pair.cert, 'tls.key': pair.key });
  const call = async (tlsCertsDir, options = {}) => {
    // The SDK's own credentials do not insist on a client certificate.
    const demanding = grpc.ServerCredentials.createSsl(
      Buffer.from(authority.cert),
      [{ private_key: Buffer.from(key), cert_chain: Buffer.from(cert) }],
      true,
    );
    const address = await serve((given) => sdk.setOutput(sdk.to(given), { ok: true }), demanding);
    return grpcFunction({ address, tlsCertsDir, serverName: 'function.test', ...options })(request());
  };

  test('succeeds where each side trusts the other', async () => {
    expect((await call(folderOf(authority, await authority.client('CN=engine')))).output).toEqual({ ok: true });
  });

  test.each([
    ['the server', stranger, authority, 'function.test'],
    ['the client', authority, stranger, 'function.test'],
    ["the server's name", authority, authority, 'other.test'],
  ])('fails where %s is not trusted', async (_, trusted, signer, serverName) => {
    const failure = call(folderOf(trusted, await signer.client('CN=engine')), { serverName, connectTimeoutMs: 200 });
    await expect(failure).rejects.toMatchObject({
      code: 'FUNCTION_FAILED',
      message: expect.stringContaining('Cannot call 127.0.0.1:'),
    });
  });

  test('names a file that is missing', async () => {
    const folder = folderWith({ 'ca.crt': authority.cert, 'tls.crt': cert });
    await expect(call(folder)).rejects.toMatchObject({
      code: 'CREDENTIALS',
      message: expect.stringContaining('tls.key'),
    });
  });
});

test.each([
  [{ address: 'a:1' }, 'either tlsCertsDir or insecure'],
  [{ address: 'a:1', insecure: true, tlsCertsDir: '/tls' }, 'not both'],
  [{ address: 'a:1', tlsCertsDir: '' }, 'tlsCertsDir must be'],
  [{ insecure: true }, 'address must be'],
])('grpcFunction(%j) is refused', (options, message) => {
  expect(() => grpcFunction(options)).toThrow(message);
});
