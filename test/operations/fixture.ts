import { ConfigMaps, Events, CustomResourceDefinitions, SharedInformerFactory } from 'kube-informers';
import { findCondition } from 'kube-informers/controller';
import { operationCrds, operationResources, OperationsEngine, outcomeOf } from 'kube-informers/operations';
import { ManualClock, startTestServer } from 'kube-informers/testing';
import { expect, onTestFinished, vi } from 'vitest';

export const GROUP = 'ops.example.com';
export const { WatchOperations, Operations } = operationResources(GROUP);
export const HOLD = `hold-deletion.${GROUP}/w`;
/** The two ways to run the engine. What does not depend on a server's own rules is tested in both. */
export const MODES = ['embedded', 'in the cluster'];

export const step = (name, more = {}) => ({ step: name, functionRef: { name }, ...more });
export const configMap = (name, data = {}, metadata = {}) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name, namespace: 'default', ...metadata },
  data,
});

/** A WatchOperation on ConfigMaps that calls the function `f`, and keeps a long history. */
export function watchOperation(options = {}) {
  const { name = 'w', group = GROUP, annotations, watch, pipeline = [step('f')], retryLimit, ...spec } = options;
  return {
    apiVersion: `${group}/v1alpha1`,
    kind: 'WatchOperation',
    metadata: { name, annotations },
    spec: {
      watch: { apiVersion: 'v1', kind: 'ConfigMap', ...watch },
      successfulHistoryLimit: 100,
      operationTemplate: { spec: { pipeline, retryLimit } },
      ...spec,
    },
  };
}

export const operation = (pipeline, { name = 'once', group = GROUP, ...spec } = {}) => ({
  apiVersion: `${group}/v1alpha1`,
  kind: 'Operation',
  metadata: { name },
  spec: { pipeline, ...spec },
});

/** An object's conditions as `{ Synced: 'True ReconcileSuccess' }`. */
export const conditionsOf = (object) =>
  Object.fromEntries(
    (object?.status?.conditions ?? []).map(({ type, status, reason }) => [type, `${status} ${reason}`]),
  );

/** A function that notes its calls as `Added a`. While `holding`, each waits until it is let go. */
export function recorder({ holding = false, respond = () => undefined } = {}) {
  const waiting = [];
  const self = {
    holding,
    calls: [],
    requests: [],
    async f(request) {
      self.calls.push(`${request.event} ${request.watched?.metadata.name}`);
      self.requests.push(request);
      if (self.holding) await new Promise((resolve) => waiting.push(resolve));
      return respond(request);
    },
    letGo({ all = true } = {}) {
      if (all) self.holding = false;
      for (const resolve of waiting.splice(0, all ? Infinity : 1)) resolve();
    },
  };
  return self;
}

/** Retries an assertion until it holds. The clock stands still. */
export const eventually = (assertion) => vi.waitFor(assertion, { timeout: 20_000, interval: 5 });

/** A test server on a manual clock, and a running engine. */
export async function setUp(mode, functions, { resources, ...options } = {}) {
  const clock = new ManualClock();
  const server = await startTestServer({ clock, namespaces: ['other'], resources });
  const { direct } = server;
  const cluster = await server.connect();
  const isEmbedded = mode === 'embedded';
  if (!isEmbedded) for (const crd of operationCrds(GROUP)) await direct.api(CustomResourceDefinitions).create(crd);
  const apiOf = (kind) => direct.api(kind === 'Operation' ? Operations : WatchOperations);

  let lifetime, running;
  const world = {
    clock,
    server,
    cluster,
    direct,
    configMaps: direct.api(ConfigMaps),
    events: [],
    errors: [],
    engine: undefined,

    /** Starts the engine. In the cluster it is a new one, as after a restart of the process. */
    async start(withFunctions = functions) {
      if (!world.engine || !isEmbedded) {
        const all = { ...options, functions: withFunctions, group: isEmbedded ? undefined : GROUP };
        world.engine = new OperationsEngine(new SharedInformerFactory(cluster), all)
          .on('event', (event) => world.events.push(event))
          .on('error', (error) => world.errors.push(error));
      }
      lifetime = new AbortController();
      running = world.engine.run({ signal: lifetime.signal });
      await eventually(() => world.engine.operations());
    },
    async stop() {
      lifetime.abort();
      await running;
    },
    async apply(manifest) {
      if (isEmbedded) return world.engine.apply(manifest);
      const written = await apiOf(manifest.kind).apply(manifest, { force: true });
      if (lifetime.signal.aborted || manifest.kind === 'Operation') return;
      await eventually(() =>
        expect(world.owner(manifest.metadata.name)?.metadata.generation).toBe(written.metadata.generation),
      );
    },
    delete: async (kind, name) => (isEmbedded ? world.engine.delete(kind, name) : apiOf(kind).delete(name)),

    /** Applies a WatchOperation, and waits until it is watching. */
    async watch(manifestOptions = {}) {
      await world.apply(watchOperation(manifestOptions));
      await world.watching(manifestOptions.name);
    },
    async watching(name = 'w') {
      await world.inTime(() => {
        const owner = world.owner(name);
        expect(findCondition(owner, 'Watching')).toMatchObject({
          status: 'True',
          observedGeneration: owner.metadata.generation,
        });
      });
    },
    /** Applies an Operation, and resolves to it when it has finished. */
    async run(pipeline, spec = {}) {
      await world.apply(operation(pipeline, { retryLimit: 1, ...spec }));
      return eventually(() => {
        const found = world.operation(spec.name);
        expect(found && outcomeOf(found)).toBeDefined();
        return found;
      });
    },

    owner: (name = 'w') => world.engine.watchOperations().find(({ metadata }) => metadata.name === name),
    operation: (name = 'once') => world.engine.operations().find(({ metadata }) => metadata.name === name),
    outcomes: () =>
      world.engine
        .operations()
        .map((one) => `${one.spec.trigger?.name} ${outcomeOf(one)}`)
        .sort(),
    warnings: (reason) =>
      world.events.filter((event) => event.type === 'Warning' && event.reason === reason).map(({ message }) => message),
    storedEvents: async () => (await direct.api(Events).list()).items,
    finalizersOf: async (name, namespace = 'default') =>
      (await world.configMaps.get(name, { namespace })).metadata.finalizers ?? [],
    touch: (name, value = 'new') => world.configMaps.patch(name, { data: { value } }),
    label: (name, labels) => world.configMaps.patch(name, { metadata: { labels } }),

    /** Retries an assertion until it holds, while time passes. */
    inTime: (assertion, stepMs = 250) =>
      eventually(async () => {
        try {
          return await assertion();
        } catch (error) {
          await clock.advance(stepMs);
          throw error;
        }
      }),
    /** Resolves when all that has happened so far has had its Operation, and those have finished. */
    async quiet(name = 'w') {
      for (let requests; requests !== server.requests().length;) {
        requests = server.requests().length;
        await clock.advance(0);
        await eventually(() => {
          expect(world.owner(name).status).toMatchObject({ queuedChanges: 0, runningOperationRefs: [] });
          expect(world.engine.operations().filter((one) => !outcomeOf(one))).toEqual([]);
        });
      }
    },
  };
  onTestFinished(async () => {
    await world.stop();
    await server.close();
  });
  await world.start();
  return world;
}
