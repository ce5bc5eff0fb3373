import type { RequestOptions } from 'node:https';
import type { KubeConfig } from '@kubernetes/client-node';
import type { RestConfig } from '../config/rest-config.js';
import type { Credential } from '../credentials/credential.js';
import type { KubeConfigLike } from './shape.js';

const NAME = 'kube-informers';

/** What client-node has for setting a `KubeConfig` up. */
type Configurable = Pick<KubeConfig, 'addAuthenticator' | 'loadFromOptions'> & {
  applySecurityAuthentication(request: PendingRequest): Promise<void>;
};

/** A request of client-node's. Version 1 sends it with node-fetch, and version 2 with a dispatcher of undici's. */
interface PendingRequest {
  setHeaderParam(name: string, value: string): void;
  getDispatcher?(): Dispatcher | undefined;
  setDispatcher?(dispatcher: Dispatcher): void;
}

interface Dispatcher {
  dispatch(options: { headers: object; allowH2?: boolean }, handler: unknown): boolean;
}

/**
 * Points an empty `KubeConfig` at a config's server. It holds no credential, but asks `current` for each request, so
 * it follows rotation and is safe to print.
 */
export async function configure(
  empty: KubeConfigLike,
  config: RestConfig,
  current: () => Promise<Credential>,
): Promise<void> {
  const kubeConfig = empty as KubeConfigLike & Configurable;
  const { server, proxy, serverName, insecure, namespace } = config;
  const ca = await config.ca?.read().catch(() => undefined);
  const user = { name: NAME };
  const cluster = {
    name: NAME,
    server: server.href.replace(/\/$/, ''),
    caData: ca && Buffer.from(ca).toString('base64'),
    tlsServerName: serverName,
    // client-node takes `http:` only with this set.
    skipTLSVerify: insecure || server.protocol === 'http:',
  };
  // Hidden, because it can hold a password. With "socks5h" the proxy resolves the server's name, as it does for kubectl.
  Object.defineProperty(cluster, 'proxyUrl', { get: () => proxy?.href.replace(/^socks5:/, 'socks5h:') });

  kubeConfig.addAuthenticator({
    isAuthProvider: ({ name }) => name === NAME,
    async applyAuthentication(_user, options: RequestOptions) {
      const { headers = {}, certificates } = await current();
      Object.assign(options, certificates, { headers: Object.assign(options.headers ?? {}, headers) });
      // NODE_TLS_REJECT_UNAUTHORIZED then has no effect. And without any TLS option, version 2 makes no dispatcher.
      options.rejectUnauthorized ??= true;
    },
  });
  kubeConfig.loadFromOptions({
    clusters: [cluster],
    users: [user],
    contexts: [{ name: NAME, cluster: NAME, user: NAME, namespace }],
    currentContext: NAME,
  });
  // A cached agent would hold on to the first client certificate, and show its key when printed.
  Object.defineProperty(kubeConfig, 'agentCache', { get: () => new Map(), set: () => undefined });
  repeatHeaders(kubeConfig, config);
}

/** client-node joins a header's values with commas, which would make two groups into one with a comma in its name. */
function repeatHeaders(kubeConfig: Configurable, { impersonation }: RestConfig): void {
  const apply = kubeConfig.applySecurityAuthentication.bind(kubeConfig);
  kubeConfig.applySecurityAuthentication = async (request) => {
    await apply(request);
    const dispatcher = request.getDispatcher?.();
    if (dispatcher && Object.keys(impersonation).length > 0) {
      // undici sends each item of an array on a line of its own, but only over HTTP/1.1.
      request.setDispatcher?.({
        dispatch: (options, handler) =>
          dispatcher.dispatch(
            { ...options, headers: { ...options.headers, ...impersonation }, allowH2: false },
            handler,
          ),
      });
      return;
    }
    // node-fetch does so for names that differ in case.
    for (const [name, values] of Object.entries(impersonation)) {
      for (const [index, value] of [values].flat().entries()) request.setHeaderParam(spelling(name, index), value);
    }
  };
}

/** `name`, with the letters in upper case that the bits of `index` pick. */
function spelling(name: string, index: number): string {
  let bit = 0;
  return name.replace(/[a-z]/g, (letter) => (Math.floor(index / 2 ** bit++) % 2 ? letter.toUpperCase() : letter));
}
