import type { Scope } from '../cancellation/index.js';
import type { Cluster } from '../cluster/index.js';
import { callbackError, callSafely, warn, type KubeError } from '../errors/index.js';
import { monitorCauses } from './cause-monitor.js';
import { DELETION, type Goal } from './goals/index.js';
import type { WaitOptions } from './options.js';
import type { ObjectProgress } from './progress.js';
import { Reporter } from './reporter.js';
import { TargetTracker, type Row } from './target-tracker.js';
import type { Target } from './targets.js';

/** How a wait ended, short of a refusal or an abort. */
export interface Outcome {
  readonly rows: readonly Row[];
  readonly isMet: boolean;
  /** Set if the rows may be out of date. */
  readonly lag: { readonly lastError: KubeError | undefined } | undefined;
}

/** Follows the targets until one goal has an outcome, and reports progress on the way. */
export class GoalWait {
  readonly outcome: Promise<Outcome>;
  readonly #options: WaitOptions;
  readonly #scope: Scope;
  readonly #tracker: TargetTracker;
  readonly #tally = { done: 0, waiting: 0, failed: 0 };
  readonly #reporter: Reporter | undefined;
  #resolve!: (outcome: Outcome) => void;
  #reject!: (error: unknown) => void;

  constructor(cluster: Cluster, goal: Goal, targets: readonly Target[], options: WaitOptions, scope: Scope) {
    this.outcome = new Promise((resolve, reject) => ([this.#resolve, this.#reject] = [resolve, reject]));
    this.#options = options;
    this.#scope = scope;
    const { onProgress } = options;
    const onThrow = (thrown: unknown): void => warn(callbackError({ role: 'onProgress' }, thrown), this, cluster.clock);
    const read = (): ObjectProgress[] => this.#tracker.rows().map(({ progress }) => progress);
    this.#reporter =
      onProgress && new Reporter(goal.wording, read, (progress) => callSafely(() => onProgress(progress), onThrow));
    scope.defer(() => this.#reporter?.cancel());
    const update = (change?: () => void): void => this.#update(change);
    const context = { cluster, goal, options, signal: scope.signal, tally: this.#tally, update };
    this.#tracker = new TargetTracker(context, targets);
    if (goal !== DELETION && (onProgress || options.failOn)) {
      monitorCauses(context, this.#tracker).catch((error: unknown) => scope.signal.aborted || this.#fail(error));
    }
    this.#update();
  }

  /** The time is up. Objects that were only being given time to report pass, and then the wait ends as it stands. */
  timeOut(): void {
    const isCurrent = this.#tracker.lagging().length === 0;
    if (isCurrent) {
      for (const tracked of this.#tracker.waiting()) tracked.stopWaiting();
      this.#reporter?.update(undefined);
    }
    this.#end(isCurrent && this.#isAllDone());
  }

  #isAllDone(): boolean {
    return this.#tally.waiting === 0 && this.#tracker.rows().every(({ verdict }) => verdict.state === 'done');
  }

  #fail(error: unknown): void {
    this.#reject(error);
    this.#scope.abort();
  }

  #end(isMet: boolean): void {
    this.#reporter?.flush();
    const lagging = this.#tracker.lagging();
    const lag = lagging.find(({ lastError }) => lastError) ?? lagging[0];
    this.#resolve({ rows: this.#tracker.rows(), isMet, lag });
    this.#scope.abort();
  }

  #update(change?: () => void): void {
    if (this.#scope.signal.aborted) return;
    try {
      change?.();
      this.#check();
    } catch (error) {
      this.#fail(error);
    }
  }

  /** Runs on every event, and so goes through the rows only when the wait may be over. */
  #check(): void {
    const tracker = this.#tracker;
    const lagging = tracker.lagging();
    const lastError = lagging.find((status) => status.lastError)?.lastError;
    const hasFailed = this.#tally.failed > 0;
    const isSyncing = lagging.some(({ state }) => state === 'syncing');
    if (!isSyncing || lastError || hasFailed) this.#reporter?.update(lastError);

    if (hasFailed) this.#end(false);
    else if (lagging.length > 0) return;
    else if (this.#isAllDone()) {
      if (!tracker.doubleCheck()) this.#end(true);
    } else if (this.#options.timeoutMs === 0 && !tracker.rows().some(({ verdict }) => verdict.settle)) this.timeOut();
  }
}
