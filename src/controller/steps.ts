// What a controller does with one object: which of the user's functions it calls, and what it makes of the result.
import { checkOptions } from '../arguments/index.js';
import { isObject } from '../formats/index.js';
import type { KubeObject, Resource } from '../resources/index.js';
import { addFinalizer, removeFinalizer } from './helpers/finalizers.js';
import type { ControllerOptions, ControllerContext, ReconcileResult } from './options.js';
import { isDelay } from './queue/options.js';

type Options = ControllerOptions<KubeObject>;

/** Calls `reconcile`, after adding the finalizer if there is one. An object that is being deleted goes to its `cleanup`. */
export async function reconcileOrCleanUp(
  resource: Resource,
  options: Options,
  cached: KubeObject,
  context: ControllerContext,
): Promise<ReconcileResult> {
  const { finalizer } = options;
  const { cluster, signal } = context;
  if (!finalizer) return toResult(await options.reconcile(cached, context));
  if (!cached.metadata.deletionTimestamp) {
    const object = await addFinalizer(cluster, resource, cached, finalizer.name, { signal });
    return toResult(object && (await options.reconcile(object, context)));
  }
  if (!cached.metadata.finalizers?.includes(finalizer.name)) return {};
  const result = requeueIn(await finalizer.cleanup(cached, context));
  if (result.requeueAfterMs === undefined) await removeFinalizer(cluster, resource, cached, finalizer.name, { signal });
  return result;
}

/** Calls `onGone`. */
export async function announceGone(
  options: Options,
  object: KubeObject,
  context: ControllerContext,
): Promise<ReconcileResult> {
  return requeueIn(await options.onGone?.(object, context));
}

function toResult(returned: unknown): ReconcileResult {
  // An arrow function returns whatever its last call did, such as the object that it wrote.
  if (!isObject(returned) || 'kind' in returned) return {};
  checkOptions(returned as ReconcileResult, { requeueAfterMs: isDelay });
  return returned;
}

/** `cleanup` and `onGone` may return anything. Only what asks for a requeue, even misspelt, is taken for a result. */
function requeueIn(returned: unknown): ReconcileResult {
  return isObject(returned) && Object.keys(returned).some((key) => key.startsWith('requeue')) ? toResult(returned) : {};
}
