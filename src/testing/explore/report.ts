// Puts what a run has shown into words.
import type { Stored } from '../api/storage.js';
import { describeFault, formatFault, type Fault } from './faults.js';
import { labelOf, type Journal, type JournalWrite } from './journal.js';
import type { RunResult } from './run.js';
import type { Finding } from './scenario.js';
import type { Symptom } from './symptom.js';

/** One cause: the run that first showed it, and the other faults that do the same harm. */
export interface Case {
  readonly run: RunResult;
  readonly symptoms: readonly Symptom[];
  readonly others: Fault[];
}

const MOST = { symptoms: 8, writes: 30, faults: 5 };

/** Writes findings. The same scenario gives the same text, so names are given without their random parts. */
export class FindingWriter {
  readonly #faultless: Journal;
  readonly #generalize: (label: string) => string;

  /** `faultless` is the run that the faults were worked out from. */
  constructor(faultless: Journal, generalize: (label: string) => string) {
    this.#faultless = faultless;
    this.#generalize = generalize;
  }

  /** The fault as the start of a sentence. */
  describe(fault: Fault): string {
    const { writes } = this.#faultless;
    const write = writes.find(({ isByProgram, step, id }) => isByProgram && step === fault.step && id === fault.target);
    return describeFault(fault, write ? this.#describeWrite(write) : fault.target);
  }

  finding({ run, symptoms, others }: Case): Finding {
    const [first, ...rest] = symptoms as [Symptom, ...Symptom[]];
    const replay = formatFault(run.fault);
    const message = [
      `${this.describe(run.fault)}, ${first.text}`,
      ...section('Also:', rest, MOST.symptoms, ({ text }) => text),
      ...section('The writes:', this.#trace(run), MOST.writes + 2, (line) => line),
      ...section('The same happens:', others, MOST.faults, (fault) => this.describe(fault)),
      run.fault.type === 'none' ? 'No fault is tried until this is fixed.' : `To run it again: replay: '${replay}'`,
    ];
    return { kind: first.kind, message: message.join('\n'), replay };
  }

  /** For faults that were not tried, which must not pass for harmless. */
  incomplete(why: string, faults: readonly [Fault, ...Fault[]]): Finding {
    const heading = `${faults.length === 1 ? 'One fault was' : `${faults.length} faults were`} not tried, ${why}`;
    const lines = section(heading, faults, MOST.faults, (fault) => this.describe(fault));
    return { kind: 'incomplete', message: lines.join('\n'), replay: formatFault(faults[0]) };
  }

  /** The writes that did something or were refused, from shortly before the fault. */
  #trace({ fault, journal, struckAfter }: RunResult): string[] {
    const lines = journal.writes.map((write) => {
      const { step, isByProgram, changes, response } = write;
      const refusal = response.statusCode >= 400 ? ` (${response.statusCode})` : '';
      const line = `${isByProgram ? '  ' : `step ${step}: `}${this.#describeWrite(write)}${refusal}`;
      return refusal || changes.length > 0 ? line : '';
    });
    const marker = `-- ${fault.type.startsWith('crash') ? 'crash and restart' : fault.type} --`;
    // A write that the crash came before was never sent.
    if (struckAfter !== undefined) lines.splice(struckAfter, fault.type === 'crash-before' ? 1 : 0, marker);
    const shown = lines.filter(Boolean).filter((line, index, all) => line !== all[index - 1]);
    const skipped = shown.indexOf(marker) - MOST.writes / 2;
    return skipped > 1 ? [`(${skipped} earlier)`, ...shown.slice(skipped)] : shown;
  }

  /** Such as `create secrets/key`, or `patch sites/shop/status`. */
  #describeWrite({ request: { verb, resource, name, subresource }, changes: [change] }: JournalWrite): string {
    const label = change && this.#generalize(labelOf(change.resource, (change.after ?? change.before) as Stored));
    const known = label?.replace(/^\S+ (.*\/)?/, '') ?? this.#knownName(name);
    return `${verb} ${[resource, verb !== 'deletecollection' && known, subresource].filter(Boolean).join('/')}`;
  }

  /** A refused write has changed nothing, so its name is shown only if it is not random. */
  #knownName(name: string | undefined): string | undefined {
    const isFixed = (label: string): boolean =>
      label.split(/[ /]/).at(-1) === name && this.#generalize(label) === label;
    return [...this.#faultless.labels].some(isFixed) ? name : undefined;
  }
}

function section<T>(heading: string, items: readonly T[], most: number, show: (item: T) => string): string[] {
  const lines = items.slice(0, most).map(show);
  if (items.length > most) lines.push(`and ${items.length - most} more`);
  return lines.length > 0 ? [heading, ...lines.map((line) => `  ${line}`)] : [];
}
