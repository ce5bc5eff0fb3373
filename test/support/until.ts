import { setTimeout as sleep } from 'node:timers/promises';

/** Polls until `check` holds. The deadline is generous, since it only has to end a run that is broken. */
export async function until(what: string, check: () => unknown, timeoutMs = 180_000): Promise<void> {
  const deadline = performance.now() + timeoutMs;
  while (!(await check())) {
    if (performance.now() > deadline) throw new Error(`Waited ${timeoutMs / 1000} s for ${what}`);
    await sleep(50);
  }
}
