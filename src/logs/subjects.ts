// From the targets to their pods.
import { KubeError, messageOf } from '../base/errors/index.js';
import { counted } from '../base/formats/index.js';
import type { Cluster } from '../client/cluster/index.js';
import {
  controllerOf,
  findCondition,
  keyOf,
  Pods,
  ReplicaSets,
  statusCount,
  type KubeObject,
  type Pod,
  type ReplicaSet,
} from '../objects/resources/index.js';
import { hasPodEnded, isPodOf, labelOf, type Target } from '../wait/index.js';
import type { LogEntry } from './entries.js';
import type { LogOptions } from './options.js';
import { followPod } from './pod-log.js';
import { containersOf } from './runs.js';
import { LogSession } from './session.js';
import { track, type Tracked } from './track.js';

/** The entries of one call. */
export async function* followTargets(
  cluster: Cluster,
  targets: Target[],
  options: LogOptions,
): AsyncGenerator<LogEntry> {
  using session = new LogSession(cluster, options);
  const distinct = new Map(targets.map((target) => [labelOf(target), target]));
  yield* session.entriesOf(Promise.all(Array.from(distinct.values(), (target) => followTarget(session, target))));
}

/** Resolves when the target will have no more pods, and all their logs are read. */
async function followTarget(session: LogSession, target: Target): Promise<void> {
  const { resource, namespace } = target;
  const follow = (one: Tracked): Promise<void> =>
    resource.kind === 'Pod' ? startPod(session, target, one as Tracked<Pod>) : followWorkload(session, target, one);
  if (target.name === undefined) {
    const query = { namespace, labelSelector: target.labelSelector, fieldSelector: target.fieldSelector };
    return track(session, { resource, query, isOver: () => false, follow });
  }

  // As in a wait, a name stands for the first object that has it. One that was given with its uid cannot be yet to come.
  let found: Tracked | undefined;
  await track(session, {
    resource,
    query: { namespace, fieldSelector: { 'metadata.name': target.name } },
    isOver: () => (found ? isOver(found) : target.uid !== undefined),
    follow: (one) => {
      const { uid } = one.object.metadata;
      return found || uid !== (target.uid ?? uid) ? undefined : follow((found = one));
    },
  });
  if (!found && target.uid) await gap(session, namespace, `${labelOf(target)} was deleted before its logs were read`);
}

async function followWorkload(session: LogSession, target: Target, workload: Tracked): Promise<void> {
  const { namespace, name } = workload.object.metadata;
  let seen = 0;
  await track(session, {
    resource: Pods,
    query: { namespace, labelSelector: (workload.object as ReplicaSet).spec?.selector },
    isOver: () => isOver(workload),
    follow: (pod) => {
      const start = (): Promise<void> => startPod(session, target, pod, pod.isInitial && workload.isInitial);
      // Selectors can overlap.
      if (isPodOf(pod.object, workload.object)) {
        seen++;
        return start();
      }
      if (target.resource.kind !== 'Deployment') return undefined;
      return isInAdoptedSet(session, pod.object, workload.object).then((is) => (is ? start() : undefined));
    },
  });
  const unseen = statusCount(workload.object, 'succeeded') + statusCount(workload.object, 'failed') - seen;
  if (target.resource.kind !== 'Job' || unseen <= 0) return;
  const job = `Job ${keyOf({ namespace, name })}`;
  await gap(session, namespace, `${job} had ${counted(unseen, 'more pod')}, whose logs were deleted unread`);
}

/** Whether the pod's ReplicaSet is the Deployment's, despite its name, or is about to be. Gives a gap if that is not known. */
async function isInAdoptedSet(session: LogSession, pod: Pod, deployment: KubeObject): Promise<boolean> {
  const owner = controllerOf(pod);
  if (owner?.kind !== 'ReplicaSet') return false;
  const { namespace, uid } = deployment.metadata;
  const labelSelector = (deployment as ReplicaSet).spec?.selector;
  const query = { namespace, labelSelector, fieldSelector: { 'metadata.name': owner.name }, signal: session.signal };
  try {
    const { items } = await session.cluster.api(ReplicaSets).list(query);
    return items.some((set) => (controllerOf(set)?.uid ?? uid) === uid);
  } catch (error) {
    session.throwIfEnded();
    await gap(
      session,
      namespace,
      `Pod ${keyOf(pod.metadata)} is left out, since its owner is not known: ${messageOf(error)}`,
    );
    return false;
  }
}

async function startPod(
  session: LogSession,
  target: Target,
  pod: Tracked<Pod>,
  isInitial = pod.isInitial,
): Promise<void> {
  const { containers: wanted, tailLines } = session.options;
  const names = containersOf(pod.object).map(({ name }) => name);
  const missing = wanted?.find((name) => !names.includes(name));
  // Where pods can differ, one that lacks a wanted container is no mistake of the caller's.
  if (missing !== undefined && target.name !== undefined && ['Pod', 'Job'].includes(target.resource.kind)) {
    const problem = `Pod ${keyOf(pod.object.metadata)} has no container ${JSON.stringify(missing)}`;
    throw new KubeError('INVALID_ARGUMENT', `${problem}. It has: ${names.join(', ')}`);
  }
  await followPod(session, pod, isInitial ? tailLines : undefined);
}

/** Whether the object will start nothing more. A Job that only has `FailureTarget` is still stopping its pods. */
function isOver({ object, isGone }: Tracked): boolean {
  const hasJobEnded = object.kind === 'Job' && ['Complete', 'Failed'].some((end) => findCondition(object, end, 'True'));
  return isGone || hasPodEnded(object) || hasJobEnded;
}

function gap(session: LogSession, namespace: string | undefined, message: string): Promise<void> {
  return session.deliver([{ type: 'gap', namespace: namespace ?? '', message }]);
}
