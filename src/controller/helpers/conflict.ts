import { checkCluster, type Cluster } from '../../client/cluster/index.js';
import { checkArgument, checkOptions, is } from '../../base/arguments/index.js';
import { hasCode } from '../../base/errors/index.js';
import { exponentialBackoff, jitter } from '../../base/time/index.js';
import { Scope, sleep } from '../../base/cancellation/index.js';

/** Options of {@link retryOnConflict}. */
export interface RetryOptions {
  /** How often to call at most. Default: 10, which takes 2 to 4 s. */
  readonly attempts?: number | undefined;
  /** Rejects with `signal.reason` instead of calling again. */
  readonly signal?: AbortSignal | undefined;
}

/** Calls `change` until it does not fail with `CONFLICT`. Each call must read the object afresh, and then write it. */
export async function retryOnConflict<R>(
  cluster: Cluster,
  change: (attempt: number) => Promise<R>,
  options: RetryOptions = {},
): Promise<R> {
  checkCluster(cluster);
  checkArgument('change', change, is.function);
  checkOptions(options, { attempts: is.count, signal: is.signal });
  const { attempts = 10, signal } = options;
  signal?.throwIfAborted();
  for (let attempt = 1; ; attempt++) {
    try {
      return await change(attempt);
    } catch (error) {
      if (!hasCode(error, 'CONFLICT') || attempt === attempts) throw error;
    }
    // One conflict is the usual sign of a cached object, and a fresh read cures it. More mean a race.
    if (attempt === 1) continue;
    using scope = new Scope(signal, cluster.signal);
    await sleep(cluster.clock, jitter(exponentialBackoff(attempt, 5, 1000), 1, cluster.random), scope.signal);
  }
}
