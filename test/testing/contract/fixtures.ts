import { LONG_ESTABLISHED, uniqueName } from '../../support/access.js';
import { until } from '../../support/until.js';
import type { Json, Wire } from '../wire.js';

/** The server under test. */
export interface Subject {
  /** A server that other tests use too. */
  readonly api: Wire;
  /** Starts one that nobody else uses. */
  startOwn(options: {
    streamingLists: boolean;
  }): Promise<{ api: Wire; expireHistory(): Promise<void> } & AsyncDisposable>;
}

export const CRDS = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions';
export const ANY_CONTENT = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };

/** Creates a namespace, and resolves to its name and the paths of its collections. */
export async function freshPaths(api: Wire) {
  const namespace = uniqueName('contract');
  await api.post('/api/v1/namespaces', named(namespace));
  const core = `/api/v1/namespaces/${namespace}`;
  return {
    namespace,
    configMaps: `${core}/configmaps`,
    secrets: `${core}/secrets`,
    pods: `${core}/pods`,
    deployments: `/apis/apps/v1/namespaces/${namespace}/deployments`,
    leases: `/apis/coordination.k8s.io/v1/namespaces/${namespace}/leases`,
  };
}

export const named = (name: string, metadata: object = {}, rest: object = {}): Json => ({
  metadata: { name, ...metadata },
  ...rest,
});

export const pod = (name: string, spec: object = {}): Json =>
  named(name, {}, { spec: { containers: [{ name: 'app', image: 'app:1' }], ...spec } });

export const deployment = (name: string, spec: object = {}): Json => ({
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  metadata: { name },
  spec: {
    selector: { matchLabels: { app: name } },
    template: { metadata: { labels: { app: name } }, spec: pod(name).spec },
    ...spec,
  },
});

/** A CRD of the kind Widget, in a group of its own. */
export function widgetCrd(spec: object = {}): Json {
  const group = `${uniqueName('contract')}.example.com`;
  const versions = [{ name: 'v1', served: true, storage: true, schema: ANY_CONTENT, subresources: { status: {} } }];
  const names = { kind: 'Widget', plural: 'widgets' };
  return named(`widgets.${group}`, {}, { spec: { group, scope: 'Namespaced', names, versions, ...spec } });
}

/** Creates a CRD, and waits until it is served. */
export async function install(api: Wire, crd: Json): Promise<void> {
  const { group, versions } = (await api.post(CRDS, crd)).spec;
  const base = `/apis/${group}/${versions[0].name}`;
  await until(`${group} to be served`, () =>
    Promise.all([base, `${base}/widgets`].map((path) => api.get(path))).catch(() => false),
  );
  await api.patch(`${CRDS}/${crd.metadata.name}/status`, LONG_ESTABLISHED);
}

export type Widgets = Awaited<ReturnType<typeof installWidgets>>;

/** Installs a custom kind, which no controller of a real cluster writes to. */
export async function installWidgets(api: Wire) {
  const crd = widgetCrd();
  await install(api, crd);
  const apiVersion = `${crd.spec.group}/v1`;
  return {
    apiVersion,
    /** The path of the collection in a new namespace. */
    freshPath: async () => `/apis/${apiVersion}/namespaces/${(await freshPaths(api)).namespace}/widgets`,
    named: (...args: Parameters<typeof named>): Json => ({ apiVersion, kind: 'Widget', ...named(...args) }),
  };
}

/** A reference to an owner. */
export const ownerReference = ({ apiVersion, kind, metadata: { name, uid } }: Json) => ({
  apiVersion,
  kind,
  name,
  uid,
});

export const versionOf = (object: Json): number => Number(object.metadata.resourceVersion);
