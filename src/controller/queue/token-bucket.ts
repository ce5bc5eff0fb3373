/** A limit on how often something happens. */
export interface RateLimit {
  /** The lasting rate. */
  readonly perSecond: number;
  /** How many may go at once after a quiet spell. Default: 1. */
  readonly burst?: number | undefined;
}

/** A token bucket, kept as the time at which it will be full again. */
export class TokenBucket {
  readonly #refillMs: number;
  readonly #burstMs: number;
  #fullAt = -Infinity;

  constructor({ perSecond, burst = 1 }: RateLimit) {
    this.#refillMs = 1000 / perSecond;
    this.#burstMs = (burst - 1) * this.#refillMs;
  }

  /** When the next token is there. */
  get availableAt(): number {
    return this.#fullAt - this.#burstMs;
  }

  take(now: number): void {
    this.#fullAt = Math.max(this.#fullAt, now) + this.#refillMs;
  }
}
