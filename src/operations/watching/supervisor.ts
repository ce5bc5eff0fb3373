import type { ReconcileResult } from '../../controller/index.js';
import { equalJson } from '../../formats/index.js';
import { compareVersions } from '../../resources/index.js';
import { exponentialBackoff } from '../../time/index.js';
import { Scope } from '../../cancellation/index.js';
import type { Context } from '../context.js';
import { copyJson } from '../json.js';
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
import { Backlog } from './backlog.js';
import { dispatch } from './dispatch.js';
import { surplusOf, trimHistory } from './history.js';
import { Holds } from './holds.js';
import { Pass } from './pass.js';
import { report } from './status.js';
import { Watch } from './watch.js';

/** Changes that run nothing move only the checkpoint, and are worth no more than one write in this time. */
const CHECKPOINT_EVERY_MS = 5000;
/** Nothing tells of a CRD that was installed or a right that was granted, so a problem is looked at this often at least. */
const LONGEST_RETRY_MS = 15_000;

/** Looks after one WatchOperation: its watch, its holds, its Operations and its status. Its passes never overlap. */
export class Supervisor {
  readonly #context: Context;
  readonly #wake: () => void;
  readonly #lifetime: Scope;
  readonly #backlog = new Backlog();
  readonly #holds: Holds;
  #watch: Watch | undefined;
  #checkpoint: Checkpoint | undefined;
  #writtenAt = -Infinity;
  #failures = 0;
  /** The problems of the last pass. One that lasts is an event only once. */
  #reported = new Set<string>();

  /** `wake` asks for a reconcile. */
  constructor(context: Context, { status }: WatchOperation, wake: () => void) {
    this.#context = context;
    this.#wake = wake;
    this.#lifetime = new Scope(context.signal);
    this.#holds = new Holds(status?.holding);
    this.#checkpoint = status?.checkpoint;
  }

  async reconcile(owner: WatchOperation): Promise<ReconcileResult> {
    const pass = new Pass(this.#context, owner, this.#lifetime.signal);
    try {
      await (owner.metadata.deletionTimestamp ? this.#terminate(pass) : this.#advance(pass));
      await this.#conclude(pass);
    } catch (error) {
      if (pass.signal.aborted) return {};
      throw error;
    }
    const now = this.#context.cluster.clock.now();
    this.#failures = pass.problems.length > 0 ? this.#failures + 1 : 0;
    if (this.#failures > 0) pass.returnAt(now + exponentialBackoff(this.#failures, 250, LONGEST_RETRY_MS));
    return pass.dueAt === Infinity ? {} : { requeueAfterMs: Math.max(0, pass.dueAt - now) };
  }

  /** Ends all of its work, for a WatchOperation that is gone. */
  stop(): void {
    this.#lifetime.abort();
    this.#stopWatch();
  }

  async #terminate(pass: Pass): Promise<void> {
    this.#stopWatch();
    await pass.attempt('TerminateWatched', 'Cannot release the held objects', () => this.#holds.releaseAll(pass));
  }

  async #advance(pass: Pass): Promise<void> {
    const { owner } = pass;
    const spec = await pass.attempt('InvalidManifest', undefined, () => watchOperationSpecOf(owner));
    if (!spec) {
      this.#stopWatch();
      return;
    }
    const unknown = unknownFunctions(spec.operationTemplate.spec, this.#context.functions);
    if (unknown) pass.problems.push(unknown);
    // One that is created paused has seen nothing yet, so its objects are new to it when it resumes.
    if (isPaused(owner) && !this.#watch && !this.#checkpoint) return;

    const what = `Cannot watch ${spec.watch.kind} in ${spec.watch.apiVersion}`;
    const watch = await pass.attempt('EstablishWatched', what, () => this.#establish(pass, spec));
    if (watch?.error) pass.problems.push(Problem.from('EstablishWatched', watch.error, what));
    const { staleness } = this.#context.ledger.operations;
    if (staleness) pass.problems.push(Problem.from('ListOperations', staleness, 'Cannot tell which Operations exist'));
    if (!watch?.isReady || staleness) return;

    await pass.attempt('HoldDeletion', 'Cannot hold or release objects', () =>
      this.#holds.maintain(pass, watch, this.#backlog),
    );
    if (isPaused(owner) || unknown) return;
    await pass.attempt('CreateOperation', undefined, () => dispatch(pass, watch, this.#backlog));
  }

  /** The watch for the spec's selection. A new one carries on from the checkpoint of the one before. */
  async #establish({ owner, signal }: Pass, spec: ValidSpec): Promise<Watch> {
    if (!equalJson(this.#watch?.selection, selectionOf(spec))) this.#stopWatch();
    if (!this.#watch) {
      const { apiVersion, kind } = spec.watch;
      const resource = await this.#context.cluster.resolve({ apiVersion, kind }, { signal });
      signal.throwIfAborted();
      const wiring = { since: this.#checkpoint, backlog: this.#backlog, onLeft: this.#holds.onLeft, wake: this.#wake };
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
  async #conclude(pass: Pass): Promise<void> {
    const { owner, problems } = pass;
    const watch = this.#watch;
    const surplus = watch?.isReady && !isPaused(owner) ? surplusOf(pass, watch) : [];
    const written = await this.#writeStatus(pass, owner, surplus.length > 0);
    if (watch && written) {
      const count = problems.length;
      const trim = (): Promise<void> => trimHistory(pass, surplus, watch.selection, written.status?.checkpoint);
      await pass.attempt('GarbageCollectOperations', 'Cannot delete old Operations', trim);
      if (problems.length > count) await this.#writeStatus(pass, written, false);
    }
    for (const problem of problems) if (!this.#reported.has(problem.message)) this.#context.warn(owner, problem);
    this.#reported = new Set(problems.map(({ message }) => message));
  }

  /** Resolves to the WatchOperation as it is stored afterwards. */
  async #writeStatus(pass: Pass, owner: WatchOperation, isUrgent: boolean): Promise<WatchOperation | undefined> {
    const { cluster, ledger } = this.#context;
    const watch = this.#watch;
    const { checkpoint: stored, ...before } = owner.status ?? {};
    const checkpoint = watch ? watch.checkpoint() : this.#checkpoint;
    const status = copyJson({ ...report(pass, watch), queuedChanges: this.#backlog.size, holding: this.#holds.scope });
    if (equalJson(status, before)) {
      if (!isWorthStoring(checkpoint, stored, watch?.newest)) return owner;
      const dueAt = this.#writtenAt + CHECKPOINT_EVERY_MS;
      if (!isUrgent && cluster.clock.now() < dueAt) {
        pass.returnAt(dueAt);
        return owner;
      }
    }
    this.#writtenAt = cluster.clock.now();
    return ledger.watchOperations.setStatus(owner, { ...status, checkpoint }, pass.signal);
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
