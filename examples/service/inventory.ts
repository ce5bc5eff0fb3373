// What the service knows: three shared caches, and the questions that their indexes answer without a request.
import {
  Deployments,
  Pods,
  ReplicaSets,
  rolloutStatus,
  type Deployment,
  type KubeObject,
  type Pod,
  type SharedInformerFactory,
} from 'kube-informers';

/** An owner as it is written in a query, such as `shop/Deployment/web`. */
const idOf = ({ kind, metadata }: KubeObject) => `${metadata.namespace}/${kind}/${metadata.name}`;
const ownersOf = ({ metadata }: KubeObject) =>
  (metadata.ownerReferences ?? []).map(({ kind, name }) => `${metadata.namespace}/${kind}/${name}`);

/** The little of a pod that is worth its memory here. */
function summarize(pod: Pod) {
  const { metadata, spec, status } = pod;
  const waiting = status?.containerStatuses?.find(({ state }) => state?.waiting)?.state?.waiting;
  return {
    name: metadata.name,
    namespace: metadata.namespace,
    node: spec?.nodeName,
    owners: ownersOf(pod),
    image: spec?.containers[0]?.image,
    ready: status?.conditions?.some(({ type, status }) => type === 'Ready' && status === 'True') ?? false,
    status: metadata.deletionTimestamp ? 'Terminating' : (waiting?.reason ?? status?.phase ?? 'Pending'),
  };
}

const sorted = <T extends { name: string }>(items: T[]) => items.sort((a, b) => a.name.localeCompare(b.name));

/** The pods and rollouts of one namespace, or of all. */
export class Inventory {
  readonly #pods;
  readonly #replicaSets;
  readonly #deployments;

  constructor(informers: SharedInformerFactory, namespace: string | undefined) {
    this.#pods = informers.informer(Pods, {
      namespace,
      transform: summarize,
      indexes: { node: (pod) => pod.node, owner: (pod) => pod.owners },
    });
    this.#replicaSets = informers.informer(ReplicaSets, {
      namespace,
      metadataOnly: true,
      indexes: { owner: ownersOf },
    });
    this.#deployments = informers.informer(Deployments, { namespace, dropManagedFields: true });
  }

  get #informers() {
    return [this.#pods, this.#replicaSets, this.#deployments];
  }

  /** Calls `listener` whenever an answer may have changed. */
  onChange(listener: () => void): void {
    for (const informer of this.#informers) {
      for (const event of ['add', 'update', 'delete', 'status', 'error'] as const) informer.on(event, listener);
    }
  }

  /** Calls `listener` with each failure. The informers recover by themselves. */
  onError(listener: (error: Error) => void): void {
    for (const informer of this.#informers) informer.on('error', listener);
  }

  /** An answer is as good as the worst cache behind it. While that is `syncing`, there are no answers. */
  freshness() {
    const statuses = this.#informers.map(({ status }) => status).sort((a, b) => +a.since - +b.since);
    const worst =
      statuses.find(({ state }) => state === 'syncing') ??
      statuses.find(({ state }) => state !== 'live') ??
      statuses.at(-1)!;
    return { state: worst.state, since: worst.since, reason: worst.lastError?.message };
  }

  podsOnNode(node: string) {
    return sorted(this.#pods.byIndex('node', node));
  }

  /** Follows ReplicaSets, so a Deployment is an owner too. */
  podsOfOwner(owner: string) {
    const owners = [owner, ...this.#replicaSets.byIndex('owner', owner).map(idOf)];
    return sorted(owners.flatMap((id) => this.#pods.byIndex('owner', id)));
  }

  /** All that the page shows. */
  overview() {
    const freshness = this.freshness();
    if (freshness.state === 'syncing') return { freshness };
    const nodes = new Set(this.#pods.list().flatMap(({ node }) => node ?? []));
    return {
      freshness,
      rollouts: sorted(this.#deployments.list().map((deployment) => this.#rollout(deployment))),
      nodes: sorted([...nodes].map((name) => ({ name, pods: this.podsOnNode(name) }))),
    };
  }

  #rollout(deployment: Deployment) {
    const { metadata, spec, status } = deployment;
    return {
      id: idOf(deployment),
      name: metadata.name,
      namespace: metadata.namespace,
      image: spec?.template.spec?.containers[0]?.image,
      desired: spec?.replicas ?? 1,
      // Until the controller has seen the new spec, its count is of the old one.
      updated: status?.observedGeneration === metadata.generation ? (status?.updatedReplicas ?? 0) : 0,
      ...rolloutStatus(deployment),
      pods: this.podsOfOwner(idOf(deployment)),
    };
  }
}
