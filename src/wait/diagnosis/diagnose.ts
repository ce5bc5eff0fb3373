import type { Cluster, ObjectList } from '../../cluster/index.js';
import { messageOf } from '../../errors/index.js';
import {
  Events,
  Pods,
  ReplicaSets,
  type Deployment,
  type Event,
  type KubeObject,
  type Pod,
  type ReplicaSet,
  type Resource,
} from '../../resources/index.js';
import { Scope } from '../../cancellation/index.js';
import {
  findCondition,
  groupKind,
  integerAt,
  isTerminating,
  outdated,
  textAt,
  valueAt,
} from '../../readiness/index.js';
import { findNewReplicaSet, isOfOldRevision, isOwnedBy } from '../revisions.js';
import { groupFindings, type Diagnosis, type Finding } from './cause.js';
import { timeOf, type Warnings } from './events.js';
import { lastWords, readLog } from './logs.js';
import { examinePod, isVolumeFailure } from './pod.js';

/** The caller's time is up already, so whatever has not been read by then is left out. */
const DIAGNOSE_WITHIN_MS = 5000;
/** For more workloads than this, one list of a namespace's pods asks less of the server than a list for each. */
const MOST_NARROW_LISTS = 10;
const KINDS = ['Pod', 'Deployment.apps', 'ReplicaSet.apps', 'StatefulSet.apps', 'DaemonSet.apps', 'Job.batch'];
/** Field selectors for events. */
const WARNINGS = 'type=Warning';
const PULLS = 'reason=Pulling';

/** Whether {@link diagnose} can find anything for an object of this kind. */
export const canBeDiagnosed = (object: KubeObject): boolean => KINDS.includes(groupKind(object));

/** Finds out why workloads and pods are not ready. It never rejects: what cannot be read explains nothing. */
export async function diagnose(
  cluster: Cluster,
  objects: readonly KubeObject[],
  { signal, logLines = 0 }: { readonly signal: AbortSignal; readonly logLines?: number | undefined },
): Promise<Map<KubeObject, Diagnosis[]>> {
  using scope = new Scope(signal);
  scope.deadline(cluster.clock, DIAGNOSE_WITHIN_MS, () => undefined);
  const inquiry = new Inquiry(cluster, scope.signal, objects.length > MOST_NARROW_LISTS);
  const diagnoseOne = async (object: KubeObject): Promise<[KubeObject, Diagnosis[]]> => {
    const diagnoses = groupFindings(await inquiry.examine(object));
    return [object, await Promise.all(diagnoses.map((one) => inquiry.addLastWords(one, object, logLines)))];
  };
  return new Map(await Promise.all(objects.map(diagnoseOne)));
}

/** The reads of one diagnosis. */
class Inquiry {
  readonly #cluster: Cluster;
  readonly #signal: AbortSignal;
  readonly #listsWholeNamespaces: boolean;
  readonly #lists = new Map<string, Promise<ObjectList<KubeObject> | undefined>>();
  /** By namespace and selector, and then by the uid of the object that they are about. */
  readonly #events = new Map<string, Promise<Map<string, Event[]> | undefined>>();

  constructor(cluster: Cluster, signal: AbortSignal, listsWholeNamespaces: boolean) {
    this.#cluster = cluster;
    this.#signal = signal;
    this.#listsWholeNamespaces = listsWholeNamespaces;
  }

  async addLastWords(
    diagnosis: Diagnosis,
    { metadata: { namespace = '' } }: KubeObject,
    lines: number,
  ): Promise<Diagnosis> {
    const { cause, run } = diagnosis;
    if (!run || lines === 0) return diagnosis;
    const log = await this.#orNothing(readLog(this.#cluster, namespace, run, { lines, signal: this.#signal }));
    return { ...diagnosis, cause: { ...cause, ...lastWords(run, log, lines) } };
  }

  async examine(object: KubeObject): Promise<Finding[]> {
    switch (groupKind(object)) {
      case 'Pod':
        return examinePod(object as Pod, await this.#currentWarnings(object));
      case 'Deployment.apps':
        return this.#examineDeployment(object as Deployment);
      case 'ReplicaSet.apps':
        return [...replicaFailure(object), ...(await this.#examinePods(await this.#podsOf(object), object))];
      case 'StatefulSet.apps':
      case 'DaemonSet.apps':
      case 'Job.batch':
        return this.#examineOwner(object);
      default:
        return [];
    }
  }

  async #examineDeployment(deployment: Deployment): Promise<Finding[]> {
    const set = findNewReplicaSet(await this.#ownedBy(deployment, ReplicaSets), deployment);
    const paused: Finding[] = deployment.spec?.paused ? [{ code: 'PAUSED', message: 'the rollout is paused' }] : [];
    // The Deployment repeats the failure of its ReplicaSet, for those who may not read that.
    return [...paused, ...(set ? await this.examine(set) : replicaFailure(deployment))];
  }

  /** These kinds own their pods directly, and tell only in events that one was refused. */
  async #examineOwner(owner: KubeObject): Promise<Finding[]> {
    if (valueAt(owner, 'spec.suspend') === true) return [{ code: 'PAUSED', message: 'the Job is suspended' }];
    const [pods, warnings] = await Promise.all([this.#podsOf(owner), this.#eventsAbout(owner, WARNINGS)]);
    const event = warnings?.find(({ reason }) => reason === 'FailedCreate');
    // An event outlives its cause by an hour.
    const isCured =
      pods.length >= (integerAt(owner, 'spec.replicas') ?? Infinity) ||
      pods.some(({ metadata }) => event && Date.parse(metadata.creationTimestamp ?? '') > timeOf(event));
    return [...(event && !isCured ? [refusal(event.message ?? '')] : []), ...(await this.#examinePods(pods, owner))];
  }

  async #examinePods(pods: readonly Pod[], owner: KubeObject): Promise<Finding[]> {
    const suspects = pods.filter((pod) => !findCondition(pod, 'Ready', 'True'));
    const examineOne = async (pod: Pod): Promise<Finding[]> => {
      // The rollout that is waited for may be the very cure for this pod.
      const mayBeReplaced =
        (owner.kind !== 'ReplicaSet' && outdated(owner) !== undefined) || isOfOldRevision(pod, owner);
      return (await this.examine(pod)).map((one) => (mayBeReplaced ? { ...one, certainAfterMs: Infinity } : one));
    };
    return (await Promise.all(suspects.map(examineOne))).flat();
  }

  async #podsOf(owner: KubeObject): Promise<Pod[]> {
    return (await this.#ownedBy(owner, Pods)).filter((pod) => !isTerminating(pod));
  }

  async #ownedBy<T extends KubeObject>(owner: KubeObject, resource: Resource<T>): Promise<T[]> {
    const { selector } = (owner as ReplicaSet).spec ?? {};
    if (!selector) return [];
    const { namespace } = owner.metadata;
    const labelSelector = this.#listsWholeNamespaces ? undefined : selector;
    const key = JSON.stringify([resource.plural, namespace, labelSelector]);
    const query = { namespace, labelSelector, signal: this.#signal };
    const list = this.#lists.get(key) ?? this.#orNothing(this.#cluster.api(resource).list(query));
    this.#lists.set(key, list);
    return ((await list)?.items ?? []).filter((object) => isOwnedBy(object, owner)) as T[];
  }

  /**
   * A pod's warnings, without those about volumes that have been mounted since. The kubelet pulls images only after
   * that, and may not write the pod's status again until the pull has ended.
   */
  async #currentWarnings(pod: KubeObject): Promise<Warnings> {
    const warnings = await this.#eventsAbout(pod, WARNINGS);
    if (!warnings?.some(isVolumeFailure)) return warnings;
    const [pull] = (await this.#eventsAbout(pod, PULLS)) ?? [];
    return pull ? warnings.filter((one) => !isVolumeFailure(one) || timeOf(one) > timeOf(pull)) : warnings;
  }

  /** The latest first. Undefined if they could not be read. */
  async #eventsAbout(
    { metadata: { namespace, uid = '' } }: KubeObject,
    selector: string,
  ): Promise<Event[] | undefined> {
    const key = JSON.stringify([namespace, selector]);
    const events = this.#events.get(key) ?? this.#orNothing(this.#readEvents(namespace, selector));
    this.#events.set(key, events);
    const byUid = await events;
    return byUid && (byUid.get(uid) ?? []);
  }

  async #readEvents(namespace: string | undefined, fieldSelector: string): Promise<Map<string, Event[]>> {
    const query = { namespace, fieldSelector, signal: this.#signal };
    const { items } = await this.#cluster.api(Events).list(query);
    const byUid = new Map<string, Event[]>();
    for (const event of items.sort((a, b) => timeOf(b) - timeOf(a))) {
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
