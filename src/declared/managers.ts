// Hands fields over to our manager. An apply removes a field only if nobody else owns it, so what an earlier tool
// applied has to become ours before it can ever go.
import { hasCode } from '../base/errors/index.js';
import { isObject, type JsonObject } from '../base/formats/index.js';
import { SHARED_MANAGER } from '../client/cluster/index.js';
import { controllerOf, type KubeObject, type ManagerEntry, type ObjectMeta } from '../objects/resources/index.js';
import { stamperOf } from './membership.js';

/** Who owns which fields of an object. */
export type ManagedFields = ObjectMeta['managedFields'];

/** The manager of the patch that clears a clash. */
export const REPAIRER = 'kube-informers-repair';

const nameOf = (entry: ManagerEntry): string =>
  entry.subresource ? '' : `${entry.operation ?? ''} ${entry.manager ?? ''}`;

/** `kubectl apply`, on the client and on the server. */
const KUBECTL = ['Update kubectl-client-side-apply', 'Apply kubectl', 'Apply kubectl-last-applied'];

/** Whose fields pass to `manager` on its first write. What kubectl has added to an owner's child is a person's. */
function predecessorsOf(live: KubeObject, manager: string): string[] {
  if (stamperOf(live) === manager) return [];
  return [`Apply ${SHARED_MANAGER}`, ...(controllerOf(live) ? [] : KUBECTL)];
}

/**
 * The object's `managedFields` after `manager` has taken the fields of an interrupted repair and, on its first write,
 * those of its predecessors. Undefined if there is nothing to take.
 */
export function handedOver(live: KubeObject, manager: string): ManagedFields {
  const entries = live.metadata.managedFields ?? [];
  const own = `Apply ${manager}`;
  const givers = [`Update ${REPAIRER}`, ...predecessorsOf(live, manager)].filter((name) => name !== own);
  const given = entries.filter((entry) => givers.includes(nameOf(entry)));
  if (given.length === 0) return undefined;

  const merged = [...entries.filter((entry) => nameOf(entry) === own), ...given];
  const [first] = merged;
  // A field's path holds for one version of the kind only.
  const fieldsV1 = merged
    .filter(({ apiVersion }) => apiVersion === first?.apiVersion)
    .reduce<JsonObject>((all, entry) => union(all, entry.fieldsV1), {});
  return [...entries.filter((entry) => !merged.includes(entry)), { ...first, manager, operation: 'Apply', fieldsV1 }];
}

/** The predecessor that has applied the object on the server, if `manager` is about to take over from one. */
export function formerApplier(live: KubeObject, manager: string): string | undefined {
  const appliers = live.metadata.managedFields?.filter(({ operation }) => operation === 'Apply') ?? [];
  const former = appliers.find((entry) => entry.manager === 'kubectl' || entry.manager === SHARED_MANAGER);
  return stamperOf(live) === manager ? undefined : former?.manager;
}

/** The object's `managedFields` once a repair is over, so that what it wrote belongs to the applier alone. */
export function withoutRepairer({ metadata }: KubeObject): ManagedFields {
  return metadata.managedFields?.filter(({ manager }) => manager !== REPAIRER);
}

/**
 * The object's `managedFields` in its present version, if the server has refused an apply because some are in another.
 * It converts an object to the version of each entry, and fails where that lacks a field or is no longer served.
 */
export function inPresentVersion(refusal: unknown, { apiVersion, metadata }: KubeObject): ManagedFields {
  const entries = metadata.managedFields ?? [];
  if (!failsToConvert(refusal) || entries.every((entry) => entry.apiVersion === apiVersion)) return undefined;
  return entries.map((entry) => ({ ...entry, apiVersion }));
}

/** Whether the server could not put an object into the version of one of its managers. */
export function failsToConvert(refusal: unknown): boolean {
  if (!hasCode(refusal, 'SERVER_ERROR') || refusal.message.includes('typed patch object')) return false;
  return /field not declared in schema|invalid group\/version/.test(refusal.message);
}

function union(left: unknown, right: unknown): JsonObject {
  if (!isObject(left) || !isObject(right)) return (left ?? right ?? {}) as JsonObject;
  const steps = Object.keys({ ...left, ...right });
  return Object.fromEntries(steps.map((step) => [step, union(left[step], right[step])]));
}
