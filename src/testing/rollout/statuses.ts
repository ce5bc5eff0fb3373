import type { JsonObject } from '../../base/formats/index.js';
import { findCondition, type Deployment, type Pod } from '../../objects/resources/index.js';
import type { Stored } from '../api/storage.js';

/** Where a rollout stands. */
export type Progress = 'progressing' | 'complete' | 'stalled';

const PROGRESSING = {
  progressing: { status: 'True', reason: 'ReplicaSetUpdated', words: 'is progressing' },
  complete: { status: 'True', reason: 'NewReplicaSetAvailable', words: 'has successfully progressed' },
  stalled: { status: 'False', reason: 'ProgressDeadlineExceeded', words: 'has timed out progressing' },
};
const AVAILABLE = {
  yes: { status: 'True', reason: 'MinimumReplicasAvailable', message: 'Deployment has minimum availability.' },
  no: {
    status: 'False',
    reason: 'MinimumReplicasUnavailable',
    message: 'Deployment does not have minimum availability.',
  },
};

/** Go leaves a count of 0 out. */
const omitZero = (count: number): number | undefined => (count > 0 ? count : undefined);

/** Whether a pod's Ready condition is true. */
export const isReady = (pod: Stored): boolean => findCondition(pod, 'Ready', 'True') !== undefined;

/** What a kubelet reports of a pod that runs, or of one whose images cannot be pulled. */
export function podStatus(pod: Stored, runs: boolean, now: string): JsonObject {
  const readiness = runs ? { status: 'True' } : { status: 'False', reason: 'ContainersNotReady' };
  return {
    phase: runs ? 'Running' : 'Pending',
    conditions: [
      { type: 'PodScheduled', status: 'True', lastTransitionTime: now },
      ...['ContainersReady', 'Ready'].map((type) => ({ type, ...readiness, lastTransitionTime: now })),
    ],
    containerStatuses: (pod as Partial<Pod>).spec?.containers.map(({ name, image = '' }) => ({
      ...{ name, image, imageID: '', ready: runs, started: runs, restartCount: 0 },
      state: runs
        ? { running: { startedAt: now } }
        : {
            waiting: {
              reason: 'ImagePullBackOff',
              message: `Back-off pulling image "${image}": ErrImagePull: ${image}: not found`,
            },
          },
    })),
  };
}

/** What the ReplicaSet controller reports. */
export function replicaSetStatus({ metadata }: Stored, pods: readonly Stored[]): JsonObject {
  const ready = omitZero(pods.filter(isReady).length);
  return {
    observedGeneration: metadata.generation,
    replicas: pods.length,
    readyReplicas: ready,
    availableReplicas: ready,
  };
}

/** What the Deployment controller reports. */
export function deploymentStatus(
  { metadata, spec, status }: Deployment,
  replicaSet: string,
  pods: { readonly all: readonly Stored[]; readonly updated: readonly Stored[] },
  progress: Progress,
  now: string,
): JsonObject {
  const replicas = spec?.replicas ?? 1;
  const ready = pods.all.filter(isReady).length;
  const { words, ...progressing } = PROGRESSING[progress];
  const conditions = [
    { type: 'Available', ...AVAILABLE[ready >= replicas ? 'yes' : 'no'] },
    { type: 'Progressing', ...progressing, message: `ReplicaSet "${replicaSet}" ${words}.` },
  ].map((condition) => {
    const last = status?.conditions?.find((old) => old.type === condition.type && old.status === condition.status);
    const lastUpdateTime = last?.message === condition.message ? last.lastUpdateTime : now;
    return { ...condition, lastUpdateTime, lastTransitionTime: last?.lastTransitionTime ?? now };
  });
  return {
    observedGeneration: metadata.generation,
    replicas: omitZero(pods.all.length),
    updatedReplicas: omitZero(pods.updated.length),
    readyReplicas: omitZero(ready),
    availableReplicas: omitZero(ready),
    unavailableReplicas: omitZero(Math.max(replicas, pods.all.length) - ready),
    conditions,
  };
}
