// `explore` finds a controller's crash and race bugs. It runs a scenario a few times without faults, to learn what
// varies anyway (`baseline.ts`), and then once for each fault (`faults.ts`, `run.ts`). A run has a server and a clock of
// its own, and the program lives in a stand-in for a process (`process.ts`), so a crash is a freeze of its port and timers.
export { explore } from './search.js';
export type { FaultType } from './faults.js';
export type { Exploration, ExploreProgress, Finding, Scenario, ScenarioContext } from './scenario.js';
