import { isIPv6 } from 'node:net';
import { Fields } from './fields.js';
import { readIfPresent } from './read-file.js';

/** Where the kubelet mounts a pod's service account. */
export const SERVICE_ACCOUNT = '/var/run/secrets/kubernetes.io/serviceaccount';

/** The cluster that this process runs in, as kubeconfig entries. */
interface InCluster {
  readonly cluster: Fields;
  readonly user: Fields;
  readonly namespace: string | undefined;
}

/** The pod's own cluster and service account, or `undefined` outside a pod that has one. */
export async function findInCluster(): Promise<InCluster | undefined> {
  const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port, POD_NAMESPACE } = process.env;
  const read = (name: string): Promise<string | undefined> =>
    readIfPresent(`${SERVICE_ACCOUNT}/${name}`, "the pod's service account", 'INVALID_CONFIG');
  // A token that is there but cannot be read is reported by whatever needs it.
  if (!host || !port || (await read('token').catch(() => '')) === undefined) return undefined;

  const origin = { name: 'in-cluster configuration' };
  const [ca, namespace] = await Promise.all(['ca.crt', 'namespace'].map((name) => read(name).catch(() => undefined)));
  const cluster = {
    server: `https://${isIPv6(host) ? `[${host}]` : host}:${port}`,
    'certificate-authority': ca && `${SERVICE_ACCOUNT}/ca.crt`,
  };
  return {
    cluster: new Fields(cluster, origin),
    user: new Fields({ tokenFile: `${SERVICE_ACCOUNT}/token` }, origin),
    namespace: [POD_NAMESPACE, namespace?.trim()].find(Boolean),
  };
}
