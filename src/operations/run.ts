import type { Scope } from '../base/cancellation/index.js';
import type { KubeError } from '../base/errors/index.js';
import { toEvent, type CacheHandle } from '../caches/cache/index.js';
import { annotationsChanged, controllerOf, generationChanged } from '../controller/index.js';
import type { Context } from './context.js';
import { hasFinished, idOf } from './objects/index.js';
import { abortAttempt, reconcileOperation } from './operation-reconciler.js';
import { WatchOperationReconciler } from './watching/index.js';

/** A reconcile only waits for the server, so a few at a time serve any number of WatchOperations. */
const WATCH_OPERATION_WORKERS = 8;

/** Only the engine writes a status, so a change to one needs no reconcile, and must not cut a backoff short. */
const PACE = { filters: [generationChanged, annotationsChanged], backoff: { initialMs: 1000, maxMs: 60_000 } };

/** Runs a controller for each of the two kinds. Resolves when the context's scope has ended, and so has all work. */
export async function runControllers(
  context: Context,
  concurrency: number,
  onError: (error: KubeError) => void,
): Promise<void> {
  const { storage, lastSeen, scope } = context;
  const operations = storage.operations.controller({
    ...PACE,
    concurrency,
    onError,
    reconcile: (operation, { signal }) => reconcileOperation(context, operation, signal),
  });
  const reconcilers = new Map<string, WatchOperationReconciler>();
  const watchOperations = storage.watchOperations.controller({
    ...PACE,
    concurrency: WATCH_OPERATION_WORKERS,
    onError,
    reconcile(owner) {
      const enqueue = (): void => watchOperations.enqueue({ name: owner.metadata.name });
      const reconciler = reconcilers.get(idOf(owner)) ?? new WatchOperationReconciler(context, owner, enqueue);
      reconcilers.set(idOf(owner), reconciler);
      return reconciler.reconcile(owner);
    },
  });

  follow(storage.watchOperations.cache, scope, (owner, isGone) => {
    if (!isGone) return;
    reconcilers.get(idOf(owner))?.stop();
    reconcilers.delete(idOf(owner));
  });
  follow(storage.operations.cache, scope, (operation, isGone) => {
    const isDeleted = isGone || operation.metadata.deletionTimestamp !== undefined;
    if (isDeleted) abortAttempt(context, operation);
    if (isDeleted || hasFinished(operation)) lastSeen.delete(operation.metadata.name);
    const owner = controllerOf(operation);
    if (owner?.kind === 'WatchOperation') watchOperations.enqueue({ name: owner.name });
  });

  const runs = [operations, watchOperations].map((one) => one.run({ signal: scope.signal }).finally(scope.abort));
  await Promise.allSettled(runs);
  await Promise.all(runs);
}

/** Calls `listener` with each object that is there, and each that is stored, changed or gone until `scope` ends. */
export function follow<T>(cache: CacheHandle<T>, scope: Scope, listener: (object: T, isGone: boolean) => void): void {
  scope.defer(cache.onChange((delta) => listener(toEvent(delta).object, !delta.next)));
}
