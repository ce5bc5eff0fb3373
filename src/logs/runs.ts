// What a pod's status says of the logs that its node has. Each run of a container has a log of its own, and the kubelet
// serves two at most: that of `state`, and with `previous` that of `lastState`.
import type { ContainerState } from '../objects/resources/parts.js';
import type { Pod } from '../objects/resources/index.js';
import { hasPodEnded } from '../wait/index.js';

/** A container of any of the three sorts. */
export interface PodContainer {
  readonly name: string;
  readonly restartPolicy: string;
  /** It must complete before the later ones start: an init container that is no sidecar. */
  readonly isStep: boolean;
}

/** One life of a container. Its times are in milliseconds, cut to whole seconds, and NaN if they are not known. */
export interface Run {
  /** How many came before it. */
  readonly number: number;
  readonly isPrevious: boolean;
  readonly startedAt: number;
  readonly finishedAt: number;
  readonly hasEnded: boolean;
  /** It has ended, and no other is to follow. */
  readonly isFinal: boolean;
}

/** In the order in which they start. */
export function containersOf({ spec }: Pod): PodContainer[] {
  const {
    initContainers = [],
    containers = [],
    ephemeralContainers = [],
    restartPolicy: ofPod = 'Always',
  } = spec ?? {};
  return [
    ...initContainers.map(({ name, restartPolicy = ofPod === 'Always' ? 'OnFailure' : ofPod }) => ({
      name,
      restartPolicy,
      isStep: restartPolicy !== 'Always',
    })),
    ...containers.map(({ name, restartPolicy = ofPod }) => ({ name, restartPolicy, isStep: false })),
    ...ephemeralContainers.map(({ name }) => ({ name, restartPolicy: 'Never', isStep: false })),
  ];
}

/** The runs whose logs can be asked for, the older first. */
export function runsOf(pod: Pod, { name, restartPolicy }: PodContainer): Run[] {
  const { initContainerStatuses = [], containerStatuses = [], ephemeralContainerStatuses = [] } = pod.status ?? {};
  const status = [...initContainerStatuses, ...containerStatuses, ...ephemeralContainerStatuses].find(
    (one) => one.name === name,
  );
  if (!status) return [];
  const { state = {}, lastState = {}, restartCount, containerID } = status;
  const toRun = ({ running, terminated }: ContainerState, number: number): Run => {
    const isPrevious = terminated !== undefined && terminated === lastState.terminated;
    const staysDown = restartPolicy === 'Never' || (restartPolicy === 'OnFailure' && terminated?.exitCode === 0);
    return {
      number,
      isPrevious,
      startedAt: Date.parse((running ?? terminated)?.startedAt ?? ''),
      finishedAt: Date.parse(terminated?.finishedAt ?? ''),
      hasEnded: terminated !== undefined || hasPodEnded(pod),
      isFinal: (terminated !== undefined && staysDown) || hasPodEnded(pod),
    };
  };

  // The kubelet makes up such an end for a container that it cannot find, even for one that never started.
  const isMadeUp = state.terminated?.reason === 'ContainerStatusUnknown' && !containerID;
  const current = state.running || (state.terminated && !isMadeUp) ? [toRun(state, restartCount)] : [];
  if (!lastState.terminated) return current;
  // During a back-off the count is still that of the run that has ended. It goes up when the next one is created.
  const hasSuccessor = current.length > 0 || (containerID ?? '') !== (lastState.terminated.containerID ?? '');
  const number = restartCount - (hasSuccessor ? 1 : 0);
  return number < 0 ? current : [toRun(lastState, number), ...current];
}
