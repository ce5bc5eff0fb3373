import { setTimeout as sleep } from 'node:timers/promises';
import type { ControlPlane } from '../support/control-plane.js';
import type { FaultProxy } from '../support/fault-proxy.js';
import { until } from '../support/until.js';
import type { Choices } from './random.js';

/** What a fault acts on. */
export interface Stage {
  readonly controlPlane: ControlPlane;
  /** A second kube-apiserver on the same etcd. */
  readonly replica: Awaited<ReturnType<ControlPlane['startReplica']>>;
  readonly proxy: FaultProxy;
  readonly choices: Choices;
  /** Resolves when no cache claims to be live. */
  noticed(fault: 'black hole' | 'lost etcd'): Promise<void>;
  /** Resolves when every cache has the latest write, and is live. */
  recovered(): Promise<void>;
}

/** Each fault strikes and ends. Those that take long are drawn less often. */
const FAULTS = {
  reset: {
    weight: 16,
    async inject({ proxy }: Stage) {
      await until('a connection to reset', () => proxy.open > 0);
      proxy.reset();
    },
  },
  refusal: {
    weight: 6,
    async inject({ proxy, choices }: Stage) {
      proxy.refuse();
      await sleep(choices.below(2000));
      proxy.heal();
    },
  },
  compaction: { weight: 10, inject: ({ controlPlane }: Stage) => controlPlane.compact() },
  'black hole': {
    weight: 4,
    async inject({ proxy, choices, noticed }: Stage) {
      proxy.blackHole();
      // Either the network stays down, or it comes back at once and only the old connection is dead.
      await (choices.below(2) ? noticed('black hole') : sleep(choices.below(1000)));
      proxy.heal();
    },
  },
  'lost etcd': {
    weight: 1,
    async inject({ controlPlane, replica, proxy, noticed, recovered }: Stage) {
      proxy.route(replica.url);
      proxy.reset();
      await recovered();
      replica.etcdProxy.blackHole();
      await noticed('lost etcd');
      // The sick server stays up and keeps its connections, so the caches have to leave it by themselves.
      proxy.route(controlPlane.url);
      await recovered();
      replica.etcdProxy.heal();
      replica.etcdProxy.reset();
    },
  },
  SIGKILL: {
    weight: 4,
    async inject({ controlPlane }: Stage) {
      await controlPlane.kill();
      await controlPlane.resume();
    },
  },
};

export type FaultName = keyof typeof FAULTS;

const DECK = Object.entries(FAULTS).flatMap(([name, { weight }]) => Array<FaultName>(weight).fill(name as FaultName));

/** Injects a fault, by default one at random, and resolves to its name when it is over. */
export async function injectFault(stage: Stage, name = stage.choices.pick(DECK)): Promise<FaultName> {
  await FAULTS[name].inject(stage);
  return name;
}
