import { execFile } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { join } from 'node:path';
import { promisify } from 'node:util';

/** The paths of a certificate and of its key, both in PEM. */
export interface CertificateFiles {
  readonly cert: string;
  readonly key: string;
}

const openssl = (...args: string[]) => promisify(execFile)('openssl', args);
const files = (dir: string, name: string) => ({ cert: join(dir, `${name}.crt`), key: join(dir, `${name}.key`) });
/** An RSA key would take many times as long to make. */
const ELLIPTIC = ['-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:prime256v1'];
const newKey = (key: string, subject: string) => [...ELLIPTIC, '-nodes', '-keyout', key, '-subj', subject];

/** Makes the authority that signs client certificates, and returns the path of its certificate. */
export async function createClientCa(dir: string): Promise<string> {
  const { cert, key } = files(dir, 'client-ca');
  await openssl('req', '-x509', ...newKey(key, '/CN=client-ca'), '-out', cert);
  return cert;
}

/** Makes a self-signed certificate for a server on loopback. */
export async function createServerCertificate(dir: string): Promise<CertificateFiles> {
  const { cert, key } = files(dir, 'server');
  await openssl('req', '-x509', ...newKey(key, '/CN=server'), '-addext', 'subjectAltName=IP:127.0.0.1', '-out', cert);
  return { cert, key };
}

/** Signs a certificate for a user in the given groups. */
export async function signClientCertificate(dir: string, user: string, groups: string[]): Promise<CertificateFiles> {
  const serial = String(randomInt(2 ** 47));
  const ca = files(dir, 'client-ca');
  const { cert, key } = files(dir, `client-${serial}`);
  const request = `${cert}.csr`;
  const subject = `/CN=${user}${groups.map((group) => `/O=${group}`).join('')}`;
  await openssl('req', '-new', ...newKey(key, subject), '-out', request);
  await openssl('x509', '-req', '-in', request, '-CA', ca.cert, '-CAkey', ca.key, '-set_serial', serial, '-out', cert);
  return { cert, key };
}
