import type { Clock } from '../../base/time/index.js';

/** How many watches of one cache open at a time. */
const WINDOW = 8;
/** One that takes longer makes room all the same, so that a silent namespace holds up no other. */
const MAKES_ROOM_AFTER_MS = 25;

/** Opens the watches of a cache a few at a time. Thousands at once would block the event loop, and flood the server. */
export class Pacer {
  readonly #clock: Clock;
  readonly #signal: AbortSignal;
  readonly #waiting = new Set<() => void>();
  readonly #opening = new Set<() => void>();
  #cancelTimer: (() => void) | undefined;

  /** Nothing is opened after `signal` aborts. */
  constructor(clock: Clock, signal: AbortSignal) {
    this.#clock = clock;
    this.#signal = signal;
  }

  /** Calls `open` now, or when there is room. */
  enter(open: () => void): void {
    this.#waiting.add(open);
    this.#admit();
  }

  /** That watch has opened, has failed, or is no longer wanted. */
  leave(open: () => void): void {
    if (this.#waiting.delete(open) || this.#opening.delete(open)) this.#admit();
  }

  #admit(): void {
    for (const open of this.#waiting) {
      if (this.#opening.size >= WINDOW || this.#signal.aborted) break;
      this.#waiting.delete(open);
      this.#opening.add(open);
      open();
    }
    if (this.#waiting.size === 0) {
      this.#cancelTimer?.();
      this.#cancelTimer = undefined;
      return;
    }
    this.#cancelTimer ??= this.#clock.after(MAKES_ROOM_AFTER_MS, () => {
      this.#cancelTimer = undefined;
      this.#opening.clear();
      this.#admit();
    });
  }
}
