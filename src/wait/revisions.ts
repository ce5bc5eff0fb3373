import type { Cluster, ObjectList } from '../client/cluster/index.js';
import { equalJson } from '../base/formats/index.js';
import { ReplicaSets, valueAt, type Deployment, type KubeObject, type ReplicaSet } from '../objects/resources/index.js';
import { deadlineCondition } from '../objects/readiness/index.js';

/** Whether `owner` is among the object's owners. */
export function isOwnedBy({ metadata }: KubeObject, owner: KubeObject): boolean {
  return metadata.ownerReferences?.some(({ uid }) => uid === owner.metadata.uid) ?? false;
}

/** Whether a workload has made the pod. A Deployment names its ReplicaSets after itself, so none needs to be read. */
export function isPodOf(pod: KubeObject, workload: KubeObject): boolean {
  if (workload.kind !== 'Deployment') return isOwnedBy(pod, workload);
  const set = `${workload.metadata.name}-${pod.metadata.labels?.['pod-template-hash'] ?? ''}`;
  return pod.metadata.ownerReferences?.some(({ kind, name }) => kind === 'ReplicaSet' && name === set) ?? false;
}

/** The ReplicaSet that the Deployment is rolling out. Like the controller, it goes by the pod template. */
export function findNewReplicaSet(sets: readonly ReplicaSet[], deployment: Deployment): ReplicaSet | undefined {
  return sets.find((set) => isOwnedBy(set, deployment) && equalJson(templateOf(set), templateOf(deployment)));
}

/** Whether a StatefulSet or a DaemonSet made the pod from an earlier template. */
export function isOfOldRevision({ metadata: { labels = {} } }: KubeObject, owner: KubeObject): boolean {
  const [own, wanted] =
    owner.kind === 'DaemonSet'
      ? [labels['pod-template-generation'], owner.metadata.annotations?.['deprecated.daemonset.template.generation']]
      : [labels['controller-revision-hash'], valueAt(owner, 'status.updateRevision')];
  return own !== undefined && wanted !== undefined && own !== wanted;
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
  const { namespace, generation, managedFields = [] } = deployment.metadata;
  const condition = deadlineCondition(deployment);
  if (!condition || generation === 1) return false;

  const blamed = /^ReplicaSet "(.+?)"/.exec(condition.message)?.[1];
  const query = { namespace, labelSelector: deployment.spec?.selector, signal };
  const list = (): Promise<ObjectList<ReplicaSet>> => cluster.api(ReplicaSets).list(query);
  const sets = blamed ? await list().catch(() => undefined) : undefined;
  const current = findNewReplicaSet(sets?.items ?? [], deployment);
  if (current) return current.metadata.name !== blamed;

  // The ReplicaSets cannot tell. A template cannot have missed a deadline that passed before it was written.
  return managedFields.some(
    ({ fieldsV1, time = '' }) =>
      valueAt(fieldsV1, 'f:spec.f:template') !== undefined && Date.parse(time) >= Date.parse(condition.lastUpdateTime),
  );
}
