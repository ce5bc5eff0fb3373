import { checkCluster, type Cluster } from '../../client/cluster/index.js';
import { checkArgument, checkOptions, is, type Rule } from '../../base/arguments/index.js';
import { hasCode } from '../../base/errors/index.js';
import type { KubeObject, Resource } from '../../objects/resources/index.js';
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
  checkCall(cluster, object, options);
  checkArgument('finalizer', finalizer, isFinalizer);
  const holder = holderOf(object, finalizer);
  const result = await setFinalizer(cluster, resource, object, finalizer, { ...options, isWanted: true, holder });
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
  checkCall(cluster, object, options);
  checkArgument('finalizer', finalizer, is.string);
  await setFinalizer(cluster, resource, object, finalizer, { ...options, isWanted: false });
}

function checkCall(cluster: Cluster, object: KubeObject, options: FinalizerOptions): void {
  checkCluster(cluster);
  checkStored('object', object);
  checkOptions(options, { signal: is.signal });
}

/** Where an object stands with one finalizer. `unheld` and `held` ones are not being deleted. */
export type HoldState = 'unheld' | 'held' | 'waiting' | 'released';

/** Where `object` stands with `finalizer`. */
export function holdStateOf({ metadata }: KubeObject, finalizer: string): HoldState {
  if (metadata.finalizers?.includes(finalizer)) return metadata.deletionTimestamp ? 'waiting' : 'held';
  return metadata.deletionTimestamp ? 'released' : 'unheld';
}

/** Begins the name of each annotation that says who holds a finalizer. */
export const HELD_BY = 'held-by';

function holderAnnotation(finalizer: string): string {
  return `${HELD_BY}${finalizer.includes('/') ? '.' : '/'}${finalizer}`;
}

/** Which of the controllers that share a finalizer holds this object, if one has said so. */
export function holderOf({ metadata }: KubeObject, finalizer: string): string | undefined {
  return metadata.annotations?.[holderAnnotation(finalizer)];
}

/** What {@link setFinalizer} is to bring about. */
export interface FinalizerChange extends FinalizerOptions {
  readonly isWanted: boolean;
  /** What {@link holderOf} is to give afterwards. */
  readonly holder?: string | undefined;
}

/**
 * Puts a finalizer on or takes it off, together with its holder. Resolves to the object as it then is, unless it is gone.
 * The patch names the version that it was made for, so it touches neither others' finalizers nor a namesake.
 */
export async function setFinalizer<T extends KubeObject>(
  cluster: Cluster,
  resource: Resource<T>,
  object: T,
  finalizer: string,
  { isWanted, holder, signal }: FinalizerChange,
): Promise<T | undefined> {
  const api = cluster.api<Resource>(resource);
  const { name, namespace, uid } = object.metadata;
  const change = async (attempt: number): Promise<KubeObject | undefined> => {
    const current =
      attempt === 1 && object.metadata.resourceVersion ? object : await api.get(name, { namespace, signal });
    if (current.metadata.uid !== uid) return undefined;
    const { finalizers = [], resourceVersion, deletionTimestamp } = current.metadata;
    const isOn = finalizers.includes(finalizer);
    const present = holderOf(current, finalizer);
    const isAsWanted = isOn === isWanted && present === holder;
    const isTakenMeanwhile = isOn && present !== undefined && present !== holderOf(object, finalizer);
    // The server lets no finalizer be added to an object that is being deleted.
    if (isAsWanted || isTakenMeanwhile || (deletionTimestamp && !isOn)) return current;
    const others = finalizers.filter((other) => other !== finalizer);
    const metadata = {
      resourceVersion,
      ...(isOn !== isWanted && { finalizers: isWanted ? [...others, finalizer] : others }),
      ...(present !== holder && { annotations: { [holderAnnotation(finalizer)]: holder ?? null } }),
    };
    return api.patch(name, { metadata }, { namespace, signal });
  };
  try {
    return (await retryOnConflict(cluster, change, { signal })) as T | undefined;
  } catch (error) {
    if (hasCode(error, 'NOT_FOUND', 'DELETED')) return undefined;
    throw error;
  }
}
