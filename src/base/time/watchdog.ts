import { every, type Clock } from './clock.js';

const TICKS = 10;

/**
 * Calls `onSilence` once nothing has fed it for `ms` (or up to a tenth more).
 *
 * It counts ticks rather than elapsed time. After a blocked event loop, timers run before the data that arrived
 * meanwhile is read; to a watchdog that pause is one tick, however long it was, so it raises no false alarm.
 */
export class Watchdog implements Disposable {
  #silentTicks = 0;
  readonly #cancel: () => void;

  constructor(clock: Clock, ms: number, onSilence: () => void) {
    this.#cancel = every(clock, ms / TICKS, () => {
      if (++this.#silentTicks < TICKS) return;
      this.#cancel();
      onSilence();
    });
  }

  /** Notes a sign of life. */
  feed(): void {
    // The tick under way began before this sign, so it does not count.
    this.#silentTicks = -1;
  }

  /** Stops counting until the next `feed()`, for a time in which the other side is not the one being waited for. */
  pause(): void {
    this.#silentTicks = -Infinity;
  }

  [Symbol.dispose](): void {
    this.#cancel();
  }
}
