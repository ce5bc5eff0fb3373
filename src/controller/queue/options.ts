import { checkArgument, checkOptions, is, oneOf, type Rule } from '../../base/arguments/index.js';
import type { Clock } from '../../base/time/index.js';
import type { RateLimit } from './token-bucket.js';

/** `high` is for fresh changes. `low` is for bulk, such as an initial list or a resync. */
export type Priority = 'high' | 'low';

/** How fast keys are handed out. */
export interface PaceOptions {
  /** The delay before a retry: `initialMs` (default 5), doubling with each failure up to `maxMs` (default 1,000 s). */
  readonly backoff?: { readonly initialMs?: number | undefined; readonly maxMs?: number | undefined } | undefined;
  /** A limit for all keys together, first tries and retries alike. Default: none. */
  readonly rateLimit?: RateLimit | undefined;
}

/** Options of a {@link WorkQueue}. */
export interface WorkQueueOptions extends PaceOptions {
  /** The source of time, usually `cluster.clock`. Default: the real one. */
  readonly clock?: Clock | undefined;
  /** @internal */
  readonly observer?: QueueObserver | undefined;
}

/** Options of `WorkQueue.add()`. */
export interface AddOptions {
  /** How long the key waits before it joins the line. Default: 0. */
  readonly delayMs?: number | undefined;
  /** Default: `high`. */
  readonly priority?: Priority | undefined;
}

/** What a queue tells the metrics. */
export interface QueueObserver {
  onReady(): void;
  onDelayed(): void;
  onTaken(waitedMs: number): void;
}

/** The rule for a delay. A key that is due after an infinite one would never leave the queue. */
export const isDelay: Rule = {
  expected: 'a finite number of milliseconds, 0 or more',
  test: (value) => Number.isFinite(value) && (value as number) >= 0,
};

/** The rules for {@link AddOptions}. */
export const ADD_RULES = { delayMs: isDelay, priority: oneOf('high', 'low') };

/** The rules for {@link PaceOptions}, apart from their inner fields. */
export const PACE_RULES = { backoff: is.object, rateLimit: is.object };

/** Throws unless the inner fields of {@link PaceOptions} are valid. */
export function checkPace({ backoff = {}, rateLimit }: PaceOptions): void {
  checkOptions(backoff, { initialMs: is.interval, maxMs: is.interval });
  if (!rateLimit) return;
  checkOptions(rateLimit, { perSecond: is.checkedLater, burst: is.count });
  checkArgument('rateLimit.perSecond', rateLimit.perSecond, { expected: 'a number above 0', test: is.interval.test });
}
