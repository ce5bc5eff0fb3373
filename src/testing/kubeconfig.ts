/** One way into a test server: a kubeconfig's `cluster`, and a user's token. */
interface Entrance {
  readonly cluster: object;
  readonly token: string;
}

/** The way into an embedded server, which has a certificate if it speaks TLS. */
export function embeddedEntrance(server: string, cert?: string | Buffer): Entrance {
  // client-node refuses an `http:` server unless it is told to skip verification.
  const plain = { 'insecure-skip-tls-verify': true };
  const trust = cert ? { 'certificate-authority-data': Buffer.from(cert).toString('base64') } : plain;
  // Without a token, kubectl asks for a user name and a password.
  return { cluster: { server, ...trust }, token: 'unchecked-by-the-test-server' };
}

/** A kubeconfig with a context for each entrance. The first is the current one. */
export function kubeConfigText(entrances: Readonly<Record<string, Entrance>>): string {
  const entries = Object.entries(entrances);
  return JSON.stringify({
    apiVersion: 'v1',
    kind: 'Config',
    'current-context': entries[0]?.[0],
    clusters: entries.map(([name, { cluster }]) => ({ name, cluster })),
    users: entries.map(([name, { token }]) => ({ name, user: { token } })),
    contexts: entries.map(([name]) => ({ name, context: { cluster: name, user: name, namespace: 'default' } })),
  });
}
