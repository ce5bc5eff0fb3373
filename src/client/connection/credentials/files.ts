import { KubeError } from '../../../base/errors/index.js';
import type { Clock } from '../../../base/time/index.js';
import { bearerAuthorization } from '../config/headers.js';
import { readText, showPath } from '../config/read-file.js';
import type { RestConfig } from '../config/rest-config.js';
import type { Credential, CredentialSource } from './credential.js';
import { readAuthorities, readKeyPair } from './pem.js';

/** The kubelet replaces a token at least two minutes before it expires. */
export const REREAD_MS = 60_000;

/** A cluster's certificate authority. */
export function authoritySource({ ca }: RestConfig, clock: Clock): CredentialSource {
  return rereading(clock, async () => (ca ? { certificates: await readAuthorities(ca) } : {}));
}

/** A user's own client certificate. */
export function keyPairSource({ keyPair }: RestConfig, clock: Clock): CredentialSource {
  return rereading(clock, async () =>
    keyPair ? { certificates: await readKeyPair(keyPair.cert, keyPair.key, 'INVALID_CONFIG') } : {},
  );
}

/** The token in `file`. The header `fallback` stands in until the file has been read once. */
export function tokenFileSource(file: string, fallback: string | undefined, clock: Clock): CredentialSource {
  const read = async (): Promise<Credential> => {
    const authorization = bearerAuthorization(await readText(file, 'the token file', 'CREDENTIALS'));
    if (authorization) return { headers: { authorization } };
    throw new KubeError('CREDENTIALS', `The token file ${showPath(file)} must hold one line, the token`);
  };
  return rereading(clock, read, fallback ? { headers: { authorization: fallback } } : undefined);
}

/** Files can be missing or half-written in the middle of a rotation, so a failed read keeps the last good one. */
function rereading(clock: Clock, read: () => Promise<Credential>, fallback?: Credential): CredentialSource {
  return async (_signal, previous = fallback) => {
    const credential = await read().catch((error: unknown) => previous ?? Promise.reject(error));
    return { ...credential, staleAt: clock.date().getTime() + REREAD_MS };
  };
}
