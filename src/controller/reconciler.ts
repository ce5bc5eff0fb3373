// What a controller does with one object: which of the user's functions it calls, and what it makes of the result.
import type { CacheKey } from '../caches/cache/index.js';
import { Scope } from '../base/cancellation/index.js';
import { withWriteContext } from '../client/cluster/index.js';
import type { ReadRecord } from '../caches/compose/index.js';
import { channels, traced, type ReconcileOutcome } from '../base/diagnostics/index.js';
import { callbackError, hasCode, KubeError, messageOf } from '../base/errors/index.js';
import { Informer, type SharedInformerFactory } from '../caches/informer/index.js';
import { holdsSecrets, keyOf, type KubeObject, type Resource } from '../objects/resources/index.js';
import { formatDuration } from '../base/time/index.js';
import { isAbortOf } from './abort.js';
import type { Caches } from './caches.js';
import { DELETING, readyAfter, readyAfterThrow, type Children, type Status } from './declared/index.js';
import type { Definition } from './definition.js';
import { readLive } from './deletion.js';
import type { Finalizer } from './finalizer.js';
import { withFields, type ControllerLog } from './log.js';
import type { ReconcileContext } from './options.js';
import type { Reads } from './reads.js';
import { requeueIn, wishesIn } from './result.js';
import { ReconcileSubject } from './subject.js';

/** What keeps the finalizer, the children and the status of a resource's objects. */
export interface Keepers {
  readonly resource: Resource;
  readonly finalizer: Finalizer | undefined;
  readonly children: Children;
  readonly status: Status;
}

/** The parts of a run that a reconcile needs. */
interface Parts {
  readonly definition: Definition;
  readonly informers: SharedInformerFactory;
  readonly signal: AbortSignal;
  readonly caches: Caches;
  readonly reads: Reads;
  readonly keepers: Keepers | undefined;
  readonly reporter: ControllerLog;
}

/** One object to work on. */
interface Task {
  readonly key: CacheKey;
  readonly object: KubeObject;
  /** `gone` is for `onGone`. A `stray` is being deleted outside the controller's selectors, and has only its metadata. */
  readonly state: 'cached' | 'gone' | 'stray';
  readonly failures: number;
}

/** One attempt at a task. */
interface Attempt extends Task {
  readonly context: ReconcileContext;
  readonly signal: AbortSignal;
  readonly record: ReadRecord;
  readonly subject: ReconcileSubject | undefined;
}

/** After how long an object is to be worked on again, if it has asked for that. */
type Requeue = number | undefined;

/** Calls the user's functions for one run of a controller. */
export class Reconciler {
  /** The keys of the objects that have lost a child since the server last showed them alive. */
  readonly doubtful = new Set<string>();
  readonly #parts: Parts;
  /** The objects that are being reconciled, by key. */
  readonly #subjects = new Map<string, ReconcileSubject>();

  constructor(parts: Parts) {
    this.#parts = parts;
  }

  /** Hears that an object has left the controller's cache, and aborts its reconcile if it was deleted. */
  onLeft(key: string, object: KubeObject): void {
    const { resource, options } = this.#parts.definition;
    const selects = (options.labelSelector ?? options.fieldSelector ?? options.filter) !== undefined;
    void this.#subjects.get(key)?.onLeft(object, resource !== undefined && !selects);
  }

  /** Works on one object, within the deadline. What fails is reported, so this never rejects. */
  async attempt(task: Task, record: ReadRecord): Promise<{ outcome: ReconcileOutcome; requeueAfterMs?: Requeue }> {
    const { definition, informers, caches, reporter, signal } = this.#parts;
    const { cluster } = informers;
    const { name, options } = definition;
    const { kind } = caches.primary.cache.description;
    const key = keyOf(task.key);
    const role = `The controller ${name}`;
    using scope = new Scope(signal);
    scope.deadline(cluster.clock, options.timeoutMs, () => {
      const problem = `did not finish ${kind ?? 'the object'} ${key} within ${formatDuration(options.timeoutMs ?? 0)}`;
      const error = new KubeError('TIMEOUT', `${role} ${problem}`, { key });
      // Reported now, as a reconcile that ignores its signal may never end.
      cluster.telemetry.emit('timeout', name);
      reporter.error(error);
      return error;
    });
    const subject = this.#subjectOf(task, scope);
    const context = this.#contextFor(task, record, scope.signal, subject);
    if (subject) this.#subjects.set(key, subject);
    // A reconcile that has caught the error of a look-up would go on by guesswork.
    const check = (): void => {
      if (!record.isBlocked || scope.signal.aborted) return;
      throw new KubeError('NOT_SYNCED', `The reconcile of ${key} cannot write, as it has been put off`, { key });
    };
    const attempt = { ...task, context, signal: scope.signal, record, subject };
    const writeContext = { fieldManager: options.name, subject, check };
    try {
      caches.requireSynced(task.key, record);
      const requeueAfterMs = await traced(
        channels.reconcile,
        () => ({ controller: name, key, ...(task.key.cluster !== undefined && { cluster: task.key.cluster }) }),
        () => withWriteContext(writeContext, () => this.#call(attempt)),
      );
      const isDone = requeueAfterMs === undefined && !record.isBlocked;
      return { outcome: isDone ? 'success' : 'requeue_after', requeueAfterMs };
    } catch (thrown) {
      // The record brings the object back when the answer is known.
      if (record.isBlocked) return { outcome: 'requeue_after' };
      // What is left of the work on a deleted object is moot. Only `onGone` was called for that very case.
      const isForLoss = subject?.loss && (isAbortOf(scope.signal, thrown) || hasCode(thrown, 'DELETED', 'NOT_FOUND'));
      if (isForLoss && task.state !== 'gone') return { outcome: 'success' };
      const isAbort = isAbortOf(scope.signal, thrown);
      // The library's own errors never quote a Secret.
      const isUsers = !(thrown instanceof KubeError) || thrown.code === 'TERMINAL';
      const sawSecrets = this.#sawSecrets(subject);
      if (!isAbort) reporter.error(callbackError({ role, kind, key, sawSecrets: sawSecrets && isUsers }, thrown));
      await withWriteContext(writeContext, () => this.#publishFailure(attempt, isAbort ? scope.signal.reason : thrown));
      return { outcome: hasCode(thrown, 'TERMINAL') || thrown === subject?.loss ? 'terminal' : 'error' };
    } finally {
      this.#subjects.delete(key);
    }
  }

  /** Undefined for a value that is no Kubernetes object. */
  #subjectOf({ key, object, state }: Task, scope: Scope): ReconcileSubject | undefined {
    if (!(Object(object) as Partial<KubeObject>).metadata?.uid) return undefined;
    const { caches } = this.#parts;
    // An informer of the user's own may be on another cluster than the controller.
    const source = caches.primary instanceof Informer ? caches.primary.shared.inCluster(key.cluster) : undefined;
    const { cluster } = source ?? this.#parts.informers;
    const home = { cluster, resource: source?.query.resource, cached: caches.cached.bind(caches) };
    const subject = new ReconcileSubject(home, object, scope);
    subject.expectsDeletion = state === 'gone';
    return subject;
  }

  #sawSecrets(subject: ReconcileSubject | undefined): boolean {
    const { caches, reads } = this.#parts;
    return (
      subject?.sawSecrets === true || reads.sawSecrets || caches.handles.some(({ cache }) => cache.origin().sawSecrets)
    );
  }

  /** Tells the object's owner, through `Ready`. */
  async #publishFailure({ object, state, subject }: Attempt, thrown: unknown): Promise<void> {
    const { definition, informers, keepers, reporter, signal } = this.#parts;
    if (!definition.options.readyCondition || !subject || subject.loss || state !== 'cached' || signal.aborted) return;
    // More people read a status than a log, so even a plain look-up in a cache of Secrets is reckoned with.
    const sawSecrets = this.#sawSecrets(subject) || informers.running.some(({ query }) => holdsSecrets(query.resource));
    const ready = readyAfterThrow(thrown, sawSecrets);
    const statement = { status: undefined, ready, generation: object.metadata.generation };
    await keepers?.status.write(subject, statement, signal).catch((error: unknown) => {
      const isOldNews = messageOf(error) === messageOf(thrown);
      if (isOldNews || isAbortOf(signal, error) || hasCode(error, 'DELETED')) return;
      reporter.error(callbackError({ role: 'Setting Ready', kind: object.kind, key: keyOf(object.metadata) }, error));
    });
  }

  #contextFor(
    { key, object, state, failures }: Task,
    record: ReadRecord,
    signal: AbortSignal,
    subject: ReconcileSubject | undefined,
  ): ReconcileContext {
    const { informers, caches, reporter } = this.#parts;
    return {
      key,
      signal,
      failures,
      read: record.read,
      cluster: informers.cluster,
      clusterName: key.cluster,
      log: withFields(reporter.log, { key: keyOf(key) }),
      owned: <T extends KubeObject>(resource: Resource<T>) =>
        caches.owned(object, resource, record, state === 'gone', subject) as T[],
      informer: <T extends KubeObject>(resource: Resource<T>, name?: string) =>
        caches.informer(resource, name) as unknown as Informer<T>,
    };
  }

  /** Calls `onGone`, the clean-ups or `reconcile`, whichever is due. */
  async #call(attempt: Attempt): Promise<Requeue> {
    const { object, state, context, signal } = attempt;
    const { definition, keepers } = this.#parts;
    if (state === 'gone') return requeueIn(await definition.options.onGone?.(object, context));
    if (!keepers) return this.#reconcile(object, attempt);
    const { resource, finalizer, children } = keepers;
    if (await this.#isBeingDeleted(resource, object, signal)) return undefined;
    if (object.metadata.deletionTimestamp && (finalizer ?? children.finalizer?.isOn(object))) {
      return this.#finalize(keepers, attempt);
    }
    const held = finalizer ? await finalizer.hold(object, signal) : object;
    return held && this.#reconcile(this.#given(held, attempt), attempt);
  }

  /** A newer state of the attempt's object, in the form in which the user's functions get it. */
  #given(latest: KubeObject, { object, subject }: Attempt): KubeObject {
    const given = latest === object ? object : this.#parts.caches.asCached(latest);
    if (subject) subject.base = given;
    return given;
  }

  /** Calls `reconcile`, and brings about what it has returned. */
  async #reconcile(object: KubeObject, attempt: Attempt): Promise<Requeue> {
    const { context, signal, record, subject } = attempt;
    const { definition, keepers } = this.#parts;
    const { readyCondition } = definition.options;
    const { stages, status, requeueAfterMs } = wishesIn(await definition.options.reconcile(object, context));
    // A result that rests on an answer which was not known is worthless.
    if (record.isBlocked || !(stages ?? status ?? readyCondition)) return requeueAfterMs;
    if (!keepers || !subject) {
      throw new KubeError('INVALID_ARGUMENT', 'Only the controller of a resource can return children or a status');
    }
    signal.throwIfAborted();
    const { children } = keepers;
    let ready = DELETING;
    // The children of an owner that is going are the garbage collector's.
    if (!subject.object.metadata.deletionTimestamp && !subject.expectsDeletion && (stages ?? readyCondition)) {
      ready = readyAfter(
        await (stages ? children.converge(object, stages, attempt) : children.inspect(object, attempt)),
      );
    }
    if (status ?? readyCondition) {
      const { generation } = object.metadata;
      await keepers.status.write(subject, { status, ready: readyCondition ? ready : undefined, generation }, signal);
    }
    return requeueAfterMs;
  }

  /** Takes the controller's finalizers off an object, each after its work. `cleanup` may still need the children. */
  async #finalize({ resource, finalizer: users, children }: Keepers, attempt: Attempt): Promise<Requeue> {
    const { object, state, context, signal, record, subject } = attempt;
    let latest = state === 'stray' ? await readLive(context.cluster, resource, object, signal) : object;
    for (const finalizer of [users, children.finalizer]) {
      if (!latest || !finalizer?.isOn(latest)) continue;
      const delayMs = state === 'stray' ? finalizer.delayFor(latest) : 0;
      if (delayMs !== 0) return delayMs;
      const held = state === 'stray' ? latest : await finalizer.hold(latest, signal);
      if (!held) return undefined;
      if (finalizer === users) {
        const returned = await this.#parts.definition.options.finalizer?.cleanup(this.#given(held, attempt), context);
        const requeueAfterMs = requeueIn(returned);
        if (requeueAfterMs !== undefined || record.isBlocked) return requeueAfterMs;
      } else if (!(await children.cleanUp(held, attempt))) return undefined;
      if (subject) subject.expectsDeletion = true;
      latest = await finalizer.release(held, signal);
    }
    return undefined;
  }

  /** A child's event can overtake its owner's. So an owner that has lost a child is first looked up on the server. */
  async #isBeingDeleted(resource: Resource, object: KubeObject, signal: AbortSignal): Promise<boolean> {
    const key = keyOf(object.metadata);
    if (!this.doubtful.delete(key) || object.metadata.deletionTimestamp) return false;
    let isAlive = false;
    try {
      const live = await readLive(this.#parts.informers.cluster, resource, object, signal);
      isAlive = live !== undefined && !live.metadata.deletionTimestamp;
      return !isAlive;
    } finally {
      if (!isAlive) this.doubtful.add(key);
    }
  }
}
