import { KeyObject } from 'node:crypto';
import { isIP } from 'node:net';
import * as x509 from '@peculiar/x509';

const ALGORITHM = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' };
const LONG_AGO = new Date('2001-01-01T00:00:00Z');
const FAR_AHEAD = new Date('2099-01-01T00:00:00Z');

/** The validity of a certificate that has expired. */
export const EXPIRED = { notAfter: new Date('2002-02-02T00:00:00Z') };

/** A name that exists only for the tests' own proxies. It is never resolved. */
export const HIDDEN_HOST = 'api.kube.test';

async function create(subject, issuer, extensions, validity = {}) {
  const keys = await crypto.subtle.generateKey(ALGORITHM, true, ['sign', 'verify']);
  const certificate = await x509.X509CertificateGenerator.create({
    subject,
    issuer: issuer?.subject ?? subject,
    publicKey: keys.publicKey,
    signingKey: (issuer?.keys ?? keys).privateKey,
    signingAlgorithm: ALGORITHM,
    notBefore: LONG_AGO,
    notAfter: FAR_AHEAD,
    extensions,
    ...validity,
  });
  const key = KeyObject.from(keys.privateKey).export({ type: 'sec1', format: 'pem' });
  return { subject, keys, cert: `${certificate.toString('pem')}\n`, key };
}

/** A certificate authority: a root, or an intermediate under `parent`. */
export async function createAuthority(name, parent?) {
  const self = await create(`CN=${name}`, parent, [new x509.BasicConstraintsExtension(true, undefined, true)]);
  const pair = ({ cert, key }) => ({ cert, key });
  return {
    ...self,
    async server(names = ['127.0.0.1', HIDDEN_HOST], validity?) {
      const alternatives = names.map((value) => ({ type: isIP(value) ? 'ip' : 'dns', value }));
      return pair(await create('CN=server', self, [new x509.SubjectAlternativeNameExtension(alternatives)], validity));
    },
    async client(subject, validity?) {
      return pair(await create(subject, self, [new x509.BasicConstraintsExtension(false)], validity));
    },
  };
}
