import { checkCluster, type Cluster } from '../cluster/index.js';
import { callbackError, callSafely, KubeError, warn } from '../errors/index.js';
import { keyOf, type KubeObject } from '../resources/index.js';
import { abortable, Scope } from '../cancellation/index.js';
import { formatDuration } from '../time/index.js';
import { diagnose } from './diagnosis/index.js';
import { DELETION, type Goal } from './goals.js';
import { explain, MOST_OBJECTS_SHOWN, unmet, WaitError, type ObjectProgress } from './progress.js';
import { checkWaitOptions, type WaitOptions } from './options.js';
import { Reporter } from './reporter.js';
import { TargetTracker, type Row } from './target-tracker.js';
import type { Defaults, Target } from './targets.js';

const DEFAULT_TIMEOUT_MS = 5 * 60_000;
/** How long the server has to answer the one look of `timeoutMs: 0`. */
const ONE_LOOK_MS = 30_000;

/** How a wait ended, short of a refusal or an abort. */
interface Outcome {
  readonly rows: readonly Row[];
  readonly isMet: boolean;
  /** Set if the rows may be out of date. */
  readonly lag: { readonly lastError: KubeError | undefined } | undefined;
}

/** The one engine beneath all waits. Resolves to the objects as they were when all of them met the goal. */
export async function runWait(
  cluster: Cluster,
  goal: Goal,
  findTargets: (defaults: Defaults, signal: AbortSignal) => Target[] | Promise<Target[]>,
  options: WaitOptions,
): Promise<KubeObject[]> {
  checkCluster(cluster);
  checkWaitOptions(options);
  const { namespace, timeoutMs = DEFAULT_TIMEOUT_MS, allowEmpty = false } = options;
  const limitMs = timeoutMs || ONE_LOOK_MS;
  using call = new Scope(options.signal, cluster.signal);
  using watching = new Scope(call.signal);
  call.signal.throwIfAborted();

  let onTimeout = (): void => {
    watching.abort(
      new KubeError('TIMEOUT', `The server has not said within ${formatDuration(limitMs)} what it serves`),
    );
  };
  watching.defer(cluster.clock.after(limitMs, () => onTimeout()));
  const targets = await findTargets({ cluster, namespace }, watching.signal);
  for (const { resource } of targets) goal.checkResource?.(resource);
  if (targets.length === 0 && !allowEmpty && goal !== DELETION) {
    throw new KubeError('INVALID_ARGUMENT', 'There are no objects to wait for. Set allowEmpty if that is a success');
  }

  const wait = new Wait(cluster, goal, targets, options, watching);
  onTimeout = () => wait.end();
  const outcome = await abortable(wait.outcome, call.signal);
  if (outcome.isMet) return outcome.rows.flatMap(({ object }) => object ?? []);
  throw await abortable(toError(cluster, goal, outcome, timeoutMs, call.signal), call.signal);
}

/** Follows the targets until there is an outcome, and reports progress on the way. */
class Wait {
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
    const context = { cluster, goal, signal: scope.signal, tally: this.#tally, update };
    this.#tracker = new TargetTracker(context, targets, options.allowEmpty === true || goal === DELETION);
    this.#update();
  }

  /** Ends the wait as it stands. */
  end(isMet = false): void {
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
      this.#reject(error);
      this.#scope.abort();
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

    if (hasFailed) this.end();
    else if (lagging.length > 0) return;
    else if (this.#tally.waiting === 0 && tracker.rows().every(({ verdict }) => verdict.state === 'done')) {
      if (!tracker.doubleCheck()) this.end(true);
    } else if (this.#options.timeoutMs === 0 && !tracker.rows().some(({ verdict }) => verdict.settle)) this.end();
  }
}

async function toError(
  cluster: Cluster,
  goal: Goal,
  { rows, lag }: Outcome,
  timeoutMs: number,
  signal: AbortSignal,
): Promise<WaitError> {
  const open = unmet(rows.map(({ object, verdict: { state, code } }) => ({ object, state, code })));
  const code = open[0]?.code ?? 'TIMEOUT';
  // Pods do not explain a deletion, and a server that cannot be watched would only keep the caller waiting.
  const isWorthAsking = goal !== DELETION && !lag?.lastError;
  const suspects = open
    .slice(0, MOST_OBJECTS_SHOWN)
    .flatMap((row) => (row.code === 'DELETED' ? [] : (row.object ?? [])));
  const causes = await diagnose(cluster, isWorthAsking ? suspects : [], signal);

  const objects = rows.map(({ object, progress }) => ({ ...progress, causes: (object && causes.get(object)) ?? [] }));
  let message = explain(objects, goal.wording, code === 'TIMEOUT' ? timeoutMs : undefined);
  if (lag && code === 'TIMEOUT') {
    message += `\n  The server could not be watched: ${lag.lastError?.message ?? 'it has not answered'}`;
  }
  const [{ name, namespace } = {}] = unmet(objects);
  const key = name === undefined ? undefined : keyOf({ name, namespace });
  return new WaitError(code, message, objects, { cause: lag?.lastError, key });
}
