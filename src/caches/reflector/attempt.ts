import {
  collectionError,
  PAGE_SIZE,
  readList,
  RetryAsJson,
  versionIn,
  type Cluster,
  type Collection,
} from '../../client/cluster/index.js';
import { KubeError, messageOf } from '../../base/errors/index.js';
import { compareVersions, type KubeObject } from '../../objects/resources/index.js';
import { formatDuration, Watchdog } from '../../base/time/index.js';
import { abortable, Scope } from '../../base/cancellation/index.js';
import { endOfListIn, type EventStream, type RawEvent } from '../../client/watch-stream/index.js';
import type { StoreWriter, Staging } from './store-writer.js';
import { untilCaughtUp } from './catch-up.js';
import {
  DRAINED_AFTER_MS,
  EVENT_WITHIN_MS,
  INITIAL_EVENT_WITHIN_MS,
  LONGEST_GAP_MS,
  PAGE_WITHIN_MS,
  PROVEN_WITHIN_MS,
  PROVES_NO_CHANGE_MS,
  WATCH_MS,
} from './deadlines.js';
import { findingsOf } from './findings.js';
import { openWatchBehindProxy } from './held-headers.js';
import type { Prober } from './probe.js';
import type { AttemptResult, Plan } from './recovery.js';
import type { StatusKeeper } from './status-keeper.js';
import type { RewindCheck } from './rewind.js';

type Events = AsyncIterator<RawEvent<KubeObject>>;

const DRAINED = new Error('The watch is renewed after a wake');

/** What an attempt works on, and whom it tells. */
export interface AttemptContext<T> {
  readonly cluster: Cluster;
  readonly collection: Collection;
  readonly writer: StoreWriter<T>;
  readonly keeper: StatusKeeper<T>;
  readonly prober: Prober;
  readonly rewindCheck: RewindCheck;
  readonly backpressure: (() => Promise<void> | undefined) | undefined;
}

/** One try at following the server: a list if the plan says so, then one watch until it ends. It never retries. */
export class Attempt<T> {
  readonly #context: AttemptContext<T>;
  readonly #plan: Plan;
  readonly #scope: Scope;
  /** Undefined until the list, if there is one, is committed. */
  #position: string | undefined;
  #liveAt: number | undefined;
  #requests = 0;
  #advanced = false;
  #heard = false;
  #heardBookmark = false;
  #ended = false;
  /** The server was so slow to accept the watch that even a list just before it is out of date. */
  #hadGap = false;
  /** Set when the process has woken. It ends the watch at its next pause. */
  #drain: Watchdog | undefined;

  constructor(context: AttemptContext<T>, plan: Plan, signal: AbortSignal) {
    this.#context = context;
    this.#plan = plan;
    this.#scope = new Scope(signal);
    this.#position = plan.action === 'resume' ? context.keeper.status.resourceVersion : undefined;
  }

  /** Runs to the end. Never rejects: a failure is part of the outcome. */
  async run(): Promise<AttemptResult> {
    using _scope = this.#scope;
    const { clock } = this.#context.cluster;
    const startedAt = clock.now();
    const error = await this.#followInAnyFormat().then(
      () => undefined,
      (thrown: unknown) => {
        if (thrown === DRAINED) return undefined;
        return thrown instanceof KubeError ? thrown : this.#error('PROTOCOL', messageOf(thrown));
      },
    );
    return {
      error,
      positioned: this.#position !== undefined,
      requests: this.#requests,
      durationMs: clock.now() - startedAt,
      watchedMs: this.#liveAt === undefined ? 0 : clock.now() - this.#liveAt,
      advanced: this.#advanced,
      heard: this.#heard,
      woke: this.#drain !== undefined,
    };
  }

  /** The process has woken, and only a watch that delivers, or a new one, proves that the server is still there. */
  wake(): void {
    if (this.#position === undefined || this.#drain) return;
    const drain = new Watchdog(this.#context.cluster.clock, DRAINED_AFTER_MS, () => this.#scope.abort(DRAINED));
    this.#scope.defer(() => drain[Symbol.dispose]());
    this.#drain = drain;
  }

  /** Where protobuf turns out to be unreadable, goes on at once from the same position, or else lists from the start. */
  async #followInAnyFormat(): Promise<void> {
    await this.#follow().catch((error: unknown) =>
      error instanceof RetryAsJson ? this.#follow() : Promise.reject(error),
    );
  }

  async #follow(): Promise<void> {
    const { method } = this.#plan;
    if (this.#position === undefined && method !== 'stream')
      await this.#readPages(method === 'pages' ? PAGE_SIZE : undefined);

    using stream = await this.#open();
    const events = stream[Symbol.asyncIterator]();
    if (this.#position === undefined) await this.#readInitialEvents(events);
    if (this.#position !== undefined) await this.#watch(events, this.#position);
  }

  /** Reads an open watch to its end. Beside it, probes the server for whatever the watch alone cannot prove. */
  async #watch(events: Events, position: string): Promise<unknown> {
    const { cluster, keeper, prober, rewindCheck } = this.#context;
    const { action, after } = this.#plan;
    // Another watch may follow in this attempt, and what is found out beside this one says nothing of that.
    using probes = new Scope(this.#scope.signal);
    const { signal } = probes;
    // A watch may end before it has caught up, and the next one must then carry on with that.
    const isBehind = after === 'wake' || keeper.status.state !== 'live' || rewindCheck.isPending;
    if (this.#hadGap || (action === 'resume' && isBehind))
      return await Promise.all([this.#catchUp(position, signal), this.#readChanges(events, position)]);

    this.#goLive();
    if (action === 'resume' && after === 'silence') {
      await this.#readQuietWatch(events, position, signal);
      return;
    }
    // Without health checks, only a probe that stalls shows that the server has lost its etcd.
    const probe = cluster.client.lacksHealthChecks && prober.latestVersion(signal);
    return await Promise.all([probe, this.#readChanges(events, position)]);
  }

  /**
   * Some watches get no bookmarks, as those of Events, so their position would grow old and expire. The server's version
   * at the start stands in for one, if nothing comes. Silence is also how a server answers a version that it has not reached.
   */
  async #readQuietWatch(events: Events, position: string, signal: AbortSignal): Promise<void> {
    const { cluster, prober, keeper } = this.#context;
    const startedAt = cluster.clock.now();
    const compare = async (): Promise<string | undefined> => {
      const version = await prober.latestVersion(signal);
      if (compareVersions(version, position) < 0) await this.#catchUp(position, signal);
      return version;
    };
    const [version] = await Promise.all([compare(), this.#readChanges(events, position)]);
    const wasSilent = !this.#heard && !this.#drain && cluster.clock.now() - startedAt >= PROVES_NO_CHANGE_MS;
    if (wasSilent && version && compareVersions(version, position) > 0) keeper.progressed(version, [], false);
  }

  #goLive(): void {
    this.#liveAt = this.#context.cluster.clock.now();
    this.#context.keeper.live();
  }

  async #open(): Promise<EventStream<KubeObject>> {
    const { cluster, collection, keeper } = this.#context;
    const gapMs = LONGEST_GAP_MS[this.#plan.after === 'wake' ? 'afterWake' : 'usual'];
    using _gap = new Watchdog(cluster.clock, gapMs, () => {
      this.#hadGap = true;
      keeper.doubt(this.#error('STALLED', `no watch has been accepted for ${formatDuration(gapMs)}`));
    });
    const timeoutMs = WATCH_MS.least + WATCH_MS.spread * cluster.random();
    // Without a version, a streaming list is consistent: a stale one would let a wait succeed on the past.
    const span = { resourceVersion: this.#position, sendInitialEvents: this.#position === undefined, timeoutMs };
    this.#requests++;
    return await openWatchBehindProxy(cluster, collection, span, this.#scope.signal, () => this.#requests++);
  }

  async #readPages(pageSize: number | undefined): Promise<void> {
    const { cluster, collection, writer } = this.#context;
    const staging = writer.stage();
    const onRequest = (): number => this.#requests++;
    const options = { pageSize, answerWithinMs: PAGE_WITHIN_MS, signal: this.#scope.signal, onRequest };
    const version = await readList(cluster.client, collection, options, (item, isShared) =>
      staging.apply('ADDED', item, isShared),
    );
    if (version === undefined) {
      throw this.#error(
        'NOT_WATCHABLE',
        'its lists have no resourceVersion to watch from. Poll it with list() instead',
      );
    }
    this.#commit(staging, version);
  }

  /** Reads a streaming list, and leaves the watch open for what follows it. */
  async #readInitialEvents(events: Events): Promise<void> {
    const staging = this.#context.writer.stage();
    const findings = findingsOf(this.#context.cluster);
    const withinMs = INITIAL_EVENT_WITHIN_MS[this.#plan.isPatient ? 'patient' : 'usual'];
    using watchdog = this.#watchdog(
      withinMs,
      'the streaming list got no further',
      () => (findings.streamingListsStall = true),
    );
    using _end = this.#watchdog(EVENT_WITHIN_MS, 'the streaming list did not end');
    for (let next = await events.next(); !next.done; next = await events.next()) {
      const event = next.value;
      if (event.type === 'ERROR') throw event.error;
      if (event.type === 'ADDED') watchdog.feed();
      if (event.type !== 'BOOKMARK') {
        staging.apply(event.type, event.object, event.isShared);
        continue;
      }
      const version = endOfListIn(event.object);
      if (!version) continue;
      this.#commit(staging, version);
      return;
    }
  }

  #commit(staging: Staging<T>, version: string): void {
    this.#scope.signal.throwIfAborted();
    this.#position = version;
    // However many pages it took, a list that worked is no reason for a long delay.
    this.#requests = 1;
    this.#hadGap = false;
    this.#context.rewindCheck.forget();
    this.#context.keeper.progressed(version, staging.commit(), true);
  }

  /** A server accepts a watch before it sends what was missed, or a 410. The cache is not live until that is past. */
  async #catchUp(position: string, signal: AbortSignal): Promise<void> {
    const { cluster, keeper, prober, writer, rewindCheck } = this.#context;
    const giveUpBeingLive = (): void => {
      if (this.#plan.after === 'wake') keeper.doubt(this.#error('STALLED', 'it is catching up after a suspension'));
    };
    using _deadline = new Watchdog(cluster.clock, PROVEN_WITHIN_MS, giveUpBeingLive);
    this.#requests++;
    const { hasRewound, version } = await rewindCheck.run({ position, witness: writer.newest() }, signal);
    if (hasRewound) {
      throw this.#error('REWOUND', `the server has lost changes from before version ${position}. Was etcd restored?`);
    }
    const watch = {
      position: () => this.#position,
      isSettled: () => this.#heardBookmark || this.#ended,
      hasChangesAfter: (reached: string) => {
        this.#requests++;
        return prober.hasChangesAfter(reached, signal);
      },
    };
    await untilCaughtUp(watch, version, cluster.clock, signal);
    if (this.#ended) giveUpBeingLive();
    else this.#goLive();
  }

  async #readChanges(events: Events, position: string): Promise<void> {
    using watchdog = this.#watchdog(EVENT_WITHIN_MS, 'the watch brought no event and did not end');
    for (let next = await events.next(); !next.done; next = await events.next()) {
      const event = next.value;
      if (event.type === 'ERROR') throw event.error;
      watchdog.feed();
      this.#drain?.feed();
      this.#heard = true;
      this.#heardBookmark ||= event.type === 'BOOKMARK';
      const version = versionIn(event.object.metadata) ?? position;
      const changes =
        event.type === 'BOOKMARK' ? [] : this.#context.writer.apply(event.type, event.object, event.isShared);
      // Where versions have no order, any other one is the next.
      if (!(compareVersions(version, position) <= 0)) {
        this.#position = position = version;
        this.#advanced ||= event.type !== 'BOOKMARK';
      }
      this.#context.keeper.progressed(position, changes, false);
      const pause = this.#context.backpressure?.();
      if (pause) await abortable(pause, this.#scope.signal);
    }
    this.#ended = true;
  }

  #watchdog(ms: number, problem: string, onStall?: () => void): Watchdog {
    return new Watchdog(this.#context.cluster.clock, ms, () => {
      onStall?.();
      this.#scope.abort(this.#error('STALLED', `${problem} for ${formatDuration(ms)}`));
    });
  }

  #error(code: KubeError['code'], problem: string): KubeError {
    return collectionError(code, 'watch', this.#context.collection, problem);
  }
}
