import { controllerOf } from '../controller/index.js';
import type { KubeError } from '../errors/index.js';
import type { Scope } from '../cancellation/index.js';
import type { Context } from './context.js';
import { TriggerDepths } from './trigger-depths.js';
import { idOf } from './objects/index.js';
import { OperationReconciler } from './operation-reconciler.js';
import { WatchOperationReconciler } from './watching/index.js';

/** What one run of the engine is given. */
export interface RunOptions extends Omit<Context, 'cluster' | 'depths' | 'lastSeen' | 'signal' | 'stop' | 'abort'> {
  /** How many attempts may be under way. */
  readonly concurrency: number;
  readonly onError: (error: KubeError) => void;
}

/** A reconcile only waits for the server, so a few at a time serve any number of WatchOperations. */
const WATCH_OPERATION_WORKERS = 8;

/** Reconciles the stored WatchOperations and Operations. Resolves when `scope` has ended, and so has all work. */
export async function runEngine({ concurrency, onError, ...given }: RunOptions, scope: Scope): Promise<void> {
  const { informers, storage } = given;
  const { cluster } = informers;
  const { signal } = scope;
  const context: Context = {
    ...given,
    cluster,
    depths: new TriggerDepths(),
    lastSeen: new Map(),
    signal,
    stop: scope.abort,
    abort: (operation) => operationReconciler.abort(operation),
  };
  const operationReconciler = new OperationReconciler(context);
  const operations = storage.operations.reconciler({ concurrency, reconcile: operationReconciler.reconcile, onError });

  const reconcilers = new Map<string, WatchOperationReconciler>();
  const watchOperations = storage.watchOperations.reconciler({
    concurrency: WATCH_OPERATION_WORKERS,
    onError,
    reconcile(owner) {
      const enqueue = (): void => watchOperations.enqueue({ name: owner.metadata.name });
      const reconciler = reconcilers.get(idOf(owner)) ?? new WatchOperationReconciler(context, owner, enqueue);
      reconcilers.set(idOf(owner), reconciler);
      return reconciler.reconcile(owner);
    },
  });
  storage.watchOperations.subscribe((owner, isGone) => {
    if (!isGone) return;
    reconcilers.get(idOf(owner))?.stop();
    reconcilers.delete(idOf(owner));
  }, signal);
  storage.operations.subscribe((operation) => {
    const owner = controllerOf(operation);
    if (owner?.kind === 'WatchOperation') watchOperations.enqueue({ name: owner.name });
  }, signal);

  const runs = [operations, watchOperations].map((reconciler) => reconciler.run({ signal }).finally(scope.abort));
  await Promise.allSettled(runs);
  await Promise.all(runs);
}
