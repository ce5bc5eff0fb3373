import type { SecureContextOptions } from 'node:tls';
import type { Headers } from '../config/headers.js';

/** Whom to trust, and which certificate to present. */
export type Certificates = Pick<SecureContextOptions, 'ca' | 'cert' | 'key' | 'pfx' | 'passphrase'>;

/** Something that a connection or a request needs, and that may have to be fetched again. */
export interface Credential {
  readonly headers?: Headers;
  readonly certificates?: Certificates;
  /** When to fetch it again, in milliseconds since 1970. Default: only when it is rejected. */
  readonly staleAt?: number | undefined;
}

/** Fetches a credential. `previous` is the last one that it gave. */
export type CredentialSource = (signal: AbortSignal, previous: Credential | undefined) => Promise<Credential>;
