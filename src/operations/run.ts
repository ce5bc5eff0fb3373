import { controllerOf } from '../controller/index.js';
import type { KubeError } from '../errors/index.js';
import type { Scope } from '../cancellation/index.js';
import type { Context } from './context.js';
import { Lineage } from './lineage.js';
import { idOf } from './objects/index.js';
import { Runner } from './runner.js';
import { Supervisor } from './watching/index.js';

/** What one run of the engine is given. */
export interface RunOptions extends Omit<Context, 'cluster' | 'lineage' | 'lastSeen' | 'signal' | 'stop' | 'abort'> {
  /** How many attempts may be under way. */
  readonly concurrency: number;
  readonly onError: (error: KubeError) => void;
}

/** A pass only waits for the server, so a few at a time serve any number of WatchOperations. */
const PASSES = 8;

/** Reconciles the WatchOperations and the Operations of a ledger. Resolves when `scope` has ended, and so has all work. */
export async function runEngine({ concurrency, onError, ...given }: RunOptions, scope: Scope): Promise<void> {
  const { informers, ledger } = given;
  const { cluster } = informers;
  const { signal } = scope;
  const context: Context = {
    ...given,
    cluster,
    lineage: new Lineage(cluster, scope),
    lastSeen: new Map(),
    signal,
    stop: scope.abort,
    abort: (operation) => runner.abort(operation),
  };
  const runner = new Runner(context);
  const operations = ledger.operations.reconciler({ concurrency, reconcile: runner.reconcile, onError });

  const supervisors = new Map<string, Supervisor>();
  const watchOperations = ledger.watchOperations.reconciler({
    concurrency: PASSES,
    onError,
    reconcile(owner) {
      const { name } = owner.metadata;
      const supervisor =
        supervisors.get(idOf(owner)) ?? new Supervisor(context, owner, () => watchOperations.enqueue({ name }));
      supervisors.set(idOf(owner), supervisor);
      return supervisor.reconcile(owner);
    },
  });
  ledger.watchOperations.subscribe((owner, isGone) => {
    if (!isGone) return;
    supervisors.get(idOf(owner))?.stop();
    supervisors.delete(idOf(owner));
  }, signal);
  ledger.operations.subscribe((operation) => {
    const owner = controllerOf(operation);
    if (owner?.kind === 'WatchOperation') watchOperations.enqueue({ name: owner.name });
  }, signal);

  const runs = [operations, watchOperations].map((reconciler) => reconciler.run({ signal }).finally(scope.abort));
  await Promise.allSettled(runs);
  await Promise.all(runs);
}
