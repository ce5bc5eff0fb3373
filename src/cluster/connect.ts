import { checkOptions, type Rule } from '../arguments/index.js';
import { KubeError } from '../errors/index.js';
import { systemClock } from '../time/index.js';
import { fromKubeConfig, isKubeConfig, type KubeConfigLike, loadRestConfig } from '../connection/index.js';
import { Cluster, CLUSTER_OPTION_RULES, type ClusterOptions } from './cluster.js';
import { ConfiguredEndpoint } from '../transport/index.js';

/** Options of {@link connect}. */
export interface ConnectOptions extends ClusterOptions {
  /**
   * The path of a kubeconfig, or client-node's `KubeConfig`. Default: what kubectl would use, which is the files in
   * `KUBECONFIG`, or else `~/.kube/config`, or else the pod's service account.
   */
  readonly kubeConfig?: string | KubeConfigLike | undefined;
  /** The context to use. Default: the current one. */
  readonly context?: string | undefined;
}

/** An empty string is refused: it is an unset variable, and the default could be another cluster. */
const isText = (value: unknown): boolean => typeof value === 'string' && value !== '';

const RULES: Readonly<Record<keyof ConnectOptions, Rule>> = {
  kubeConfig: {
    expected: "a path, or client-node's KubeConfig",
    test: (value) => isText(value) || isKubeConfig(value),
  },
  context: { expected: "a context's name", test: isText },
  ...CLUSTER_OPTION_RULES,
};

/**
 * Reads the configuration for one cluster and one user. It makes no request and runs no credential plugin.
 * Rejects with `INVALID_CONFIG` if the configuration is missing or broken.
 *
 * @example
 * ```ts
 * await using cluster = await connect({ context: 'staging' });
 * ```
 */
export async function connect(options: ConnectOptions = {}): Promise<Cluster> {
  // The usual message would quote the text, which may be a whole kubeconfig.
  if (typeof options === 'string' || isKubeConfig(options)) {
    throw new KubeError('INVALID_ARGUMENT', 'connect() takes options: write connect({ kubeConfig })');
  }
  checkOptions(options, RULES);
  const { kubeConfig, context, ...clusterOptions } = options;
  const { config, login } =
    typeof kubeConfig === 'object'
      ? fromKubeConfig(kubeConfig, context)
      : { config: await loadRestConfig(kubeConfig, context) };
  return new Cluster(await ConfiguredEndpoint.open(config, options.clock ?? systemClock, login), clusterOptions);
}
