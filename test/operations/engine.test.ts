import { CustomResourceDefinitions, SharedInformerFactory } from 'kube-informers';
import { operationCrds, OperationsEngine, outcomeOf } from 'kube-informers/operations';
import { startTestServer } from 'kube-informers/testing';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { configMap, eventually, GROUP, MODES, operation, recorder, setUp, step, watchOperation } from './fixture.js';

async function factory() {
  const server = await startTestServer();
  onTestFinished(() => server.close());
  return new SharedInformerFactory(await server.connect());
}

describe.each(MODES)('an engine %s', (mode) => {
  test('tells its listeners of each state of an Operation, and one that throws harms nothing', async () => {
    const world = await setUp(mode, { f: () => undefined });
    const states = [];
    world.engine.on('watchOperation', () => Promise.reject(new Error('careless')));
    world.engine.on('operation', (one, { isGone }) =>
      states.push(isGone ? 'gone' : (one.status?.conditions.find(({ type }) => type === 'Succeeded').reason ?? 'new')),
    );
    await world.watch({ successfulHistoryLimit: 0 });
    await world.configMaps.create(configMap('a'));
    await eventually(() => expect(states).toEqual(['new', 'PipelineRunning', 'PipelineSuccess', 'gone']));
    expect(world.errors[0]).toMatchObject({ code: 'CALLBACK_FAILED', message: expect.stringContaining('careless') });
  });

  test('leaves no watch and no timer behind', async () => {
    const r = recorder({ holding: true });
    const world = await setUp(mode, { f: r.f });
    await world.configMaps.create(configMap('a'));
    await world.watch();
    await world.apply(watchOperation({ name: 'broken', watch: { kind: 'Absent' } }));
    await eventually(() => expect([r.calls.length, world.warnings('EstablishWatched').length]).toEqual([1, 1]));
    await world.stop();
    await eventually(() => expect(world.server.openWatches).toBe(0));
    await Promise.all([world.cluster.close(), world.direct.close()]);
    await eventually(() => expect(world.clock.pendingTimers).toBe(0));
  });
});

test('an embedded WatchOperation takes its Operations with it, and aborts them', async () => {
  const r = recorder({ holding: true });
  const world = await setUp('embedded', { f: r.f });
  await world.configMaps.create(configMap('a'));
  await world.watch();
  await eventually(() => expect(r.calls).toHaveLength(1));
  world.engine.delete('WatchOperation', 'w');
  expect([world.engine.operations(), r.requests[0].signal.aborted]).toEqual([[], true]);
});

test('a problem that nobody hears is a process warning, and closing the cluster ends the run', async () => {
  const warn = vi.spyOn(process, 'emitWarning').mockImplementation(() => undefined);
  onTestFinished(() => warn.mockRestore());
  const informers = await factory();
  const engine = new OperationsEngine(informers, { functions: {}, manifests: [operation([], { name: 'empty' })] });
  const running = engine.run();
  await expect(engine.run()).rejects.toThrow('already running');
  await eventually(() =>
    expect(warn.mock.calls[0][0]).toBe('Operation empty: The manifest is invalid: spec.pipeline must not be empty'),
  );
  expect(engine.operations().map(outcomeOf)).toEqual([undefined]);
  await informers.cluster.close();
  await running;
});

test('stopping the factory ends the run', async () => {
  const informers = await factory();
  const engine = new OperationsEngine(informers, { functions: { f() {} }, manifests: [watchOperation()] });
  const running = engine.run();
  await eventually(() => expect(engine.watchOperations()[0].status.checkpoint).toBeDefined());
  informers.stop();
  await expect(running).resolves.toBeUndefined();
});

test('an engine with a group refuses CRDs that are missing or foreign, and has nothing to show until it runs', async () => {
  const informers = await factory();
  const engine = new OperationsEngine(informers, { functions: {}, group: GROUP });
  expect(() => engine.operations()).toThrow(expect.objectContaining({ code: 'NOT_SYNCED' }));
  expect(() => engine.apply(watchOperation())).toThrow('is for an embedded engine');
  await expect(engine.run()).rejects.toMatchObject({
    code: 'UNKNOWN_RESOURCE',
    message: expect.stringContaining(`operations crds --group ${GROUP}`),
  });

  for (const crd of operationCrds(GROUP)) {
    await informers.cluster.api(CustomResourceDefinitions).create({ ...crd, metadata: { name: crd.metadata.name } });
  }
  await expect(engine.run()).rejects.toMatchObject({
    code: 'INVALID_CONFIG',
    message: expect.stringContaining('Crossplane'),
  });
});

test.each([
  [{}, 'functions must be an object'],
  [{ functions: { f: 'text' } }, 'The function "f" must be a function'],
  [{ functions: {}, group: 'nodot' }, 'group must be a lower-case DNS name'],
  [{ functions: {}, group: GROUP, manifests: [] }, 'group or manifests, not both'],
  [{ functions: {}, manifests: [watchOperation(), watchOperation()] }, 'has the WatchOperation "w" twice'],
  [{ functions: {}, concurrency: 0 }, 'concurrency must be'],
  [{ functions: {}, manifests: [configMap('a')] }, 'kind must be one of WatchOperation, Operation'],
  [
    { functions: {}, manifests: [{ ...operation([step('f')]), apiVersion: `${GROUP}/v2` }] },
    'apiVersion must be GROUP/v1alpha1',
  ],
  [{ functions: {}, manifests: [{ ...operation([step('f')]), metadata: undefined }] }, 'metadata.name must be'],
])('the options %j are refused', async (options, message) => {
  const informers = await factory();
  expect(() => new OperationsEngine(informers, options)).toThrow(message);
});
