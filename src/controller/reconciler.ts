// What a controller does with one object: which of the user's functions it calls, and what it makes of the result.
import { checkOptions } from '../arguments/index.js';
import type { CacheKey } from '../cache/index.js';
import { Scope } from '../cancellation/index.js';
import type { Cluster } from '../cluster/index.js';
import type { ReadRecord } from '../compose/index.js';
import { channels, traced } from '../diagnostics/index.js';
import { callbackError, hasCode, KubeError } from '../errors/index.js';
import { isObject } from '../formats/index.js';
import type { Informer } from '../informer/index.js';
import { keyOf, type KubeObject, type Resource } from '../resources/index.js';
import { formatDuration } from '../time/index.js';
import { isAbortOf } from './abort.js';
import type { Caches } from './caches.js';
import type { Definition } from './definition.js';
import { hasUnseenDeletion } from './deletion.js';
import { addFinalizer, removeFinalizer } from './helpers/finalizers.js';
import { withFields, type Reporter } from './log.js';
import type { ControllerContext, ReconcileResult } from './options.js';
import { isDelay } from './queue/options.js';
import type { Reads } from './reads.js';
import { telemetryOf, type Outcome } from './telemetry.js';

/** The parts of a run that a reconcile needs. */
interface Parts {
  readonly definition: Definition;
  readonly cluster: Cluster;
  readonly signal: AbortSignal;
  readonly caches: Caches;
  readonly reads: Reads;
  readonly reporter: Reporter;
}

/** One object to work on. */
interface Task {
  readonly key: CacheKey;
  readonly object: KubeObject;
  /** Whether it is for `onGone`. */
  readonly isGone: boolean;
  readonly failures: number;
}

/** Calls the user's functions for one run of a controller. */
export class Reconciler {
  /** The keys of the objects that have lost a child since the server last showed them alive. */
  readonly doubtful = new Set<string>();
  readonly #parts: Parts;

  constructor(parts: Parts) {
    this.#parts = parts;
  }

  /** Works on one object, within the deadline. What fails is reported, so this never rejects. */
  async attempt(task: Task, record: ReadRecord): Promise<ReconcileResult & { outcome: Outcome }> {
    const { definition, cluster, caches, reporter, signal } = this.#parts;
    const { name, options } = definition;
    const { kind } = caches.primary.cache.description;
    const key = keyOf(task.key);
    const role = `The controller ${name}`;
    using scope = new Scope(signal);
    scope.deadline(cluster.clock, options.timeoutMs, () => {
      const problem = `did not finish ${kind ?? 'the object'} ${key} within ${formatDuration(options.timeoutMs ?? 0)}`;
      const error = new KubeError('TIMEOUT', `${role} ${problem}`, { key });
      // Reported now, as a reconcile that ignores its signal may never end.
      telemetryOf(cluster).events.emit('timeout', name);
      reporter.error(error);
      return error;
    });
    const context = this.#contextFor(task, record, scope.signal);
    try {
      caches.requireSynced(task.key, record.read);
      const { requeueAfterMs } = await traced(
        channels.reconcile,
        () => ({ controller: name, key, ...(task.key.cluster !== undefined && { cluster: task.key.cluster }) }),
        () => this.#call(task, context, record),
      );
      const isDone = requeueAfterMs === undefined && !record.isBlocked;
      return { outcome: isDone ? 'success' : 'requeue_after', requeueAfterMs };
    } catch (thrown) {
      // The record brings the object back when the cache has synced.
      if (record.isBlocked) return { outcome: 'requeue_after' };
      const site = { role, kind, key, sawSecrets: this.#mayQuoteSecrets(thrown) };
      if (!isAbortOf(scope.signal, thrown)) reporter.error(callbackError(site, thrown));
      return { outcome: hasCode(thrown, 'TERMINAL') ? 'terminal' : 'error' };
    }
  }

  /** The library's own errors never do. */
  #mayQuoteSecrets(thrown: unknown): boolean {
    const { caches, reads } = this.#parts;
    if (thrown instanceof KubeError && thrown.code !== 'TERMINAL') return false;
    return reads.sawSecrets || caches.handles.some(({ cache }) => cache.origin().sawSecrets);
  }

  #contextFor({ key, object, failures }: Task, { read }: ReadRecord, signal: AbortSignal): ControllerContext {
    const { cluster, caches, reporter } = this.#parts;
    return {
      key,
      signal,
      failures,
      read,
      cluster,
      clusterName: key.cluster,
      log: withFields(reporter.log, { key: keyOf(key) }),
      owned: <T extends KubeObject>(resource: Resource<T>) => caches.owned(object, resource) as T[],
      informer: <T extends KubeObject>(resource: Resource<T>, name?: string) =>
        caches.informer(resource, name) as unknown as Informer<T>,
    };
  }

  /** Calls `onGone`, the finalizer's `cleanup` or `reconcile`, whichever is due. */
  async #call({ object, isGone }: Task, context: ControllerContext, record: ReadRecord): Promise<ReconcileResult> {
    const { resource, options } = this.#parts.definition;
    const { finalizer } = options;
    const { cluster, signal } = context;
    if (isGone) {
      // Its result is ignored: a function that also serves as `reconcile` would be requeued for ever.
      await options.onGone?.(object, context);
      return {};
    }
    if (resource && (await this.#isBeingDeleted(resource, object, signal))) return {};
    if (!resource || !finalizer) return toResult(await options.reconcile(object, context));

    if (!object.metadata.deletionTimestamp) {
      const held = await addFinalizer(cluster, resource, object, finalizer.name, { signal });
      return toResult(held && (await options.reconcile(this.#parts.caches.asCached(held), context)));
    }
    if (!object.metadata.finalizers?.includes(finalizer.name)) return {};
    const result = requeueIn(await finalizer.cleanup(object, context));
    const isClean = result.requeueAfterMs === undefined && !record.isBlocked;
    if (isClean) await removeFinalizer(cluster, resource, object, finalizer.name, { signal });
    return result;
  }

  /** A child's event can overtake its owner's. So an owner that has lost a child is first looked up on the server. */
  async #isBeingDeleted(resource: Resource, object: KubeObject, signal: AbortSignal): Promise<boolean> {
    const key = keyOf(object.metadata);
    if (!this.doubtful.delete(key)) return false;
    let isAlive = false;
    try {
      isAlive = !(await hasUnseenDeletion(this.#parts.cluster, resource, object, signal));
      return !isAlive;
    } finally {
      if (!isAlive) this.doubtful.add(key);
    }
  }
}

function toResult(returned: unknown): ReconcileResult {
  // An arrow function returns whatever its last call did, such as the object that it wrote.
  if (!isObject(returned) || 'kind' in returned) return {};
  checkOptions(returned as ReconcileResult, { requeueAfterMs: isDelay });
  return returned;
}

/** `cleanup` may return anything. Only what asks for a requeue, even misspelt, is taken for a result. */
function requeueIn(returned: unknown): ReconcileResult {
  return isObject(returned) && Object.keys(returned).some((key) => key.startsWith('requeue')) ? toResult(returned) : {};
}
