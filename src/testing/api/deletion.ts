// What a request to delete does to an object. An object that something holds back is only marked.
import type { JsonObject } from '../../base/formats/index.js';
import { Namespaces, Pods, type ObjectMeta } from '../../objects/resources/index.js';
import { isHeldForContent, POLICY_FINALIZERS, policyIn, type Propagation } from './collector.js';
import { isKind, type Kind } from './kinds.js';
import { numberIn } from './request.js';
import { forbidden, invalid } from './status.js';
import { withMetadata, type Stored } from './storage.js';

/** The options of a deletion. */
export interface Deletion {
  readonly dryRun?: boolean;
  readonly gracePeriodSeconds?: number | undefined;
  readonly propagationPolicy?: Propagation | undefined;
  readonly preconditions?: { readonly uid?: string; readonly resourceVersion?: string } | undefined;
}

const IMMORTAL_NAMESPACES = ['default', 'kube-system', 'kube-public'];

/** Reads the options from a request's query and body. */
export function readDeletion(options: JsonObject): Deletion {
  const { dryRun, preconditions, orphanDependents } = options;
  const grace = options.gracePeriodSeconds as number | string | undefined;
  const refuse = (problem: string): Error =>
    invalid({ kind: 'DeleteOptions' }, 'propagationPolicy', 'Invalid', problem);
  let policy = options.propagationPolicy as Propagation | undefined;
  if (policy !== undefined && !['Background', 'Foreground', 'Orphan'].includes(policy)) {
    throw refuse('must be "Foreground", "Background" or "Orphan"');
  }
  if (orphanDependents !== undefined) {
    if (policy) throw refuse('orphanDependents and deletionPropagation cannot be both set');
    policy = orphanDependents === true || orphanDependents === 'true' ? 'Orphan' : 'Background';
  }
  return {
    dryRun: Boolean((dryRun as string | string[] | undefined)?.length),
    gracePeriodSeconds:
      grace === undefined ? grace : numberIn({ gracePeriodSeconds: String(grace) }, 'gracePeriodSeconds'),
    propagationPolicy: policy,
    preconditions: preconditions as Deletion['preconditions'],
  };
}

/** The object as a deletion marks it. `timestamp` gives the time so many milliseconds from now. */
export function markDeleted(
  kind: Kind,
  object: Stored,
  deletion: Deletion,
  timestamp: (laterMs: number) => string,
): Stored {
  const { name, deletionTimestamp, deletionGracePeriodSeconds = Infinity, generation } = object.metadata;
  if (isKind(kind, Namespaces)) {
    if (IMMORTAL_NAMESPACES.includes(name)) throw forbidden(kind, name, 'this namespace may not be deleted');
    if (deletionTimestamp) return object;
    const status = { ...(object.status as JsonObject), phase: 'Terminating' };
    const finalizers = finalizersFor(kind, object, deletion);
    return { ...withMetadata(object, { deletionTimestamp: timestamp(0), finalizers }), status };
  }
  const graceSeconds = isKind(kind, Pods) ? gracePeriodOf(object, deletion) : 0;
  const isSooner = graceSeconds < deletionGracePeriodSeconds;
  return withMetadata(object, {
    finalizers: finalizersFor(kind, object, deletion),
    ...(isSooner && { deletionTimestamp: timestamp(graceSeconds * 1000), deletionGracePeriodSeconds: graceSeconds }),
    ...(generation && !deletionTimestamp && { generation: generation + 1 }),
  });
}

/** Whether an object is marked, and nothing holds it back any longer. */
export function isReleased(kind: Kind, object: Stored): boolean {
  const { deletionTimestamp, deletionGracePeriodSeconds = 0, finalizers } = object.metadata;
  if (isKind(kind, Namespaces) && isHeldForContent(object)) return false;
  return deletionTimestamp !== undefined && deletionGracePeriodSeconds === 0 && !finalizers;
}

/** The policy is kept as a finalizer, for the garbage collector to see. */
function finalizersFor(kind: Kind, { metadata }: Stored, { propagationPolicy }: Deletion): ObjectMeta['finalizers'] {
  const { finalizers = [] } = metadata;
  const policy = propagationPolicy ?? policyIn(finalizers) ?? (kind.orphansByDefault ? 'Orphan' : 'Background');
  if (policy === (policyIn(finalizers) ?? 'Background')) return metadata.finalizers;
  const others = finalizers.filter((finalizer) => !policyIn([finalizer]));
  const all = policy === 'Background' ? others : [...others, POLICY_FINALIZERS[policy]];
  return all.length > 0 ? all : undefined;
}

/** Only a pod that a kubelet may be running is given time to stop. */
function gracePeriodOf(pod: Stored, { gracePeriodSeconds }: Deletion): number {
  const { nodeName, terminationGracePeriodSeconds = 30 } = (pod.spec ?? {}) as JsonObject;
  const { phase } = (pod.status ?? {}) as JsonObject;
  if (!nodeName || phase === 'Succeeded' || phase === 'Failed') return 0;
  return gracePeriodSeconds ?? Number(terminationGracePeriodSeconds);
}
