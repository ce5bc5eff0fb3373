// The order in which objects are applied. A server refuses an object whose namespace, CRD, service account or role is
// missing, and a pod that starts before its ConfigMap or Service is there starts with the old one, or without.
import { KubeError } from '../base/errors/index.js';
import { equalJson } from '../base/formats/index.js';
import { isBuiltIn } from '../objects/readiness/index.js';
import { groupKind, keyOf } from '../objects/resources/index.js';
import { ApplyError } from './apply-error.js';
import type { Declaration } from './declaration.js';
import type { Member } from './membership.js';
import { scaleTargetOf } from './traps.js';

const OTHERS = '*';

/** Kinds as `Kind.group`. Within a row, objects keep the order of their files. */
const ORDER: readonly (readonly string[])[] = [
  ['Namespace'],
  ['CustomResourceDefinition.apiextensions.k8s.io'],
  ['PriorityClass.scheduling.k8s.io', 'RuntimeClass.node.k8s.io', 'StorageClass.storage.k8s.io'],
  ['IngressClass.networking.k8s.io', 'NetworkPolicy.networking.k8s.io', 'LimitRange', 'ResourceQuota'],
  ['ServiceAccount', 'Role.rbac.authorization.k8s.io', 'ClusterRole.rbac.authorization.k8s.io'],
  ['RoleBinding.rbac.authorization.k8s.io', 'ClusterRoleBinding.rbac.authorization.k8s.io'],
  ['Secret', 'ConfigMap', 'PersistentVolume', 'PersistentVolumeClaim', 'Service'],
  [OTHERS],
  // These send requests to pods that may not run yet, and would get the objects after them refused.
  [
    'APIService.apiregistration.k8s.io',
    'MutatingWebhookConfiguration.admissionregistration.k8s.io',
    'ValidatingWebhookConfiguration.admissionregistration.k8s.io',
  ],
];

const RANKS = new Map(ORDER.flatMap((kinds, rank) => kinds.map((kind) => [kind, rank])));

const rankOf = ({ resource }: Member): number => RANKS.get(groupKind(resource)) ?? RANKS.get(OTHERS) ?? 0;

/**
 * Sorts each stage, and marks what an autoscaler among the objects scales. An object that is given twice stays in its
 * first place, and is refused if the two differ.
 */
export function inOrder(stages: readonly (readonly Declaration[])[]): Declaration[][] {
  const seen = new Map<string, Declaration>();
  const isFirst = (declaration: Declaration): boolean => {
    const twin = seen.get(declaration.id);
    if (!twin) seen.set(declaration.id, declaration);
    else if (!equalJson(twin.object, declaration.object)) {
      // The second apply would remove the fields that only the first has.
      const problem = `It differs from an object of the same name at ${twin.reference.source ?? 'an earlier place'}`;
      throw new ApplyError(new KubeError('INVALID_ARGUMENT', problem), declaration.reference, []);
    }
    return !twin;
  };
  const scaled = new Set(stages.flat().map(({ object }) => scaleTargetOf(object)));
  const marked = (one: Declaration): Declaration =>
    scaled.has(`${one.object.kind}/${keyOf(one.object.metadata)}`) ? { ...one, isAutoscaled: true } : one;
  return stages.map((stage) =>
    stage
      .filter(isFirst)
      .map(marked)
      .sort((a, b) => rankOf(a) - rankOf(b)),
  );
}

/**
 * The rounds in which objects are deleted. Custom objects have to be gone first, since their finalizers may need an
 * operator that is among the rest. The rest goes in the reverse of the order above.
 */
export function inOrderOfRemoval(members: readonly Member[]): Member[][] {
  const custom = members.filter(({ resource }) => !isBuiltIn(resource));
  const rest = members.filter(({ resource }) => isBuiltIn(resource)).sort((a, b) => rankOf(b) - rankOf(a));
  return [custom, rest].filter((round) => round.length > 0);
}
