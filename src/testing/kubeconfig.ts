/** One way into a test server: a kubeconfig's `cluster`, and a user's token. */
interface Entrance {
  readonly cluster: object;
  readonly token: string;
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
