// What the service knows: three informers on every cluster, and the views that are derived from them.
import { compute, Deployments, derive, groupBy, Pods, ReplicaSets, rolloutStatus } from 'kube-informers';
import type { ClusterSet, KubeObject, Pod, ReadableCache } from 'kube-informers';

/** An owner as it is written in a query, such as `shop/Deployment/web`. */
const ownersOf = ({ metadata }: KubeObject) =>
  (metadata.ownerReferences ?? []).map(({ kind, name }) => `${metadata.namespace}/${kind}/${name}`);

/** The little of a pod that is worth its memory here. */
function summarize(pod: Pod) {
  const { metadata, spec, status } = pod;
  const waiting = status?.containerStatuses?.find(({ state }) => state?.waiting)?.state?.waiting;
  return {
    node: spec?.nodeName,
    owners: ownersOf(pod),
    replicaSet: metadata.ownerReferences?.find(({ kind }) => kind === 'ReplicaSet')?.name,
    image: spec?.containers[0]?.image,
    ready: status?.conditions?.some(({ type, status }) => type === 'Ready' && status === 'True') ?? false,
    status: metadata.deletionTimestamp ? 'Terminating' : (waiting?.reason ?? status?.phase ?? 'Pending'),
  };
}

const sorted = <T extends { cluster?: string; name: string }>(items: T[]) =>
  items.sort((a, b) => `${a.cluster}/${a.name}`.localeCompare(`${b.cluster}/${b.name}`));

/** The pods and rollouts of one namespace, or of all. */
export function openInventory(clusters: ClusterSet, namespace: string | undefined) {
  const summaries = clusters.informer(Pods, { namespace, transform: summarize });
  const replicaSets = clusters.informer(ReplicaSets, { namespace, metadataOnly: true });
  const deployments = clusters.informer(Deployments, { namespace, dropManagedFields: true });

  // A Deployment owns a pod through a ReplicaSet.
  const pods = derive(
    summaries,
    ({ replicaSet, owners, ...pod }, read, key) => {
      const parent = replicaSet && read(replicaSets).get(replicaSet, key);
      return { ...key, ...pod, owners: [...owners, ...(parent ? ownersOf(parent) : [])] };
    },
    { indexes: { node: (pod) => pod.node, owner: (pod) => pod.owners } },
  );
  const rollouts = derive(deployments, (deployment, read, key) => {
    const { metadata, spec, status } = deployment;
    const id = `${key.namespace}/Deployment/${key.name}`;
    const owned = read(pods).byIndex('owner', id);
    return {
      ...key,
      ...rolloutStatus(deployment),
      id,
      image: spec?.template.spec?.containers[0]?.image,
      desired: spec?.replicas ?? 1,
      // Until the controller has seen the new spec, its count is of the old one.
      updated: status?.observedGeneration === metadata.generation ? (status?.updatedReplicas ?? 0) : 0,
      pods: sorted(owned.filter(({ cluster }) => cluster === key.cluster)),
    };
  });
  const nodes = groupBy(
    pods,
    ({ cluster, node }) => node && `${cluster}/${node}`,
    (group) => ({ cluster: group[0]!.cluster, name: group[0]!.node!, pods: sorted(group) }),
  );

  // It reads all three informers, so its status is the worst of theirs. While that is `syncing`, there are no answers.
  const total = compute((read) => read(summaries).size + read(replicaSets).size + read(deployments).size);
  const freshness = () => ({
    state: total.status.state,
    since: total.status.since,
    reason: total.status.lastError?.message,
  });

  return {
    caches: [summaries, replicaSets, deployments, pods, rollouts, nodes] as ReadableCache[],
    freshness,
    podsBy: (index: 'node' | 'owner', value: string) => sorted(pods.byIndex(index, value)),
    /** All that the page shows. */
    overview() {
      if (total.status.state === 'syncing') return { freshness: freshness() };
      const stale = clusters.caches().flatMap(({ cluster, status }) => (status.state === 'live' ? [] : cluster));
      return { freshness: freshness(), stale, rollouts: sorted(rollouts.list()), nodes: sorted(nodes.list()) };
    },
  };
}
