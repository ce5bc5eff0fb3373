// One replica of a controller, for a test to run in its own process or in another that it can kill.
import { setTimeout as sleep } from 'node:timers/promises';
import { ConfigMaps, SharedInformerFactory, type Cluster } from 'kube-informers';
import { Controller, runAsLeader } from 'kube-informers/controller';

/** Short, so that a takeover takes seconds. */
export const TIMING = { leaseDurationMs: 6000, renewDeadlineMs: 5000, retryPeriodMs: 500 };

/** Reconciles the ConfigMaps of the context's namespace over and over, and tells the time as each begins and ends. */
export function runReplica(cluster: Cluster, onWork: (at: bigint) => void, signal?: AbortSignal): Promise<void> {
  const controller = new Controller(new SharedInformerFactory(cluster), ConfigMaps, {
    namespace: cluster.namespace,
    onError: () => {},
    async reconcile() {
      // This clock is the same in every process of a machine.
      onWork(process.hrtime.bigint());
      await sleep(20);
      onWork(process.hrtime.bigint());
      return { requeueAfterMs: 0 };
    },
  });
  return runAsLeader(cluster, { name: 'lock', signal, ...TIMING }, (signal) => controller.run({ signal }));
}
