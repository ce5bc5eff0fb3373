// A wait for a category, such as `all -l app=web`. No app has objects of every kind in it, but it must have some.
import { Scope } from '../../cancellation/index.js';
import type { Cluster } from '../../cluster/index.js';
import { hasCode, KubeError } from '../../errors/index.js';
import { waitForAll, type WaitGoal, type WaitOptions, type WaitTarget } from '../../wait/index.js';
import type { Output } from '../output.js';
import { needsMatch } from './goal.js';

/** Like `waitForAll`, except that a selector may match nothing as long as another matches something. */
export async function waitForCategory(
  cluster: Cluster,
  targets: readonly WaitTarget[],
  goals: readonly WaitGoal[],
  options: WaitOptions & { readonly timeoutMs: number },
  err: Output,
): Promise<void> {
  const deadline = cluster.clock.now() + options.timeoutMs;
  const timeLeftMs = (): number => Math.max(0, Math.round(deadline - cluster.clock.now()));
  const lenient: WaitOptions = {
    ...options,
    allowEmpty: true,
    onProgress(progress) {
      const objects = progress.objects.filter(({ name, state }) => name !== undefined || state !== 'done');
      options.onProgress?.({ ...progress, objects });
    },
  };

  /** Waits for whatever matches, and tells whether that was enough. */
  const waitForMatches = async (goal: WaitGoal): Promise<boolean> => {
    const matches = await waitForAll(cluster, targets, goal, { ...lenient, timeoutMs: timeLeftMs() });
    return matches.length > 0 || !needsMatch(goal, options.allowEmpty);
  };

  // One goal at a time, since each needs its own match. As in `waitForAll`, `create` comes first.
  for (const goal of [...goals.filter((one) => one === 'create'), ...goals.filter((one) => one !== 'create')]) {
    if (await waitForMatches(goal)) continue;
    err.note('Nothing in the category matches yet');
    await waitForAny(cluster, targets, timeLeftMs(), options.signal);
    if (!(await waitForMatches(goal))) throw new KubeError('DELETED', 'What matched in the category is gone again');
  }
}

async function waitForAny(
  cluster: Cluster,
  targets: readonly WaitTarget[],
  timeoutMs: number,
  signal: AbortSignal | undefined,
): Promise<void> {
  using scope = new Scope(signal);
  try {
    await Promise.race(targets.map((one) => waitForAll(cluster, [one], 'create', { timeoutMs, signal: scope.signal })));
  } catch (error) {
    throw hasCode(error, 'TIMEOUT') ? new KubeError('TIMEOUT', 'No object of any kind in the category matches') : error;
  }
}
