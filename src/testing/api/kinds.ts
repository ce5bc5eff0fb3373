import type { JsonObject } from '../../base/formats/index.js';
import * as resources from '../../objects/resources/index.js';
import type { Resource } from '../../objects/resources/index.js';
import type { Schema } from '../schema/schema.js';

/** The ways in which a real server treats one kind differently from another. */
interface Traits {
  /** What kubectl calls it, besides its kind and plural. */
  readonly shortNames?: readonly string[] | undefined;
  readonly singular?: string | undefined;
  /** The names, such as `all`, under which kubectl gets it along with other kinds. */
  readonly categories?: readonly string[] | undefined;
  /** Whether `status` is written through its subresource alone. */
  readonly hasStatus?: boolean;
  /** Whether `metadata.generation` counts the changes to its spec. */
  readonly hasGeneration?: boolean;
  /** What a field selector may name, besides the name and the namespace. */
  readonly fields?: readonly string[] | undefined;
  /** The `status` of a new object. */
  readonly initialStatus?: JsonObject;
  /** Whether a deletion is answered with the object, rather than with a Status. */
  readonly returnsDeleted?: boolean;
  /** Whether a name may be any segment of a path, rather than a DNS name. */
  readonly hasFreeNames?: boolean;
  /** Whether a deletion leaves its dependents behind, unless it asks otherwise. */
  readonly orphansByDefault?: boolean;
  /** Whether a real server works out its answers, where this one could only store objects. */
  readonly isComputed?: boolean;
  /** Whether it comes from a CRD. */
  readonly isCustom?: boolean;
  /** The schemas of this version of a CRD, and of the version in which its objects are stored. */
  readonly schemas?: { readonly served: Schema; readonly stored: Schema } | undefined;
  /** Where the `scale` subresource finds its fields, if there is one. */
  readonly scale?: ScalePaths | undefined;
  /** What `kubectl get` prints of a custom object, after its name. */
  readonly columns?: readonly PrinterColumn[];
}

/** One of a CRD's `additionalPrinterColumns`. */
export interface PrinterColumn {
  readonly name: string;
  readonly type: string;
  readonly jsonPath: string;
  readonly format?: string;
  readonly description?: string;
  readonly priority?: number;
}

/** As in a CRD, each is a path such as `.spec.replicas`. */
export interface ScalePaths {
  readonly specReplicasPath: string;
  readonly statusReplicasPath: string;
  readonly labelSelectorPath?: string;
}

/** A resource that the server serves. */
export interface Kind extends Resource, Traits {}

const withStatus = { hasStatus: true, initialStatus: {} };
const workload = { ...withStatus, hasGeneration: true };
const scale = {
  specReplicasPath: '.spec.replicas',
  statusReplicasPath: '.status.replicas',
  labelSelectorPath: '.spec.selector',
};
const claim = { hasStatus: true, initialStatus: { phase: 'Pending' }, returnsDeleted: true };
const rbac = { hasFreeNames: true };
const computed = { isComputed: true };
const under = (parent: string, ...fields: string[]): string[] => fields.map((field) => `${parent}.${field}`);

const TRAITS: Readonly<Record<string, Traits>> = {
  apiservices: withStatus,
  bindings: computed,
  certificatesigningrequests: { ...withStatus, shortNames: ['csr'] },
  clusterrolebindings: rbac,
  clusterroles: rbac,
  componentstatuses: { ...computed, shortNames: ['cs'] },
  configmaps: { shortNames: ['cm'] },
  cronjobs: { ...workload, shortNames: ['cj'] },
  customresourcedefinitions: { ...workload, shortNames: ['crd', 'crds'], returnsDeleted: true },
  daemonsets: { ...workload, shortNames: ['ds'] },
  deployments: { ...workload, scale, shortNames: ['deploy'] },
  endpoints: { shortNames: ['ep'] },
  endpointslices: { hasGeneration: true },
  events: {
    shortNames: ['ev'],
    hasFreeNames: true,
    fields: [
      ...under('involvedObject', 'apiVersion', 'fieldPath', 'kind', 'name', 'namespace', 'resourceVersion', 'uid'),
      ...['reason', 'reportingComponent', 'type'],
    ],
  },
  // Another view of the core group's events.
  'events.events.k8s.io': computed,
  flowschemas: workload,
  horizontalpodautoscalers: { ...withStatus, shortNames: ['hpa'] },
  ingresses: { ...workload, shortNames: ['ing'] },
  ipaddresses: { hasFreeNames: true, shortNames: ['ip'] },
  jobs: { ...workload, orphansByDefault: true },
  limitranges: { shortNames: ['limits'] },
  localsubjectaccessreviews: computed,
  namespaces: { ...claim, shortNames: ['ns'], initialStatus: { phase: 'Active' }, fields: ['status.phase'] },
  networkpolicies: { hasGeneration: true, shortNames: ['netpol'] },
  nodes: { hasStatus: true, shortNames: ['no'], fields: ['spec.unschedulable'] },
  persistentvolumeclaims: { ...claim, shortNames: ['pvc'] },
  persistentvolumes: { ...claim, shortNames: ['pv'] },
  poddisruptionbudgets: { ...workload, shortNames: ['pdb'] },
  pods: {
    ...claim,
    hasGeneration: true,
    shortNames: ['po'],
    fields: [
      ...under('spec', 'hostNetwork', 'nodeName', 'restartPolicy', 'schedulerName', 'serviceAccountName'),
      ...under('status', 'nominatedNodeName', 'phase', 'podIP'),
    ],
  },
  priorityclasses: { shortNames: ['pc'] },
  prioritylevelconfigurations: workload,
  replicasets: { ...workload, scale, shortNames: ['rs'], fields: ['status.replicas'] },
  replicationcontrollers: {
    ...workload,
    scale,
    shortNames: ['rc'],
    fields: ['status.replicas'],
    orphansByDefault: true,
  },
  resourceclaims: withStatus,
  resourcequotas: { ...withStatus, shortNames: ['quota'], returnsDeleted: true },
  rolebindings: rbac,
  roles: rbac,
  secrets: { fields: ['type'] },
  selfsubjectaccessreviews: computed,
  selfsubjectreviews: computed,
  selfsubjectrulesreviews: computed,
  serviceaccounts: { shortNames: ['sa'], returnsDeleted: true },
  servicecidrs: withStatus,
  services: { ...withStatus, shortNames: ['svc'], returnsDeleted: true, fields: under('spec', 'clusterIP', 'type') },
  statefulsets: { ...workload, scale, shortNames: ['sts'] },
  storageclasses: { shortNames: ['sc'], returnsDeleted: true },
  subjectaccessreviews: computed,
  tokenreviews: computed,
  validatingadmissionpolicies: workload,
  volumeattachments: withStatus,
  volumeattributesclasses: { shortNames: ['vac'] },
};

const CATEGORIES = {
  all: [
    ...['cronjobs', 'daemonsets', 'deployments', 'horizontalpodautoscalers', 'jobs', 'pods', 'replicasets'],
    ...['replicationcontrollers', 'services', 'statefulsets'],
  ],
  'api-extensions': [
    ...['apiservices', 'customresourcedefinitions', 'mutatingwebhookconfigurations', 'validatingwebhookconfigurations'],
    ...['validatingadmissionpolicies', 'validatingadmissionpolicybindings'],
  ],
};

/** Every resource that the library exports. */
export const BUILT_IN_KINDS: readonly Kind[] = Object.values<unknown>(resources)
  .filter((value): value is Resource => typeof value === 'object')
  .map(builtIn);

/** The server's kind for one of the library's resources. */
export function builtIn(resource: Resource): Kind {
  const [category] = Object.entries(CATEGORIES).find(([, plurals]) => plurals.includes(resource.plural)) ?? [];
  const categories = category ? [category] : undefined;
  return { ...resource, categories, ...TRAITS[resource.plural], ...TRAITS[`${resource.plural}.${resource.group}`] };
}

/** Whether `kind` is that resource, in any version. */
export function isKind(kind: Resource, resource: Resource): boolean {
  return kind.plural === resource.plural && kind.group === resource.group;
}
