// A wait for a category, such as `all -l app=web`. No app has objects of every kind in it, but it must have some.
import { Scope } from '../../cancellation/index.js';
import type { Cluster } from '../../cluster/index.js';
import { hasCode, KubeError } from '../../errors/index.js';
import { waitForAll, type WaitGoal, type WaitOptions, type WaitTarget } from '../../wait/index.js';
import type { Output } from '../output.js';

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
  const mayBeEmpty = options.allowEmpty === true || goals.includes('delete');
  const lenient: WaitOptions = {
    ...options,
    allowEmpty: true,
    onProgress(progress) {
      const objects = progress.objects.filter(({ name, state }) => name !== undefined || state !== 'done');
      options.onProgress?.({ ...progress, objects });
    },
  };

  /** Waits for whatever matches, and tells whether that was enough. */
  const waitForMatches = async (timeoutMs: number): Promise<boolean> =>
    (await waitForAll(cluster, targets, goals, { ...lenient, timeoutMs })).length > 0 || mayBeEmpty;

  // A wait that ends in deletion returns no objects, so it cannot tell whether there ever were any.
  if (!(goals.includes('create') && goals.includes('delete'))) {
    if (await waitForMatches(options.timeoutMs)) return;
    err.note('Nothing in the category matches yet');
  }
  await waitForAny(cluster, targets, timeLeftMs(), options.signal);
  if (!(await waitForMatches(timeLeftMs())))
    throw new KubeError('DELETED', 'What matched in the category is gone again');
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
