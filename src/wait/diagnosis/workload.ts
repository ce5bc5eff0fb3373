// From a workload to the pods of its current revision, and what holds up either.
import { outdated } from '../../objects/readiness/index.js';
import {
  findCondition,
  integerAt,
  isTerminating,
  Pods,
  ReplicaSets,
  valueAt,
  type Deployment,
  type KubeObject,
  type Pod,
} from '../../objects/resources/index.js';
import { findNewReplicaSet, isOfOldRevision } from '../revisions.js';
import { NEVER, type Finding } from './cause.js';
import { timeOf, WARNINGS } from './events.js';
import { examinePod } from './pod.js';
import type { Reader } from './reader.js';

/** What holds up a Deployment. */
export async function examineDeployment(deployment: Deployment, read: Reader): Promise<Finding[]> {
  const set = findNewReplicaSet(await read.ownedBy(deployment, ReplicaSets), deployment);
  const paused: Finding[] = deployment.spec?.paused ? [{ code: 'PAUSED', message: 'the rollout is paused' }] : [];
  // The Deployment repeats the failure of its ReplicaSet, for those who may not read that.
  return [...paused, ...(set ? await examineReplicaSet(set, read) : replicaFailure(deployment))];
}

/** What holds up a ReplicaSet. */
export async function examineReplicaSet(set: KubeObject, read: Reader): Promise<Finding[]> {
  const inPods = await Promise.all((await podsOf(set, read)).map((pod) => examinePod(pod, read)));
  return [...replicaFailure(set), ...inPods.flat()];
}

/** What holds up a StatefulSet, a DaemonSet or a Job. These own their pods, and tell only in events that one was refused. */
export async function examineOwner(owner: KubeObject, read: Reader): Promise<Finding[]> {
  if (valueAt(owner, 'spec.suspend') === true) return [{ code: 'PAUSED', message: 'the Job is suspended' }];
  const [pods, warnings] = await Promise.all([podsOf(owner, read), read.eventsAbout(owner, WARNINGS)]);
  const event = warnings?.find(({ reason }) => reason === 'FailedCreate');
  // An event outlives its cause by an hour.
  const isCured =
    pods.length >= (integerAt(owner, 'spec.replicas') ?? Infinity) ||
    pods.some(({ metadata }) => event && Date.parse(metadata.creationTimestamp ?? '') > timeOf(event));
  const examine = async (pod: Pod): Promise<Finding[]> => {
    // The rollout that is waited for may be the very cure for this pod.
    const mayBeReplaced = outdated(owner) !== undefined || isOfOldRevision(pod, owner);
    return (await examinePod(pod, read)).map((one) => (mayBeReplaced ? { ...one, certain: NEVER } : one));
  };
  const inPods = await Promise.all(pods.map(examine));
  return [...(event && !isCured ? [refusal(event.message ?? '')] : []), ...inPods.flat()];
}

async function podsOf(owner: KubeObject, read: Reader): Promise<Pod[]> {
  return (await read.ownedBy(owner, Pods)).filter((pod) => !isTerminating(pod));
}

function replicaFailure(workload: KubeObject): Finding[] {
  const condition = findCondition(workload, 'ReplicaFailure', 'True');
  return condition?.reason === 'FailedCreate' ? [refusal(condition.message)] : [];
}

function refusal(message: string): Finding {
  // What comes before is the name of a pod that never existed.
  const why = message.replace(/^.*? is forbidden: /s, '');
  const code = /^(exceeded|failed|insufficient) quota|^status unknown for quota/.test(why) ? 'QUOTA' : 'CREATE_REFUSED';
  return { code, reason: 'FailedCreate', message: `pods cannot be created: ${why}` };
}
