// A script has nobody to run it again, so it tries again itself, within one timeout for the whole.
import { Scope, sleep } from '../base/cancellation/index.js';
import { hasCode, KubeError } from '../base/errors/index.js';
import { exponentialBackoff, formatDuration, type Clock } from '../base/time/index.js';

const DEFAULT_TIMEOUT_MS = 5 * 60_000;
const RETRY = { initialMs: 20, maxMs: 800 };
/** They take about five seconds together. */
const RETRIES_FOR_FAULTS = 10;

/** The lifetime of a script's requests. It aborts with `TIMEOUT` when the time is up. */
export class Patience extends Scope {
  readonly #clock: Clock;
  readonly #timeoutMs: number;
  readonly #startedAt: number;
  /** Why the current request is being tried again. */
  #obstacle: KubeError | undefined;

  constructor(clock: Clock, timeoutMs = DEFAULT_TIMEOUT_MS, ...parents: (AbortSignal | undefined)[]) {
    super(...parents);
    this.#clock = clock;
    this.#timeoutMs = timeoutMs;
    this.#startedAt = clock.now();
    this.deadline(clock, timeoutMs, () => {
      const obstacle = this.#obstacle?.message ?? 'The server has not answered';
      return new KubeError('TIMEOUT', `The time of ${formatDuration(timeoutMs)} is up. ${obstacle}`);
    });
  }

  /** The options of a wait that ends when the time is up. */
  get forWait(): { timeoutMs: number; spentMs: number } {
    return { timeoutMs: this.#timeoutMs, spentMs: this.#clock.now() - this.#startedAt };
  }

  /** Does `work`, which must be safe to repeat. It outlasts a brief fault, and a refusal as often as `retriesFor` says. */
  async attempt<T>(work: () => Promise<T>, retriesFor: (error: KubeError) => number = () => 0): Promise<T> {
    try {
      for (let failures = 1; ; failures++) {
        this.signal.throwIfAborted();
        try {
          return await work();
        } catch (error) {
          if (!(error instanceof KubeError)) throw error;
          if (failures > Math.max(retriesFor(error), isFault(error) ? RETRIES_FOR_FAULTS : 0)) throw error;
          this.#obstacle = error;
        }
        await sleep(this.#clock, exponentialBackoff(failures, RETRY.initialMs, RETRY.maxMs), this.signal);
      }
    } finally {
      this.#obstacle = undefined;
    }
  }
}

function isFault(error: KubeError): boolean {
  // The server answers an object that does not fit its schema with a 500 too.
  const isMistake = /failed to create typed patch object|a field is unknown|a value is not text|must be base64/.test(
    error.message,
  );
  return hasCode(error, 'CONNECTION', 'STALLED', 'TOO_MANY_REQUESTS') || (hasCode(error, 'SERVER_ERROR') && !isMistake);
}
