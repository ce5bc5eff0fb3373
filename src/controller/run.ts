// One run of a controller on one cluster: its caches fill a queue, and workers take the keys from it.
import type { CacheHandle, CacheKey } from '../cache/index.js';
import { Scope, sleep } from '../cancellation/index.js';
import type { Cluster, Write } from '../cluster/index.js';
import { KubeError } from '../errors/index.js';
import { keyOf, type KubeObject, type ObjectName } from '../resources/index.js';
import { exponentialBackoff } from '../time/index.js';
import { Caches, type Sink } from './caches.js';
import type { Member } from './clusters.js';
import type { Definition } from './definition.js';
import { awaitsGarbageCollector } from './deletion.js';
import { Reporter } from './log.js';
import { OwnWrites } from './own-writes.js';
import type { Priority } from './queue/options.js';
import { WorkQueue } from './queue/work-queue.js';
import { runWorkers } from './queue/workers.js';
import { Reads } from './reads.js';
import { Reconciler } from './reconciler.js';
import { telemetryOf, type ControllerState, type Telemetry } from './telemetry.js';
import { trackWrites } from './track-writes.js';

/** It lasts until `scope` ends. */
export class Run implements ControllerState, Sink {
  readonly name: string;
  readonly concurrency: number;
  readonly queue: WorkQueue;
  readonly running = new Map<string, number>();
  readonly #definition: Definition;
  readonly #clusterName: string | undefined;
  readonly #cluster: Cluster;
  readonly #signal: AbortSignal;
  readonly #telemetry: Telemetry;
  readonly #reporter: Reporter;
  readonly #caches: Caches;
  readonly #reads: Reads;
  readonly #ownWrites: OwnWrites;
  readonly #reconciler: Reconciler;
  /** The objects that `onGone` has yet to hear of, by key and oldest first. */
  readonly #gone = new Map<string, KubeObject[]>();

  constructor(definition: Definition, member: Member, scope: Scope) {
    const { name, options, sources } = definition;
    const { concurrency = 1, backoff, rateLimit } = options;
    const { informers } = member;
    const { signal } = scope;
    const { events } = (this.#telemetry = telemetryOf(informers.cluster));
    this.name = name;
    this.concurrency = concurrency;
    this.#definition = definition;
    this.#clusterName = member.name;
    this.#cluster = informers.cluster;
    this.#signal = signal;
    this.queue = new WorkQueue({
      clock: this.#cluster.clock,
      backoff,
      rateLimit,
      observer: {
        onReady: () => events.emit('ready', name),
        onDelayed: () => events.emit('delayed', name),
        onTaken: (waitedMs) => events.emit('taken', name, waitedMs),
      },
    });
    const reporter = (this.#reporter = new Reporter(definition, member));
    const caches = (this.#caches = new Caches(sources, member, this, scope));
    const reads = (this.#reads = new Reads(member.name, (key) => this.queue.add(key)));
    const cachesInUse = (): CacheHandle<unknown>[] => [...caches.handles, ...reads.caches];
    this.#ownWrites = new OwnWrites({ informers, signal, cachesInUse, reporter });
    this.#reconciler = new Reconciler({ definition, cluster: this.#cluster, signal, caches, reads, reporter });
  }

  /** Resolves when the scope has ended and so has every reconcile. */
  async work(): Promise<void> {
    const { concurrency } = this;
    const signal = this.#signal;
    this.#telemetry.controllers.add(this);
    try {
      await this.#awaitCaches();
      this.#caches.listen();
      this.#reporter.log.info({}, 'The controller has started');
      await runWorkers(this.queue, { concurrency, signal }, (key) => this.#process(key));
    } catch (error) {
      if (!signal.aborted) throw error;
    } finally {
      this.#reads.forgetAll();
      this.#telemetry.controllers.delete(this);
    }
  }

  enqueue({ name, namespace }: ObjectName, priority: Priority): void {
    const { keySpace } = this.#caches.primary.cache.description;
    const where = keySpace.hasNamespaces ? (namespace ?? keySpace.defaultNamespace(this.#clusterName)) : undefined;
    this.queue.add(keyOf({ name, namespace: where }), { priority });
  }

  onGone(name: ObjectName, object: KubeObject): void {
    const key = keyOf(name);
    if (this.#definition.options.onGone) this.#gone.set(key, [...(this.#gone.get(key) ?? []), object]);
  }

  onChildLost(owner: ObjectName): void {
    this.#reconciler.doubtful.add(keyOf(owner));
  }

  onError(error: KubeError): void {
    this.#reporter.error(error);
  }

  onWarning(problem: KubeError): void {
    this.#reporter.warning(problem);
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
    const { cache } = this.#caches.primary;
    // The rights in a namespace tend to go with it, so an `onGone` that is still due there could never succeed.
    if (this.#gone.has(key) && !this.#caches.covers(name.namespace)) this.#gone.delete(key);
    const gone = this.#gone.get(key);
    const object = gone ? gone[0] : cache.entry(name)?.object;
    if (object === undefined || (!gone && this.#definition.resource && awaitsGarbageCollector(object))) {
      this.#reconciler.doubtful.delete(key);
      this.#reads.forget(key);
      this.queue.done(key);
      return;
    }

    const writes: Write[] = [];
    const { clock } = this.#cluster;
    const startedAt = clock.now();
    const task = { key: name, object, isGone: gone !== undefined, failures: this.queue.failures(key) };
    this.running.set(key, startedAt);
    const { outcome, requeueAfterMs } = await trackWrites(
      this.#cluster,
      (write) => writes.push(write),
      () => this.#reads.track(key, (record) => this.#reconciler.attempt(task, record)),
    );
    this.running.delete(key);
    if (this.#signal.aborted) return;
    this.#telemetry.events.emit('reconciled', this.name, outcome, clock.now() - startedAt);
    if (gone && (outcome === 'success' || outcome === 'terminal')) {
      const rest = this.#gone.get(key)?.slice(1) ?? [];
      if (rest.length > 0) this.#gone.set(key, rest);
      else this.#gone.delete(key);
      // The name may belong to a new object by now.
      this.queue.add(key);
    }

    const handBack = (): void =>
      outcome === 'error' ? this.queue.retry(key) : this.queue.done(key, { requeueAfterMs });
    // The key stays taken until the caches show what was written. The worker does not wait for that.
    if (writes.length > 0) void this.#ownWrites.cached(writes, key).then(handBack);
    else handBack();
  }

  /** A name may hold a slash, as that of a `groupBy` often does. A namespace cannot. */
  #parse(key: string): CacheKey {
    const slash = this.#caches.primary.cache.description.keySpace.hasNamespaces ? key.indexOf('/') : -1;
    const namespace = slash < 0 ? undefined : key.slice(0, slash);
    return { name: key.slice(slash + 1), namespace, cluster: this.#clusterName };
  }
}
