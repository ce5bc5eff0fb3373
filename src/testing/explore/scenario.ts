// What `explore` is given, and what it gives back.
import { checkArgument, checkOptions, is, type Rule } from '../../base/arguments/index.js';
import type { Cluster } from '../../client/cluster/index.js';
import { checkServerOptions, type TestServerOptions } from '../setup.js';
import { FAULT_TYPES, parseFault, type FaultType } from './faults.js';

/** What the program, the steps and the check are called with. */
export interface ScenarioContext<World = undefined> {
  /** Faults reach the program's cluster alone. */
  readonly cluster: Cluster;
  /** Aborts when the run is over. A crash gives no such warning. */
  readonly signal: AbortSignal;
  /** What `world()` gave for this run. */
  readonly world: World;
}

/** A program, what a user does to it, and how far to search. */
export interface Scenario<World = undefined> extends Pick<TestServerOptions, 'crds' | 'resources' | 'namespaces'> {
  /** Makes what lies outside the cluster, such as a fake cloud. It is new for each run, and survives a crash. */
  readonly world?: (() => World | Promise<World>) | undefined;
  /** Starts the code under test. It is called again after a crash, and after it has thrown. */
  readonly program: (context: ScenarioContext<World>) => unknown;
  /** What a user does, in order. Unless a fault says otherwise, all settles after each. */
  readonly steps: readonly ((context: ScenarioContext<World>) => unknown)[];
  /** Runs when all has settled after the last step. To throw is a finding. */
  readonly check?: ((context: ScenarioContext<World>) => unknown) | undefined;
  /** The `replay` of a finding, to try that fault alone. */
  readonly replay?: string | undefined;
  /** The types of fault to try. Default: all. */
  readonly faults?: readonly FaultType[] | undefined;
  /** Matches the differences that are by design, in the words of a finding. */
  readonly ignore?: RegExp | undefined;
  /** The budget. Faults beyond it are named in a finding of the kind `incomplete`. Default: 500. */
  readonly maxFaults?: number | undefined;
  /** The longest timer that is waited for, on the manual clock. Default: 2 hours. */
  readonly horizonMs?: number | undefined;
  /** Called after each fault. Default: a line on stderr every 5 s. */
  readonly onProgress?: ((progress: ExploreProgress) => void) | undefined;
  /** Ends the search, which then rejects. */
  readonly signal?: AbortSignal | undefined;
}

/** How far a search has come. */
export interface ExploreProgress {
  /** How many faults have been tried. */
  readonly tried: number;
  /** How many will be. */
  readonly total: number;
}

/** One thing that is wrong with the program, or that keeps the search from saying that nothing is. */
export interface Finding {
  /**
   * - `end-state`: the cluster ends otherwise than without the fault.
   * - `extra-writes`: an object was created or deleted more often.
   * - `never-quiet`: the program keeps writing, or keeps failing.
   * - `check`: the scenario's `check` threw.
   * - `error`: a step threw, or the program did without a fault.
   * - `incomplete`: some faults were not tried.
   */
  readonly kind: 'end-state' | 'extra-writes' | 'never-quiet' | 'check' | 'error' | 'incomplete';
  /** The fault, what went wrong, and the writes that led to it. */
  readonly message: string;
  /** Pass it to `explore` with the same scenario, to run this case again. */
  readonly replay: string;
}

/** The result of `explore`. */
export interface Exploration {
  /** Empty only if every fault that can happen was tried, and did no harm. */
  readonly findings: Finding[];
  /** How often the scenario ran, with a fault or without. */
  readonly runs: number;
  /** The faults that cannot happen in this scenario, such as missing a state that the next step needs an answer to. */
  readonly impossible: string[];
}

/** The default of `horizonMs`. */
export const HORIZON_MS = 2 * 3_600_000;

const RULES: Readonly<Record<keyof Scenario, Rule>> = {
  crds: is.checkedLater,
  resources: is.checkedLater,
  namespaces: is.checkedLater,
  world: is.function,
  program: is.function,
  steps: {
    expected: 'an array of one or more functions',
    test: (value) => Array.isArray(value) && value.length > 0 && value.every(is.function.test),
  },
  check: is.function,
  replay: {
    expected: 'the replay of a finding',
    test: (value) => typeof value === 'string' && parseFault(value) !== undefined,
  },
  faults: {
    expected: `an array with one or more of ${FAULT_TYPES.join(', ')}`,
    test: (value) =>
      Array.isArray(value) && value.length > 0 && value.every((type) => FAULT_TYPES.includes(type as FaultType)),
  },
  ignore: { expected: 'a RegExp', test: (value) => is.function.test((value as Partial<RegExp> | null)?.exec) },
  maxFaults: is.count,
  horizonMs: {
    expected: 'a finite number of milliseconds above 0',
    test: (value) => is.interval.test(value) && value !== Infinity,
  },
  onProgress: is.function,
  signal: is.signal,
};

/** Throws for a scenario that cannot be run. */
export function checkScenario<World>(scenario: Scenario<World>): void {
  checkOptions(scenario, RULES);
  const { program, steps, crds, resources, namespaces } = scenario;
  checkArgument('program', program, RULES.program);
  checkArgument('steps', steps, RULES.steps);
  checkServerOptions({ crds, resources, namespaces });
}
