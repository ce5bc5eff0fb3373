// One run of a scenario, with one fault or none, on a server and a clock of its own.
import type { ServerResponse } from 'node:http';
import { KubeError } from '../../base/errors/index.js';
import { formatDuration } from '../../base/time/index.js';
import { Leases } from '../../objects/resources/index.js';
import type { Backend } from '../api/handler.js';
import type { TestRequest } from '../api/request.js';
import { Failure } from '../api/status.js';
import { createBackend } from '../backend.js';
import { ManualClock } from '../clock/manual-clock.js';
import type { Fault } from './faults.js';
import { Journal } from './journal.js';
import { Process, type ProcessEvents } from './process.js';
import { Program } from './program.js';
import { Quiet } from './quiet.js';
import { recreate } from './recreate.js';
import { HORIZON_MS, type Scenario, type ScenarioContext } from './scenario.js';
import { symptomOf, type Symptom } from './symptom.js';

/** How a run is to go. */
export interface RunPlan {
  readonly fault: Fault;
  /** Each run without a fault has another. It shifts the times and versions, so that those are seen to vary. */
  readonly variant?: number;
  /** The `lulls` of a patient run, which make this one quick. */
  readonly lulls?: readonly number[] | undefined;
}

/** How a run went. */
export interface RunResult {
  readonly fault: Fault;
  readonly journal: Journal;
  /** For each step, the longest pause that was followed by a change. */
  readonly lulls: readonly number[];
  /** The steps that were taken while the fault kept the program from answering. */
  readonly unanswered: number[];
  /** How many writes came before the fault. Undefined if the run never came to it. */
  struckAfter?: number;
  /** Why the fault cannot happen, if the run has shown that. */
  impossible?: string;
  /** What ended the run early. Its end state then says nothing. */
  breakdown?: Symptom;
  /** The failure that the program does not get over, and what `check` threw. */
  readonly symptoms: Symptom[];
}

const START_MS = Date.parse('2030-01-01T00:00:00Z');
/** For each step that it lasts. Twice this is less than the 30 s after which a controller complains of a cache. */
const LAG_MS = 12_000;
/** Enough to reconnect, and for a dozen retries. */
const RECOVERY_MS = 20_000;
/** Enough for a reconcile to end before it hears that its object has gone. */
const RECREATE_UNSEEN_MS = 100;
/** Longer than a controller's longest backoff. */
const RETRY_WITHIN_MS = 1_100_000;
const MOST_EXITS = 5;

/** Runs the scenario once. */
export async function play<World>(scenario: Scenario<World>, plan: RunPlan): Promise<RunResult> {
  await using run = new Run(scenario, plan);
  return await run.play();
}

class Run<World> implements AsyncDisposable {
  readonly #scenario: Scenario<World>;
  readonly #result: RunResult;
  readonly #clock: ManualClock;
  readonly #backend: Backend;
  readonly #quiet: Quiet;
  readonly #processes: Process[] = [];
  readonly #user: Process;
  readonly #program: Program;
  readonly #variant: number;
  #world!: World;
  #hasChildProcess = false;

  constructor(scenario: Scenario<World>, { fault, variant = 0, lulls }: RunPlan) {
    const { crds, resources, namespaces, ignore, horizonMs = HORIZON_MS } = scenario;
    const clock = new ManualClock(new Date(START_MS + variant * 61_001));
    const backend = createBackend({ crds, resources, namespaces, clock });
    for (let skipped = 0; skipped < variant * 7; skipped++) backend.registry.storage.compact();
    const quiet = new Quiet(clock, { horizonMs, ignore, lulls }, (why) => {
      this.#break({ kind: 'never-quiet', key: 'restless', text: `the program never goes quiet: ${why}` });
    });
    const journal = new Journal(backend.registry.storage, (label, edits) => quiet.noteChange(label, edits));
    this.#scenario = scenario;
    this.#variant = variant;
    this.#clock = clock;
    this.#backend = backend;
    this.#quiet = quiet;
    this.#result = { fault, journal, lulls: quiet.lulls, unanswered: [], symptoms: [] };
    this.#user = this.#newProcess('direct', {
      onRequest: (request, response) => journal.note(request, response, false),
      onThrow: (thrown) => this.#break(symptomOf('error', 'what a step has left running', thrown)),
    });
    this.#program = new Program({
      clock,
      newProcess: (events) => this.#newProcess('program', events),
      main: (process) => {
        quiet.noteActivity();
        return this.#call(process, scenario.program);
      },
      onRequest: (request, response) => this.#onRequest(request, response),
      onTimer: () => quiet.noteCall(),
      onExit: (thrown, exits) => {
        if (fault.type === 'none' || exits === MOST_EXITS) this.#break(symptomOf('error', 'the program', thrown));
      },
    });
  }

  async play(): Promise<RunResult> {
    const { world, steps, check, signal } = this.#scenario;
    const { fault, journal, symptoms } = this.#result;
    await this.#act(async () => (this.#world = (await world?.()) as World));
    if (fault.type !== 'late-start') this.#program.start();
    await this.#settle();
    while (journal.step < steps.length && !this.#isOver()) {
      await this.#takeStepsWithFault();
      await this.#settle();
    }
    if (!this.#isOver()) await this.#findLastingFailure();
    if (check && !this.#isOver()) {
      await this.#act(check).catch((thrown: unknown) => symptoms.push(symptomOf('check', '`check`', thrown)));
    }
    signal?.throwIfAborted();
    if (!this.#hasChildProcess) return this.#result;
    throw new KubeError('INVALID_ARGUMENT', 'explore cannot wait for a child process. Put a fake for it in `world`');
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.#program.stop();
    await Promise.all(this.#processes.map((process) => process.close()));
  }

  /** Takes the next step, or all the steps that the fault spans. */
  async #takeStepsWithFault(): Promise<void> {
    const { fault, journal } = this.#result;
    const { type, step, target } = fault;
    const program = this.#program;
    const takeUnanswered = async (lastStep: number, pauseMs = 0): Promise<void> => {
      this.#result.struckAfter = journal.writes.length;
      while (journal.step < lastStep && !this.#isOver()) {
        this.#result.unanswered.push(journal.step + 1);
        await this.#takeStep();
        await this.#clock.advance(pauseMs);
      }
    };
    const isDue = journal.step + 1 === step;

    if (type === 'late-start' ? journal.step < step : isDue && type === 'down') {
      program.stop();
      await takeUnanswered(step);
      program.start();
    } else if (isDue && type === 'missed-state') {
      // Its caches cannot resume, and hear of that only after both steps. So they list anew, and see only the outcome.
      this.#backend.registry.storage.compact();
      program.endWatches();
      const release = program.lag(({ verb }) => verb === 'watch');
      await this.#clock.advance(0);
      await takeUnanswered(step + 1);
      release();
    } else if (isDue && (type === 'lag' || type === 'long-lag')) {
      const [plural, nth] = target.split(' #');
      const only = nth && program.watches.filter(({ resource }) => resource === plural)[Number(nth) - 1];
      const release = program.lag((one) => (only ? one === only : one.verb === 'watch' && one.resource === plural));
      await takeUnanswered(type === 'lag' ? step : step + 1, LAG_MS);
      release();
    } else if (isDue && type === 'slow-sync') {
      await this.#takeStep();
      await this.#settle();
      this.#result.struckAfter = journal.writes.length;
      journal.when = `at the restart after step ${step}`;
      program.crash();
      const release = program.lag(({ verb, resource }) => ['list', 'watch'].includes(verb) && resource === target);
      await this.#clock.advance(this.#takeoverMs() + LAG_MS);
      release();
    } else await this.#takeStep();
    this.#quiet.noteActivity();
  }

  /** Lets a fault strike, if this is its write. */
  #onRequest(request: TestRequest, response: ServerResponse): void {
    const { fault, journal } = this.#result;
    const { registry } = this.#backend;
    this.#quiet.noteCall();
    const write = journal.note(request, response, true);
    if (write?.step !== fault.step || write.id !== fault.target) return;
    this.#result.struckAfter = journal.writes.length - (['crash-after', 'lost-answer'].includes(fault.type) ? 0 : 1);

    if (fault.type === 'crash-after' || fault.type === 'crash-before') this.#program.crash();
    if (fault.type === 'crash-before' || fault.type === 'error') throw new Failure(500, 'explore failed this write');
    if (fault.type === 'lost-answer') response.destroy();
    if (fault.type === 'conflict') {
      // A conflict means that somebody else has written, and a sound program may count on hearing of that.
      const kind = registry.kinds.find(({ plural }) => plural === request.resource);
      const object = kind && registry.storage.get(kind, { name: request.name ?? '', namespace: request.namespace });
      if (object) journal.aside(() => registry.storage.put(kind, object));
      throw new Failure(409, 'the object has been modified (explore made this write conflict)');
    }
    if (fault.type === 'recreate') {
      const release = this.#program.lag(({ verb }) => verb === 'watch');
      this.#clock.after(RECREATE_UNSEEN_MS, release);
      recreate(registry, journal, request.name);
    }
  }

  async #takeStep(): Promise<void> {
    const { journal, unanswered } = this.#result;
    const take = this.#scenario.steps[journal.step];
    const step = ++journal.step;
    journal.when = `in step ${step}`;
    journal.watches[step] = this.#program.watches.map(({ resource = '' }) => resource);
    this.#quiet.begin(step);
    await this.#act((context) => take?.(context)).catch((thrown: unknown) => {
      if (unanswered.includes(step)) this.#result.impossible = `step ${step} needs the program's answer`;
      else this.#break(symptomOf('error', `step ${step}`, thrown));
    });
  }

  /** Calls a function of the scenario as the user. The clock moves for as long as that waits. */
  async #act(action: (context: ScenarioContext<World>) => unknown): Promise<void> {
    const { horizonMs = HORIZON_MS } = this.#scenario;
    let hasEnded = false as boolean;
    const ended = this.#call(this.#user, action).finally(() => (hasEnded = true));
    ended.catch(() => undefined);
    await this.#clock.advance(0);
    for (const end = this.#clock.now() + horizonMs; !hasEnded && !this.#isOver();) {
      if (this.#clock.now() > end) throw new KubeError('TIMEOUT', `it did not end within ${formatDuration(horizonMs)}`);
      await this.#clock.advance(1_000);
    }
    if (hasEnded) await ended;
  }

  async #settle(): Promise<void> {
    const { fault, journal, unanswered } = this.#result;
    const isStruck = fault.type !== 'none' && [fault.step, ...unanswered].includes(journal.step);
    await this.#quiet.wait(isStruck ? Math.max(RECOVERY_MS, this.#takeoverMs()) : 0, () => this.#isOver());
    if (journal.recreated === 'deleting') this.#result.impossible = 'the deletion does not finish within the step';
    if (journal.recreated === 'nothing') this.#result.impossible = 'the steps have left no object to make again';
  }

  /** A failure that is retried for ever may change nothing, so it shows only by coming again. */
  async #findLastingFailure(): Promise<void> {
    const { errors } = this.#program;
    const count = errors.length;
    if (count < 3) return;
    await this.#clock.advance(this.#clock.lastTimerWithin(RETRY_WITHIN_MS));
    if (errors.length === count) return;
    const text = `the program keeps failing: ${errors.at(-1) ?? ''}`;
    this.#result.symptoms.push({ kind: 'never-quiet', key: 'failing', text });
  }

  /** How long a new process may have to wait for the Lease of one that has crashed, with time to notice. */
  #takeoverMs(): number {
    const leases = this.#backend.registry.storage.list(Leases) as { spec?: { leaseDurationSeconds?: number } }[];
    return 1250 * Math.max(0, ...leases.map(({ spec }) => spec?.leaseDurationSeconds ?? 0));
  }

  #call(process: Process, work: (context: ScenarioContext<World>) => unknown): Promise<unknown> {
    return process.run((context) => work({ ...context, world: this.#world }));
  }

  #newProcess(name: string, events: ProcessEvents): Process {
    const { storage } = this.#backend.registry;
    // Each write takes a moment. Otherwise a program that answers every change by writing the time would go quiet.
    const date = (): Date => new Date(this.#clock.date().getTime() + storage.revision * (this.#variant + 1));
    const onChildProcess = (): void => void (this.#hasChildProcess = true);
    const process = new Process(name, { backend: this.#backend, date, onChildProcess }, events);
    this.#processes.push(process);
    return process;
  }

  #break(symptom: Symptom): void {
    this.#result.breakdown ??= symptom;
    this.#program.stop();
  }

  #isOver(): boolean {
    const { breakdown, impossible } = this.#result;
    return Boolean(breakdown ?? impossible) || this.#hasChildProcess || this.#scenario.signal?.aborted === true;
  }
}
