import type { Cluster } from '../cluster/index.js';
import { equalJson } from '../formats/index.js';
import { ReplicaSets, type Deployment, type KubeObject, type ReplicaSet } from '../resources/index.js';
import { deadlineCondition, valueAt } from '../readiness/index.js';

/** Whether `owner` is among the object's owners. */
export function isOwnedBy({ metadata }: KubeObject, owner: KubeObject): boolean {
  return metadata.ownerReferences?.some(({ uid }) => uid === owner.metadata.uid) ?? false;
}

/** The ReplicaSet that the Deployment is rolling out. Like the controller, it goes by the pod template. */
export async function newReplicaSet(
  cluster: Cluster,
  deployment: Deployment,
  signal: AbortSignal,
): Promise<ReplicaSet | undefined> {
  const { metadata, spec } = deployment;
  if (!spec) return undefined;
  const query = { namespace: metadata.namespace, labelSelector: spec.selector, signal };
  const { items } = await cluster.api(ReplicaSets).list(query);
  return items.find((set) => isOwnedBy(set, deployment) && equalJson(templateOf(set), templateOf(deployment)));
}

function templateOf({ spec }: Deployment | ReplicaSet): object {
  const { 'pod-template-hash': _hash, ...labels } = spec?.template?.metadata?.labels ?? {};
  return { ...spec?.template, metadata: { ...spec?.template?.metadata, labels } };
}

/**
 * Whether a Deployment's deadline condition is about an earlier revision. After a rollback the controller observes the
 * new generation at once, but leaves the condition as it is until a pod comes or goes.
 */
export async function isDeadlineLeftBehind(
  cluster: Cluster,
  deployment: Deployment,
  signal: AbortSignal,
): Promise<boolean> {
  const { generation, managedFields = [] } = deployment.metadata;
  const condition = deadlineCondition(deployment);
  if (!condition || generation === 1) return false;

  const blamed = /^ReplicaSet "(.+?)"/.exec(condition.message)?.[1];
  const current = blamed && (await newReplicaSet(cluster, deployment, signal).catch(() => undefined));
  if (current) return current.metadata.name !== blamed;

  // The ReplicaSets cannot tell. A template cannot have missed a deadline that passed before it was written.
  return managedFields.some(
    ({ fieldsV1, time = '' }) =>
      valueAt(fieldsV1, 'f:spec.f:template') !== undefined && Date.parse(time) >= Date.parse(condition.lastUpdateTime),
  );
}
