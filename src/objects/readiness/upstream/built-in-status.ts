import { KubeError } from '../../../base/errors/index.js';
import { counted, oneLine, outOf } from '../../../base/formats/index.js';
import {
  conditionsOf,
  describeCondition,
  findCondition,
  integerAt,
  itemsAt,
  statusCount,
  textAt,
  valueAt,
} from '../../resources/index.js';
import { failed, ready, waiting, type Readiness } from '../verdict.js';
import { deadlineCondition } from './rollout-status.js';

/** How a Deployment says that it has no progress deadline. */
const NO_DEADLINE = 2 ** 31 - 1;
/** How long a Pod may be unschedulable before it counts as failed. */
const SCHEDULING_GRACE_MS = 15_000;

const exists = (): Readiness => ready('exists');

/** The kinds that are older than the standard conditions, each with the rule that kstatus has for it. */
export const BUILT_IN_RULES = new Map<string, (object: unknown, now: Date) => Readiness>([
  ['ConfigMap', exists],
  ['CronJob.batch', exists],
  ['CustomResourceDefinition.apiextensions.k8s.io', definitionStatus],
  ['DaemonSet.apps', daemonSetStatus],
  ['Deployment.apps', deploymentStatus],
  ['Job.batch', jobStatus],
  ['PersistentVolumeClaim', claimStatus],
  ['Pod', podStatus],
  ['PodDisruptionBudget.policy', exists],
  ['ReplicaSet.apps', replicaSetStatus],
  ['Secret', exists],
  ['Service', serviceStatus],
  ['StatefulSet.apps', statefulSetStatus],
]);

/** The error for an object whose status cannot be told. */
export function unreadable(problem: string): KubeError {
  return new KubeError('BAD_OBJECT', `Cannot tell the object's status: ${problem}`);
}

const wantedReplicas = (workload: unknown): number => integerAt(workload, 'spec.replicas') ?? 1;

/** The first count that is below `wanted`. `counts` maps each field of the status to what it says of a pod. */
function shortfall(workload: unknown, wanted: number, counts: Record<string, string>): Readiness | undefined {
  const short = Object.entries(counts).find(([field]) => statusCount(workload, field) < wanted);
  return short && waiting(`${outOf(statusCount(workload, short[0]), wanted, 'pod')} ${short[1]}`);
}

function surplus(workload: unknown): Readiness | undefined {
  const extra = statusCount(workload, 'replicas') - wantedReplicas(workload);
  return extra > 0 ? waiting(`${counted(extra, 'surplus pod')} left`) : undefined;
}

const allReady = (wanted: number): Readiness => ready(`${outOf(wanted, wanted, 'pod')} ready`);

function deploymentStatus(deployment: unknown): Readiness {
  if (deadlineCondition(deployment)) return failed('past its progress deadline');
  const wanted = wantedReplicas(deployment);
  const short =
    shortfall(deployment, wanted, { replicas: 'created', updatedReplicas: 'updated' }) ??
    surplus(deployment) ??
    shortfall(deployment, statusCount(deployment, 'updatedReplicas'), { availableReplicas: 'available' }) ??
    shortfall(deployment, wanted, { readyReplicas: 'ready' });
  if (short) return short;

  const hasDeadline = (integerAt(deployment, 'spec.progressDeadlineSeconds') ?? NO_DEADLINE) !== NO_DEADLINE;
  if (hasDeadline && findCondition(deployment, 'Progressing', 'True')?.reason !== 'NewReplicaSetAvailable') {
    return waiting('its new ReplicaSet is not reported as available');
  }
  return findCondition(deployment, 'Available', 'True') ? allReady(wanted) : waiting('not reported as available');
}

function statefulSetStatus(set: unknown): Readiness {
  if (textAt(set, 'spec.updateStrategy.type') === 'OnDelete') return ready('its pods are updated by hand');
  const wanted = wantedReplicas(set);
  const short = shortfall(set, wanted, { replicas: 'created', readyReplicas: 'ready' }) ?? surplus(set);
  if (short) return short;

  const partition = integerAt(set, 'spec.updateStrategy.rollingUpdate.partition');
  if (partition !== undefined) {
    return shortfall(set, wanted - partition, { updatedReplicas: 'updated' }) ?? allReady(wanted);
  }
  const isCurrent = textAt(set, 'status.updateRevision') === textAt(set, 'status.currentRevision');
  return (
    shortfall(set, wanted, { currentReplicas: 'at the current revision' }) ??
    (isCurrent ? allReady(wanted) : waiting('its new revision is not the current one yet'))
  );
}

function daemonSetStatus(set: unknown): Readiness {
  const wanted = integerAt(set, 'status.desiredNumberScheduled');
  const generations = [integerAt(set, 'metadata.generation'), integerAt(set, 'status.observedGeneration')];
  if (wanted === undefined || generations.includes(undefined)) return waiting('its controller has not observed it');
  const counts = {
    currentNumberScheduled: 'scheduled',
    updatedNumberScheduled: 'updated',
    numberAvailable: 'available',
    numberReady: 'ready',
  };
  return shortfall(set, wanted, counts) ?? allReady(wanted);
}

function replicaSetStatus(set: unknown): Readiness {
  const failure = findCondition(set, 'ReplicaFailure', 'True');
  if (failure) return waiting(describeCondition(failure));
  const wanted = wantedReplicas(set);
  const counts = { fullyLabeledReplicas: 'created', availableReplicas: 'available', readyReplicas: 'ready' };
  return shortfall(set, wanted, counts) ?? surplus(set) ?? allReady(wanted);
}

function podStatus(pod: unknown, now: Date): Readiness {
  const phase = textAt(pod, 'status.phase');
  switch (phase) {
    case '':
      return waiting('has no phase yet');
    case 'Pending': {
      if (findCondition(pod, 'PodScheduled', 'False')?.reason !== 'Unschedulable') return waiting('pending');
      const ageMs = now.getTime() - Date.parse(textAt(pod, 'metadata.creationTimestamp'));
      return (ageMs < SCHEDULING_GRACE_MS ? waiting : failed)('cannot be scheduled');
    }
    case 'Running': {
      if (findCondition(pod, 'Ready', 'True')) return ready('running and ready');
      const isCrashing = itemsAt(pod, 'status.containerStatuses').some(
        (container) => textAt(container, 'state.waiting.reason') === 'CrashLoopBackOff',
      );
      return isCrashing ? failed('in a crash loop') : waiting('running, but not ready');
    }
    case 'Succeeded':
      return ready('ran to completion');
    case 'Failed':
      return ready('ended in failure');
    default:
      throw unreadable(`the Pod's phase is ${oneLine(phase)}`);
  }
}

function jobStatus(job: unknown): Readiness {
  const types = ['Complete', 'Failed', ...(valueAt(job, 'spec.suspend') === true ? ['Suspended'] : [])];
  const decisive = conditionsOf(job).find(({ type, status }) => status === 'True' && types.includes(type));
  if (decisive) return (decisive.type === 'Failed' ? failed : ready)(describeCondition(decisive));
  return textAt(job, 'status.startTime') ? ready('running') : waiting('not started');
}

function claimStatus(claim: unknown): Readiness {
  return textAt(claim, 'status.phase') === 'Bound' ? ready('bound') : waiting('not bound to a volume');
}

function serviceStatus(service: unknown): Readiness {
  const lacksAddress = textAt(service, 'spec.type') === 'LoadBalancer' && !textAt(service, 'spec.clusterIP');
  return lacksAddress ? waiting('has no cluster IP') : exists();
}

function definitionStatus(definition: unknown): Readiness {
  for (const condition of conditionsOf(definition)) {
    const { type, status, reason } = condition;
    if (type === 'Established' && status === 'True') return ready('established');
    const isRefusal = type === 'NamesAccepted' || (type === 'Established' && reason !== 'Installing');
    if (isRefusal && status === 'False') return failed(describeCondition(condition));
  }
  return waiting('not established yet');
}
