// The fields that an update cannot change, for the kinds that operators usually own.
import { equalJson, type JsonObject } from '../../base/formats/index.js';
import { resourceName, valueAt } from '../../objects/resources/index.js';
import type { Kind } from './kinds.js';
import type { FieldProblem } from './status.js';
import type { Stored } from './storage.js';

type Rule = (before: Stored, after: Stored) => FieldProblem[];

/** What a real server fills in, so that to state it later is no change. */
const DEFAULTS: JsonObject = {
  'spec.completionMode': 'NonIndexed',
  'spec.completions': 1,
  'spec.podManagementPolicy': 'OrderedReady',
  'spec.volumeMode': 'Filesystem',
  reclaimPolicy: 'Delete',
  volumeBindingMode: 'Immediate',
};

const at = (object: Stored, path: string): unknown => valueAt(object, path) ?? DEFAULTS[path];

/** A value without the fields of these names, and without what is empty, which Go does not tell from what is absent. */
function essence(value: unknown, without: readonly string[]): unknown {
  if (typeof value !== 'object' || value === null) return value || undefined;
  const entries = Object.entries(value)
    .map(([key, inner]) => [key, without.includes(key) ? undefined : essence(inner, without)] as const)
    .filter(([, inner]) => inner !== undefined);
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

function differs(before: Stored, after: Stored, path: string, without: readonly string[] = []): boolean {
  return !equalJson(essence(at(before, path), without), essence(at(after, path), without));
}

const invalidIf = (isBroken: boolean, field: string, problem = 'field is immutable'): FieldProblem[] =>
  isBroken ? [{ type: 'Invalid', field, problem }] : [];
const forbiddenIf = (isBroken: boolean, field: string, problem: string): FieldProblem[] =>
  isBroken ? [{ type: 'Forbidden', field, problem }] : [];
const inSpec = (...fields: string[]): string[] => fields.map((field) => `spec.${field}`);

const fixed =
  (...paths: string[]): Rule =>
  (before, after) =>
    paths.flatMap((path) => invalidIf(differs(before, after, path), path));

const data: Rule = (before, after) =>
  ['immutable', 'data', 'binaryData'].flatMap((field) => {
    const isBroken = before.immutable === true && !equalJson(before[field], after[field]);
    return forbiddenIf(isBroken, field, 'field is immutable when `immutable` is set');
  });

const binding: Rule = (before, after) =>
  invalidIf(differs(before, after, 'roleRef', ['apiGroup']), 'roleRef', 'cannot change roleRef');

const job: Rule = (before, after) => {
  // Where the pods are to run can change until the Job first starts.
  const isHeld = at(before, 'spec.suspend') === true && !at(before, 'status.startTime');
  const placement = isHeld ? ['metadata', 'nodeSelector', 'nodeAffinity', 'tolerations', 'schedulingGates'] : [];
  const counts = at(before, 'spec.completionMode') === 'Indexed' ? [] : ['completions'];
  const others = ['selector', 'completionMode', 'podFailurePolicy', 'backoffLimitPerIndex', 'successPolicy'];
  return [
    ...fixed(...inSpec(...counts, ...others, 'managedBy'))(before, after),
    ...invalidIf(differs(before, after, 'spec.template', placement), 'spec.template'),
  ];
};

/** Nothing here binds a claim, so any may grow as a bound one can. */
const claim: Rule = (before, after) => {
  const setOnce = inSpec('storageClassName', 'volumeName').filter((path) => at(before, path));
  const paths = [...setOnce, ...inSpec('accessModes', 'volumeMode', 'selector', 'dataSource', 'dataSourceRef')];
  const [was, is] = [before, after].map((object) => bytesIn(at(object, 'spec.resources.requests.storage')));
  const isBroken = paths.some((path) => differs(before, after, path)) || Number(is) < Number(was);
  return forbiddenIf(isBroken, 'spec', 'spec is immutable after creation except resources.requests for bound claims');
};

/** There is no `binding` subresource here, so an update may stand in for the scheduler. */
const pod: Rule = (before, after) => {
  const free = ['image', 'activeDeadlineSeconds', 'tolerations', 'terminationGracePeriodSeconds', 'schedulingGates'];
  if (!at(before, 'spec.nodeName')) free.push('nodeName');
  if (at(before, 'spec.schedulingGates')) free.push('nodeSelector', 'nodeAffinity');
  const problem = 'pod updates may not change fields other than `spec.containers[*].image` and a few more';
  return forbiddenIf(differs(before, after, 'spec', free), 'spec', problem);
};

/** No address is allocated here, but a real Service has one by now. An update that leaves it out keeps it. */
const service: Rule = (before, after) => {
  const hasAddress = [before, after].every((object) => at(object, 'spec.type') !== 'ExternalName');
  const isBroken = hasAddress && Boolean(at(after, 'spec.clusterIP')) && differs(before, after, 'spec.clusterIP');
  return invalidIf(isBroken, 'spec.clusterIPs[0]', 'may not change once set');
};

const statefulSet: Rule = (before, after) => {
  const paths = inSpec('selector', 'serviceName', 'podManagementPolicy', 'volumeClaimTemplates');
  const isBroken = paths.some((path) => differs(before, after, path, ['apiVersion', 'kind', 'status']));
  const problem =
    "updates to statefulset spec for fields other than 'replicas', 'template' and a few more are forbidden";
  return forbiddenIf(isBroken, 'spec', problem);
};

const storageClass: Rule = (before, after) => [
  ...['parameters', 'provisioner', 'reclaimPolicy'].flatMap((field) =>
    forbiddenIf(differs(before, after, field), field, `updates to ${field} are forbidden.`),
  ),
  ...fixed('volumeBindingMode')(before, after),
];

const RULES: Readonly<Record<string, readonly Rule[]>> = {
  'clusterrolebindings.rbac.authorization.k8s.io': [binding],
  configmaps: [data],
  'daemonsets.apps': [fixed('spec.selector')],
  'deployments.apps': [fixed('spec.selector')],
  'endpointslices.discovery.k8s.io': [fixed('addressType')],
  'jobs.batch': [job],
  persistentvolumeclaims: [claim],
  pods: [pod],
  'replicasets.apps': [fixed('spec.selector')],
  'rolebindings.rbac.authorization.k8s.io': [binding],
  secrets: [fixed('type'), data],
  services: [service],
  'statefulsets.apps': [statefulSet],
  'storageclasses.storage.k8s.io': [storageClass],
};

/** What an update from `before` to `after` changes that it may not. */
export function immutableChanges(kind: Kind, before: Stored, after: Stored): FieldProblem[] {
  return RULES[resourceName(kind)]?.flatMap((rule) => rule(before, after)) ?? [];
}

/** Reads a quantity such as `10Gi` or `500M`. NaN for anything else. */
function bytesIn(quantity: unknown): number {
  const [, amount, prefix = '', binary] = /^([\d.]+)([kKMGTPE]?)(i?)$/.exec(String(quantity)) ?? [];
  return Number(amount) * (binary ? 1024 : 1000) ** (prefix ? 'KMGTPE'.indexOf(prefix.toUpperCase()) + 1 : 0);
}
