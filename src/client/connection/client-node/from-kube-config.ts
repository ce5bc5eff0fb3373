import { isObject } from '../../../base/formats/index.js';
import { Fields } from '../config/fields.js';
import { lookUp } from '../config/load.js';
import { PLUGIN_GROUP } from '../config/login.js';
import { readRestConfig, type RestConfig } from '../config/rest-config.js';
import type { CredentialSource } from '../credentials/credential.js';
import { authenticate } from './authenticate.js';
import type { KubeConfigCluster, KubeConfigLike, KubeConfigUser } from './shape.js';

const ORIGIN = { name: 'KubeConfig' };

/** Whether `value` has what is used of client-node's `KubeConfig`. */
export function isKubeConfig(value: unknown): value is KubeConfigLike {
  return (
    isObject(value) &&
    typeof value.applyToHTTPSOptions === 'function' &&
    [value.clusters, value.users, value.contexts].every(Array.isArray)
  );
}

/** A caller's `KubeConfig`: its settings, and its own way to log in, unless the configuration has a better one. */
export function fromKubeConfig(
  kubeConfig: KubeConfigLike,
  contextName = kubeConfig.currentContext,
): { config: RestConfig; login?: CredentialSource } {
  const { cluster, user, namespace } = select(kubeConfig, contextName);
  const address = cluster.server;
  const isPlain = /^http:/i.test(address);
  const ownLogin = isPlain || restrictsPlugins(kubeConfig) ? undefined : toOwnLogin(user);
  const config = readRestConfig(
    new Fields(toClusterEntry(cluster), ORIGIN, 'cluster'),
    new Fields({ ...toUserEntry(user), ...ownLogin }, ORIGIN, 'user'),
    namespace,
  );
  // client-node itself sends credentials without TLS only if the cluster says so.
  if (ownLogin || (config.server.protocol === 'http:' && !cluster.skipTLSVerify)) return { config };

  let latest = user;
  const login: CredentialSource = () => {
    // Follow a KubeConfig that is loaded again, for as long as the context still means the same server.
    const context = kubeConfig.contexts.find(({ name }) => name === contextName);
    const server = kubeConfig.clusters.find(({ name }) => name === context?.cluster)?.server;
    if (server === address) latest = kubeConfig.users.find(({ name }) => name === context?.user) ?? latest;
    return authenticate(kubeConfig, latest, config.server, "Check the KubeConfig's user and authenticators");
  };
  return { config, login };
}

function select(
  kubeConfig: KubeConfigLike,
  contextName: string | undefined,
): { cluster: KubeConfigCluster; user: KubeConfigUser; namespace: string | undefined } {
  const find = <T extends { name: string }>(entries: T[], kind: string, name: string): T =>
    lookUp(new Map(entries.toReversed().map((entry) => [entry.name, entry])), kind, name, 'the KubeConfig');
  const context = find(kubeConfig.contexts, 'context', contextName ?? '');
  return {
    cluster: find(kubeConfig.clusters, 'cluster', context.cluster),
    user: context.user ? find(kubeConfig.users, 'user', context.user) : { name: '' },
    namespace: [context.namespace?.trim()].find(Boolean),
  };
}

/** Where kubectl refuses two settings together, client-node lets one win. */
function toClusterEntry({ server, skipTLSVerify, caFile, caData, tlsServerName, proxyUrl }: KubeConfigCluster): object {
  return {
    server,
    'insecure-skip-tls-verify': skipTLSVerify,
    'tls-server-name': tlsServerName,
    'proxy-url': proxyUrl,
    ...(!skipTLSVerify && fileOrData('certificate-authority', caFile, caData)),
  };
}

function toUserEntry({ certFile, certData, keyFile, keyData, impersonateUser }: KubeConfigUser): object {
  return {
    as: impersonateUser,
    ...fileOrData('client-certificate', certFile, certData),
    ...fileOrData('client-key', keyFile, keyData),
  };
}

function fileOrData(key: string, file: string | undefined, data: string | undefined): object {
  return file ? { [key]: file } : { [`${key}-data`]: data };
}

/** Token files and plugins are not left to client-node, which keeps a token that the server has rejected. */
function toOwnLogin(user: KubeConfigUser): object | undefined {
  if (user.token || user.username) return undefined;
  if (isObject(user.exec) && !user.certFile && !user.certData) {
    return { exec: { apiVersion: `${PLUGIN_GROUP}/v1beta1`, interactiveMode: 'IfAvailable', ...user.exec } };
  }
  const tokenFile = new Fields(user, ORIGIN, 'user').map('authProvider').map('config').text('tokenFile');
  return tokenFile ? { tokenFile } : undefined;
}

/** Version 2 can have a policy on which plugins may run, which only it can apply. In doubt, it has one. */
function restrictsPlugins(kubeConfig: KubeConfigLike): boolean {
  if (!('setExecCredentialPluginPolicy' in kubeConfig)) return false;
  const { execAuth } = kubeConfig as { execAuth?: unknown };
  return !isObject(execAuth) || !('policy' in execAuth) || execAuth.policy !== undefined;
}
