import { setTimeout as sleep } from 'node:timers/promises';
import { KubeError, messageOf } from '../../base/errors/index.js';
import { formatDuration } from '../../base/time/index.js';

/** Generous, since it only has to end a start that is broken, also on a machine under load. */
const TIMEOUT_MS = 180_000;
const INTERVAL_MS = 100;

/** Calls `attempt` until it no longer rejects. */
export async function poll(what: string, attempt: () => Promise<unknown>): Promise<void> {
  const deadline = performance.now() + TIMEOUT_MS;
  for (;;) {
    try {
      await attempt();
      return;
    } catch (error) {
      const problem = `Waited ${formatDuration(TIMEOUT_MS)} for ${what} (${messageOf(error)})`;
      if (performance.now() > deadline) throw new KubeError('TIMEOUT', problem);
    }
    await sleep(INTERVAL_MS);
  }
}
