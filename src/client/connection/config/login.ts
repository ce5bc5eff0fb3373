import { sep } from 'node:path';
import type { Fields } from './fields.js';
import { basicAuthorization, bearerAuthorization, type Headers } from './headers.js';
import { refuseRedacted } from './pem-source.js';

/** A user's `exec` entry. */
export interface Plugin {
  /** An absolute path, or a name to find in `PATH`. */
  readonly command: string;
  readonly args: readonly string[];
  readonly env: Readonly<Record<string, string>>;
  readonly apiVersion: string;
  readonly interactiveMode: string;
  readonly installHint: string | undefined;
  /** Set if the plugin is to be told of the cluster. `config` is the cluster's extension for plugins. */
  readonly clusterInfo: { readonly config: unknown; readonly proxyUrl: string | undefined } | undefined;
}

/** Gives a bearer token. `signal` aborts when the token is no longer wanted. */
export type TokenFunction = (options: { readonly signal: AbortSignal }) => string | Promise<string>;

/** How a user proves who they are, apart from a client certificate of their own. */
export type Login =
  | { readonly type: 'fixed'; readonly headers: Headers }
  | { readonly type: 'tokenFile'; readonly file: string; readonly fallback: string | undefined }
  | { readonly type: 'function'; readonly getToken: TokenFunction }
  | { readonly type: 'exec'; readonly plugin: Plugin }
  | { readonly type: 'authProvider'; readonly name: string; readonly config: unknown };

/** The API group of exec plugins. */
export const PLUGIN_GROUP = 'client.authentication.k8s.io';

/** Picks among a user's credentials as kubectl does: whatever is written down comes before a plugin. */
export function readLogin(user: Fields, cluster: Fields): Login {
  if (user.has('token', 'tokenFile') && user.has('username', 'password')) {
    throw user.invalid('', 'has both a token and a username or password. Remove one');
  }
  if (user.has('exec') && user.has('auth-provider')) {
    throw user.invalid('', 'has both exec and auth-provider. Remove one');
  }

  const authorization = readAuthorization(user);
  const file = user.file('tokenFile');
  if (file) return { type: 'tokenFile', file, fallback: authorization };
  if (authorization) return { type: 'fixed', headers: { authorization } };
  if (user.has('auth-provider')) {
    const provider = user.map('auth-provider');
    return { type: 'authProvider', name: provider.requiredText('name'), config: provider.raw('config') ?? {} };
  }
  if (user.has('exec') && !user.has('client-certificate', 'client-certificate-data')) {
    return { type: 'exec', plugin: readPlugin(user.map('exec'), cluster) };
  }
  return { type: 'fixed', headers: {} };
}

function readAuthorization(user: Fields): string | undefined {
  const username = user.text('username');
  if (username) return basicAuthorization(username, user.text('password') ?? '');
  const token = user.text('token');
  if (token === undefined) return undefined;
  refuseRedacted(user, 'token');
  const authorization = bearerAuthorization(token);
  if (!authorization) throw user.invalid('token', 'must be one line of text');
  return authorization;
}

function readPlugin(exec: Fields, cluster: Fields): Plugin {
  const command = exec.requiredText('command');
  const apiVersion = exec.requiredText('apiVersion');
  const isBeta = apiVersion === `${PLUGIN_GROUP}/v1beta1`;
  if (!isBeta && apiVersion !== `${PLUGIN_GROUP}/v1`) {
    const cure = 'Update the plugin, and have it write the kubeconfig again';
    throw exec.invalid('apiVersion', `must be ${PLUGIN_GROUP}/v1 or ${PLUGIN_GROUP}/v1beta1. ${cure}`);
  }
  const interactiveMode = exec.text('interactiveMode') ?? (isBeta ? 'IfAvailable' : '');
  if (!['Never', 'IfAvailable', 'Always'].includes(interactiveMode)) {
    throw exec.invalid('interactiveMode', 'must be set to Never, IfAvailable or Always');
  }
  const extension = cluster.maps('extensions').find((entry) => entry.raw('name') === `${PLUGIN_GROUP}/exec`);
  return {
    command: (command.includes('/') || command.includes(sep) ? exec.path('command') : undefined) ?? command,
    args: exec.texts('args'),
    env: Object.fromEntries(exec.maps('env').map((entry) => [entry.requiredText('name'), entry.text('value') ?? ''])),
    apiVersion,
    interactiveMode,
    installHint: exec.text('installHint'),
    clusterInfo: exec.flag('provideClusterInfo')
      ? { config: extension?.raw('extension'), proxyUrl: cluster.text('proxy-url') }
      : undefined,
  };
}
