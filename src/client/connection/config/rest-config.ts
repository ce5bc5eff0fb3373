import { unescape } from 'node:querystring';
import { chooseProxy, parseProxy } from './proxy-rules.js';
import type { Fields } from './fields.js';
import { basicAuthorization, readImpersonation, type Headers } from './headers.js';
import { readLogin, type Login } from './login.js';
import { readPemSource, type PemSource } from './pem-source.js';

/** All that a configuration says about one server and one user, checked and with absolute paths. */
export interface RestConfig {
  /** Without credentials, query or trailing slash. */
  readonly server: URL;
  readonly namespace: string;
  readonly compression: boolean;
  readonly proxy: URL | undefined;
  /** The name to expect in the server's certificate, if it is not the server's host. */
  readonly serverName: string | undefined;
  readonly insecure: boolean;
  readonly ca: PemSource | undefined;
  readonly keyPair: { readonly cert: PemSource; readonly key: PemSource } | undefined;
  readonly impersonation: Headers;
  readonly login: Login;
}

/** Reads a cluster entry and a user entry by kubectl's rules. */
export function readRestConfig(cluster: Fields, user: Fields, namespace: string | undefined): RestConfig {
  const address = readServer(cluster);
  const server = new URL(address.origin);
  server.pathname = address.pathname.replace(/\/+/g, '/').replace(/\/$/, '');
  const isSecure = server.protocol === 'https:';

  const insecure = cluster.flag('insecure-skip-tls-verify');
  const ca = isSecure ? readPemSource(cluster, 'certificate-authority') : undefined;
  if (ca && insecure) {
    throw cluster.invalid('insecure-skip-tls-verify', 'cannot be combined with a certificate-authority. Remove one');
  }
  return {
    server,
    namespace: namespace ?? 'default',
    compression: !cluster.flag('disable-compression'),
    proxy: readProxy(cluster) ?? chooseProxy(server, process.env),
    serverName: cluster.text('tls-server-name'),
    insecure,
    ca,
    keyPair: isSecure ? readKeyPair(user) : undefined,
    impersonation: readImpersonation(user),
    login: loginIn(address) ?? (isSecure ? readLogin(user, cluster) : { type: 'fixed', headers: {} }),
  };
}

/** A cluster's address as it is written. To kubectl, one without a scheme is `http:`, whatever else the entry says. */
export function readServer(cluster: Fields): URL {
  const text = cluster.requiredText('server').trim();
  const hasScheme = text.includes('://');
  const url = URL.parse(hasScheme ? text : `http://${text}`);
  if (url && /^https?:$/.test(url.protocol) && (hasScheme || url.pathname === '/')) return url;
  throw cluster.invalid('server', 'must be a URL such as https://example.com:6443');
}

/** Go's HTTP client puts a URL's own user before every other. */
function loginIn({ username, password }: URL): Login | undefined {
  if (!username && !password) return undefined;
  return { type: 'fixed', headers: { authorization: basicAuthorization(unescape(username), unescape(password)) } };
}

function readProxy(cluster: Fields): URL | undefined {
  const text = cluster.text('proxy-url');
  if (text === undefined) return undefined;
  const proxy = parseProxy(text);
  if (!proxy) throw cluster.invalid('proxy-url', 'must be a URL that starts with http://, https:// or socks5://');
  return proxy;
}

function readKeyPair(user: Fields): RestConfig['keyPair'] {
  const cert = readPemSource(user, 'client-certificate');
  if (!cert) return undefined;
  const key = readPemSource(user, 'client-key');
  if (!key) throw user.invalid('client-key', 'is missing. A client certificate needs client-key or client-key-data');
  return { cert, key };
}
