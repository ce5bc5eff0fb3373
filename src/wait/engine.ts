// The one engine beneath all waits: it finds the targets, keeps the time, waits for each goal, and explains a failure.
import { abortable, Scope } from '../cancellation/index.js';
import { checkCluster, type Cluster } from '../cluster/index.js';
import { KubeError } from '../errors/index.js';
import { keyOf, type KubeObject } from '../resources/index.js';
import { formatDuration } from '../time/index.js';
import { diagnose } from './diagnosis/index.js';
import { GoalWait, type Outcome } from './goal-wait.js';
import { DELETION, type Goal } from './goals/index.js';
import { checkWaitOptions, type WaitOptions } from './options.js';
import { explain, MOST_OBJECTS_SHOWN, unmet, WaitError } from './progress.js';
import type { Defaults, Target } from './targets.js';

const DEFAULT_TIMEOUT_MS = 5 * 60_000;
/** How long the server has to answer the one look of `timeoutMs: 0`. */
const ONE_LOOK_MS = 30_000;

/** Waits for one goal after the other. Resolves to the objects as they were when all of them met the last. */
export async function runWait(
  cluster: Cluster,
  goals: readonly Goal[],
  findTargets: (defaults: Defaults, signal: AbortSignal) => Target[] | Promise<Target[]>,
  options: WaitOptions,
): Promise<KubeObject[]> {
  checkCluster(cluster);
  checkWaitOptions(options, cluster);
  const { namespace, timeoutMs = DEFAULT_TIMEOUT_MS, allowEmpty = false } = options;
  using call = new Scope(options.signal, cluster.signal);
  call.signal.throwIfAborted();
  const endsAt = cluster.clock.now() + timeoutMs;

  const limitMs = timeoutMs || ONE_LOOK_MS;
  const silence = `The server has not said within ${formatDuration(limitMs)} what it serves`;
  using discovery = new Scope(call.signal);
  discovery.deadline(cluster.clock, limitMs, () => new KubeError('TIMEOUT', silence));
  const targets = await findTargets({ cluster, namespace }, discovery.signal);
  discovery.abort();
  for (const goal of goals) for (const { resource } of targets) goal.checkResource?.(resource);
  if (targets.length === 0 && !allowEmpty && goals.some((goal) => goal !== DELETION)) {
    throw new KubeError('INVALID_ARGUMENT', 'There are no objects to wait for. Set allowEmpty if that is a success');
  }

  let objects: KubeObject[] = [];
  for (const goal of goals) {
    // A goal whose turn comes when the time is up still gets one look.
    const leftMs = Math.max(0, endsAt - cluster.clock.now());
    using watching = new Scope(call.signal);
    const wait = new GoalWait(cluster, goal, targets, { ...options, timeoutMs: leftMs }, watching);
    watching.defer(cluster.clock.after(leftMs || ONE_LOOK_MS, () => wait.timeOut()));
    const outcome = await abortable(wait.outcome, call.signal);
    if (!outcome.isMet) throw await abortable(toError(cluster, goal, outcome, options, call.signal), call.signal);
    objects = outcome.rows.flatMap(({ object }) => object ?? []);
  }
  return objects;
}

async function toError(
  cluster: Cluster,
  goal: Goal,
  { rows, lag }: Outcome,
  { timeoutMs = DEFAULT_TIMEOUT_MS, logLines }: WaitOptions,
  signal: AbortSignal,
): Promise<WaitError> {
  const open = unmet(rows.map(({ object, verdict: { state, code } }) => ({ object, state, code })));
  const code = open[0]?.code ?? 'TIMEOUT';
  // Pods do not explain a deletion, and a server that cannot be watched would only keep the caller waiting.
  const isWorthAsking = goal !== DELETION && !lag?.lastError;
  const suspects = open
    .slice(0, MOST_OBJECTS_SHOWN)
    .flatMap((row) => (row.code === 'DELETED' ? [] : (row.object ?? [])));
  const diagnoses = await diagnose(cluster, isWorthAsking ? suspects : [], { signal, logLines });

  const objects = rows.map(({ object, progress }) => {
    const causes = (object && diagnoses.get(object)?.map(({ cause }) => cause)) ?? [];
    // The cause that ended the wait is told even if it can no longer be read.
    const isLost = causes.length === 0 && progress.state === 'failed';
    return { ...progress, causes: isLost ? (progress.causes ?? []) : causes };
  });
  let message = explain(objects, goal.wording, code === 'TIMEOUT' ? timeoutMs : undefined);
  if (lag && code === 'TIMEOUT') {
    message += `\n  The server could not be watched: ${lag.lastError?.message ?? 'it has not answered'}`;
  }
  const [{ name, namespace } = {}] = unmet(objects);
  const key = name === undefined ? undefined : keyOf({ name, namespace });
  return new WaitError(code, message, objects, { cause: lag?.lastError, key });
}
