// The one engine beneath all waits: it finds the targets, keeps the time, and waits for one goal after the other.
import { abortable, Scope } from '../base/cancellation/index.js';
import { checkCluster, type Cluster } from '../client/cluster/index.js';
import { KubeError } from '../base/errors/index.js';
import type { KubeObject } from '../objects/resources/index.js';
import { formatDuration } from '../base/time/index.js';
import { ONE_LOOK_MS, waitForGoal } from './goal-wait.js';
import type { Goal } from './goals/index.js';
import { checkWaitOptions, type WaitOptions } from './options.js';
import type { Defaults, Target } from './targets.js';
import { explainShortfall } from './wait-error.js';

const DEFAULT_TIMEOUT_MS = 5 * 60_000;

/** Resolves to the objects as they were when all of them met the last goal. */
export async function runWait(
  cluster: Cluster,
  goals: readonly Goal[],
  findTargets: (defaults: Defaults, signal: AbortSignal) => Target[] | Promise<Target[]>,
  options: WaitOptions,
): Promise<KubeObject[]> {
  checkCluster(cluster);
  checkWaitOptions(options, cluster);
  const { namespace, timeoutMs = DEFAULT_TIMEOUT_MS, spentMs = 0, allowEmpty = false } = options;
  using call = new Scope(options.signal, cluster.signal);
  const { signal } = call;
  signal.throwIfAborted();
  const endsAt = cluster.clock.now() + timeoutMs - spentMs;

  const limitMs = Math.max(0, timeoutMs - spentMs) || ONE_LOOK_MS;
  const silence = `The server has not said within ${formatDuration(timeoutMs || limitMs)} what it serves`;
  using discovery = new Scope(signal);
  discovery.deadline(cluster.clock, limitMs, () => new KubeError('TIMEOUT', silence));
  const targets = await findTargets({ cluster, namespace }, discovery.signal);
  discovery.abort();
  for (const goal of goals) for (const { resource } of targets) goal.checkResource?.(resource);
  if (targets.length === 0 && !allowEmpty && !goals.every((goal) => goal.ifAbsent)) {
    throw new KubeError('INVALID_ARGUMENT', 'There are no objects to wait for. Set allowEmpty if that is a success');
  }

  let objects: KubeObject[] = [];
  for (const goal of goals) {
    const wait = { cluster, goal, options, signal };
    // A goal whose turn comes when the time is up still gets one look.
    const ending = await waitForGoal(wait, targets, Math.max(0, endsAt - cluster.clock.now()));
    if (!ending.isMet) throw await abortable(explainShortfall(wait, ending, timeoutMs), signal);
    objects = ending.rows.flatMap(({ object }) => object ?? []);
  }
  return objects;
}
