import { Scope } from '../../base/cancellation/index.js';
import { KubeError } from '../../base/errors/index.js';
import { formatDuration } from '../../base/time/index.js';
import { toGoals, waitForAll, type WaitOptions, type WaitProgress } from '../../wait/index.js';
import { FirstAnswer } from '../first-answer.js';
import { connectWith, type ConnectionFlags, type RequestTimeoutFlag } from '../flags.js';
import { loadRules } from '../modules.js';
import { printOutcome } from '../outcome.js';
import type { Session } from '../session.js';
import { waitWithLogs } from './follow.js';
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
  /** In milliseconds. */
  readonly stableFor?: number;
  readonly failFast?: boolean;
  readonly logs?: number;
  readonly follow?: boolean;
  readonly output: 'text' | 'json';
}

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
  const run = (show?: WaitOptions['onProgress']): Promise<void> =>
    waitForSubjects(subjects, flags, session, {
      rules,
      onProgress(progress) {
        last = progress;
        show?.(progress);
      },
    });
  const report = (): object => ({ message: last?.message ?? '', elapsedMs: elapsedMs(), objects: last?.objects ?? [] });
  if (flags.output === 'json') return printOutcome(run, report, session);

  {
    // Rows that are redrawn in place would write over the logs.
    const isLive = out.interactive && !flags.follow;
    using display = isLive ? liveDisplay(session, elapsedMs, flags.timeout) : plainDisplay(session, elapsedMs);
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
  if (targets.length === 0 && !allowEmpty && goals.some((goal) => goal !== 'delete')) {
    throw new KubeError('NOT_FOUND', `No object in the files matches ${flags.selector ?? ''}`);
  }

  const options = {
    timeoutMs,
    allowEmpty,
    isOneMatchEnough: hasCategory,
    rules,
    requireEvidence,
    stableForMs: flags.stableFor,
    failOn: flags.failFast,
    logLines: flags.logs,
    signal: work.signal,
    onProgress(progress: WaitProgress): void {
      if (!progress.lastError) work.answered();
      onProgress?.(progress);
    },
  };
  const waitForTargets = (): Promise<unknown> => waitForAll(cluster, targets, goals, options);
  // Standard output has nothing but the JSON.
  const out = flags.output === 'json' ? session.err : session.out;
  await (flags.follow ? waitWithLogs(cluster, targets, waitForTargets, { ...session, out }) : waitForTargets());
}
