import type { Cluster } from '../../cluster/index.js';
import { messageOf } from '../../errors/index.js';
import {
  Events,
  Pods,
  type Deployment,
  type Event,
  type KubeObject,
  type Pod,
  type ReplicaSet,
} from '../../resources/index.js';
import { Scope } from '../../cancellation/index.js';
import { isOwnedBy, newReplicaSet } from '../revisions.js';
import { findCondition, groupKind, integerAt, isTerminating, textAt, valueAt } from '../../readiness/index.js';
import { groupFindings, type Cause, type Finding } from './cause.js';
import { examinePod } from './pod.js';

/** The caller's time is up already, so whatever has not been read by then is left out. */
const DIAGNOSE_WITHIN_MS = 5000;

/** Finds out why workloads and pods are not ready. It never rejects: what cannot be read explains nothing. */
export async function diagnose(
  cluster: Cluster,
  objects: readonly KubeObject[],
  signal: AbortSignal,
): Promise<Map<KubeObject, Cause[]>> {
  using scope = new Scope(signal);
  scope.deadline(cluster.clock, DIAGNOSE_WITHIN_MS, () => undefined);
  const inquiry = new Inquiry(cluster, scope.signal);
  return new Map(
    await Promise.all(objects.map(async (object) => [object, groupFindings(await inquiry.examine(object))] as const)),
  );
}

/** The reads of one diagnosis. */
class Inquiry {
  readonly #cluster: Cluster;
  readonly #signal: AbortSignal;
  /** By namespace, and then by the uid of the object that they are about. */
  readonly #warnings = new Map<string | undefined, Promise<Map<string | undefined, Event[]>>>();

  constructor(cluster: Cluster, signal: AbortSignal) {
    this.#cluster = cluster;
    this.#signal = signal;
  }

  async examine(object: KubeObject): Promise<Finding[]> {
    switch (groupKind(object)) {
      case 'Pod':
        return examinePod(object as Pod, await this.#warningsAbout(object));
      case 'Deployment.apps':
        return this.#examineDeployment(object as Deployment);
      case 'ReplicaSet.apps':
        return [...replicaFailure(object), ...(await this.#examinePods(await this.#podsOf(object)))];
      case 'StatefulSet.apps':
      case 'DaemonSet.apps':
      case 'Job.batch':
        return this.#examineOwner(object);
      default:
        return [];
    }
  }

  async #examineDeployment(deployment: Deployment): Promise<Finding[]> {
    const set = await this.#orNothing(newReplicaSet(this.#cluster, deployment, this.#signal));
    const paused: Finding[] = deployment.spec?.paused ? [{ code: 'PAUSED', message: 'the rollout is paused' }] : [];
    // The Deployment repeats the failure of its ReplicaSet, for those who may not read that.
    return [...paused, ...(set ? await this.examine(set) : replicaFailure(deployment))];
  }

  /** These kinds own their pods directly, and tell only in events that one was refused. */
  async #examineOwner(owner: KubeObject): Promise<Finding[]> {
    if (valueAt(owner, 'spec.suspend') === true) return [{ code: 'PAUSED', message: 'the Job is suspended' }];
    const [pods, warnings] = await Promise.all([this.#podsOf(owner), this.#warningsAbout(owner)]);
    const event = warnings.find(({ reason }) => reason === 'FailedCreate');
    // An event outlives its cause by an hour.
    const isCured =
      pods.length >= (integerAt(owner, 'spec.replicas') ?? Infinity) ||
      pods.some(({ metadata }) => event && Date.parse(metadata.creationTimestamp ?? '') > timeOf(event));
    return [...(event && !isCured ? [refusal(event.message ?? '')] : []), ...(await this.#examinePods(pods))];
  }

  async #examinePods(pods: readonly Pod[]): Promise<Finding[]> {
    const suspects = pods.filter((pod) => !findCondition(pod, 'Ready', 'True'));
    return (await Promise.all(suspects.map((pod) => this.examine(pod)))).flat();
  }

  async #podsOf(owner: KubeObject): Promise<Pod[]> {
    const labelSelector = (owner as ReplicaSet).spec?.selector;
    if (!labelSelector) return [];
    const query = { namespace: owner.metadata.namespace, labelSelector, signal: this.#signal };
    const list = await this.#orNothing(this.#cluster.api(Pods).list(query));
    return list?.items.filter((pod) => isOwnedBy(pod, owner) && !isTerminating(pod)) ?? [];
  }

  /** The latest first. */
  async #warningsAbout({ metadata: { namespace, uid } }: KubeObject): Promise<Event[]> {
    const warnings = this.#warnings.get(namespace) ?? this.#readWarnings(namespace);
    this.#warnings.set(namespace, warnings);
    return (await warnings).get(uid) ?? [];
  }

  async #readWarnings(namespace: string | undefined): Promise<Map<string | undefined, Event[]>> {
    const query = { namespace, fieldSelector: { type: 'Warning' }, signal: this.#signal };
    const list = await this.#orNothing(this.#cluster.api(Events).list(query));
    const byUid = new Map<string | undefined, Event[]>();
    for (const event of list?.items.sort((a, b) => timeOf(b) - timeOf(a)) ?? []) {
      const uid = textAt(event, 'involvedObject.uid');
      if (!byUid.get(uid)?.push(event)) byUid.set(uid, [event]);
    }
    return byUid;
  }

  async #orNothing<T>(read: Promise<T>): Promise<T | undefined> {
    try {
      return await read;
    } catch (error) {
      this.#cluster.logger.debug({}, `A diagnosis is incomplete: ${messageOf(error)}`);
      return undefined;
    }
  }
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

/** When an event last happened. Each generation of recorders says so in another field. */
function timeOf({ series, lastTimestamp, eventTime, metadata }: Event): number {
  return Date.parse(series?.lastObservedTime ?? lastTimestamp ?? eventTime ?? metadata.creationTimestamp ?? '');
}
