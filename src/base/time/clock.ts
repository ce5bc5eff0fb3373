/** The library's only source of time. Tests inject `ManualClock` from `kube-informers/testing`. */
export interface Clock {
  /** Milliseconds on a scale that never steps, for measuring durations. */
  now(): number;
  /** The wall-clock time, for timestamps. */
  date(): Date;
  /** Calls `callback` once, after `ms`. Returns the function that cancels the call. */
  after(ms: number, callback: () => void): () => void;
}

/** Node fires a longer timer at once. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** The real clock. */
export const systemClock: Clock = {
  now: () => performance.now(),
  date: () => new Date(),
  after(ms, callback) {
    let timer: NodeJS.Timeout;
    const arm = (leftMs: number): void => {
      timer =
        leftMs > LONGEST_TIMER_MS
          ? setTimeout(arm, LONGEST_TIMER_MS, leftMs - LONGEST_TIMER_MS)
          : setTimeout(callback, Math.max(0, leftMs));
    };
    arm(ms);
    return () => {
      clearTimeout(timer);
    };
  },
};

/** Calls `callback` every `ms`. Returns the function that ends the calls. */
export function every(clock: Clock, ms: number, callback: () => void): () => void {
  const tick = (): void => {
    cancel = clock.after(ms, tick);
    callback();
  };
  let cancel = clock.after(ms, tick);
  return () => {
    cancel();
  };
}
