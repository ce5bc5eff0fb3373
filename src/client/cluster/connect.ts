import { checkOptions, is, type Rule } from '../../base/arguments/index.js';
import {
  directRestConfig,
  fromKubeConfig,
  isKubeConfig,
  loadRestConfig,
  parseRestConfig,
  type CredentialSource,
  type KubeConfigLike,
  type RestConfig,
  type TokenFunction,
} from '../connection/index.js';
import { KubeError } from '../../base/errors/index.js';
import { systemClock } from '../../base/time/index.js';
import { Endpoint } from '../transport/index.js';
import { Cluster, CLUSTER_OPTION_RULES, type ClusterOptions } from './cluster.js';

/** Options of {@link connect}. Give at most one of `kubeConfig`, `kubeConfigText` and `server`. */
export interface ConnectOptions extends ClusterOptions {
  /**
   * The path of a kubeconfig, or client-node's `KubeConfig`. Default: what kubectl would use, which is the files in
   * `KUBECONFIG`, or else `~/.kube/config`, or else the pod's service account.
   */
  readonly kubeConfig?: string | KubeConfigLike | undefined;
  /** The context to use. Default: the current one. */
  readonly context?: string | undefined;
  /** A kubeconfig's content, such as from a Secret. By default it can neither run a program nor read a file. */
  readonly kubeConfigText?: string | undefined;
  /** Lets `kubeConfigText` use an `exec` plugin or an `auth-provider`. Its author can then run any program. */
  readonly allowPlugins?: boolean | undefined;
  /** Lets `kubeConfigText` name files. Its author can then have any file sent to their server, as a token. */
  readonly allowFiles?: boolean | undefined;
  /** The address of a server, such as `https://example.com:6443`, to connect without a kubeconfig. */
  readonly server?: string | undefined;
  /** The bearer token for `server`, or a function that gives it. The function is asked each minute and after a 401. */
  readonly token?: string | TokenFunction | undefined;
  /** The certificate authority of `server`, as PEM. Default: the system's authorities. */
  readonly ca?: string | Uint8Array | undefined;
}

/** An empty string is refused: it is an unset variable, and the default could be another cluster. */
const isText = is.text.test;

const RULES: Readonly<Record<keyof ConnectOptions, Rule>> = {
  kubeConfig: {
    expected: "a path, or client-node's KubeConfig",
    test: (value) => isText(value) || isKubeConfig(value),
  },
  context: { expected: "a context's name", test: isText },
  kubeConfigText: { expected: "a kubeconfig's YAML or JSON, as a string", test: isText },
  allowPlugins: is.boolean,
  allowFiles: is.boolean,
  server: { expected: 'an address such as "https://example.com:6443"', test: isText },
  token: { expected: 'a token, or a function', test: (value) => isText(value) || is.function.test(value) },
  ca: { expected: 'PEM, as a string or a Buffer', test: (value) => isText(value) || ArrayBuffer.isView(value) },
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
  checkCombination(options);
  const { config, login } = await readConfig(options);
  const endpoint = await Endpoint.open(config, options.clock ?? systemClock, login);
  return new Cluster(endpoint, options);
}

/** An option that would be ignored is refused, since it would leave the caller on another cluster or as another user. */
function checkCombination(options: ConnectOptions): void {
  const given = (...names: (keyof ConnectOptions)[]): string[] => names.filter((name) => options[name] !== undefined);
  const refusal = (problem: string): KubeError => new KubeError('INVALID_ARGUMENT', `connect() ${problem}`);
  for (const rivals of [given('kubeConfig', 'kubeConfigText', 'server'), given('context', 'server')]) {
    if (rivals.length > 1) throw refusal(`takes only one of ${rivals.join(' and ')}`);
  }
  const [forServer] = given('token', 'ca');
  if (forServer && !options.server) throw refusal(`takes ${forServer} only with server`);
  const [forText] = given('allowPlugins', 'allowFiles');
  if (forText && !options.kubeConfigText) throw refusal(`takes ${forText} only with kubeConfigText`);
  // These two name another cluster than the default. Undefined is then a missing key of a Secret, or an unset variable.
  const unset = ['kubeConfigText', 'server'].find((name) => name in options);
  if (unset && given('kubeConfig', 'kubeConfigText', 'server').length === 0) {
    throw refusal(`got undefined for ${unset}. To use the default cluster, leave that option out`);
  }
}

async function readConfig(options: ConnectOptions): Promise<{ config: RestConfig; login?: CredentialSource }> {
  const { kubeConfig, kubeConfigText, context, server } = options;
  if (server) return { config: directRestConfig({ ...options, server }) };
  if (kubeConfigText) return { config: await parseRestConfig(kubeConfigText, context, options) };
  if (typeof kubeConfig === 'object') return fromKubeConfig(kubeConfig, context);
  return { config: await loadRestConfig(kubeConfig, context) };
}
