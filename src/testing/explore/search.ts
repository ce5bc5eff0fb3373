import { KubeError } from '../../base/errors/index.js';
import { Baseline } from './baseline.js';
import { faultsOf, NO_FAULT, parseFault, type Fault } from './faults.js';
import { FindingWriter, type Case } from './report.js';
import { play, type RunPlan, type RunResult } from './run.js';
import { checkScenario, type Exploration, type ExploreProgress, type Scenario } from './scenario.js';
import type { Symptom } from './symptom.js';
import { redirectTime } from './virtual-time.js';

/** A value with few choices can come out the same three times, so more runs are made before anything is reported. */
const FAULTLESS_RUNS = { first: 3, toConfirm: 10 };
const MAX_FAULTS = 500;
const PROGRESS_EVERY_MS = 5_000;

/**
 * Runs a program through a scenario once for each crash, failed write and late or missed event, and reports where it
 * then ends otherwise than without a fault.
 *
 * @example
 * ```ts
 * const { findings } = await explore({
 *   crds,
 *   program: ({ cluster, signal }) => operate(new SharedInformerFactory(cluster), signal),
 *   steps: [({ cluster }) => cluster.api(Sites).create(site), ({ cluster }) => cluster.api(Sites).delete('shop')],
 * });
 * assert.deepEqual(findings, []);
 * ```
 */
export async function explore<World = undefined>(scenario: Scenario<World>): Promise<Exploration> {
  checkScenario(scenario);
  scenario.signal?.throwIfAborted();
  using _time = redirectTime();
  return await new Search(scenario).run();
}

class Search<World> {
  readonly #scenario: Scenario<World>;
  readonly #faultless: RunResult[] = [];
  /** By step, the runs in which the program sees the steps' objects for the first time after that step. */
  readonly #lateStarts = new Map<number, RunResult>();
  readonly #cases: Case[] = [];
  readonly #impossible: [fault: Fault, why: string][] = [];
  /** The faults whose write the program did not make again. */
  readonly #unreached: Fault[] = [];
  #first!: RunResult;
  #baseline!: Baseline;
  #runs = 0;

  constructor(scenario: Scenario<World>) {
    this.#scenario = scenario;
  }

  async run(): Promise<Exploration> {
    const { replay, steps, faults: types, maxFaults = MAX_FAULTS, onProgress = printProgress() } = this.#scenario;
    const fault = parseFault(replay ?? '') ?? NO_FAULT;
    // It goes first, so that a debugger's first stop is in it.
    const replayed = fault.type === 'none' ? undefined : await this.#play({ fault });
    const isSound = await this.#learn(replay ? FAULTLESS_RUNS.toConfirm : FAULTLESS_RUNS.first);
    if (isSound && replayed) await this.#record(replayed);
    if (!isSound || replay) return this.#result([]);

    const faults = faultsOf(this.#first.journal, steps.length).filter(
      (fault) => types?.some((type) => type === fault.type) ?? true,
    );
    const total = Math.min(faults.length, maxFaults);
    for (const [index, fault] of faults.slice(0, total).entries()) {
      if (!(await this.#try(fault))) break;
      onProgress({ tried: index + 1, total });
    }
    return this.#result(faults.slice(total));
  }

  /** Tries a fault quickly, and then patiently if that shows anything new. False if the search cannot go on. */
  async #try(fault: Fault): Promise<boolean> {
    const quick = await this.#play({ fault, lulls: this.#first.lulls });
    const symptoms = await this.#judge(quick);
    const isClear = quick.struckAfter !== undefined && (symptoms.length === 0 || this.#caseWith(symptoms));
    if (!isClear && !(await this.#learn(FAULTLESS_RUNS.toConfirm))) return false;
    await this.#record(isClear ? quick : await this.#play({ fault }));
    return true;
  }

  /** Runs without a fault until there are `count` such runs. False if one of them goes wrong. */
  async #learn(count: number): Promise<boolean> {
    for (let variant = this.#faultless.length; variant < count; variant++) {
      const quick = variant > 0 ? await this.#play({ fault: NO_FAULT, variant, lulls: this.#first.lulls }) : undefined;
      const run = quick && ownSymptoms(quick).length === 0 ? quick : await this.#play({ fault: NO_FAULT, variant });
      if (variant === 0) this.#first = run;
      this.#faultless.push(run);
      this.#baseline = new Baseline(this.#faultless.map(({ journal }) => journal));
      const symptoms = this.#unlessIgnored(ownSymptoms(run));
      if (symptoms.length > 0) {
        this.#cases.push({ run, symptoms, others: [] });
        return false;
      }
    }
    if (this.#first.journal.hasSeenProgram) return true;
    throw new KubeError('INVALID_ARGUMENT', 'The program made no request. It must use the `cluster` that it is given');
  }

  async #record(run: RunResult): Promise<void> {
    const symptoms = await this.#judge(run);
    const known = symptoms.length > 0 ? this.#caseWith(symptoms) : undefined;
    if (run.impossible) this.#impossible.push([run.fault, run.impossible]);
    else if (run.struckAfter === undefined) this.#unreached.push(run.fault);
    else if (known) known.others.push(run.fault);
    else if (symptoms.length > 0) this.#cases.push({ run, symptoms, others: [] });
  }

  /** Two faults are taken to have one cause if the harm of one includes that of the other. */
  #caseWith(symptoms: readonly Symptom[]): Case | undefined {
    const includes = (all: readonly Symptom[], some: readonly Symptom[]): boolean =>
      some.every(({ key }) => all.some((other) => other.key === key));
    return this.#cases.find((known) => includes(known.symptoms, symptoms) || includes(symptoms, known.symptoms));
  }

  /** What is wrong with a run that its fault does not explain. */
  async #judge(run: RunResult): Promise<Symptom[]> {
    const symptoms = this.#symptomsOf(run);
    if (run.fault.type !== 'recreate' || symptoms.length === 0) return symptoms;
    // The new object has no history, so it may also end as one that the program has only just met.
    const { step } = run.fault;
    const late = this.#lateStarts.get(step) ?? (await this.#play({ fault: { type: 'late-start', step, target: '' } }));
    this.#lateStarts.set(step, late);
    const explained = this.#symptomsOf(late);
    if (late.impossible) run.impossible = "it would undo what the steps did to the program's objects";
    const isExplained = ({ key, text, kind }: Symptom): boolean =>
      explained.some((other) => other.key === key && (kind !== 'end-state' || other.text === text));
    return run.impossible ? [] : symptoms.filter((symptom) => !isExplained(symptom));
  }

  #symptomsOf(run: RunResult): Symptom[] {
    const { fault, journal, unanswered } = run;
    const usual = this.#first.journal;
    const dependent = unanswered.find(
      (step) =>
        journal.actionsOf(step) !== usual.actionsOf(step) ||
        (unanswered.includes(step - 1) && usual.buildsOnAnswer(step)),
    );
    if (dependent) run.impossible ??= `step ${dependent} needs the program's answer`;
    if (run.impossible) return [];
    if (run.breakdown) return this.#unlessIgnored([run.breakdown]);
    const extra = fault.type === 'recreate' ? [] : this.#baseline.extraWrites(journal, unanswered.length > 0);
    // No program can answer an object that has come and gone unseen.
    const mayOmit = journal.hasPassingObject(unanswered);
    // Nor can it count, or renew something for, a state that it has never seen.
    const mayMerge = fault.type === 'missed-state' || fault.type === 'long-lag';
    const differences = this.#baseline
      .differences(journal)
      .filter(({ isOmission }) => !(mayOmit && isOmission))
      .filter(({ key }) => !(mayMerge && usual.isCountOneShort(key, unanswered, journal)));
    const renewals = mayMerge || fault.type === 'recreate' ? [] : this.#baseline.renewals(journal);
    return this.#unlessIgnored([...differences, ...renewals, ...extra, ...run.symptoms]);
  }

  #unlessIgnored(symptoms: Symptom[]): Symptom[] {
    const { ignore } = this.#scenario;
    // A run that broke down has no end state, so to ignore that would pass it off as clean.
    const isIgnored = ({ key, kind, text }: Symptom): boolean =>
      ignore !== undefined && kind !== 'error' && key !== 'restless' && text.search(ignore) >= 0;
    return symptoms.filter((symptom) => !isIgnored(symptom));
  }

  #play(plan: RunPlan): Promise<RunResult> {
    this.#runs++;
    return play(this.#scenario, plan);
  }

  #result(overBudget: Fault[]): Exploration {
    const writer = new FindingWriter(this.#first.journal, this.#baseline.generalize);
    const incomplete = (why: string, [first, ...rest]: Fault[]): Exploration['findings'] =>
      first ? [writer.incomplete(why, [first, ...rest])] : [];
    return {
      findings: [
        ...this.#cases.map((found) => writer.finding(found)),
        ...incomplete('since the program did not come to that point again:', this.#unreached),
        ...incomplete('since the budget was spent. Raise maxFaults:', overBudget),
      ],
      runs: this.#runs,
      impossible: this.#impossible.map(([fault, why]) => `${writer.describe(fault)}: ${why}`),
    };
  }
}

/** What is wrong with a run, whatever other runs did. */
function ownSymptoms({ breakdown, symptoms }: RunResult): Symptom[] {
  return breakdown ? [breakdown] : symptoms;
}

function printProgress(): (progress: ExploreProgress) => void {
  let printedAt = performance.now();
  return ({ tried, total }) => {
    if (performance.now() - printedAt < PROGRESS_EVERY_MS) return;
    printedAt = performance.now();
    process.stderr.write(`explore: ${tried} of ${total} faults tried\n`);
  };
}
