import { checkCluster, type Cluster } from '../../cluster/index.js';
import { checkArgument, checkOptions, is, type Rule } from '../../arguments/index.js';
import { hasCode } from '../../errors/index.js';
import type { KubeObject, Resource } from '../../resources/index.js';
import { retryOnConflict } from './conflict.js';
import { checkStored } from './object.js';

/** The rule for a finalizer. The server takes one without a domain only on custom resources, and warns of it. */
export const isFinalizer: Rule = {
  expected: 'a name such as "example.com/cleanup"',
  test: (value) =>
    typeof value === 'string' && /^([a-z\d][a-z\d.-]{0,252}\/)?[a-zA-Z\d]([\w.-]{0,61}[a-zA-Z\d])?$/.test(value),
};

/** Options of {@link addFinalizer} and {@link removeFinalizer}. */
export interface FinalizerOptions {
  readonly signal?: AbortSignal | undefined;
}

/**
 * Puts a finalizer on an object, unless it has it. Resolves to the object with the finalizer, or to `undefined` if it
 * is gone or is being deleted. Create nothing that needs cleaning up before this.
 */
export async function addFinalizer<T extends KubeObject>(
  cluster: Cluster,
  resource: Resource<T>,
  object: NoInfer<T>,
  finalizer: string,
  options: FinalizerOptions = {},
): Promise<T | undefined> {
  checkArgument('finalizer', finalizer, isFinalizer);
  const result = await editFinalizers(cluster, resource, object, options, ({ finalizers = [], deletionTimestamp }) =>
    finalizers.includes(finalizer) || deletionTimestamp ? undefined : [...finalizers, finalizer],
  );
  return result?.metadata.deletionTimestamp ? undefined : result;
}

/** Takes a finalizer off an object, if it has it. An object that is gone is no error. */
export async function removeFinalizer<T extends KubeObject>(
  cluster: Cluster,
  resource: Resource<T>,
  object: NoInfer<T>,
  finalizer: string,
  options: FinalizerOptions = {},
): Promise<void> {
  checkArgument('finalizer', finalizer, is.string);
  await editFinalizers(cluster, resource, object, options, ({ finalizers }) =>
    finalizers?.includes(finalizer) ? finalizers.filter((other) => other !== finalizer) : undefined,
  );
}

/** The patch names the version that it was made for, so it touches neither others' finalizers nor a namesake. */
async function editFinalizers<T extends KubeObject>(
  cluster: Cluster,
  resource: Resource<T>,
  object: T,
  options: FinalizerOptions,
  edit: (metadata: T['metadata']) => string[] | undefined,
): Promise<T | undefined> {
  checkCluster(cluster);
  checkStored('object', object);
  checkOptions(options, { signal: is.signal });
  const api = cluster.api(resource);
  const { name, namespace, uid, resourceVersion } = object.metadata;
  const where = { ...options, namespace };
  const change = async (attempt: number): Promise<T | undefined> => {
    const current = attempt === 1 && resourceVersion ? object : await api.get(name, where);
    if (current.metadata.uid !== uid) return undefined;
    const finalizers = edit(current.metadata);
    if (!finalizers) return current;
    return api.patch(name, { metadata: { finalizers, resourceVersion: current.metadata.resourceVersion } }, where);
  };
  try {
    return await retryOnConflict(cluster, change, options);
  } catch (error) {
    if (hasCode(error, 'NOT_FOUND')) return undefined;
    throw error;
  }
}
