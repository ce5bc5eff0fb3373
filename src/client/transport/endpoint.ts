import { isDeepStrictEqual } from 'node:util';
import { hasCode, type KubeError } from '../../base/errors/index.js';
import type { Clock } from '../../base/time/index.js';
import {
  authProviderSource,
  configure,
  loadKubeConfigClass,
  type Headers,
  type KubeConfigLike,
  type RestConfig,
  authoritySource,
  CredentialCache,
  execSource,
  keyPairSource,
  outOfDate,
  pluginName,
  tokenFileSource,
  tokenFunctionSource,
  type Credential,
  type CredentialSource,
  type Certificates,
} from '../connection/index.js';
import { createDialer, type Dialer } from './dial/dialer.js';

/** The three things that rotate, each on its own. */
type Parts<T> = Readonly<Record<'authority' | 'keyPair' | 'login', T>>;

/** What a request needs in order to be let in. */
export interface Access {
  /** Authorization and impersonation. */
  readonly headers: Headers;
  /** Stays the same function until the CA or client certificate changes. A new one retires pooled connections. */
  readonly dial: Dialer;
  /** What it was made of. */
  readonly parts: Parts<Credential>;
  readonly certificates: Certificates;
}

/** What an endpoint shares with those that impersonate through it. */
interface Shared {
  readonly caches: Parts<CredentialCache>;
  dialer?: { readonly certificates: Certificates; readonly dial: Dialer };
}

/** One API server and one identity on it: all that the HTTP layer knows of a kubeconfig. */
export class Endpoint {
  readonly #config: RestConfig;
  readonly #clock: Clock;
  readonly #shared: Shared;
  #latest: Access | undefined;
  /** The server's address. Its path, if any, goes before every API path. */
  readonly server: URL;
  readonly namespace: string;
  readonly compression: boolean;

  /** Reads the files that the configuration names, so that a broken one is reported at once. Runs no plugin. */
  static async open(config: RestConfig, clock: Clock, login = loginSource(config, clock)): Promise<Endpoint> {
    const caches = {
      authority: new CredentialCache(authoritySource(config, clock), clock),
      keyPair: new CredentialCache(keyPairSource(config, clock), clock),
      login: new CredentialCache(
        login,
        clock,
        config.login.type === 'exec' ? pluginName(config.login.plugin) : undefined,
      ),
    };
    await caches.authority.get();
    await caches.keyPair.get();
    if (config.login.type === 'tokenFile') await caches.login.get();
    return new Endpoint(config, clock, { caches });
  }

  private constructor(config: RestConfig, clock: Clock, shared: Shared) {
    this.#config = config;
    this.#clock = clock;
    this.#shared = shared;
    this.server = config.server;
    this.namespace = config.namespace;
    this.compression = config.compression;
  }

  /** What `access` would give, if that is at hand. */
  get currentAccess(): Access | undefined {
    const { authority, keyPair, login } = this.#shared.caches;
    const parts = this.#latest?.parts;
    const isCurrent =
      parts?.authority === authority.current && parts?.keyPair === keyPair.current && parts?.login === login.current;
    return isCurrent ? this.#latest : undefined;
  }

  async access(signal?: AbortSignal): Promise<Access> {
    const [authority, keyPair, login] = await Promise.all([
      this.#shared.caches.authority.get(signal),
      this.#shared.caches.keyPair.get(signal),
      this.#shared.caches.login.get(signal),
    ]);
    const certificates = { ...authority.certificates, ...keyPair.certificates, ...login.certificates };
    if (!this.#shared.dialer || !isDeepStrictEqual(certificates, this.#shared.dialer.certificates)) {
      this.#shared.dialer = { certificates, dial: createDialer(this.#config, certificates) };
    }
    const headers = { ...login.headers, ...this.#config.impersonation };
    return (this.#latest = {
      headers,
      dial: this.#shared.dialer.dial,
      certificates,
      parts: { authority, keyPair, login },
    });
  }

  /**
   * Fetches credentials and certificates anew, after a `failure` with the code `UNAUTHORIZED` or `TLS`.
   * Resolves to `undefined` if they are still the ones that were rejected.
   */
  async refresh(rejected: Access, signal: AbortSignal, failure: KubeError): Promise<Access | undefined> {
    const { authority, keyPair, login } = rejected.parts;
    const inHandshake = hasCode(failure, 'TLS');
    this.#shared.caches.authority.invalidate(authority);
    this.#shared.caches.keyPair.invalidate(keyPair);
    // A new token cannot mend a handshake, and fetching one may open a browser.
    if (!inHandshake || login.certificates?.cert) this.#shared.caches.login.invalidate(login);

    const fresh = await this.access(signal);
    if (fresh.dial !== rejected.dial) return fresh;
    if (inHandshake) return undefined;
    if (!isDeepStrictEqual(fresh.headers, rejected.headers)) return fresh;
    // To an expired certificate, kube-apiserver says no more than "Unauthorized".
    const expired = outOfDate(fresh.certificates, this.#clock.date());
    if (expired) throw expired;
    return undefined;
  }

  /** Ends a credential plugin that is still running. */
  close(): void {
    this.#shared.caches.login.close();
  }

  /** The same server, credentials and dialler, with these headers in place of any impersonation so far. */
  impersonating(impersonation: Headers): Endpoint {
    return new Endpoint({ ...this.#config, impersonation }, this.#clock, this.#shared);
  }

  /** client-node's `KubeConfig` for the same server and identity. */
  async toKubeConfig<T extends KubeConfigLike>(type?: new () => T): Promise<T> {
    const kubeConfig = new (type ?? (await loadKubeConfigClass()))();
    await configure(kubeConfig, this.#config, () => this.access());
    return kubeConfig as T;
  }
}

function loginSource(config: RestConfig, clock: Clock): CredentialSource {
  const { login } = config;
  switch (login.type) {
    case 'fixed':
      return () => Promise.resolve({ headers: login.headers });
    case 'tokenFile':
      return tokenFileSource(login.file, login.fallback, clock);
    case 'function':
      return tokenFunctionSource(login.getToken, clock);
    case 'exec':
      return execSource(login.plugin, config);
    case 'authProvider':
      return authProviderSource(login.name, login.config, config.server);
  }
}
