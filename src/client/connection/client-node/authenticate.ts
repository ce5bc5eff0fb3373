import type { RequestOptions } from 'node:https';
import { KubeError, messageOf } from '../../../base/errors/index.js';
import { show } from '../../../base/arguments/index.js';
import { basicAuthorization, type Headers } from '../config/headers.js';
import { excerpt } from '../credentials/excerpt.js';
import type { Credential, CredentialSource } from '../credentials/credential.js';
import type { KubeConfigLike, KubeConfigUser } from './shape.js';

/** client-node's own `KubeConfig`. Importing it takes about a second, so nothing else may. */
export async function loadKubeConfigClass(): Promise<new () => KubeConfigLike> {
  try {
    return (await import('@kubernetes/client-node')).KubeConfig;
  } catch (cause) {
    const problem = 'an auth-provider and toKubeConfig() need @kubernetes/client-node, which could not be loaded';
    const cure =
      'If your bundle leaves it out, bundle it or install it beside the bundle. ' +
      'Its version 2 needs Node 22.19; on an older Node, run: npm install @kubernetes/client-node@1';
    throw new KubeError('INVALID_CONFIG', `${problem}. ${cure}`, { cause });
  }
}

/** The credential that a user's `auth-provider` gives. */
export function authProviderSource(name: string, config: unknown, server: URL): CredentialSource {
  const user = { name: 'user', authProvider: { name, config } };
  let kubeConfig: KubeConfigLike | undefined;
  return async () => {
    kubeConfig ??= new (await loadKubeConfigClass())();
    const cure = 'Run any kubectl command to renew its token and connect again, or change to an exec plugin';
    const credential = await authenticate(kubeConfig, user, server, cure);
    if (credential.headers?.authorization) return credential;
    throw new KubeError('CREDENTIALS', `the auth-provider ${show(name)} is unknown, or has no valid token. ${cure}`);
  };
}

/** Has client-node authenticate one request by `user`. It is asked for each, as its authenticators expect. */
export async function authenticate(
  kubeConfig: KubeConfigLike,
  user: KubeConfigUser,
  server: URL,
  cure: string,
): Promise<Credential> {
  // A view of only this user: the original may have been switched to another cluster, whose credentials must not
  // come here. Certificate files are left out, because client-node would read them again, blocking, on every call.
  const view = Object.assign(Object.create(kubeConfig) as KubeConfigLike, {
    clusters: [{ name: 'cluster', server: server.href, skipTLSVerify: server.protocol === 'http:' }],
    users: [{ ...user, certFile: undefined, certData: undefined, keyFile: undefined, keyData: undefined }],
    contexts: [{ name: 'context', cluster: 'cluster', user: user.name }],
    currentContext: 'context',
    // Version 2 would otherwise keep this view's agent, which has no certificates, for the caller's own requests.
    agentCache: new Map(),
  });
  const options: RequestOptions = { headers: {} };
  try {
    await view.applyToHTTPSOptions(options);
  } catch (error) {
    throw new KubeError('CREDENTIALS', `client-node could not authenticate (${excerpt(messageOf(error))}). ${cure}`);
  }
  const { ca, cert, key, pfx, passphrase } = options;
  const certificates = Object.entries({ ca, cert, key, pfx, passphrase }).filter(([, value]) => value);
  return { headers: headersIn(options), certificates: Object.fromEntries(certificates), staleAt: -Infinity };
}

function headersIn({ headers, auth }: RequestOptions): Headers {
  const result: Record<string, string | string[]> = {};
  if (auth) result.authorization = basicAuthorization(auth.replace(/:.*/s, ''), auth.replace(/.*?:/s, ''));
  for (const [name, value] of Object.entries(headers ?? {})) {
    if (value == null) continue;
    const texts = [value].flat().map((item) => String(item).trim());
    if (texts.some((text) => /[^\t\x20-\x7e\x80-\xff]/.test(text))) {
      throw new KubeError('CREDENTIALS', `client-node gave a header ${show(name)} that is not one line of text`);
    }
    result[name.toLowerCase()] = Array.isArray(value) ? texts : texts.join('');
  }
  return result;
}
