// The custom kind of the benchmark. contenders/sites.mjs and client-go name it too.
import { createHash } from 'node:crypto';

const GROUP = 'bench.example.com';
const ROUTES = 8;

/** The path of the sites in a namespace, or in all. */
export const sitesPath = (namespace?: string) =>
  `/apis/${GROUP}/v1/${namespace ? `namespaces/${namespace}/` : ''}sites`;

export const SITE_CRD = {
  metadata: { name: `sites.${GROUP}` },
  spec: {
    group: GROUP,
    names: { kind: 'Site', plural: 'sites' },
    scope: 'Namespaced',
    versions: [
      {
        name: 'v1',
        served: true,
        storage: true,
        subresources: { status: {} },
        schema: { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } },
      },
    ],
  },
};

/** A site with no more than an operator needs. */
export const bareSite = (index: number) => ({
  apiVersion: `${GROUP}/v1`,
  kind: 'Site',
  metadata: { name: `site-${index}` },
  spec: { host: `site-${index}.example.com` },
});

/** A site of 3 KB on the server. Sites have one shape and some values in common, as if from one chart. */
export function fullSite(index: number) {
  const { apiVersion, kind, metadata, spec } = bareSite(index);
  const digest = createHash('sha256').update(metadata.name).digest('hex');
  const team = `team-${index % 40}`;
  const routes = Array.from({ length: ROUTES }, (_, route) => ({
    match: {
      pathPrefix: `/api/v${1 + (route % 2)}/${['orders', 'users', 'search', 'assets'][route >> 1]}`,
      methods: ['GET', 'POST'],
    },
    backend: { service: `${metadata.name}-${route}`, port: 8080 + route, weight: 100 },
    timeout: `${5 * (1 + ((index + route) % 6))}s`,
    retries: { attempts: 3, on: ['5xx', 'connect-failure', 'reset'] },
  }));
  return {
    apiVersion,
    kind,
    metadata: {
      ...metadata,
      labels: { 'app.kubernetes.io/name': metadata.name, 'app.kubernetes.io/managed-by': 'Helm', team },
      annotations: { 'example.com/checksum': digest, 'example.com/contact': `${team}@example.com` },
    },
    spec: {
      ...spec,
      image: `registry.example.com/${team}/web:1.${index % 30}.${index % 7}`,
      replicas: 1 + (index % 5),
      resources: { requests: { cpu: `${50 * (1 + (index % 8))}m`, memory: '256Mi' }, limits: { memory: '512Mi' } },
      tls: { secretName: `${metadata.name}-tls`, issuer: 'production', minVersion: '1.2' },
      routes,
    },
  };
}
