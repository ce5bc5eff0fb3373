import assert from 'node:assert/strict';
import { isDeepStrictEqual } from 'node:util';
import { ConfigMaps, SharedInformerFactory, type ConfigMap, type Informer, type KubeObject } from 'kube-informers';
import { ManualClock, startTestServer, type TestServer, type TestTls } from 'kube-informers/testing';
import { Consumer, keyOf, versionOf } from './model-consumer.js';
import {
  NAMESPACES,
  QUERIES,
  tierOf,
  TIERS,
  type ConsumerKind,
  type Query,
  type Script,
  type Step,
} from './model-steps.js';

/** The documented bounds: a black hole is noticed within the first, and a healed server within the second. */
const NOTICED_WITHIN_MS = 90_000;
const RECOVERED_WITHIN_MS = 60_000;
/** Objects that never change. Resyncs of them fill a blocked iterator's queue, so that it has to merge. */
const BALLAST = 12;
const RESYNC_MS = 500;

const INDEXES = {
  tier: tierOf,
  // Several values for one object, and none for another.
  words: (object: KubeObject) => (tierOf(object) === 'db' ? [] : [object.metadata.name, object.metadata.namespace!]),
};
const INDEX_VALUES = [...TIERS, ...NAMESPACES, 'a', 'b'];

interface Handle {
  readonly query: keyof typeof QUERIES;
  readonly informer: Informer;
  readonly consumers: Consumer[];
  /** The keys in the errors that it has reported of its listeners. */
  readonly reportedKeys: (string | undefined)[];
}

const sorted = (objects: readonly KubeObject[]) => objects.toSorted((a, b) => keyOf(a).localeCompare(keyOf(b)));
const isRunning = ({ informer }: Handle) => informer.status.state !== 'stopped';
const queryOf = ({ query }: Handle): Required<Query> => ({
  selects: () => true,
  shape: (object) => object,
  ...QUERIES[query],
});

/** Plays a script against informers on a test server, and throws if they break a guarantee. */
export async function play(script: Script, tls: TestTls): Promise<void> {
  const { minorVersion, bookmarks, http2, jitter, steps } = script;
  const clock = new ManualClock();
  const features = { minorVersion, streamingLists: minorVersion > 29, bookmarks };
  const options = { clock, ...features, namespaces: NAMESPACES, tls: http2 ? tls : undefined };
  await using server = await startTestServer(options);
  using informers = new SharedInformerFactory(await server.connect({ random: () => jitter }));
  const world = new World(server, clock, informers);
  for (let n = 0; n < BALLAST; n++)
    await world.take({ type: 'write', namespace: 'one', name: `ballast-${n}`, tier: 'web' });
  for (const step of steps) await world.take(step);
  await world.finish();
}

class World {
  readonly #server: TestServer;
  readonly #clock: ManualClock;
  readonly #informers: SharedInformerFactory;
  readonly #handles: Handle[] = [];
  /** The model of the server: its objects, and every state that one has ever had. */
  readonly #objects = new Map<string, ConfigMap>();
  readonly #states: ConfigMap[] = [];
  /** Until then, a cache may be live on a connection that has fallen silent. */
  #excusedUntil = 0;
  #release = (): void => {};
  readonly #released = new Promise<void>((resolve) => (this.#release = resolve));

  constructor(server: TestServer, clock: ManualClock, informers: SharedInformerFactory) {
    this.#server = server;
    this.#clock = clock;
    this.#informers = informers;
  }

  async take(step: Step): Promise<void> {
    const server = this.#server;
    const running = this.#handles.filter(isRunning);
    const chosen = 'handle' in step ? running[step.handle % running.length] : undefined;
    switch (step.type) {
      case 'write':
        return this.#write(step);
      case 'delete':
        return this.#delete(step);
      case 'recreate':
        await this.#delete(step);
        return this.#write(step);
      case 'drop connections':
        return server.dropConnections();
      case 'go silent':
        this.#excusedUntil = this.#clock.now() + NOTICED_WITHIN_MS;
        return server.goSilent();
      case 'expire history':
        return server.expireHistory();
      case 'corrupt a frame':
        return server.corruptNextFrame();
      case 'fail':
        return server.failNext(step.statusCode, { times: step.times, verb: step.verb });
      case 'heal':
        return server.heal();
      case 'outage':
        server.dropConnections();
        for (const write of step.writes) await this.take(write);
        return server.expireHistory();
      case 'open':
        return this.#open(step.query, step.consumers, step.resyncs);
      case 'consume':
        return chosen && this.#consume(chosen, step.consumer);
      case 'stop':
        return chosen?.informer.stop();
      case 'wait':
        await this.#clock.advance(step.ms);
        if (this.#clock.now() >= this.#excusedUntil) await this.#checkLiveCaches();
    }
  }

  /** Ends all faults, and checks everything. */
  async finish(): Promise<void> {
    const server = this.#server;
    const clock = this.#clock;
    server.heal();
    const isLive = ({ informer }: Handle) => informer.status.state === 'live';
    const lagging = () =>
      this.#handles.filter((handle) => isRunning(handle) && !(isLive(handle) && this.#isRight(handle)));
    // A request that the silence swallowed just before it ended has yet to be given up.
    const deadline = clock.now() + (this.#excusedUntil > 0 ? NOTICED_WITHIN_MS : 0) + RECOVERED_WITHIN_MS;
    await clock.advance(0);
    while (lagging().length > 0 && clock.now() < deadline) await clock.advance(1_000);
    this.#release();
    await clock.advance(0);

    const { items } = await server.direct.api(ConfigMaps).list();
    assert.deepEqual(sorted(items), sorted([...this.#objects.values()]), 'The model has lost track of the server');
    for (const handle of this.#handles) {
      for (const consumer of handle.consumers) this.#checkHistory(handle, consumer);
      if (!isRunning(handle)) continue;
      const { state, lastError } = handle.informer.status;
      assert.equal(state, 'live', `The "${handle.query}" cache is still ${state}: ${lastError?.message}`);
      this.#checkCache(handle);
      const failedKeys = handle.consumers.flatMap((consumer) => consumer.failedKeys);
      assert.deepEqual(handle.reportedKeys.toSorted(), failedKeys.sort(), 'Failures of listeners went unreported');
    }
    await this.#checkStopping();
  }

  async #write({ namespace, name, tier }: { namespace: string; name: string; tier: string }): Promise<void> {
    const data = { serial: String(this.#states.length) };
    const object = await this.#server.direct
      .api(ConfigMaps)
      .apply({ metadata: { namespace, name, labels: { tier } }, data });
    this.#objects.set(keyOf(object), object);
    this.#states.push(object);
  }

  async #delete({ namespace, name }: { namespace: string; name: string }): Promise<void> {
    if (this.#objects.delete(`${namespace}/${name}`))
      await this.#server.direct.api(ConfigMaps).delete(name, { namespace });
  }

  #open(query: Handle['query'], consumers: readonly ConsumerKind[], resyncs = false): void {
    const { options }: Query = QUERIES[query];
    const resyncMs = resyncs ? RESYNC_MS : undefined;
    const informer = this.#informers.informer<ConfigMap, boolean, KubeObject>(ConfigMaps, {
      ...options,
      indexes: INDEXES,
      resyncMs,
    });
    const handle: Handle = { query, informer, consumers: [], reportedKeys: [] };
    informer.on('error', (error) => error.code === 'CALLBACK_FAILED' && handle.reportedKeys.push(error.key));
    this.#handles.push(handle);
    for (const kind of consumers) this.#consume(handle, kind);
  }

  #consume(handle: Handle, kind: ConsumerKind): void {
    const addConsumers = () => {
      this.#consume(handle, 'listener');
      this.#consume(handle, 'iterator');
      this.#open(handle.query, ['listener', 'iterator']);
    };
    handle.consumers.push(
      new Consumer(kind, handle.informer, { clock: this.#clock, released: this.#released, addConsumers }),
    );
  }

  #expected(handle: Handle): KubeObject[] {
    const { selects, shape } = queryOf(handle);
    return sorted([...this.#objects.values()].filter(selects).map(shape));
  }

  #isRight(handle: Handle): boolean {
    return isDeepStrictEqual(sorted(handle.informer.list()), this.#expected(handle));
  }

  /** The promise itself: a cache is right, or says that it is not. */
  async #checkLiveCaches(): Promise<void> {
    const live = () => this.#handles.filter(({ informer }) => informer.status.state === 'live');
    // No time passes here. Bytes that are on their way get to arrive.
    for (let n = 0; n < 20 && !live().every((handle) => this.#isRight(handle)); n++) await this.#clock.advance(0);
    for (const handle of live()) this.#checkCache(handle);
  }

  #checkCache(handle: Handle): void {
    const { informer } = handle;
    const expected = this.#expected(handle);
    const same = (what: string, actual: KubeObject[], wanted: KubeObject[]) =>
      assertSame(`The ${what} of the live "${handle.query}" handle`, actual, wanted);
    same('cache', informer.list(), expected);
    assert.equal(informer.size, expected.length);
    for (const [name, index] of Object.entries(INDEXES)) {
      for (const value of INDEX_VALUES) {
        same(
          `index ${name}=${value}`,
          informer.byIndex(name, value),
          expected.filter((object) => [index(object)].flat().includes(value)),
        );
      }
    }
    for (const namespace of NAMESPACES) {
      const wanted = expected.filter((object) => object.metadata.namespace === namespace && tierOf(object) === 'web');
      same(`selection in ${namespace}`, informer.list({ namespace, labelSelector: 'tier=web' }), wanted);
    }
  }

  #checkHistory(handle: Handle, consumer: Consumer): void {
    const believed = consumer.replay();
    const { selects, shape } = queryOf(handle);
    const missesNothing = consumer.kind.includes('listener') && handle.informer.status.relists === 0;
    for (const event of consumer.events) {
      if (event.type === 'DELETED' || 'resync' in event) continue;
      const states = this.#states.filter(({ metadata }) => metadata.uid === event.object.metadata.uid);
      const at = states.findIndex((state) => versionOf(state) === versionOf(event.object));
      assert.ok(at >= 0 && selects(states[at]!), `The ${consumer.kind} heard of a state outside its query`);
      assert.deepEqual(event.object, shape(states[at]!));
      if (event.type === 'MODIFIED' && missesNothing) {
        assert.equal(versionOf(event.previous), versionOf(states[at - 1]!), `The ${consumer.kind} missed a change`);
      }
    }
    if (isRunning(handle)) assertSame(`What the ${consumer.kind} has heard`, believed, this.#expected(handle));
  }

  async #checkStopping(): Promise<void> {
    const server = this.#server;
    for (const { informer } of this.#handles) informer.stop();
    await this.#clock.advance(0);
    const requests = server.requests().length;
    await this.#clock.advance(RECOVERED_WITHIN_MS);
    assert.equal(server.requests().length, requests, 'A request outlived the last handle');
    assert.deepEqual(this.#informers.caches(), []);
    // The server cannot hear that a silent connection has been given up.
    if (this.#excusedUntil === 0) assert.equal(server.openWatches, 0, 'A watch outlived the last handle');
    for (const consumer of this.#handles.flatMap(({ consumers }) => consumers)) {
      consumer.replay();
      assert.ok(consumer.hasEnded, `The ${consumer.kind} outlived its handle`);
    }
  }
}

/** Compares the versions first, which makes for a message that fits on a screen. */
function assertSame(what: string, actual: readonly KubeObject[], expected: readonly KubeObject[]): void {
  const versions = (objects: readonly KubeObject[]) =>
    sorted(objects).map((object) => `${keyOf(object)}@${versionOf(object)}`);
  const [ours, theirs] = [versions(actual), versions(expected)];
  const extra = ours.filter((version) => !theirs.includes(version));
  const missing = theirs.filter((version) => !ours.includes(version));
  assert.deepEqual(ours, theirs, `${what} is not the server's. It has [${extra}] and lacks [${missing}]`);
  assert.deepEqual(sorted(actual), sorted(expected));
}
