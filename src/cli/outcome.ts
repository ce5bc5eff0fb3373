import { KubeError, messageOf } from '../base/errors/index.js';
import { WaitError } from '../wait/index.js';
import { EXIT, exitCodeOf } from './exit.js';
import type { Session } from './session.js';

/** `-o json`: runs the work, and prints one object for exit codes 0 and 1 alike. `report` says how far it got. */
export async function printOutcome(
  work: () => Promise<void>,
  report: () => object,
  { out, signal }: Session,
): Promise<void> {
  try {
    await work();
    out.json({ ok: true, ...report() });
  } catch (error) {
    if (!signal.aborted && exitCodeOf(error) === EXIT.failure) {
      const code = error instanceof KubeError ? error.code : undefined;
      const diagnosed = error instanceof WaitError && { objects: error.objects };
      out.json({ ok: false, code, ...report(), message: messageOf(error), ...diagnosed });
    }
    throw error;
  }
}
