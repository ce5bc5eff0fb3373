import { createHash } from 'node:crypto';
import { CustomResourceDefinitions, Deployments, Namespaces, Secrets } from 'kube-informers';
import { describe, expect, test } from 'vitest';
import { conditionsOf, configMap, eventually, MODES, recorder, setUp, step, watchOperation } from './fixture.js';

const WATCHED = 'ops.crossplane.io/watched-resource';
const selected = { labels: { watch: 'yes' } };
const bySelector = { matchLabels: selected.labels };

describe.each(MODES)('a WatchOperation %s', (mode) => {
  test('runs for what exists and for each change, and gives every step the object as it is then', async () => {
    const r = recorder();
    const world = await setUp(mode, { f: r.f });
    await world.configMaps.create(configMap('a', { value: 'old' }, selected));
    await world.configMaps.create(configMap('unlabelled'));
    await world.configMaps.create(configMap('elsewhere', {}, { ...selected, namespace: 'other' }));
    await world.watch({
      watch: { ...bySelector, namespace: 'default' },
      pipeline: [step('f'), { ...step('f'), step: 'again' }],
    });
    await world.quiet();
    expect(world.owner().status).toMatchObject({ watchingResources: 1, lastScheduleTime: '2030-01-01T00:00:00Z' });
    await world.clock.advance(60_000);
    const changed = await world.touch('a');
    await world.quiet();

    expect(r.calls).toEqual(['Added a', 'Added a', 'Modified a', 'Modified a']);
    expect(r.requests[3]).toMatchObject({ watched: changed, required: { [WATCHED]: [changed] } });
    expect(conditionsOf(world.owner())).toEqual({ Synced: 'True ReconcileSuccess', Watching: 'True WatchActive' });
    expect(world.owner().status.lastSuccessfulTime).toMatch(/^2030-01-01T00:01:0/);
    expect(world.errors).toEqual([]);
  });

  test('names, labels and annotates its Operations as Crossplane does', async () => {
    const world = await setUp(mode, { f: () => undefined });
    const { uid, resourceVersion } = (await world.configMaps.create(configMap('a'))).metadata;
    const metadata = { labels: { team: 'x' }, annotations: { note: 'y' } };
    await world.watch({ operationTemplate: { metadata, spec: { pipeline: [step('f')] } } });
    await world.quiet();

    const hash = createHash('sha256').update(`/v1, Kind=ConfigMap/default/a/${uid}/${resourceVersion}`).digest('hex');
    const [created] = world.engine.operations();
    expect(created.metadata).toMatchObject({
      name: `w-${hash.slice(0, 7)}`,
      labels: { team: 'x', 'ops.crossplane.io/watchoperation': 'w' },
      ownerReferences: [{ kind: 'WatchOperation', uid: world.owner().metadata.uid, controller: true }],
    });
    expect(created.metadata.annotations).toEqual({
      note: 'y',
      [`${WATCHED}-apiversion`]: 'v1',
      [`${WATCHED}-kind`]: 'ConfigMap',
      [`${WATCHED}-name`]: 'a',
      [`${WATCHED}-namespace`]: 'default',
      [`${WATCHED}-resourceversion`]: resourceVersion,
    });
    expect(created.spec.pipeline[0].requirements.requiredResources).toEqual([
      { requirementName: WATCHED, apiVersion: 'v1', kind: 'ConfigMap', namespace: 'default', name: 'a' },
    ]);
  });

  test('tells a deletion, with the last known state, from leaving the selector', async () => {
    const r = recorder();
    const world = await setUp(mode, { f: r.f });
    for (const name of ['a', 'b']) await world.configMaps.create(configMap(name, { value: name }, selected));
    await world.watch({ watch: { ...bySelector, events: ['Modified', 'Deleted'] } });
    await world.label('a', { watch: 'no' });
    await world.quiet();
    await world.touch('a');
    await world.configMaps.delete('b');
    await world.quiet();

    expect(r.calls).toEqual(['Modified a', 'Deleted b']);
    expect(r.requests[0].watched.metadata).toMatchObject({ labels: { watch: 'no' } });
    expect(r.requests[0].watched.metadata.deletionTimestamp).toBeUndefined();
    expect(r.requests[1].watched).toMatchObject({
      data: { value: 'b' },
      metadata: { deletionTimestamp: expect.any(String) },
    });
  });

  test('keeps the newest Operations of each outcome', async () => {
    const f = ({ watched }) => ({ results: watched.data?.fail ? [{ severity: 'fatal', message: 'no' }] : [] });
    const world = await setUp(mode, { f });
    await world.watch({ successfulHistoryLimit: undefined, retryLimit: 1 });
    for (const name of 'abcdefg')
      await world.configMaps.create(configMap(name, 'be'.includes(name) ? { fail: 'yes' } : {}));
    await eventually(() => expect(world.outcomes()).toEqual(['d succeeded', 'e failed', 'f succeeded', 'g succeeded']));
    await world.watch({ successfulHistoryLimit: 0, failedHistoryLimit: 0 });
    await eventually(() => expect(world.outcomes()).toEqual([]));
    expect(world.owner().status.lastSuccessfulTime).toBeDefined();
  });

  test('drops events and keeps its history while paused, and replays nothing', async () => {
    const r = recorder();
    const world = await setUp(mode, { f: r.f });
    const paused = watchOperation({ annotations: { 'crossplane.io/paused': 'true' }, successfulHistoryLimit: 0 });
    const untilPaused = () =>
      eventually(() =>
        expect(conditionsOf(world.owner())).toEqual({ Synced: 'False ReconcilePaused', Watching: 'False WatchPaused' }),
      );
    await world.configMaps.create(configMap('a'));
    await world.apply(paused);
    await untilPaused();
    await world.watch();
    await world.quiet();
    await world.apply(paused);
    await untilPaused();
    await world.configMaps.create(configMap('missed'));
    await eventually(() => expect(world.owner().status.watchingResources).toBe(2));
    expect(world.outcomes()).toEqual(['a succeeded']);

    await world.watch();
    await world.configMaps.create(configMap('b'));
    await world.quiet();
    expect(r.calls).toEqual(['Added a', 'Added b']);
  });

  test('applies an edit of its filters at once, to the objects that it newly selects', async () => {
    const r = recorder();
    const world = await setUp(mode, { f: r.f });
    for (const tier of ['new', 'both', 'old']) await world.configMaps.create(configMap(tier, {}, { labels: { tier } }));
    const watch = (...values) => ({ matchExpressions: [{ key: 'tier', operator: 'In', values }] });
    await world.watch({ watch: watch('old', 'both'), successfulHistoryLimit: 0 });
    await world.quiet();
    expect(r.calls.splice(0).sort()).toEqual(['Added both', 'Added old']);

    await world.configMaps.create(configMap('never-watched', {}, { labels: { tier: 'new' } }));
    await world.configMaps.delete('never-watched');
    await world.watch({ watch: watch('both', 'new'), successfulHistoryLimit: 0 });
    await world.touch('old');
    await world.quiet();
    expect(r.calls).toEqual(['Added new']);
    expect(world.server.requests({ verb: 'watch', resource: 'configmaps' }).length).toBeGreaterThan(1);
  });

  test('with an unknown function or a missing kind says so, harms no other, and heals', async () => {
    const r = recorder();
    const world = await setUp(mode, { f: r.f });
    const widgets = { apiVersion: 'example.com/v1', kind: 'Widget' };
    await world.configMaps.create(configMap('a'));
    await world.apply(watchOperation({ name: 'typo', pipeline: [step('g')] }));
    await world.apply(watchOperation({ name: 'early', watch: widgets }));
    await world.watch();
    await eventually(() => {
      expect(conditionsOf(world.owner('typo'))).toEqual({
        Synced: 'False ReconcileError',
        Watching: 'True WatchActive',
      });
      expect(conditionsOf(world.owner('early'))).toEqual({
        Synced: 'False ReconcileError',
        Watching: 'False WatchFailed',
      });
      expect(world.outcomes()).toEqual(['a succeeded']);
    });
    await world.clock.advance(3000);
    expect(world.warnings('InvalidPipeline')).toEqual([expect.stringContaining('unknown function "g"')]);
    expect(world.warnings('EstablishWatched')).toEqual([
      expect.stringContaining('Cannot watch Widget in example.com/v1'),
    ]);

    await world.watch({ name: 'typo' });
    await world.direct.api(CustomResourceDefinitions).create({
      metadata: { name: 'widgets.example.com' },
      spec: {
        group: 'example.com',
        scope: 'Cluster',
        names: { kind: 'Widget', plural: 'widgets' },
        versions: [{ name: 'v1', served: true, storage: true, schema: { openAPIV3Schema: { type: 'object' } } }],
      },
    });
    await world.direct.api(await world.direct.resolve(widgets)).create({ metadata: { name: 'gear' } });
    await world.inTime(() => expect(r.calls).toEqual(['Added a', 'Added a', 'Added gear']), 2000);
    await eventually(() => expect(conditionsOf(world.owner('early')).Synced).toBe('True ReconcileSuccess'));
  });

  test('stops watching when it is deleted', async () => {
    const world = await setUp(mode, { f: () => undefined });
    const before = world.server.openWatches;
    await world.watch();
    expect(world.server.openWatches).toBe(before + 1);
    await world.delete('WatchOperation', 'w');
    await eventually(() => expect(world.server.openWatches).toBe(before));
  });
});

describe('what is watched', () => {
  test('may have no namespace, and is narrowed by fieldSelector', async () => {
    const r = recorder();
    const world = await setUp('embedded', { f: r.f });
    await world.watch({ watch: { kind: 'Namespace', namespace: 'ignored', fieldSelector: 'metadata.name!=default' } });
    await world.direct.api(Namespaces).create({ metadata: { name: 'late' } });
    await world.quiet();
    expect(r.calls.sort()).toEqual(['Added kube-system', 'Added late', 'Added other']);
  });

  test.each([
    [false, ['Added web', 'Modified web', 'Modified web']],
    [true, ['Added web', 'Modified web']],
  ])(
    'with onlyGenerationChanges: %s, a write to the status and one to the spec give %j',
    async (onlyGenerationChanges, calls) => {
      const r = recorder();
      const world = await setUp('embedded', { f: r.f });
      const deployments = world.direct.api(Deployments);
      await deployments.create({ metadata: { name: 'web' }, spec: { replicas: 1 } });
      await world.watch({ watch: { apiVersion: 'apps/v1', kind: 'Deployment', onlyGenerationChanges } });
      await world.quiet();
      await deployments.patch('web', { status: { replicas: 1 } }, { subresource: 'status' });
      await world.quiet();
      await deployments.patch('web', { spec: { replicas: 2 } });
      await world.quiet();
      expect(r.calls).toEqual(calls);
    },
  );

  test('has its run for leaving the selector when only a new list shows that', async () => {
    const r = recorder();
    const world = await setUp('embedded', { f: r.f });
    await world.configMaps.create(configMap('a', {}, selected));
    await world.watch({ watch: bySelector });
    await world.quiet();
    world.server.failNext(503, { verb: 'watch', resource: 'configmaps', times: Infinity });
    world.server.dropConnections();
    await world.label('a', { watch: 'no' });
    await world.configMaps.create(configMap('b', {}, selected));
    world.server.expireHistory();
    world.server.heal();
    await world.inTime(() => expect(r.calls).toContain('Added b'));
    await world.quiet();
    expect(r.calls.sort()).toEqual(['Added a', 'Added b', 'Modified a']);
  });

  test('is never a namesake: an Operation whose object has gone sees that one, marked as deleted', async () => {
    const r = recorder({ holding: true });
    const world = await setUp('embedded', { f: r.f });
    await world.configMaps.create(configMap('a', { life: 'first' }));
    await world.watch({
      watch: { events: ['Added'] },
      concurrencyPolicy: 'Forbid',
      pipeline: [step('f'), { ...step('f'), step: 'later' }],
    });
    await eventually(() => expect(r.calls).toHaveLength(1));
    await world.configMaps.delete('a');
    await world.configMaps.create(configMap('a', { life: 'second' }));
    r.letGo();
    await world.quiet();
    const seen = r.requests.map(
      ({ watched }) => `${watched.data.life}${watched.metadata.deletionTimestamp ? ', deleted' : ''}`,
    );
    expect(seen).toEqual(['first', 'first, deleted', 'second', 'second']);
  });

  test.each([
    ['a Secret', Secrets, Buffer.from('top-secret').toString('base64')],
    ['a very large object', undefined, 'x'.repeat(300_000)],
  ])('is given whole to the function, but not stored, if it is %s that was deleted', async (_, resource, value) => {
    const r = recorder();
    const world = await setUp('in the cluster', { f: r.f });
    const api = resource ? world.direct.api(resource) : world.configMaps;
    await api.create({ metadata: { name: 'a', annotations: { copy: value.slice(0, 100) } }, data: { value } });
    await world.watch({ watch: { kind: resource?.kind ?? 'ConfigMap', events: ['Deleted'] } });
    await api.delete('a');
    await world.quiet();
    expect(r.requests[0].watched.data).toEqual({ value });
    expect(JSON.parse(world.engine.operations()[0].spec.trigger.lastKnownState).metadata.name).toBe('a');
    expect(JSON.stringify(world.engine.operations())).not.toContain(value.slice(0, 12));
  });
});

describe('an invalid manifest', () => {
  test.each([
    [{ watch: { matchLabel: {} } }, 'spec.watch has no field "matchLabel"'],
    [{ watch: { kind: undefined } }, 'spec.watch.kind is required'],
    [{ watch: { matchLabels: { enabled: true } } }, 'spec.watch.matchLabels.enabled must be a string, but is true'],
    [{ watch: { matchLabels: { app: 'a,b!=c' } } }, 'a,b!=c'],
    [{ watch: { fieldSelector: 'phase' } }, '"phase"'],
    [{ watch: { namespace: '../x' } }, 'spec.watch.namespace must be'],
    [{ concurrencyPolicy: 'forbid' }, 'spec.concurrencyPolicy must be one of Allow, Forbid, Replace'],
    [{ pipeline: [] }, 'spec.operationTemplate.spec.pipeline must not be empty'],
    [{ pipeline: [step('f'), step('f')] }, 'has the step "f" twice'],
    [{ pipeline: Array.from({ length: 100 }, (_, n) => step(`s${n}`)) }, 'at most 99 entries'],
    [{ pipeline: [step('f', { input: { limit: 1 } })] }, 'pipeline[0].input.apiVersion is required'],
    [{ holdDeletion: true, watch: { events: ['Added'] } }, 'watch.events must include Deleted'],
  ])('%# gives a condition and an event, and heals when it is corrected', async (options, message) => {
    const r = recorder();
    const world = await setUp('embedded', { f: r.f });
    await world.configMaps.create(configMap('a'));
    await world.apply(watchOperation(options));
    await eventually(() => expect(world.warnings('InvalidManifest')).toEqual([expect.stringContaining(message)]));
    expect(world.owner().status.conditions).toMatchObject([
      { type: 'Synced', status: 'False', message: expect.stringContaining(message) },
      { type: 'Watching', status: 'False', reason: 'WatchFailed' },
    ]);
    await world.watch();
    await eventually(() => expect(r.calls).toEqual(['Added a']));
  });
});

describe('a refusal by the server', () => {
  test.each([
    ['CreateOperation', { verb: 'create', resource: 'operations' }],
    ['GarbageCollectOperations', { verb: 'delete', resource: 'operations' }],
    ['EstablishWatched', { verb: 'watch', resource: 'configmaps' }],
    ['ListOperations', { verb: 'watch', resource: 'operations' }],
  ])('gives the warning %s, and loses no change', async (reason, filter) => {
    const r = recorder();
    const world = await setUp('in the cluster', { f: r.f });
    await world.watch({ successfulHistoryLimit: 0 });
    world.server.failNext(403, { ...filter, times: Infinity, message: 'not allowed' });
    if (filter.verb === 'watch') {
      world.server.dropConnections();
      await world.inTime(() => expect(world.server.requests(filter).length).toBeGreaterThan(2));
    }
    await world.configMaps.create(configMap('a'));
    await world.inTime(() => expect(world.warnings(reason)).toContainEqual(expect.stringContaining('not allowed')));
    await world.inTime(async () => {
      expect(conditionsOf(world.owner()).Synced).toBe('False ReconcileError');
      expect(await world.storedEvents()).toContainEqual(expect.objectContaining({ reason, type: 'Warning' }));
    });

    world.server.heal();
    await world.inTime(() => {
      expect(conditionsOf(world.owner()).Synced).toBe('True ReconcileSuccess');
      expect([r.calls, world.outcomes()]).toEqual([['Added a'], []]);
    }, 2000);
  });
});
