// What a reconcile returns is checked against its resource, and against the kinds in `owns`.
import {
  ConfigMaps,
  Deployments,
  Jobs,
  Pods,
  Secrets,
  type KubeObject,
  type Resource,
  type SharedInformerFactory,
} from 'kube-informers';
import { Controller, type Child, type ReconcileResult } from 'kube-informers/controller';

interface Site extends KubeObject {
  kind: 'Site';
  spec: { sizes: (1 | 2)[] };
  status?: { phase: 'Up' | 'Down' };
}

const metadata = { name: 'a' };
const job: Child<typeof Jobs> = { apiVersion: 'batch/v1', kind: 'Job', metadata, spec: { template: {} } };
const secret: Child<typeof Secrets> = { apiVersion: 'v1', kind: 'Secret', metadata };

// @ts-expect-error a field that the kind lacks
export const misspelt: Child<typeof ConfigMaps> = { apiVersion: 'v1', kind: 'ConfigMap', metadata, dta: {} };
// @ts-expect-error no name
export const nameless: Child<typeof ConfigMaps> = { apiVersion: 'v1', kind: 'ConfigMap', metadata: {} };

export function childrenAreCheckedKindByKind(informers: SharedInformerFactory) {
  const owns = [ConfigMaps, { resource: Jobs, labelSelector: 'a' }];
  new Controller(informers, Pods, { owns, reconcile: () => ({ children: [job] }) });
  new Controller(informers, Pods, {
    owns: [ConfigMaps, { resource: Jobs, filter: (one) => one.metadata.name !== '' }],
    reconcile: async (pod) => ({
      children: [[{ apiVersion: 'v1', kind: 'ConfigMap', metadata, data: { a: '' } }], [pod.spec && job]],
    }),
  });
  // @ts-expect-error not in owns
  new Controller(informers, Pods, { owns, reconcile: () => ({ children: [secret] }) });
  // @ts-expect-error the wrong type for this kind's field
  new Controller(informers, Pods, { owns, reconcile: () => ({ children: [{ ...job, spec: { template: 1 } }] }) });
  // @ts-expect-error another kind's fields
  new Controller(informers, Pods, { owns, reconcile: () => ({ children: [{ ...secret, kind: 'Job', spec: {} }] }) });
  // @ts-expect-error neither one stage nor several
  new Controller(informers, Pods, { owns, reconcile: () => ({ children: [job, [job]] }) });
}

export function literalsNeedNoAnnotation(informers: SharedInformerFactory, Sites: Resource<Site>) {
  new Controller(informers, Pods, {
    owns: [ConfigMaps],
    reconcile: (_pod) => ({ children: [{ apiVersion: 'v1', kind: 'ConfigMap', metadata }] }),
  });
  new Controller(informers, Pods, {
    owns: [Sites],
    reconcile: (_pod) => ({ children: [[{ apiVersion: 'a/v1', kind: 'Site', metadata, spec: { sizes: [1] } }]] }),
  });
  new Controller(informers, Sites, { reconcile: (_site) => ({ status: { phase: 'Up' } }) });
}

export function anAsyncReconcileIsChecked(informers: SharedInformerFactory, Sites: Resource<Site>) {
  new Controller(informers, Sites, { reconcile: async (_site) => ({ status: { phase: 'Up' } }) });
  // @ts-expect-error no such phase
  new Controller(informers, Sites, { reconcile: async (_site) => ({ status: { phase: 'Sideways' } }) });
  // @ts-expect-error not in owns
  new Controller(informers, Sites, { owns: [Jobs], reconcile: async (_site) => ({ children: [secret] }) });
  // @ts-expect-error misspelt
  new Controller(informers, Sites, { reconcile: async (_site) => ({ requeueAfter: 1 }) });
}

export function aBareResultFitsAnyController(informers: SharedInformerFactory, result: ReconcileResult) {
  new Controller(informers, Deployments, { owns: [Jobs], reconcile: () => result });
  new Controller(informers, Deployments, { owns: [Jobs], reconcile: async () => result });
}

export function aStatusIsChecked(informers: SharedInformerFactory) {
  new Controller(informers, Deployments, { reconcile: () => ({ status: { replicas: 1 } }) });
  // @ts-expect-error the wrong type
  new Controller(informers, Deployments, { reconcile: () => ({ status: { replicas: '1' } }) });
}

export function whatACallAnswersPasses(informers: SharedInformerFactory) {
  new Controller(informers, Deployments, { reconcile: () => new Response() });
  new Controller(informers, Deployments, { reconcile: async () => ({ status: 200 }) });
  new Controller(informers, Deployments, { reconcile: (_web, { cluster }) => cluster.api(Pods).get('a') });
  new Controller(informers, Deployments, { reconcile: (_web, { cluster }) => cluster.api(Pods).delete('a') });
}
