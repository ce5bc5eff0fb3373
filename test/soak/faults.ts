import { setTimeout as sleep } from 'node:timers/promises';
import type { ControlPlane } from '../support/control-plane.js';
import type { FaultProxy } from '../support/fault-proxy.js';
import { until } from '../support/until.js';
import type { Choices } from './random.js';

/** What a fault acts on. */
export interface Stage {
  readonly controlPlane: ControlPlane;
  readonly proxy: FaultProxy;
  readonly choices: Choices;
  /** Resolves when no cache claims to be live. */
  noticed(): Promise<void>;
}

/** Each fault strikes and ends. Those that take long are drawn less often. */
const FAULTS = {
  reset: {
    weight: 8,
    async inject({ proxy }: Stage) {
      await until('a connection to reset', () => proxy.open > 0);
      proxy.reset();
    },
  },
  refusal: {
    weight: 3,
    async inject({ proxy, choices }: Stage) {
      proxy.refuse();
      await sleep(choices.below(2000));
      proxy.heal();
    },
  },
  compaction: { weight: 5, inject: ({ controlPlane }: Stage) => controlPlane.compact() },
  'black hole': {
    weight: 2,
    async inject({ proxy, choices, noticed }: Stage) {
      proxy.blackHole();
      // Either the network stays down, or it comes back at once and only the old connection is dead.
      await (choices.below(2) ? noticed() : sleep(choices.below(1000)));
      proxy.heal();
    },
  },
  SIGKILL: {
    weight: 2,
    async inject({ controlPlane }: Stage) {
      await controlPlane.kill();
      await controlPlane.resume();
    },
  },
};

export type FaultName = keyof typeof FAULTS;

const DECK = Object.entries(FAULTS).flatMap(([name, { weight }]) => Array<FaultName>(weight).fill(name as FaultName));

/** Injects a fault at random, and resolves to its name when it is over. */
export async function injectFault(stage: Stage): Promise<FaultName> {
  const name = stage.choices.pick(DECK);
  await FAULTS[name].inject(stage);
  return name;
}
