// Nothing marks the end of what a resumed watch has missed, and a pause proves nothing: the rest may be on its way. But
// the watch may reach the server's latest version, or bring a bookmark, which comes after all earlier changes. Failing
// both, the server is asked whether there is more.
import { sleep } from '../../base/cancellation/index.js';
import type { Clock } from '../../base/time/index.js';
import { compareVersions } from '../../objects/resources/index.js';

/** A watch that pauses for this long may have sent all that was missed, so the question is worth asking. */
const ASK_AFTER_PAUSE_MS = 100;

/** A watch that is catching up. */
export interface ResumedWatch {
  /** The version that it has reached by now. */
  position(): string | undefined;
  /** Whether it has brought a bookmark, or has ended. Either way, there is nothing more to wait for. */
  isSettled(): boolean;
  /** Asks the server whether it has a change after `version`. */
  hasChangesAfter(version: string): Promise<boolean>;
}

/** Resolves when `watch` has sent all that the server had at its `latest` version, or is settled. */
export async function untilCaughtUp(
  watch: ResumedWatch,
  latest: string | undefined,
  clock: Clock,
  signal: AbortSignal,
): Promise<void> {
  let lastSeen: string | undefined;
  let askedAt: string | undefined;
  // Where versions have no order, or the latest is unknown, the comparison is never true.
  while (!watch.isSettled() && !(compareVersions(watch.position(), latest) >= 0)) {
    if (lastSeen !== undefined && lastSeen === watch.position() && lastSeen !== askedAt) {
      askedAt = lastSeen;
      if (!(await watch.hasChangesAfter(askedAt))) return;
    }
    lastSeen = watch.position();
    await sleep(clock, ASK_AFTER_PAUSE_MS, signal);
  }
}
