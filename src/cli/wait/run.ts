import { KubeError, messageOf } from '../../errors/index.js';
import { formatDuration } from '../../time/index.js';
import { Scope } from '../../cancellation/index.js';
import { WaitError, waitForAll, type WaitProgress } from '../../wait/index.js';
import { EXIT, exitCodeOf } from '../exit.js';
import { connectWith, type ConnectionFlags } from '../flags.js';
import type { Session } from '../session.js';
import { liveDisplay } from './live-display.js';
import { plainDisplay } from './plain-display.js';
import { readSubjects, toTargets, type Subject, type SubjectFlags } from './subjects.js';

/** The flags of `kube-informers wait`. */
export interface WaitFlags extends ConnectionFlags, SubjectFlags {
  /** In milliseconds. */
  readonly timeout: number;
  readonly allowEmpty?: boolean;
  readonly output: 'text' | 'json';
}

type OnProgress = (progress: WaitProgress) => void;

/** Returns when the goal holds for all the objects, and throws what stands in its way. */
export async function wait(args: readonly string[], flags: WaitFlags, session: Session): Promise<void> {
  const { out, clock } = session;
  const subjects = await readSubjects(args, flags, session);
  const startedAt = clock.now();
  const elapsedMs = (): number => Math.round(clock.now() - startedAt);
  const run = (onProgress: OnProgress): Promise<void> => waitForSubjects(subjects, flags, session, onProgress);
  if (flags.output === 'json') return printOutcome(run, elapsedMs, session);

  {
    using display = out.interactive ? liveDisplay(session, elapsedMs, flags.timeout) : plainDisplay(session, elapsedMs);
    await run(display.show);
  }
  out.line(['green', `Done after ${formatDuration(elapsedMs())}`]);
}

async function waitForSubjects(
  subjects: readonly Subject[],
  flags: WaitFlags,
  session: Session,
  onProgress: OnProgress,
): Promise<void> {
  const { signal, clock } = session;
  const { for: goal = 'ready', timeout: timeoutMs, allowEmpty } = flags;
  await using cluster = await connectWith(flags, session);
  using discovery = new Scope(signal);
  const silence = `The server has not said within ${formatDuration(timeoutMs)} what it serves`;
  discovery.deadline(clock, timeoutMs || undefined, () => new KubeError('TIMEOUT', silence));
  const targets = await toTargets(cluster, subjects, flags, discovery.signal);
  await waitForAll(cluster, targets, goal, { timeoutMs, allowEmpty, signal, onProgress });
}

/** Prints one JSON object, for exit codes 0 and 1 alike. */
async function printOutcome(
  run: (onProgress: OnProgress) => Promise<void>,
  elapsedMs: () => number,
  { out, signal }: Session,
): Promise<void> {
  let last: Pick<WaitProgress, 'message' | 'objects'> = { message: '', objects: [] };
  const lastSeen = (): object[] => last.objects.map((object) => ({ ...object, causes: [] }));
  try {
    await run((progress) => (last = progress));
    out.json({ ok: true, message: last.message, elapsedMs: elapsedMs(), objects: lastSeen() });
  } catch (error) {
    if (!signal.aborted && exitCodeOf(error) === EXIT.failure) {
      const code = error instanceof KubeError ? error.code : undefined;
      const objects = error instanceof WaitError ? error.objects : lastSeen();
      out.json({ ok: false, code, message: messageOf(error), elapsedMs: elapsedMs(), objects });
    }
    throw error;
  }
}
