import { ApiError, hasCode, isPermanent, KubeError } from '../base/errors/index.js';
import { exponentialBackoff, jitter } from '../base/time/index.js';
import { REFUSAL_GRACE_MS } from '../wait/index.js';
import type { ContainerLog } from './container-log.js';

/** The longest pause is shorter than a cache's, since a rotation may take the lines meanwhile. */
const BACKOFF = { initialMs: 100, maxMs: 8000 };
/** So many failures in a row take some 20 s, and are worth a warning. */
const FAILURES_TO_WARN = 8;

/** The node has no such log: not any more, or not yet. */
export const isUnavailable = (error: unknown): boolean => hasCode(error, 'NOT_FOUND', 'BAD_REQUEST');

/** When to ask for a run's log again, and when to give up. */
export class Retries {
  readonly #log: ContainerLog;
  #tries = 0;
  #lastTryEndedAt = -Infinity;
  #refusedAt: number | undefined;

  constructor(log: ContainerLog) {
    this.#log = log;
  }

  /** The pause after a stream that ended while the container seemed to run. */
  afterEnd(hadLines: boolean): number {
    this.#refusedAt = undefined;
    if (hadLines) this.#tries = 0;
    return this.#pauseMs();
  }

  /** Throws what nobody but a person can cure. `isLasting` says that the node has lacked the log for a while. */
  afterFailure(error: unknown): { pauseMs: number; isLasting: boolean; message: string } {
    const { session, label } = this.#log;
    const { clock, logger } = session.cluster;
    session.throwIfEnded();
    if (!(error instanceof KubeError)) throw error;
    const isRefusal = isUnavailable(error) || isPermanent(error);
    this.#refusedAt = isRefusal ? (this.#refusedAt ?? clock.now()) : undefined;
    const isLasting = clock.now() - (this.#refusedAt ?? Infinity) >= REFUSAL_GRACE_MS;
    if (isRefusal && !isUnavailable(error) && (isLasting || !session.hasReadLog)) throw error;

    const pauseMs = Math.max(this.#pauseMs(), (error instanceof ApiError && error.retryAfterMs) || 0);
    logger[this.#tries === FAILURES_TO_WARN ? 'warn' : 'debug']({}, `The log of ${label} is held up. ${error.message}`);
    return { pauseMs, isLasting, message: error.message };
  }

  #pauseMs(): number {
    const { clock, random, maxBackoffMs } = this.#log.session.cluster;
    // A stream that lasted was no failure.
    if (clock.now() - this.#lastTryEndedAt > BACKOFF.maxMs * 2) this.#tries = 0;
    this.#lastTryEndedAt = clock.now();
    const backoffMs = exponentialBackoff(++this.#tries, BACKOFF.initialMs, BACKOFF.maxMs);
    return Math.min(jitter(backoffMs, 0.25, random), maxBackoffMs);
  }
}
