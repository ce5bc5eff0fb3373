// Kubernetes calls a container without a probe ready as soon as its process has started, even one that crashes a moment
// later. So a workload with such containers is ready only once its pods have stayed up for a while.
import type { Cluster } from '../../client/cluster/index.js';
import { formatDuration } from '../../base/time/index.js';
import {
  findCondition,
  groupKind,
  integerAt,
  isTerminating,
  Pods,
  type Deployment,
  type KubeObject,
  type Pod,
} from '../../objects/resources/index.js';
import { isPodOf } from '../revisions.js';
import { hasPodEnded } from './ended.js';
import { pending, waiting, type JudgeContext, type Verdict } from './goal.js';

const DEFAULT_STABLE_FOR_MS = 5000;
/** The kinds that keep pods running. Of their spec we read only what they share with a Deployment. */
const WORKLOADS = ['Deployment.apps', 'StatefulSet.apps', 'DaemonSet.apps', 'ReplicaSet.apps', 'ReplicationController'];

/** The verdict on an object that is `ready` by its status: that one, or to wait until its new pods have stayed up. */
export function awaitStability(object: KubeObject, { cluster, options }: JudgeContext, ready: Verdict): Verdict {
  const { stableForMs = DEFAULT_STABLE_FOR_MS } = options;
  const timeLeftMs = (one: KubeObject): number => Math.max(0, stableForMs - unchangedForMs(one, cluster));
  // A crash changes the status of the pod and of its workload. Either change replaces this verdict.
  if (!isUnproven(object) || timeLeftMs(object) === 0) return ready;
  const onTrial = waiting(`${ready.message}, but not yet for ${formatDuration(stableForMs)}`);
  const byOwnStatus = (): Verdict => pending(onTrial, () => ready, timeLeftMs(object));
  if (object.kind === 'Pod') return byOwnStatus();

  // A workload's status also changes when it is scaled down or rolled back. Only its pods tell that none of them is new.
  const askPods =
    (earlierRuns?: string) =>
    async (signal: AbortSignal): Promise<Verdict> => {
      const all = await podsOf(object as Deployment, cluster, signal).catch(() => undefined);
      if (!all) return earlierRuns === undefined ? byOwnStatus() : ready;
      const pods = all.filter(isUnproven);
      // They are asked again in the end, since a busy controller may miss a quick restart, or be slow to tell of a crash.
      const runs = JSON.stringify(pods.map(runOf));
      if (hasLostPod(object, all)) return pending(onTrial, askPods(runs), stableForMs);
      const afterMs = pods.reduce((longest, pod) => Math.max(longest, timeLeftMs(pod)), 0);
      return afterMs === 0 || runs === earlierRuns ? ready : pending(onTrial, askPods(runs), afterMs);
    };
  return pending(onTrial, askPods());
}

/** Whether nothing vouches for a pod, or for a workload's pods, but that their processes have started. */
function isUnproven(object: KubeObject): boolean {
  if (groupKind(object) === 'Pod') {
    const { spec, status } = object as Pod;
    return status?.containerStatuses !== undefined && !hasPodEnded(object) && lacksProbe(spec);
  }
  const { replicas, minReadySeconds, template } = (object as Deployment).spec ?? {};
  return WORKLOADS.includes(groupKind(object)) && replicas !== 0 && !minReadySeconds && lacksProbe(template?.spec);
}

/** A liveness probe does not count: a container is ready before that has run. */
function lacksProbe(spec: Pod['spec']): boolean {
  const sidecars = spec?.initContainers?.filter(({ restartPolicy }) => restartPolicy === 'Always') ?? [];
  return [...sidecars, ...(spec?.containers ?? [])].some((one) => !one.readinessProbe && !one.startupProbe);
}

/**
 * How long, at least, an object's status has been as it is. The times in a status come from the clocks of nodes and
 * controllers. The time of a write in `managedFields` comes from the API server, which also says what time it is now.
 */
function unchangedForMs({ metadata: { managedFields = [] } }: KubeObject, cluster: Cluster): number {
  const writes = managedFields.filter(({ subresource }) => subresource === 'status');
  // These times are cut down to the second.
  const writtenBy = Math.max(...writes.map(({ time = '' }) => Date.parse(time))) + 1000;
  const ageMs = cluster.client.serverTime() - writtenBy;
  return Number.isFinite(ageMs) ? Math.max(0, ageMs) : 0;
}

/** A workload's pods, without those that are on their way out. Others often have the same labels, as a Job's or a canary's. */
async function podsOf(workload: Deployment, cluster: Cluster, signal: AbortSignal): Promise<Pod[]> {
  const { namespace } = workload.metadata;
  const { items } = await cluster.api(Pods).list({ namespace, labelSelector: workload.spec?.selector, signal });
  const staying = items.filter((pod) => !isTerminating(pod) && !hasPodEnded(pod));
  const own = staying.filter((pod) => isPodOf(pod, workload));
  if (own.length > 0 || groupKind(workload) !== 'Deployment.apps') return own;
  // A Deployment may also have adopted a ReplicaSet of another name.
  return staying.filter(({ metadata }) => metadata.ownerReferences?.[0]?.kind === 'ReplicaSet');
}

/** Whether a workload's status still counts a pod as ready that the kubelet has reported down. */
function hasLostPod(workload: KubeObject, pods: readonly Pod[]): boolean {
  const counted = integerAt(workload, 'status.readyReplicas') ?? integerAt(workload, 'status.numberReady') ?? 0;
  const down = pods.filter((pod) => isUnproven(pod) && findCondition(pod, 'Ready', 'False'));
  return down.length > 0 && pods.length - down.length < counted;
}

/** What changes when one of a pod's containers ends or starts. */
function runOf({ metadata, status }: Pod): unknown {
  const containers = [...(status?.initContainerStatuses ?? []), ...(status?.containerStatuses ?? [])];
  return [metadata.uid, containers.map(({ state }) => state)];
}
