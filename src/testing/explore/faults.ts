// The faults: which there are for a scenario, what each is called, and how it is written down for a replay.
import type { Journal } from './journal.js';

/** The faults that strike at one of the program's writes. */
const AT_A_WRITE = ['crash-after', 'crash-before', 'error', 'conflict', 'lost-answer', 'recreate'] as const;

/** All types, in the order in which they are tried. */
export const FAULT_TYPES = [...AT_A_WRITE, 'down', 'missed-state', 'lag', 'long-lag', 'slow-sync'] as const;

/**
 * A type of fault. `docs/explore.md` explains each.
 * @useDeclaredType
 */
export type FaultType = (typeof FAULT_TYPES)[number];

/** One fault at one place. */
export interface Fault {
  /** `none` is a run without a fault, and in `late-start` the program first starts after the step. */
  readonly type: FaultType | 'none' | 'late-start';
  /** Steps count from 1. What the program does before the first belongs to step 0. */
  readonly step: number;
  /** A write's `id`, or the resource that lags, or one of several watches of it: `sites #2`. */
  readonly target: string;
}

/** For a run in which nothing goes wrong. */
export const NO_FAULT: Fault = { type: 'none', step: 0, target: '' };

/** The faults that could have struck the run in `journal`. */
export function faultsOf(journal: Journal, stepCount: number): Fault[] {
  const steps = Array.from({ length: stepCount }, (_, index) => index + 1);
  // Only a step that writes to the cluster can overtake the one before it.
  const overtaken = steps.filter((step) => journal.actionsOf(step + 1) !== '');
  const writes = journal.writes.filter(({ isByProgram, changes }) => isByProgram && changes.length > 0);
  const forEachKind = (type: FaultType, among: number[]): Fault[] =>
    among.flatMap((step) => [...journal.watched].sort().map((target) => ({ type, step, target })));
  // A program may rightly take a 409 for a new object to mean that it exists.
  const writesFor = (type: FaultType): typeof writes =>
    writes.filter(({ changes }) => type !== 'conflict' || changes[0]?.before);
  const forEachTwin = (step: number, plural: string): Fault[] => {
    const twins = journal.watches[step]?.filter((other) => other === plural) ?? [];
    return twins.length > 1 ? twins.map((_, n) => ({ type: 'lag', step, target: `${plural} #${n + 1}` })) : [];
  };
  return [
    ...AT_A_WRITE.flatMap((type) => writesFor(type).map(({ step, id }) => ({ type, step, target: id }))),
    ...steps.map((step): Fault => ({ type: 'down', step, target: '' })),
    ...overtaken.map((step): Fault => ({ type: 'missed-state', step, target: '' })),
    ...forEachKind('lag', steps).flatMap((fault) => [fault, ...forEachTwin(fault.step, fault.target)]),
    ...forEachKind('long-lag', overtaken),
    ...forEachKind('slow-sync', steps),
  ];
}

/** The fault as the start of a sentence. `write` is what the write that it strikes at is called. */
export function describeFault({ type, step, target }: Fault, write: string): string {
  const where = `\`${write}\` ${step === 0 ? 'at the start' : `in step ${step}`}`;
  const [plural, nth] = target.split(' #');
  return {
    none: 'Without any fault',
    'crash-after': `After a crash following ${where}`,
    'crash-before': `After a crash just before ${where}`,
    error: `When ${where} fails with a 500`,
    conflict: `When ${where} meets a conflict (409)`,
    'lost-answer': `When ${where} is stored, but its answer is lost`,
    recreate: `When the object being reconciled is deleted and made again just before ${where}`,
    down: `When the program is down during step ${step}`,
    'missed-state': `When step ${step + 1} follows step ${step} before the program has seen it`,
    lag: `When ${nth ? `the program's watch number ${nth}` : "the program's view"} of ${plural} lags during step ${step}`,
    'long-lag': `When the program's view of ${target} lags during steps ${step} and ${step + 1}`,
    'slow-sync': `When the program restarts after step ${step}, and is slow to list ${target}`,
    'late-start': `When the program first starts after step ${step}`,
  }[type];
}

/** The fault as a finding's `replay`, such as `crash-after 1 create secrets #1`. */
export function formatFault({ type, step, target }: Fault): string {
  return `${type} ${step} ${target}`.trim();
}

/** Reads what `formatFault` wrote. Undefined for any other text. */
export function parseFault(text: string): Fault | undefined {
  const [, name, step, target = ''] = /^(\S+) (\d+)(?: (.+))?$/.exec(text) ?? [];
  const type = [...FAULT_TYPES, NO_FAULT.type].find((type) => type === name);
  return type && { type, step: Number(step), target };
}
