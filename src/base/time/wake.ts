// Notices that the process has been away: stopped by a signal or a debugger, frozen between two invocations of a
// function, or on a machine that slept. Its connections may have been dropped meanwhile, without a word.
import { every, type Clock } from './clock.js';

const TICK_MS = 1_000;
const LONG_ABSENCE_MS = 10_000;

/** One timer for each clock serves all listeners, and runs only while there are any. */
const tickers = new WeakMap<Clock, { readonly listeners: Set<() => void>; readonly stop: () => void }>();

/** Calls `listener` within a second of each long jump of the clock. Returns the function that ends the calls. */
export function onWake(clock: Clock, listener: () => void): () => void {
  const ticker = tickers.get(clock) ?? startTicker(clock);
  ticker.listeners.add(listener);
  return () => {
    if (ticker.listeners.delete(listener) && ticker.listeners.size === 0) ticker.stop();
  };
}

function startTicker(clock: Clock): { listeners: Set<() => void>; stop: () => void } {
  const listeners = new Set<() => void>();
  // While a machine sleeps, only the wall clock goes on.
  const read = (): { steady: number; wall: number } => ({ steady: clock.now(), wall: clock.date().getTime() });
  let last = read();
  const cancel = every(clock, TICK_MS, () => {
    const now = read();
    const elapsedMs = Math.max(now.steady - last.steady, now.wall - last.wall);
    last = now;
    if (elapsedMs >= LONG_ABSENCE_MS) for (const listener of [...listeners]) listener();
  });
  const stop = (): void => {
    cancel();
    tickers.delete(clock);
  };
  tickers.set(clock, { listeners, stop });
  return { listeners, stop };
}
