import type { ReconcileResult } from '../../controller/index.js';
import { copyJson, equalJson } from '../../base/formats/index.js';
import { compareVersions } from '../../objects/resources/index.js';
import { exponentialBackoff } from '../../base/time/index.js';
import { Scope } from '../../base/cancellation/index.js';
import type { Context } from '../context.js';
import {
  isPaused,
  selectionOf,
  watchOperationSpecOf,
  type Checkpoint,
  type ValidSpec,
  type WatchOperation,
} from '../objects/index.js';
import { unknownFunctions } from '../pipeline/index.js';
import { Problem } from '../problem.js';
import { ChangeQueue } from './change-queue.js';
import { dispatch } from './dispatch.js';
import { Holds } from './holds.js';
import { planHistory, surplusOf } from './planner.js';
import { Reconciliation } from './reconciliation.js';
import { report } from './status.js';
import { Watch } from './watch.js';

/** Changes that run nothing move only the checkpoint, and are worth no more than one write in this time. */
const CHECKPOINT_EVERY_MS = 5000;
/** Nothing tells of a CRD that was installed or a right that was granted, so a problem is looked at this often at least. */
const LONGEST_RETRY_MS = 15_000;

/** Looks after one WatchOperation: its watch, its holds, its Operations and its status. Its reconciles never overlap. */
export class WatchOperationReconciler {
  readonly #context: Context;
  readonly #enqueue: () => void;
  readonly #lifetime: Scope;
  readonly #queue = new ChangeQueue();
  readonly #holds: Holds;
  #watch: Watch | undefined;
  #checkpoint: Checkpoint | undefined;
  #writtenAt = -Infinity;
  #failures = 0;
  /** The problems of the last reconcile. One that lasts is an event only once. */
  #reported = new Set<string>();

  /** `enqueue` asks for a reconcile. */
  constructor(context: Context, owner: WatchOperation, enqueue: () => void) {
    this.#context = context;
    this.#enqueue = enqueue;
    this.#lifetime = new Scope(context.scope.signal);
    this.#holds = new Holds(owner);
    this.#checkpoint = owner.status?.checkpoint;
  }

  async reconcile(owner: WatchOperation): Promise<ReconcileResult> {
    const reconcile = new Reconciliation(this.#context, owner, this.#lifetime.signal);
    try {
      await (owner.metadata.deletionTimestamp ? this.#terminate(reconcile) : this.#advance(reconcile));
      await this.#conclude(reconcile);
    } catch (error) {
      if (reconcile.signal.aborted) return {};
      throw error;
    }
    const now = this.#context.cluster.clock.now();
    this.#failures = reconcile.problems.length > 0 ? this.#failures + 1 : 0;
    if (this.#failures > 0) reconcile.requeueAt(now + exponentialBackoff(this.#failures, 250, LONGEST_RETRY_MS));
    return reconcile.dueAt === Infinity ? {} : { requeueAfterMs: Math.max(0, reconcile.dueAt - now) };
  }

  /** Ends all of its work, for a WatchOperation that is gone. */
  stop(): void {
    this.#lifetime.abort();
    this.#stopWatch();
  }

  async #terminate(reconcile: Reconciliation): Promise<void> {
    this.#stopWatch();
    await reconcile.attempt('TerminateWatched', 'Cannot release the held objects', () =>
      this.#holds.releaseAll(reconcile),
    );
  }

  async #advance(reconcile: Reconciliation): Promise<void> {
    const { owner } = reconcile;
    const spec = await reconcile.attempt('InvalidManifest', undefined, () => watchOperationSpecOf(owner));
    if (!spec) {
      this.#stopWatch();
      return;
    }
    const unknown = unknownFunctions(spec.operationTemplate.spec, this.#context.functions);
    if (unknown) reconcile.problems.push(unknown);
    // One that is created paused has seen nothing yet, so its objects are new to it when it resumes.
    if (isPaused(owner) && !this.#watch && !this.#checkpoint) return;

    const what = `Cannot watch ${spec.watch.kind} in ${spec.watch.apiVersion}`;
    const watch = await reconcile.attempt('EstablishWatched', what, () => this.#establish(reconcile, spec));
    if (watch?.error) reconcile.problems.push(Problem.from('EstablishWatched', watch.error, what));
    const staleness = this.#context.storage.operations.cache.status.lastError;
    if (staleness)
      reconcile.problems.push(Problem.from('ListOperations', staleness, 'Cannot tell which Operations exist'));
    if (!watch?.isReady || staleness) return;

    await reconcile.attempt('HoldDeletion', 'Cannot hold or release objects', () =>
      this.#holds.maintain(reconcile, watch, this.#queue),
    );
    if (isPaused(owner) || unknown) return;
    await reconcile.attempt('CreateOperation', undefined, () => dispatch(reconcile, watch, this.#queue));
  }

  /** The watch for the spec's selection. A new one carries on from the checkpoint of the one before. */
  async #establish({ owner, signal }: Reconciliation, spec: ValidSpec): Promise<Watch> {
    const isHandOver = this.#watch?.isReady ?? false;
    if (!equalJson(this.#watch?.selection, selectionOf(spec))) this.#stopWatch();
    if (!this.#watch) {
      const { apiVersion, kind } = spec.watch;
      const resource = await this.#context.cluster.resolve({ apiVersion, kind }, { signal });
      signal.throwIfAborted();
      const wiring = {
        since: this.#checkpoint,
        isHandOver,
        queue: this.#queue,
        onLeft: this.#holds.onLeft,
        enqueue: this.#enqueue,
      };
      this.#watch = new Watch(this.#context, { owner, spec, resource, ...wiring });
    }
    this.#watch.spec = spec;
    return this.#watch;
  }

  #stopWatch(): void {
    if (this.#watch) this.#checkpoint = this.#watch.checkpoint();
    this.#watch?.stop();
    this.#watch = undefined;
  }

  /** Writes the status, and only then trims the history, whose place the status takes. */
  async #conclude(reconcile: Reconciliation): Promise<void> {
    const { owner, problems } = reconcile;
    const watch = this.#watch;
    const surplus = watch?.isReady && !isPaused(owner) ? surplusOf(watch, reconcile.operations) : [];
    const written = await this.#writeStatus(reconcile, owner, surplus.length > 0);
    if (watch && written) {
      const count = problems.length;
      await reconcile.attempt('GarbageCollectOperations', 'Cannot delete old Operations', async () => {
        for (const old of planHistory(watch, surplus, written.status?.checkpoint)) await reconcile.delete(old);
      });
      if (problems.length > count) await this.#writeStatus(reconcile, written, false);
    }
    for (const problem of problems) if (!this.#reported.has(problem.message)) this.#context.warn(owner, problem);
    this.#reported = new Set(problems.map(({ message }) => message));
  }

  /** Resolves to the WatchOperation as it is stored afterwards. */
  async #writeStatus(
    reconcile: Reconciliation,
    owner: WatchOperation,
    isUrgent: boolean,
  ): Promise<WatchOperation | undefined> {
    const { cluster, storage } = this.#context;
    const watch = this.#watch;
    const { checkpoint: stored, ...before } = owner.status ?? {};
    const checkpoint = watch ? watch.checkpoint() : this.#checkpoint;
    const status = copyJson({
      ...report(reconcile, watch),
      queuedChanges: this.#queue.size,
      holding: this.#holds.scope,
    });
    if (equalJson(status, before)) {
      if (!isWorthStoring(checkpoint, stored, watch?.newest)) return owner;
      const dueAt = this.#writtenAt + CHECKPOINT_EVERY_MS;
      if (!isUrgent && cluster.clock.now() < dueAt) {
        reconcile.requeueAt(dueAt);
        return owner;
      }
    }
    this.#writtenAt = cluster.clock.now();
    return storage.watchOperations.setStatus(owner, { ...status, checkpoint }, reconcile.signal);
  }
}

/** Whether `checkpoint` differs by more than bookmarks have moved it. `newest` is the version of the last change. */
function isWorthStoring(
  checkpoint: Checkpoint | undefined,
  stored: Checkpoint | undefined,
  newest: string | undefined,
): boolean {
  if (!equalJson(checkpoint?.selection, stored?.selection) || checkpoint?.listedVersion !== stored?.listedVersion)
    return true;
  return (
    checkpoint?.resourceVersion !== stored?.resourceVersion && compareVersions(stored?.resourceVersion, newest) < 0
  );
}
