// A look-up has three answers: the object, "there is none", and "not known". A doubt is the reason for the third.
import { show } from '../../base/arguments/index.js';
import { KubeError } from '../../base/errors/index.js';
import type { CacheStatus } from '../reflector/index.js';

/**
 * What a look-up needs of the parts that it covers. Each includes the one before.
 *
 * - `readable`: the cache has synced, and so has the part that the look-up names. Plain look-ups need this.
 * - `complete`: every part has synced. A derived cache needs this.
 * - `current`: every part is live. A reconcile and a webhook need this, as they act on the answer.
 */
export type Need = 'readable' | 'complete' | 'current';

/** Why an answer is not known. */
export interface Doubt {
  /** The cache, or the part of one, that is to blame. */
  readonly cache: {
    readonly description: { readonly name: string; readonly title: string };
    readonly status: CacheStatus;
  };
  /** The cluster of that part, in a set. */
  readonly cluster?: string | undefined;
  /** What has gone wrong with one key. Without it, the status of `cache` tells. */
  readonly failure?: KubeError | undefined;
  /** Calls `wake` when the doubt may be gone, and returns the way to cancel that. A change of the key needs no such call. */
  readonly wait?: (wake: () => void) => () => void;
}

/** A doubt in words, as the end of a sentence, and the error behind it. */
export function explain({ cache, cluster, failure }: Doubt): { reason: string; cause: KubeError } {
  const { state, lastError } = cache.status;
  const where = cluster === undefined ? '' : ` in the cluster ${show(cluster)}`;
  const problem = failure ? 'has no answer' : state === 'syncing' ? 'has not synced' : `is ${state}`;
  const reason = `${cache.description.title.replace(/^The/, 'the')}${where} ${problem}`;
  const cause = failure ?? lastError;
  return cause
    ? { reason: `${reason}: ${cause.message}`, cause }
    : { reason, cause: new KubeError('NOT_SYNCED', reason) };
}

/** Those who wait for one event. */
export class Waiters {
  readonly #wakes = new Set<() => void>();

  /** Returns the way to cancel. */
  readonly add = (wake: () => void): (() => void) => {
    this.#wakes.add(wake);
    return () => this.#wakes.delete(wake);
  };

  wake(): void {
    const wakes = [...this.#wakes];
    this.#wakes.clear();
    for (const wake of wakes) wake();
  }
}
