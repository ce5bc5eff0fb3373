import { Fields } from './fields.js';
import type { TokenFunction } from './login.js';
import { readRestConfig, readServer, type RestConfig } from './rest-config.js';

/** A server and its credentials, given in code. */
interface DirectConfig {
  readonly server: string;
  readonly token?: string | TokenFunction | undefined;
  readonly ca?: string | Uint8Array | undefined;
}

/** The configuration for a server that no kubeconfig describes. */
export function directRestConfig({ server, token, ca }: DirectConfig): RestConfig {
  const origin = { name: 'options of connect()' };
  const cluster = new Fields({ server }, origin);
  const user = new Fields(typeof token === 'string' ? { token } : {}, origin);
  const config = readRestConfig(cluster, user, undefined);
  // From a kubeconfig these would be dropped without a word, as kubectl drops them.
  if (config.server.protocol === 'http:' && (token ?? ca) !== undefined) {
    throw cluster.invalid('server', 'must start with https:// to go with a token or a ca');
  }
  const { username, password } = readServer(cluster);
  if (token !== undefined && (username || password)) {
    throw cluster.invalid('server', 'must not hold a user or a password, to go with a token');
  }
  const pem = ca === undefined ? undefined : Buffer.from(ca).toString();
  return {
    ...config,
    ca: pem === undefined ? undefined : { name: 'the option "ca"', read: () => Promise.resolve(pem) },
    login: typeof token === 'function' ? { type: 'function', getToken: token } : config.login,
  };
}
