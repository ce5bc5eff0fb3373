import { createHash } from 'node:crypto';
import { stringifyJson, type JsonObject } from '../../base/formats/index.js';
import {
  Deployments,
  Pods,
  ReplicaSets,
  type Deployment,
  type Pod,
  type Resource,
} from '../../objects/resources/index.js';
import { builtIn } from '../api/kinds.js';
import type { Registry } from '../api/registry.js';
import { withMetadata, type Stored } from '../api/storage.js';
import { decode } from '../api/validate.js';
import { byPath, toFields } from '../patch/fields.js';
import { deploymentStatus, isReady, podStatus, replicaSetStatus, type Progress } from './statuses.js';

/**
 * How a rollout ends. In a `hang`, the first new pod cannot pull its image. A `stall` is a hang that goes on to exceed
 * the Deployment's progress deadline.
 */
export type RolloutOutcome = 'success' | 'stall' | 'hang';

const MANAGER = 'kube-controller-manager';
/** No process can crash here. Dated long ago, a status tells a wait that its pods need no time to prove themselves. */
const STATUS_WRITE = { manager: MANAGER, subresource: 'status', time: '1970-01-01T00:00:00Z' };
const REVISION = 'deployment.kubernetes.io/revision';

const revisionOf = ({ metadata }: Stored): number => Number(metadata.annotations?.[REVISION] ?? 0);
const withRevision = (object: Stored, revision: number): Stored =>
  withMetadata(object, { annotations: { ...object.metadata.annotations, [REVISION]: String(revision) } });

/** One step of a rolling update with a surge of one pod, decided from what is stored now. */
export class RolloutStep {
  readonly #registry: Registry;
  readonly #deployment: Stored & Deployment;

  constructor(registry: Registry, deployment: Stored) {
    this.#registry = registry;
    this.#deployment = deployment as Stored & Deployment;
  }

  /** Changes one pod, and then the statuses. Returns whether the rollout has come to its end. */
  take(outcome: RolloutOutcome): boolean {
    const deployment = this.#deployment;
    const now = this.#registry.timestamp();
    const current = this.#currentReplicaSet();
    const progress = this.#changeOnePod(current, outcome, now);

    for (const replicaSet of this.#ownedBy(deployment, ReplicaSets)) {
      const pods = this.#ownedBy(replicaSet, Pods);
      const spec = { ...(replicaSet.spec as JsonObject), replicas: pods.length };
      const scaled = this.#registry.update(builtIn(ReplicaSets), { ...replicaSet, spec }, { manager: MANAGER });
      this.#setStatus(ReplicaSets, scaled, replicaSetStatus(scaled, pods));
    }
    const pods = { all: this.#pods(), updated: this.#ownedBy(current, Pods) };
    const status = deploymentStatus(deployment, current.metadata.name, pods, progress, now);
    this.#setStatus(Deployments, withRevision(deployment, revisionOf(current)), status);
    return progress !== 'progressing' || (outcome === 'hang' && pods.updated.some(isStuck));
  }

  #changeOnePod(current: Stored, outcome: RolloutOutcome, now: string): Progress {
    const replicas = this.#deployment.spec?.replicas ?? 1;
    const updated = this.#ownedBy(current, Pods);
    const old = this.#pods().filter((pod) => !updated.includes(pod));
    const starting = updated.find((pod) => !isReady(pod));
    const isOverfull = old.length + updated.length > replicas;
    const surplus =
      old.find((pod) => !isReady(pod)) ??
      (updated.length > replicas ? (starting ?? updated[0]) : isOverfull && !starting ? old[0] : undefined);

    if (surplus) this.#registry.delete(builtIn(Pods), surplus.metadata, { gracePeriodSeconds: 0 });
    else if (starting && outcome === 'stall' && isStuck(starting)) return 'stalled';
    else if (starting) this.#setStatus(Pods, starting, podStatus(starting, outcome === 'success', now));
    else if (updated.length === replicas) return 'complete';
    else {
      const { metadata, spec } = (current.spec as { template: Stored }).template;
      this.#create(Pods, current, { ...metadata, name: undefined, generateName: `${current.metadata.name}-` }, spec);
    }
    return 'progressing';
  }

  /** The ReplicaSet for the Deployment's template. One that is returned to, as by `rollout undo`, gets a new revision. */
  #currentReplicaSet(): Stored {
    const { metadata, spec } = this.#deployment;
    // Sorted fields, because the order of keys is no change.
    const fields = [...byPath(toFields(Deployments, { ...spec?.template }))]
      .map(([path, { value, children }]) => stringifyJson([path, children ? null : value]))
      .sort();
    const hash = createHash('sha256').update(fields.join()).digest('hex').slice(0, 10);
    const name = `${metadata.name.slice(0, 242)}-${hash}`;
    const all = this.#ownedBy(this.#deployment, ReplicaSets);
    const newest = Math.max(0, ...all.map(revisionOf));
    const known = all.find((replicaSet) => replicaSet.metadata.name === name);
    if (known && revisionOf(known) === newest) return known;
    if (known)
      return this.#registry.update(builtIn(ReplicaSets), withRevision(known, newest + 1), { manager: MANAGER });

    const hashed = (labels: object | undefined): object => ({ ...labels, 'pod-template-hash': hash });
    const labels = hashed(spec?.template.metadata?.labels);
    return this.#create(
      ReplicaSets,
      this.#deployment,
      { name, labels, annotations: { [REVISION]: String(newest + 1) } },
      {
        replicas: 0,
        selector: { ...spec?.selector, matchLabels: hashed(spec?.selector.matchLabels) },
        template: { ...spec?.template, metadata: { ...spec?.template.metadata, labels } },
      },
    );
  }

  #pods(): Stored[] {
    return this.#ownedBy(this.#deployment, ReplicaSets).flatMap((replicaSet) => this.#ownedBy(replicaSet, Pods));
  }

  #ownedBy(owner: Stored, resource: Resource): Stored[] {
    return this.#registry.storage
      .list(resource)
      .filter(({ metadata }) => metadata.ownerReferences?.some(({ uid }) => uid === owner.metadata.uid))
      .filter(({ metadata }) => !metadata.deletionTimestamp);
  }

  #create(resource: Resource, owner: Stored, metadata: object, spec: unknown): Stored {
    const { name, namespace, uid } = owner.metadata;
    const { apiVersion, kind } = owner;
    const ownerReferences = [{ apiVersion, kind, name, uid, controller: true, blockOwnerDeletion: true }];
    const object = decode(resource, { metadata: { ...metadata, namespace, ownerReferences }, spec });
    return this.#registry.create(builtIn(resource), object, { manager: MANAGER });
  }

  #setStatus(resource: Resource, object: Stored, status: JsonObject): void {
    this.#registry.update(builtIn(resource), { ...object, status }, STATUS_WRITE);
  }
}

function isStuck(pod: Stored): boolean {
  return (pod as Partial<Pod>).status?.containerStatuses?.some(({ state }) => state?.waiting) ?? false;
}
