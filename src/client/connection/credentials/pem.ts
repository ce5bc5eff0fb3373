import { createPrivateKey, X509Certificate, type KeyObject } from 'node:crypto';
import { createSecureContext } from 'node:tls';
import { KubeError, messageOf, type ErrorCode } from '../../../base/errors/index.js';
import type { PemSource } from '../config/pem-source.js';
import type { Certificates } from './credential.js';

/** The certificates of a bundle. As in Go, whatever else it holds is skipped. */
export async function readAuthorities(source: PemSource): Promise<Certificates> {
  return { ca: (await readCertificates(source, 'INVALID_CONFIG')).join('') };
}

/** A client certificate with its chain, and the key, if they belong together. */
export async function readKeyPair(cert: PemSource, key: PemSource, code: ErrorCode): Promise<Certificates> {
  const chain = await readCertificates(cert, code);
  const privateKey = await readKey(key, code);
  if (!chain[0]?.checkPrivateKey(privateKey)) {
    throw new KubeError(code, `The key in ${key.name} does not belong to the certificate in ${cert.name}`);
  }
  const pair = { cert: chain.join(''), key: privateKey.export({ type: 'pkcs8', format: 'pem' }) };
  try {
    createSecureContext(pair);
  } catch (error) {
    throw new KubeError(code, `OpenSSL refuses the certificate in ${cert.name} (${messageOf(error)}). Get a new one`);
  }
  return pair;
}

/** The error for a client certificate that is not valid at `now`, if it is not. */
export function outOfDate({ cert }: Certificates, now: Date): KubeError | undefined {
  if (typeof cert !== 'string') return undefined;
  const { validFrom, validTo } = new X509Certificate(cert);
  const [from, to] = [new Date(validFrom), new Date(validTo)];
  if (from <= now && now <= to) return undefined;
  const problem = now > to ? `expired on ${to.toISOString()}` : `is not valid before ${from.toISOString()}`;
  return new KubeError('TLS', `the client certificate ${problem}. Renew it, or check this machine's clock`);
}

async function readCertificates(source: PemSource, code: ErrorCode): Promise<X509Certificate[]> {
  const blocks = (await source.read()).match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g) ?? [];
  const certificates = blocks.flatMap((block) => {
    try {
      return [new X509Certificate(block)];
    } catch {
      return [];
    }
  });
  if (certificates.length > 0) return certificates;
  throw new KubeError(code, `There is no certificate in ${source.name}. It must be PEM: -----BEGIN CERTIFICATE-----`);
}

async function readKey(source: PemSource, code: ErrorCode): Promise<KeyObject> {
  const text = await source.read();
  try {
    return createPrivateKey(text);
  } catch {
    throw new KubeError(code, `There is no private key in ${source.name}. It must be PEM, without a passphrase`);
  }
}
