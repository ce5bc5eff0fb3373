import { readFile } from 'node:fs/promises';
import tls from 'node:tls';

/** Where Debian, Red Hat, SUSE and Alpine keep their bundles. */
const SYSTEM_BUNDLES = [
  '/etc/ssl/certs/ca-certificates.crt',
  '/etc/pki/tls/certs/ca-bundle.crt',
  '/etc/ssl/ca-bundle.pem',
  '/etc/ssl/cert.pem',
];

/** The authorities that Node trusts, and those of the operating system, which is where kubectl finds a company's own. */
export async function systemRoots(): Promise<string[]> {
  const { SSL_CERT_FILE, NODE_EXTRA_CA_CERTS } = process.env;
  const read = (file: string | undefined): Promise<string> =>
    file ? readFile(file, 'utf8').catch(() => '') : Promise.resolve('');
  const bundle = (await Promise.all((SSL_CERT_FILE ? [SSL_CERT_FILE] : SYSTEM_BUNDLES).map(read))).find(Boolean);
  // From version 22.15, Node can also read the stores of macOS and Windows.
  const store = (tls as { getCACertificates?: (type: 'system') => string[] }).getCACertificates?.('system') ?? [];
  return [...tls.rootCertificates, ...store, bundle ?? '', await read(NODE_EXTRA_CA_CERTS)].filter(Boolean);
}
