import { Scope } from '../../cancellation/index.js';
import { KubeError, messageOf } from '../../errors/index.js';
import { formatDuration } from '../../time/index.js';
import { toGoals, WaitError, waitForAll, type WaitOptions, type WaitProgress } from '../../wait/index.js';
import { EXIT, exitCodeOf } from '../exit.js';
import { FirstAnswer } from '../first-answer.js';
import { connectWith, type ConnectionFlags, type RequestTimeoutFlag } from '../flags.js';
import { loadRules } from '../modules.js';
import type { Session } from '../session.js';
import { waitForCategory } from './category.js';
import { needsMatch } from './goal.js';
import { liveDisplay } from './live-display.js';
import { plainDisplay } from './plain-display.js';
import { readSubjects, type SubjectFlags, type Subjects } from './subjects.js';
import { findTargets } from './targets.js';

/** The flags of `kube-informers wait`. */
export interface WaitFlags extends ConnectionFlags, RequestTimeoutFlag, SubjectFlags {
  /** In milliseconds. */
  readonly timeout: number;
  readonly allowEmpty?: boolean;
  readonly rules?: string;
  readonly requireEvidence?: boolean;
  readonly failFast?: boolean;
  readonly logs?: number;
  readonly output: 'text' | 'json';
}

type OnProgress = (progress: WaitProgress) => void;

/** Returns when the goals hold for all the objects, and throws what stands in their way. */
export async function wait(args: readonly string[], flags: WaitFlags, session: Session): Promise<void> {
  const { out, clock } = session;
  // A goal that cannot be right is refused before any server is asked.
  if (flags.for) toGoals(flags.for);
  const subjects = await readSubjects(args, flags, session);
  const rules = await loadRules(flags.rules);

  const startedAt = clock.now();
  const elapsedMs = (): number => Math.round(clock.now() - startedAt);
  let last: WaitProgress | undefined;
  const run = (show?: OnProgress): Promise<void> =>
    waitForSubjects(subjects, flags, session, {
      rules,
      onProgress(progress) {
        last = progress;
        show?.(progress);
      },
    });
  if (flags.output === 'json') return printOutcome(run, () => last, elapsedMs, session);

  {
    using display = out.interactive ? liveDisplay(session, elapsedMs, flags.timeout) : plainDisplay(session, elapsedMs);
    await run(display.show);
  }
  const unproven = last?.objects.filter(({ withoutEvidence }) => withoutEvidence).length ?? 0;
  const caveat = `. ${unproven} passed without evidence, which --require-evidence would refuse`;
  out.line(['green', `Done after ${formatDuration(elapsedMs())}`], ...(unproven ? [['yellow', caveat] as const] : []));
}

async function waitForSubjects(
  subjects: Subjects,
  flags: WaitFlags,
  session: Session,
  { rules, onProgress }: Pick<WaitOptions, 'rules' | 'onProgress'>,
): Promise<void> {
  const { for: goals = ['ready'], timeout: timeoutMs, allowEmpty, requireEvidence } = flags;
  await using cluster = await connectWith(flags, session);
  using work = new FirstAnswer(cluster, flags.requestTimeout, session.signal);
  using discovery = new Scope(work.signal);
  const silence = `The server has not said within ${formatDuration(timeoutMs)} what it serves`;
  discovery.deadline(session.clock, timeoutMs || undefined, () => new KubeError('TIMEOUT', silence));
  const context = { cluster, flags, err: session.err, signal: discovery.signal };
  const { targets, hasCategory } = await findTargets(subjects, context);
  if (targets.length === 0 && goals.some((goal) => needsMatch(goal, allowEmpty))) {
    throw new KubeError('NOT_FOUND', `No object in the files matches ${flags.selector ?? ''}`);
  }

  const options = {
    timeoutMs,
    allowEmpty,
    rules,
    requireEvidence,
    failOn: flags.failFast,
    logLines: flags.logs,
    signal: work.signal,
    onProgress(progress: WaitProgress): void {
      if (!progress.lastError) work.answered();
      onProgress?.(progress);
    },
  };
  if (hasCategory) await waitForCategory(cluster, targets, goals, options, session.err);
  else await waitForAll(cluster, targets, goals, options);
}

/** Prints one JSON object, for exit codes 0 and 1 alike. */
async function printOutcome(
  run: () => Promise<void>,
  last: () => WaitProgress | undefined,
  elapsedMs: () => number,
  { out, signal }: Session,
): Promise<void> {
  const lastSeen = (): object[] => last()?.objects.map((object) => ({ ...object, causes: object.causes ?? [] })) ?? [];
  try {
    await run();
    out.json({ ok: true, message: last()?.message ?? '', elapsedMs: elapsedMs(), objects: lastSeen() });
  } catch (error) {
    if (!signal.aborted && exitCodeOf(error) === EXIT.failure) {
      const code = error instanceof KubeError ? error.code : undefined;
      const objects = error instanceof WaitError ? error.objects : lastSeen();
      out.json({ ok: false, code, message: messageOf(error), elapsedMs: elapsedMs(), objects });
    }
    throw error;
  }
}
