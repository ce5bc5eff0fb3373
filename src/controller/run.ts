import type { Cluster, Write } from '../cluster/index.js';
import { callbackError, hasCode, KubeError } from '../errors/index.js';
import { channels, traced } from '../diagnostics/index.js';
import type { Informer, SharedInformerFactory } from '../informer/index.js';
import { keyOf, type KubeObject, type ObjectName, type Resource } from '../resources/index.js';
import { formatDuration } from '../time/index.js';
import { Scope } from '../cancellation/index.js';
import { isAbortOf } from './abort.js';
import { awaitsGarbageCollector, hasUnseenDeletion } from './deletion.js';
import { withFields } from './log.js';
import type { ControllerOptions, ControllerContext, ReconcileResult } from './options.js';
import { OwnWrites } from './own-writes.js';
import type { Priority } from './queue/options.js';
import { WorkQueue } from './queue/work-queue.js';
import { runWorkers } from './queue/workers.js';
import { Sources, type Sink } from './sources.js';
import { announceGone, reconcileOrCleanUp } from './steps.js';
import { telemetryOf, type ControllerState, type Outcome, type Telemetry } from './telemetry.js';
import { trackWrites } from './track-writes.js';

/** What a controller is, apart from any run of it. */
export interface Definition {
  readonly informers: SharedInformerFactory;
  readonly resource: Resource;
  readonly name: string;
  readonly options: ControllerOptions<KubeObject>;
  readonly report: (error: KubeError) => void;
}

type Step = (context: ControllerContext) => Promise<ReconcileResult>;

/** One run of a controller: its informers, its queue and its workers, until `scope` ends. */
export class Run implements ControllerState, Sink {
  readonly name: string;
  readonly concurrency: number;
  readonly queue: WorkQueue;
  readonly running = new Map<string, number>();
  readonly onError: (error: KubeError) => void;
  readonly #cluster: Cluster;
  readonly #resource: Resource;
  readonly #options: ControllerOptions<KubeObject>;
  readonly #scope: Scope;
  readonly #telemetry: Telemetry;
  readonly #sources: Sources;
  readonly #ownWrites: OwnWrites;
  /** The objects that `onGone` has yet to hear of, by key and oldest first. */
  readonly #gone = new Map<string, KubeObject[]>();
  /** The keys of the objects that have lost a child since the server last showed them alive. */
  readonly #bereft = new Set<string>();

  constructor({ informers, resource, name, options, report }: Definition, scope: Scope) {
    const { concurrency = 1, backoff, rateLimit } = options;
    const telemetry = (this.#telemetry = telemetryOf(informers.cluster));
    this.name = name;
    this.concurrency = concurrency;
    this.onError = report;
    this.#cluster = informers.cluster;
    this.#resource = resource;
    this.#options = options;
    this.#scope = scope;
    this.queue = new WorkQueue({
      clock: this.#cluster.clock,
      backoff,
      rateLimit,
      observer: {
        onReady: () => telemetry.events.emit('ready', name),
        onDelayed: () => telemetry.events.emit('delayed', name),
        onTaken: (waitedMs) => telemetry.events.emit('taken', name, waitedMs),
      },
    });
    this.#ownWrites = new OwnWrites(informers, scope.signal, report);
    this.#sources = new Sources(informers, resource, options, this, scope.signal);
  }

  /** Resolves when the scope has ended and so has every reconcile. */
  async work(): Promise<void> {
    const { signal } = this.#scope;
    this.#telemetry.controllers.add(this);
    try {
      await this.#sources.synced({ timeoutMs: this.#options.syncTimeoutMs ?? 120_000, signal });
      this.#sources.listen();
      this.#cluster.logger.info({ controller: this.name }, 'The controller has started');
      await runWorkers(this.queue, { concurrency: this.concurrency, signal }, (key) => this.#process(key));
    } catch (error) {
      if (signal.aborted || hasCode(error, 'STOPPED')) return;
      const { code, message } = error as KubeError;
      throw new KubeError(code, `The controller ${this.name} cannot start. ${message}`, { cause: error });
    } finally {
      this.#telemetry.controllers.delete(this);
    }
  }

  enqueue({ name, namespace }: ObjectName, priority: Priority): void {
    this.queue.add(this.#resource.namespaced ? keyOf({ name, namespace }) : name, { priority });
  }

  onGone(object: KubeObject): void {
    const key = keyOf(object.metadata);
    if (this.#options.onGone) this.#gone.set(key, [...(this.#gone.get(key) ?? []), object]);
  }

  onChildLost(owner: ObjectName): void {
    this.#bereft.add(keyOf(owner));
  }

  onStopped(): void {
    this.#scope.abort(new KubeError('STOPPED', `An informer of the controller ${this.name} was stopped`));
  }

  async #process(key: string): Promise<void> {
    const gone = this.#gone.get(key);
    const slash = key.indexOf('/');
    const object =
      gone?.[0] ?? this.#sources.primary.get(key.slice(slash + 1), { namespace: key.slice(0, Math.max(slash, 0)) });
    if (!object || (!gone && awaitsGarbageCollector(object))) {
      this.#bereft.delete(key);
      this.queue.done(key);
      return;
    }

    const writes: Write[] = [];
    const { clock } = this.#cluster;
    const startedAt = clock.now();
    this.running.set(key, startedAt);
    const { outcome, requeueAfterMs } = await trackWrites(
      this.#cluster,
      (write) => writes.push(write),
      () =>
        this.#attempt(key, object, (context) =>
          gone ? announceGone(this.#options, object, context) : this.#reconcile(key, object, context),
        ),
    );
    this.running.delete(key);
    if (this.#scope.signal.aborted) return;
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

  async #attempt(key: string, object: KubeObject, step: Step): Promise<ReconcileResult & { outcome: Outcome }> {
    const { timeoutMs } = this.#options;
    const { kind } = this.#resource;
    const role = `The controller ${this.name}`;
    using scope = new Scope(this.#scope.signal);
    scope.deadline(this.#cluster.clock, timeoutMs, () => {
      const problem = `did not finish ${kind} ${key} within ${formatDuration(timeoutMs ?? 0)}`;
      const error = new KubeError('TIMEOUT', `${role} ${problem}`, { key });
      // Reported now, as a reconcile that ignores its signal may never end.
      this.#telemetry.events.emit('timeout', this.name);
      this.onError(error);
      return error;
    });
    try {
      const context: ControllerContext = {
        cluster: this.#cluster,
        log: withFields(this.#cluster.logger, { controller: this.name, key }),
        signal: scope.signal,
        failures: this.queue.failures(key),
        owned: <T extends KubeObject>(resource: Resource<T>) => this.#sources.owned(object, resource) as T[],
        informer: <T extends KubeObject>(resource: Resource<T>) => this.#sources.informer(resource) as Informer<T>,
      };
      const { requeueAfterMs } = await traced(
        channels.reconcile,
        () => ({ controller: this.name, key }),
        () => step(context),
      );
      return { outcome: requeueAfterMs === undefined ? 'success' : 'requeue_after', requeueAfterMs };
    } catch (thrown) {
      if (!isAbortOf(scope.signal, thrown)) this.onError(callbackError({ role, kind, key }, thrown));
      return { outcome: hasCode(thrown, 'TERMINAL') ? 'terminal' : 'error' };
    }
  }

  /** A child's event can overtake its owner's. So an owner that has lost a child is first looked up on the server. */
  async #reconcile(key: string, object: KubeObject, context: ControllerContext): Promise<ReconcileResult> {
    if (this.#bereft.delete(key)) {
      let isGoing = true;
      try {
        isGoing = await hasUnseenDeletion(this.#cluster, this.#resource, object, context.signal);
      } finally {
        if (isGoing) this.#bereft.add(key);
      }
      if (isGoing) return {};
    }
    return reconcileOrCleanUp(this.#resource, this.#options, object, context);
  }
}
