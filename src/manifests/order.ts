// The order in which objects are applied. A server refuses an object whose namespace, CRD, service account or role is
// missing, and a pod that starts before its ConfigMap or Service is there starts with the old one, or without.
import type { TypeMeta } from '../cluster/index.js';
import { groupKind } from '../readiness/index.js';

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

/** Objects of a lower rank are applied first. */
export function rankOf(type: TypeMeta): number {
  return RANKS.get(groupKind(type)) ?? RANKS.get(OTHERS) ?? 0;
}
