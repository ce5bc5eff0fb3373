// Controllers agree on little but English. This module tells what a condition's type, a reason or a phase means by the
// words in it, so that `InstallPlanPending`, `HEALTH_ERR` and `Cluster in healthy state` need no rule of their own.

/**
 * - `good`: it is there (`Available`).
 * - `step`: a step on the way is taken, which is needed but not enough (`Synced`).
 * - `busy`: work is under way (`Provisioning`).
 * - `halted`: it was told to rest (`Paused`).
 * - `bad`: something is wrong (`Degraded`).
 */
export type Tone = 'good' | 'step' | 'busy' | 'halted' | 'bad';

const VOCABULARY: Record<Tone, string> = {
  good: `ready available healthy succeeded success successful successfully complete completed finished done running
    active bound established provisioned deployed installed reconciled applied programmed accepted admitted promoted
    released issued published connected online operational serving stable green ok normal valid compliant pass passed
    live alive reachable current uptodate`,
  step: `synced synchronized initialized initialised created configured resolved approved scheduled started validated
    verified registered allocated attached updated upgraded found met satisfied`,
  busy: `pending progressing progress inprogress waiting awaiting queued submitted requested new init creating
    provisioning initializing initialising starting installing deploying reconciling updating upgrading applying scaling
    resizing restarting rolling migrating restoring recovering issuing syncing building processing preparing configuring
    connecting unpacking remediating retrying deleting terminating stopping outdated stale yellow partial partially`,
  halted: 'pause paused pausing suspend suspended stopped halted disabled hibernated hibernating inactive',
  bad: `fail failed failing failure failures error errors errored err degraded stalled stuck blocked broken crash crashed
    invalid incomplete insufficient misconfigured mismatch missing lost conflict conflicted denied rejected refused
    forbidden unauthorized unable cannot unschedulable unsupported aborted canceled cancelled killed expired exceeded
    timeout timedout offline disconnected red critical fatal terminal violation pressure problem problems issues
    exception orphan orphaned inconclusive unknown`,
};

const TONES = new Map(
  Object.entries(VOCABULARY).flatMap(([tone, words]) => words.split(/\s+/).map((word) => [word, tone as Tone])),
);
const NEGATIONS = ['not', 'no', 'non', 'without'];
/** Phrases whose words would mislead one by one, and what to read in their place. */
const IDIOMS: [RegExp, string][] = [
  [/\bup to date\b|\bin sync\b|^up$/g, 'current'],
  [/\bout of (date|sync)\b|\b(action|approval|restart) (required|needed)\b|\brequires approval\b/g, 'pending'],
  [/\btimed out\b|\bcould not\b|\bback off\b|^(down|deleted|terminated|evicted)$/g, 'failed'],
  [/\b(error|failure|problem|issue|conflict|violation)s? found\b/g, 'error'],
  [/\b(error|conflict|drift) free\b/g, 'met'],
  [/\b(update|upgrade|version)s? available\b|\bnew (?=\w)/g, ''],
];

/** The words of a name or a sentence, in lower case: `EKSControlPlaneReady` has `eks control plane ready`. */
export function wordsOf(text: string): string[] {
  return (text.slice(0, 200).match(/[A-Z]+(?![a-z])|[A-Z]?[a-z]+/g) ?? []).map((word) => word.toLowerCase());
}

/** The tones of the words that have one, in their order. A negation turns the next one round. */
function tonesOf(text: string): Tone[] {
  const words = IDIOMS.reduce((line, [idiom, plain]) => line.replace(idiom, plain), wordsOf(text).join(' '));
  const tones: Tone[] = [];
  let isNegated = false;
  for (const word of words.split(' ')) {
    const tone = TONES.get(word) ?? (isPositive(TONES.get(word.replace(/^(un|non|not)/, ''))) ? 'bad' : undefined);
    if (tone) tones.push(isNegated ? (isPositive(tone) ? 'bad' : 'step') : tone);
    isNegated = NEGATIONS.includes(word) || (isNegated && !tone);
  }
  return tones;
}

/** Whether the tone is one that a ready object has. */
export const isPositive = (tone: Tone | undefined): boolean => tone === 'good' || tone === 'step';
/** Whether the tone is one that a ready object does not have. */
export const isNegative = (tone: Tone | undefined): boolean => tone === 'bad' || tone === 'busy';

/** The tone of a condition's type. Its last word decides, as in `ErrorReportingReady`. */
export function toneOfType(type: string): Tone | undefined {
  const tones = tonesOf(type);
  return /^(fail|unable|waiting|pending)/i.test(type) && tones[0] ? tones[0] : tones.at(-1);
}

/** The tone of a reason or a phase. A bad word decides wherever it stands, as in `FailedToBecomeReady`. */
export function toneOfText(text: string): Tone | undefined {
  const tones = tonesOf(text);
  if (tones.includes('bad')) return 'bad';
  return /^(a?waiting|pending|partial)/i.test(text) ? 'busy' : tones.at(-1);
}

/** The tone of a phase. One that we do not know, but that begins or ends like `Finalising`, names work under way. */
export function toneOfPhase(phase: string): Tone | undefined {
  const words = wordsOf(phase);
  const isActivity = (word = ''): boolean => word.endsWith('ing') && !LASTING_ACTIVITIES.includes(word);
  return toneOfText(phase) ?? (isActivity(words[0]) || isActivity(words.at(-1)) ? 'busy' : undefined);
}

/** Whether a condition's type or a phase says only that the work can begin, as `Scheduled` and `ValidationPassed` do. */
export function isFirstStep(text: string): boolean {
  return FIRST_STEP.test(wordsOf(text).join(' '));
}

const FIRST_STEP =
  /^(pod )?(scheduled|launched|initiali[sz]ed)$|^(init|initiali[sz]ation|validation|pre ?(check|flight)s?|scheduling) (succe\w+|completed?|passed|done)$/;

/** What a thing does for as long as it is well. */
const LASTING_ACTIVITIES =
  `listening watching monitoring streaming replicating working passing enforcing leading following
  accepting existing`.split(/\s+/);
