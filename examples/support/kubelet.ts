import { Pods, watch, type Cluster } from 'kube-informers';

/** A throwaway control plane has no nodes, so this reports each new pod as ready. It ends when the cluster closes. */
export async function readyEveryPod(cluster: Cluster): Promise<void> {
  const status = { phase: 'Running', conditions: [{ type: 'Ready', status: 'True' }] };
  for await (const { type, object } of watch(cluster, Pods)) {
    if (type !== 'ADDED') continue;
    const { name, namespace } = object.metadata;
    await cluster
      .api(Pods)
      .patch(name, { status }, { namespace, subresource: 'status' })
      .catch((error) => {
        if (error.code !== 'NOT_FOUND' && error.code !== 'STOPPED') throw error;
      });
  }
}
