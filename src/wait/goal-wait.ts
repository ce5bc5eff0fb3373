import { abortable, Scope } from '../base/cancellation/index.js';
import { monitorCauses } from './cause-monitor.js';
import { progressReporter } from './progress-reporter.js';
import { TargetTracker } from './target-tracker.js';
import type { Target } from './targets.js';
import type { Wait, WaitContext } from './tracked-object.js';
import type { Shortfall } from './wait-error.js';

/** How long the server has to answer the one look of `timeoutMs: 0`. */
export const ONE_LOOK_MS = 30_000;

/** How the wait for one goal ended, short of a refusal or an abort. */
type Ending = Shortfall & { readonly isMet: boolean };

/** Follows the targets until all of them meet the goal, one fails, or the time is up. Reports progress on the way. */
export async function waitForGoal(wait: Wait, targets: readonly Target[], timeoutMs: number): Promise<Ending> {
  using scope = new Scope(wait.signal);
  let resolve!: (ending: Ending) => void;
  let reject!: (error: unknown) => void;
  const ending = new Promise<Ending>((...settlers) => ([resolve, reject] = settlers));

  const tally = { done: 0, waiting: 0, failed: 0 };
  const context: WaitContext = { ...wait, signal: scope.signal, tally, update };
  const tracker = new TargetTracker(context, targets);
  const reporter = progressReporter(context, () => tracker.rows().map(({ progress }) => progress));
  const isAllDone = (): boolean =>
    tally.waiting === 0 && tracker.rows().every(({ verdict }) => verdict.state === 'done');

  function update(change?: () => void): void {
    if (scope.signal.aborted) return;
    try {
      change?.();
      check();
    } catch (error) {
      reject(error);
      scope.abort();
    }
  }

  /** Runs on every event, and so goes through the rows only when the wait may be over. */
  function check(): void {
    const lag = tracker.lag();
    if (!lag?.isSyncing || lag.lastError || tally.failed > 0) reporter?.update(lag?.lastError);

    if (tally.failed > 0) end(false);
    else if (lag) return;
    else if (isAllDone()) {
      if (!tracker.checkLeavers()) end(true);
    } else if (timeoutMs === 0 && !tracker.rows().some(({ verdict }) => verdict.recheck?.afterMs === 0)) timeOut();
  }

  /** Objects that were only being given time to report pass, and then the wait ends as it stands. */
  function timeOut(): void {
    const isCurrent = !tracker.lag();
    if (isCurrent) {
      for (const tracked of tracker.waiting()) tracked.stopWaiting();
      reporter?.update(undefined);
    }
    end(isCurrent && isAllDone());
  }

  function end(isMet: boolean): void {
    reporter?.flush();
    resolve({ isMet, rows: tracker.rows(), lag: tracker.lag() });
    scope.abort();
  }

  if (wait.options.onProgress || wait.options.failOn) {
    monitorCauses(context, tracker).catch((error: unknown) => scope.signal.aborted || reject(error));
  }
  scope.defer(wait.cluster.clock.after(timeoutMs || ONE_LOOK_MS, timeOut));
  update();
  return await abortable(ending, wait.signal);
}
