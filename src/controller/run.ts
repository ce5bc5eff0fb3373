// One run of a controller on one cluster: its caches fill a queue, and workers take the keys from it.
import { backlogVersion, whenSettled, type CacheHandle, type CacheKey } from '../caches/cache/index.js';
import { Scope, sleep } from '../base/cancellation/index.js';
import { trackWrites, type Cluster, type Write } from '../client/cluster/index.js';
import { KubeError } from '../base/errors/index.js';
import { keyOf, type KubeObject, type ObjectName } from '../objects/resources/index.js';
import { exponentialBackoff } from '../base/time/index.js';
import { Caches } from './caches.js';
import type { Member } from './clusters.js';
import { Children, Status } from './declared/index.js';
import type { Definition } from './definition.js';
import { awaitsGarbageCollector } from './deletion.js';
import { Finalizer } from './finalizer.js';
import { ControllerLog } from './log.js';
import { OwnWrites } from './own-writes.js';
import type { Priority } from './queue/options.js';
import { WorkQueue } from './queue/work-queue.js';
import { runWorkers } from './queue/workers.js';
import { Reads } from './reads.js';
import { Reconciler, type Keepers } from './reconciler.js';
import type { ControllerState } from '../base/diagnostics/index.js';
import { enqueueChanges, type Sink } from './triggers.js';

/** It lasts until `scope` ends. */
export class Run implements ControllerState, Sink {
  readonly name: string;
  readonly concurrency: number;
  readonly queue: WorkQueue;
  readonly running = new Map<string, number>();
  readonly #definition: Definition;
  readonly #clusterName: string | undefined;
  readonly #cluster: Cluster;
  readonly #scope: Scope;
  readonly #signal: AbortSignal;
  readonly #reporter: ControllerLog;
  readonly #caches: Caches;
  readonly #reads: Reads;
  readonly #ownWrites: OwnWrites;
  /** Undefined for a controller of the user's own cache. */
  readonly #keepers: Keepers | undefined;
  readonly #reconciler: Reconciler;
  /** The objects that `onGone` has yet to hear of, by key and oldest first. */
  readonly #gone = new Map<string, KubeObject[]>();

  constructor(definition: Definition, member: Member, scope: Scope) {
    const { name, options, sources } = definition;
    const { concurrency = 1, backoff, rateLimit } = options;
    const { informers } = member;
    const { signal } = scope;
    const { telemetry } = informers.cluster;
    this.name = name;
    this.concurrency = concurrency;
    this.#definition = definition;
    this.#clusterName = member.name;
    this.#cluster = informers.cluster;
    this.#scope = scope;
    this.#signal = signal;
    this.queue = new WorkQueue({
      clock: this.#cluster.clock,
      backoff,
      rateLimit,
      observer: {
        onReady: () => telemetry.emit('ready', name),
        onDelayed: () => telemetry.emit('delayed', name),
        onTaken: (waitedMs) => telemetry.emit('taken', name, waitedMs),
      },
    });
    const reporter = (this.#reporter = new ControllerLog(definition, member));
    const onError = (error: KubeError): void => reporter.error(error);
    const caches = (this.#caches = new Caches(sources, member, onError, scope));
    const reads = (this.#reads = new Reads({
      clusterName: member.name,
      clock: this.#cluster.clock,
      onChange: (key) => this.#add(key, 'high'),
      onError,
    }));
    const cachesInUse = (): CacheHandle<unknown>[] => [...caches.handles, ...reads.caches];
    this.#ownWrites = new OwnWrites({ informers, signal, cachesInUse, reporter });
    const primary = caches.sources[0]?.informer;
    if (primary) {
      const enqueue = (object: ObjectName): void => this.enqueue(object, 'high');
      const parts = { definition, informers, signal, log: reporter, primary, enqueue };
      this.#keepers = {
        resource: primary.resource,
        finalizer: options.finalizer && new Finalizer(options.finalizer.name, parts),
        children: new Children(parts, caches),
        status: new Status(definition, this.#cluster, primary),
      };
    }
    this.#reconciler = new Reconciler({
      definition,
      informers,
      signal,
      caches,
      reads,
      keepers: this.#keepers,
      reporter,
    });
  }

  get putOff(): Reads['putOff'] {
    return this.#reads.putOff;
  }

  /** Resolves when the scope has ended and so has every reconcile. */
  async work(): Promise<void> {
    const { concurrency } = this;
    const signal = this.#signal;
    await using _status = this.#keepers?.status;
    this.#cluster.telemetry.controllers.add(this);
    try {
      await this.#awaitCaches();
      this.#keepers?.children.start();
      enqueueChanges(this.#caches, this, this.#scope);
      this.#keepers?.finalizer?.start();
      this.#reporter.log.info({}, 'The controller has started');
      await runWorkers(this.queue, { concurrency, signal }, (key) => this.#process(key));
    } catch (error) {
      if (!signal.aborted) throw error;
    } finally {
      this.#reads.forgetAll();
      this.#cluster.telemetry.controllers.delete(this);
    }
  }

  enqueue({ name, namespace }: ObjectName, priority: Priority, cause?: KubeObject): void {
    const { keySpace } = this.#caches.primary.cache.description;
    const where = keySpace.hasNamespaces ? (namespace ?? keySpace.defaultNamespace(this.#clusterName)) : undefined;
    this.#add(keyOf({ name, namespace: where }), priority, cause);
  }

  onUpdate(previous: KubeObject, next: KubeObject, enqueue: () => void): void {
    if (this.#keepers) this.#keepers.status.unlessOwn(previous, next, enqueue);
    else enqueue();
  }

  onGone(name: ObjectName, object: KubeObject): void {
    const key = keyOf(name);
    this.#reconciler.onLeft(key, object);
    if (this.#definition.options.onGone) this.#gone.set(key, [...(this.#gone.get(key) ?? []), object]);
  }

  onChildLost(owner: ObjectName): void {
    this.#reconciler.doubtful.add(keyOf(owner));
  }

  onError(error: KubeError): void {
    this.#reporter.error(error);
  }

  #add(key: string, priority: Priority, cause?: KubeObject): void {
    const delayMs = this.#keepers?.children.rewrites.delayFor(key, cause);
    this.queue.add(key, delayMs ? { priority, delayMs } : { priority });
  }

  /** A controller that cannot start fails. One cluster of a set is reported instead, and waited for. */
  async #awaitCaches(): Promise<void> {
    const { syncTimeoutMs: timeoutMs = 120_000 } = this.#definition.options;
    const signal = this.#signal;
    for (let failures = 1; ; failures++) {
      try {
        using scope = new Scope(signal);
        await this.#caches.ready({ timeoutMs, signal: scope.signal });
        return;
      } catch (cause) {
        signal.throwIfAborted();
        const { code, message } = cause as KubeError;
        const error = new KubeError(code, `The controller ${this.name} cannot start. ${message}`, { cause });
        if (this.#clusterName === undefined) throw error;
        this.onError(error);
        await sleep(this.#cluster.clock, exponentialBackoff(failures, 1000, 15_000), signal);
      }
    }
  }

  async #process(key: string): Promise<void> {
    const name = this.#parse(key);
    // A look-up in a derived cache that is catching up would have the rest of that work done in one long turn.
    if (backlogVersion() !== undefined) await new Promise<void>(whenSettled);
    const cached = this.#caches.own(name);
    const gone = this.#gone.get(key);
    const state = gone ? 'gone' : cached === undefined ? 'stray' : 'cached';
    const object = gone ? gone[0] : state === 'stray' ? this.#stray(name) : cached;
    if (object === undefined || (!gone && this.#definition.resource && awaitsGarbageCollector(object))) {
      this.#reconciler.doubtful.delete(key);
      this.#reads.forget(key);
      this.#keepers?.children.rewrites.forget(key);
      this.queue.done(key);
      return;
    }

    const writes: Write[] = [];
    const { clock } = this.#cluster;
    const startedAt = clock.now();
    const task = { key: name, object, state, failures: this.queue.failures(key) } as const;
    this.running.set(key, startedAt);
    const { outcome, requeueAfterMs } = await trackWrites(
      this.#cluster,
      (write) => writes.push(write),
      () => this.#reads.track(key, (record) => this.#reconciler.attempt(task, record)),
    );
    this.running.delete(key);
    if (this.#signal.aborted) return;
    this.#cluster.telemetry.emit('reconciled', this.name, outcome, clock.now() - startedAt);
    if (gone && (outcome === 'success' || outcome === 'terminal')) {
      const rest = this.#gone.get(key)?.slice(1) ?? [];
      if (rest.length > 0) this.#gone.set(key, rest);
      else this.#gone.delete(key);
      // The name may belong to a new object by now.
      this.queue.add(key);
    }

    const handBack = (): void => {
      this.#keepers?.status.forget(key);
      if (outcome === 'error') this.queue.retry(key);
      else this.queue.done(key, { requeueAfterMs });
    };
    // The key stays taken until the caches show what was written. The worker does not wait for that.
    if (writes.length > 0) void this.#ownWrites.cached(writes, key).then(handBack);
    else handBack();
  }

  #stray(name: ObjectName): KubeObject | undefined {
    return this.#keepers?.finalizer?.stray(name) ?? this.#keepers?.children.finalizer?.stray(name);
  }

  /** A name may hold a slash, as that of a `groupBy` often does. A namespace cannot. */
  #parse(key: string): CacheKey {
    const slash = this.#caches.primary.cache.description.keySpace.hasNamespaces ? key.indexOf('/') : -1;
    const namespace = slash < 0 ? undefined : key.slice(0, slash);
    return { name: key.slice(slash + 1), namespace, cluster: this.#clusterName };
  }
}
