import { KubeError, messageOf } from '../../../base/errors/index.js';

const CHECK_CA = "Check that the cluster's certificate-authority is the one that signed it";
const CHECK_CLOCK = "Renew it, or check this machine's clock";

/** The words for OpenSSL's verdicts on a certificate. Any other verdict means that it is not trusted. */
const VERDICTS: Readonly<Record<string, string>> = {
  CERT_HAS_EXPIRED: `has expired, or its authority's has. ${CHECK_CLOCK}`,
  CERT_NOT_YET_VALID: `is not valid yet. ${CHECK_CLOCK}`,
};

/** The error for a `peer` that presented a certificate which could not be verified. */
export function untrusted(peer: string, error: unknown): KubeError {
  const { code = '', reason = '' } = error as { code?: string; reason?: string };
  const problem =
    code === 'ERR_TLS_CERT_ALTNAME_INVALID'
      ? `is for another name (${reason.trim()}). Use one of its names as the address, or as tls-server-name`
      : (VERDICTS[code] ?? `is not trusted (${messageOf(error)}). ${CHECK_CA}`);
  return new KubeError('TLS', `the certificate of ${peer} ${problem}`);
}

/**
 * The error for a TLS alert by which the other side refuses our certificate, or `undefined` for any other failure.
 * Under TLS 1.3 such an alert comes after the handshake, as the first thing to be read.
 */
export function refusedCertificate(error: unknown): KubeError | undefined {
  const { code } = Object(error) as { code?: unknown };
  const alert = /^ERR_SSL_.*ALERT_(.*CERTIFICATE.*|UNKNOWN_CA|ACCESS_DENIED|HANDSHAKE_FAILURE)$/.exec(
    String(code),
  )?.[1];
  if (alert === undefined) return undefined;
  // TLS 1.2 has no alert of its own for a missing certificate.
  const problem =
    alert === 'HANDSHAKE_FAILURE'
      ? 'refused the handshake: it demands a client certificate, or shares no cipher with Node'
      : `demands a client certificate that it trusts (${alert.toLowerCase().replaceAll('_', ' ')})`;
  return new KubeError('TLS', `the server ${problem}. Check the user's client-certificate`);
}

/** The error for a failure to reach `peer`. No cause is kept, as a proxy library's errors hold the proxy's password. */
export function unreachable(peer: string, error: unknown): KubeError {
  const { code, reason, errors } = error as { code?: string; reason?: string; errors?: unknown[] };
  const problem =
    code === 'ERR_SSL_WRONG_VERSION_NUMBER' || code === 'ERR_SSL_PACKET_LENGTH_TOO_LONG'
      ? 'it does not speak TLS. Should its address start with http://?'
      : `${reason ?? (errors ?? [error]).map(messageOf).join(', ')}. Check its address, and that it is running`;
  return new KubeError('CONNECTION', `no connection to ${peer}: ${problem}`);
}
