import type { KubeError } from '../errors/index.js';
import type { Headers, KubeConfigLike } from '../connection/index.js';
import type { Dialer } from './dial/dialer.js';

/** What a request needs in order to be let in. */
export interface Access {
  /** Authorization and impersonation, with lower-case names. */
  readonly headers: Readonly<Record<string, string | readonly string[]>>;
  /** Stays the same function until the CA or client certificate changes. A new one retires pooled connections. */
  readonly dial: Dialer;
}

/** One API server and one identity on it: all that the HTTP layer knows of a kubeconfig. */
export interface Endpoint {
  /** The server's address. Its path, if any, goes before every API path. */
  readonly server: URL;
  /** The context's namespace, or `default`. */
  readonly namespace: string;
  /** Whether responses may be compressed. */
  readonly compression: boolean;
  /** The access to use now. Called for every request. */
  access(signal: AbortSignal): Promise<Access>;
  /**
   * Fetches credentials and certificates anew, after a `failure` with the code `UNAUTHORIZED` or `TLS`.
   * Resolves to `undefined` if they are still the ones that were rejected.
   */
  refresh(rejected: Access, signal: AbortSignal, failure: KubeError): Promise<Access | undefined>;
  /** The same server, credentials and dialler, with these headers in place of any impersonation so far. */
  impersonating(headers: Headers): Endpoint;
  /** Ends a credential plugin that is still running. */
  close(): void;
  /** client-node's `KubeConfig` for the same server and identity. */
  toKubeConfig<T extends KubeConfigLike>(type?: new () => T): Promise<T>;
}
