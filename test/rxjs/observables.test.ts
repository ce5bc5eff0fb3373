import { ClusterSet, ConfigMaps, derive, SharedInformerFactory, type ConfigMap, type WatchEvent } from 'kube-informers';
import { observeEvents, observeList, observeObject, observeStatus } from 'kube-informers/rxjs';
import { ManualClock, startTestServer } from 'kube-informers/testing';
import { firstValueFrom, type Observable } from 'rxjs';
import { expect, onTestFinished, test, vi } from 'vitest';

const configMap = (name: string, value = '1', namespace = 'default') => ({
  metadata: { name, namespace },
  data: { value },
});
const eventually = (read: () => unknown) => expect.poll(read, { timeout: 30_000, interval: 5 });
const quiet = { onError: () => {} };

async function setUp(...names: string[]) {
  const clock = new ManualClock();
  const server = await startTestServer({ clock });
  onTestFinished(() => server.close());
  const api = server.direct.api(ConfigMaps);
  for (const name of names) await api.create(configMap(name));
  return { clock, server, api, informers: new SharedInformerFactory(await server.connect()) };
}

function record<T>(observable: Observable<T>, describe: (value: T) => unknown = (value) => value) {
  const seen: unknown[] = [];
  const subscription = observable.subscribe({
    next: (value) => seen.push(describe(value)),
    error: (error) => seen.push(`error ${error.code}`),
    complete: () => seen.push('complete'),
  });
  return { seen, subscription };
}
const eventText = ({ type, object }: WatchEvent<ConfigMap>) => `${type} ${object.metadata.name}`;
const names = (list: ConfigMap[]) => list.map(({ metadata }) => metadata.name).sort();

test('observables are lazy, share one watch, and release it with the last subscriber', async () => {
  const { server, informers } = await setUp('a');
  const query = { namespace: 'default' };
  const list = observeList(informers, ConfigMaps, query);
  const observables: Observable<unknown>[] = [
    observeEvents(informers, ConfigMaps, query),
    list,
    observeStatus(informers, ConfigMaps, query),
    observeObject(informers, ConfigMaps, 'a'),
    observeObject(informers, ConfigMaps, 'b'),
  ];
  expect(informers.caches()).toEqual([]);

  const records = observables.map((observable) => record(observable));
  await eventually(() => records.every(({ seen }) => seen.length > 0)).toBe(true);
  expect(server.requests({ verb: 'watch' })).toHaveLength(1);

  const last = records.pop();
  for (const { subscription } of records) subscription.unsubscribe();
  expect(informers.caches()).toHaveLength(1);
  last?.subscription.unsubscribe();
  await eventually(() => server.openWatches).toBe(0);

  expect(names(await firstValueFrom(list))).toEqual(['a']);
  expect(informers.caches()).toEqual([]);
});

test('observeEvents gives every subscriber the existing objects, and then the changes', async () => {
  const { api, informers } = await setUp('a');
  const events = observeEvents(informers, ConfigMaps);
  const early = record(events);
  await eventually(() => early.seen).toHaveLength(1);
  await api.create(configMap('b'));
  await api.update(configMap('b', '2'));
  await api.delete('a');
  await eventually(() => (early.seen as WatchEvent<ConfigMap>[]).map(eventText)).toEqual([
    'ADDED a',
    'ADDED b',
    'MODIFIED b',
    'DELETED a',
  ]);
  expect(early.seen.slice(2)).toMatchObject([{ previous: { data: { value: '1' } } }, { inferred: false }]);

  const late = record(events, eventText);
  await eventually(() => late.seen).toEqual(['ADDED b']);
});

test('observeObject follows one object through its absence, and ignores the others', async () => {
  const { api, informers } = await setUp('other');
  const { seen } = record(observeObject(informers, ConfigMaps, 'a', { transform: ({ data }) => data?.value }));
  await eventually(() => seen).toEqual([undefined]);
  await api.create(configMap('a', 'elsewhere', 'kube-system'));
  await api.create(configMap('a'));
  await eventually(() => seen).toEqual([undefined, '1']);
  await api.update(configMap('other', '3'));
  await api.update(configMap('a', '2'));
  await eventually(() => seen).toEqual([undefined, '1', '2']);
  await api.delete('a');
  await eventually(() => seen).toEqual([undefined, '1', '2', undefined]);
});

test('observeList gives an empty list, the first change at once, and a burst as one list', async () => {
  const { clock, api, informers } = await setUp();
  const { seen, subscription } = record(observeList(informers, ConfigMaps, { throttleMs: 200 }), (list) => list.length);
  await eventually(() => seen).toEqual([0]);
  await clock.advance(200);

  await Promise.all(Array.from({ length: 100 }, (_, index) => api.create(configMap(`c${index}`))));
  await eventually(() => informers.caches()[0]?.size).toBe(100);
  await clock.advance(199);
  expect(seen).toEqual([0, expect.any(Number)]);
  await clock.advance(1);
  expect(seen).toEqual([0, expect.any(Number), 100]);

  subscription.unsubscribe();
  await eventually(() => clock.pendingTimers).toBe(0);
});

test('a refusal before the first sync fails the data, and shows in the status', async () => {
  const { clock, server, informers } = await setUp('a');
  server.failNext(403, { times: Infinity });
  const onError = vi.fn();
  const data = [observeEvents, observeList].map((observe) =>
    record<unknown>(observe(informers, ConfigMaps, { onError })),
  );
  const status = record(observeStatus(informers, ConfigMaps), ({ state, lastError }) => [state, lastError?.code]);
  await eventually(() => data.map(({ seen }) => seen)).toEqual([['error FORBIDDEN'], ['error FORBIDDEN']]);
  expect(status.seen).toEqual([
    ['syncing', undefined],
    ['syncing', 'FORBIDDEN'],
  ]);

  expect(onError).not.toHaveBeenCalled();

  server.heal();
  await eventually(async () => (await clock.advance(1000), status.seen.at(-1))).toEqual(['live', undefined]);
});

test('a failure after the first sync goes to onError, and the events go on', async () => {
  const { clock, server, api, informers } = await setUp('a');
  const errors: string[] = [];
  const { seen } = record(
    observeEvents(informers, ConfigMaps, { onError: ({ code }) => errors.push(code) }),
    eventText,
  );
  await eventually(() => seen).toEqual(['ADDED a']);
  server.failNext(403);
  server.dropConnections();
  await api.delete('a');
  await eventually(async () => (await clock.advance(1000), seen)).toEqual(['ADDED a', 'DELETED a']);
  expect(errors).toContain('FORBIDDEN');
});

test('stopping completes every observable, synced or not', async () => {
  const { server, informers } = await setUp('a');
  const list = record(observeList(informers, ConfigMaps), names);
  const status = record(observeStatus(informers, ConfigMaps), ({ state }) => state);
  await eventually(() => list.seen).toEqual([['a']]);
  server.goSilent();
  const unsynced = record(observeObject(informers, ConfigMaps, 'a', quiet));

  informers.stop();
  expect(list.seen).toEqual([['a'], 'complete']);
  expect(status.seen).toEqual(['syncing', 'live', 'stopped', 'complete']);
  expect(unsynced.seen).toEqual(['complete']);
  expect(record(observeEvents(informers, ConfigMaps)).seen).toEqual(['complete']);
});

test('a signal completes only its own observable', async () => {
  const { informers } = await setUp();
  const controller = new AbortController();
  const own = record(observeEvents(informers, ConfigMaps, { signal: controller.signal }));
  const other = record(observeEvents(informers, ConfigMaps));
  controller.abort();
  expect([own.seen, other.seen, informers.caches().length]).toEqual([['complete'], [], 1]);
});

test('wrong arguments are refused', async () => {
  const { informers } = await setUp();
  expect(() => observeObject(informers, ConfigMaps, 'default/a')).toThrow(/name must be/);
  expect(() => observeList(informers, ConfigMaps, { throttleMs: -1 })).toThrow(/throttleMs must be/);
  // @ts-expect-error: a slip that JavaScript allows
  expect(() => observeEvents(informers.cluster, ConfigMaps)).toThrow(/informers must be a SharedInformerFactory/);
  // @ts-expect-error: likewise
  expect(record(observeEvents(informers, ConfigMaps, { lableSelector: 'a' })).seen).toEqual(['error INVALID_ARGUMENT']);
});

test('any cache can be observed, outlives its subscribers, and completes them when it stops', async () => {
  const { api, clock, informers } = await setUp('a');
  const values = derive(informers.informer(ConfigMaps), ({ data }) => data.value);
  const leaver = record(observeEvents(values));
  const [list, object] = [record(observeList(values, { throttleMs: 0 })), record(observeObject(values, 'b'))];
  const status = record(observeStatus(values), ({ state }) => state);
  await clock.advance(0);
  leaver.subscription.unsubscribe();
  await api.create(configMap('b', '2'));
  await clock.advance(0);
  values.stop();
  expect(leaver.seen).toEqual([{ type: 'ADDED', object: '1', name: 'a', namespace: 'default' }]);
  expect(list.seen).toEqual([['1'], ['1', '2'], 'complete']);
  expect(object.seen).toEqual([undefined, '2', 'complete']);
  expect(status.seen).toEqual(['syncing', 'live', 'stopped', 'complete']);
});

test('a set of clusters goes where a factory goes', async () => {
  const { clock, informers } = await setUp('a');
  using clusters = new ClusterSet().add('east', informers.cluster);
  const { seen } = record(observeEvents(clusters, ConfigMaps), (event) => `${eventText(event)} in ${event.cluster}`);
  await clock.advance(0);
  expect(seen).toEqual(['ADDED a in east']);
});
