import { checkArgument, invalidArgument, type Rule } from '../../base/arguments/index.js';
import type { Clock } from '../../base/time/index.js';
import { settle, trackSockets } from './settle.js';

const isSpan: Rule = {
  expected: 'a finite number of milliseconds, 0 or more',
  test: (value) => Number.isFinite(value) && (value as number) >= 0,
};

interface Timer {
  readonly dueAt: number;
  readonly callback: () => void;
}

/**
 * A clock that moves only when a test tells it to. Give it to `startTestServer`, and an hour of backoff, bookmarks
 * and timeouts passes in about a second.
 */
export class ManualClock implements Clock {
  readonly #timers = new Set<Timer>();
  readonly #epoch: number;
  #now = 0;
  #advancing: Promise<unknown> = Promise.resolve();

  /** `start` is what `date()` gives until the clock is advanced. */
  constructor(start = new Date('2030-01-01T00:00:00Z')) {
    this.#epoch = start instanceof Date ? start.getTime() : NaN;
    if (Number.isNaN(this.#epoch)) throw invalidArgument('start', 'a valid Date', start);
    trackSockets();
  }

  /** The number of timers that have neither fired nor been cancelled. */
  get pendingTimers(): number {
    return this.#timers.size;
  }

  /**
   * In how many milliseconds the last timer falls due that does so within `ms`. 0 if there is none.
   * @internal
   */
  lastTimerWithin(ms: number): number {
    const waits = [...this.#timers].map(({ dueAt }) => dueAt - this.#now);
    return Math.max(0, ...waits.filter((wait) => wait <= ms));
  }

  /** The milliseconds that the clock has been advanced by. */
  now(): number {
    return this.#now;
  }

  /** The start, plus the time that the clock has been advanced by. */
  date(): Date {
    return new Date(this.#epoch + this.#now);
  }

  /** Calls `callback` once the clock has been advanced by `ms`. Returns the function that cancels the call. */
  after(ms: number, callback: () => void): () => void {
    const timer = { dueAt: this.#now + (ms > 0 ? ms : 0), callback };
    this.#timers.add(timer);
    return () => void this.#timers.delete(timer);
  }

  /**
   * Moves time on by `ms` and fires the timers that fall due, in order. Before the first and after each, it waits
   * for promises, files and the traffic within this process, so `advance(0)` means "let what is under way finish".
   * It does not wait for real timers, other processes or compression. Calls that overlap run one after the other.
   */
  async advance(ms: number): Promise<void> {
    checkArgument('ms', ms, isSpan);
    const advanced = this.#advancing.then(() => this.#runUntil(this.#now + ms));
    this.#advancing = advanced.catch(() => undefined);
    await advanced;
  }

  async #runUntil(end: number): Promise<void> {
    await settle();
    for (let timer = this.#earliest(); timer && timer.dueAt <= end; timer = this.#earliest()) {
      this.#timers.delete(timer);
      this.#now = timer.dueAt;
      timer.callback();
      await settle();
    }
    this.#now = end;
  }

  #earliest(): Timer | undefined {
    let earliest: Timer | undefined;
    for (const timer of this.#timers) if (!earliest || timer.dueAt < earliest.dueAt) earliest = timer;
    return earliest;
  }
}
