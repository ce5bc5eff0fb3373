import { isDeepStrictEqual } from 'node:util';
import { hasCode, type KubeError } from '../errors/index.js';
import type { Clock } from '../time/index.js';
import { authProviderSource, configure, loadKubeConfigClass, type KubeConfigLike } from './client-node/index.js';
import type { Profile } from './config/index.js';
import {
  authoritySource,
  CredentialCache,
  execSource,
  keyPairSource,
  outOfDate,
  tokenFileSource,
  type Credential,
  type CredentialSource,
} from './credentials/index.js';
import { createDialer, type Certificates } from './dial/index.js';
import type { Access, Dialer, Endpoint } from './endpoint.js';

/** The three things that rotate, each on its own. */
type Parts<T> = Readonly<Record<'authority' | 'keyPair' | 'login', T>>;

/** An access that remembers what it was made of. */
interface Grant extends Access {
  readonly parts: Parts<Credential>;
  readonly certificates: Certificates;
}

/** The endpoint that a profile describes. */
export class ProfileEndpoint implements Endpoint {
  readonly #profile: Profile;
  readonly #clock: Clock;
  readonly #caches: Parts<CredentialCache>;
  #dialer: { readonly certificates: Certificates; readonly dial: Dialer } | undefined;
  readonly server: URL;
  readonly namespace: string;
  readonly compression: boolean;

  /** Reads the files that the profile names, so that a broken one is reported at once. Runs no plugin. */
  static async open(profile: Profile, clock: Clock, login = loginSource(profile, clock)): Promise<Endpoint> {
    const endpoint = new ProfileEndpoint(profile, clock, login);
    await endpoint.#caches.authority.get();
    await endpoint.#caches.keyPair.get();
    if (profile.login.type === 'tokenFile') await endpoint.#caches.login.get();
    return endpoint;
  }

  private constructor(profile: Profile, clock: Clock, login: CredentialSource) {
    this.#profile = profile;
    this.#clock = clock;
    this.#caches = {
      authority: new CredentialCache(authoritySource(profile, clock), clock),
      keyPair: new CredentialCache(keyPairSource(profile, clock), clock),
      login: new CredentialCache(login, clock),
    };
    this.server = profile.server;
    this.namespace = profile.namespace;
    this.compression = profile.compression;
  }

  async access(signal?: AbortSignal): Promise<Grant> {
    const [authority, keyPair, login] = await Promise.all([
      this.#caches.authority.get(signal),
      this.#caches.keyPair.get(signal),
      this.#caches.login.get(signal),
    ]);
    const certificates = { ...authority.certificates, ...keyPair.certificates, ...login.certificates };
    if (!this.#dialer || !isDeepStrictEqual(certificates, this.#dialer.certificates)) {
      this.#dialer = { certificates, dial: createDialer(this.#profile, certificates) };
    }
    const headers = { ...login.headers, ...this.#profile.impersonation };
    return { headers, dial: this.#dialer.dial, certificates, parts: { authority, keyPair, login } };
  }

  async refresh(rejected: Grant, signal: AbortSignal, failure: KubeError): Promise<Access | undefined> {
    const { authority, keyPair, login } = rejected.parts;
    const inHandshake = hasCode(failure, 'TLS');
    this.#caches.authority.invalidate(authority);
    this.#caches.keyPair.invalidate(keyPair);
    // A new token cannot mend a handshake, and fetching one may open a browser.
    if (!inHandshake || login.certificates?.cert) this.#caches.login.invalidate(login);

    const fresh = await this.access(signal);
    if (fresh.dial !== rejected.dial) return fresh;
    if (inHandshake) return undefined;
    if (!isDeepStrictEqual(fresh.headers, rejected.headers)) return fresh;
    // To an expired certificate, kube-apiserver says no more than "Unauthorized".
    const expired = outOfDate(fresh.certificates, this.#clock.date());
    if (expired) throw expired;
    return undefined;
  }

  async toKubeConfig<T extends KubeConfigLike>(type?: new () => T): Promise<T> {
    const kubeConfig = new (type ?? (await loadKubeConfigClass()))();
    await configure(kubeConfig, this.#profile, () => this.access());
    return kubeConfig as T;
  }
}

function loginSource(profile: Profile, clock: Clock): CredentialSource {
  const { login } = profile;
  switch (login.type) {
    case 'fixed':
      return () => Promise.resolve({ headers: login.headers });
    case 'tokenFile':
      return tokenFileSource(login.file, login.fallback, clock);
    case 'exec':
      return execSource(login.plugin, profile, clock);
    case 'authProvider':
      return authProviderSource(login.name, login.config, profile.server);
  }
}
