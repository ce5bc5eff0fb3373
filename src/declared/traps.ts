// Where server-side apply, given an object just as people write it, does not do what they mean.
import { ApiError } from '../base/errors/index.js';
import { isObject, oneLine, type JsonObject } from '../base/formats/index.js';
import { withStringDataEncoded } from '../client/cluster/index.js';
import { groupKind, keyOf, textAt, valueAt, type AnyObject } from '../objects/resources/index.js';

/** Changes one part of an object. If it returns `undefined`, the part is left out. */
type Edit = (part: unknown) => unknown;

/** An edit of what is at a path, which copies what leads there. `*` is every item of a list. */
function at(path: string, edit: Edit): Edit {
  return path.split('.').reduceRight<Edit>(
    (inner, step) => (parent) => {
      if (step === '*') return Array.isArray(parent) ? parent.map(inner) : parent;
      return isObject(parent) && step in parent ? { ...parent, [step]: inner(parent[step]) } : parent;
    },
    edit,
  );
}

/** A placeholder for what the server or a controller fills in. Applied, it would empty the field again each time. */
const placeholder = (path: string, ...blanks: unknown[]): Edit =>
  at(path, (value) => (value === null || blanks.includes(value) || isEmptyList(value) ? undefined : value));
const isEmptyList = (value: unknown): boolean => Array.isArray(value) && value.length === 0;
/** Old projects write a line break, `Cg==`, where the field was required. */
const caBundle = (parent: string): Edit => placeholder(`${parent}.caBundle`, '', 'Cg==');

/** The server copies `serviceAccountName` to its old name and back, so it would return when it is no longer declared. */
const withBothAccountFields: Edit = (spec) =>
  isObject(spec) && spec.serviceAccountName ? { ...spec, serviceAccount: spec.serviceAccountName } : spec;

/** An apply refuses a variable that is set twice. The last one counts, unless another refers to the first as `$(NAME)`. */
const withoutRepeats: Edit = (env) => {
  if (!Array.isArray(env)) return env;
  const variables: unknown[] = env;
  const names = variables.map((variable) => valueAt(variable, 'name'));
  const isReferredTo = (name: unknown): boolean => JSON.stringify(env).includes(`$(${String(name)})`);
  return variables.filter((_, index) => names.lastIndexOf(names[index]) === index || isReferredTo(names[index]));
};

const podSpec = (path: string): Edit[] => [
  at(path, withBothAccountFields),
  at(`${path}.containers.*.env`, withoutRepeats),
  at(`${path}.initContainers.*.env`, withoutRepeats),
];
const WORKLOAD = [...podSpec('spec.template.spec'), placeholder('spec.replicas')];

const EDITS = new Map<string, readonly Edit[]>([
  ['Secret', [(secret) => withStringDataEncoded(secret as object)]],
  ['Service', [placeholder('spec.clusterIP', ''), placeholder('spec.ports.*.nodePort', 0)]],
  ['ServiceAccount', [placeholder('secrets'), placeholder('imagePullSecrets')]],
  ['PersistentVolumeClaim', [placeholder('spec.volumeName', '')]],
  ['Pod', podSpec('spec')],
  ['Deployment.apps', WORKLOAD],
  ['StatefulSet.apps', WORKLOAD],
  ['DaemonSet.apps', WORKLOAD],
  ['ReplicaSet.apps', WORKLOAD],
  ['Job.batch', WORKLOAD],
  ['CronJob.batch', podSpec('spec.jobTemplate.spec.template.spec')],
  // A controller writes the rules of an aggregated role.
  [
    'ClusterRole.rbac.authorization.k8s.io',
    [(role) => (valueAt(role, 'aggregationRule') ? { ...(role as object), rules: undefined } : role)],
  ],
  ['CustomResourceDefinition.apiextensions.k8s.io', [caBundle('spec.conversion.webhook.clientConfig')]],
  ['APIService.apiregistration.k8s.io', [caBundle('spec')]],
  ['MutatingWebhookConfiguration.admissionregistration.k8s.io', [caBundle('webhooks.*.clientConfig')]],
  ['ValidatingWebhookConfiguration.admissionregistration.k8s.io', [caBundle('webhooks.*.clientConfig')]],
]);

/** The object in the form in which an apply does what it says. */
export function withoutTraps(object: AnyObject): AnyObject {
  return (EDITS.get(groupKind(object)) ?? []).reduce<unknown>((edited, edit) => edit(edited), object) as AnyObject;
}

/** What an autoscaler scales, as `Kind/namespace/name`. KEDA's may leave the kind out. */
export function scaleTargetOf({ spec, metadata: { namespace } }: AnyObject): string | undefined {
  const name = textAt(spec, 'scaleTargetRef.name');
  return name ? `${textAt(spec, 'scaleTargetRef.kind') || 'Deployment'}/${keyOf({ name, namespace })}` : undefined;
}

/** When `replicas` is dropped in favour of an autoscaler, the server would scale down to one until that has acted. */
export function withLiveReplicas(object: AnyObject, live: AnyObject): AnyObject {
  const replicas = valueAt(object, 'spec.replicas') ?? valueAt(live, 'spec.replicas');
  return isObject(object.spec) ? { ...object, spec: { ...object.spec, replicas } } : object;
}

/** A part of a live object that has to be replaced by the declared one, because an apply would merge the two. */
export interface Clash {
  /** A JSON pointer. */
  readonly path: string;
  readonly value: unknown;
  /** Whether what is in the way is the server's default, rather than somebody's edit. */
  readonly isDefault: boolean;
}

const HANDLERS = ['exec', 'httpGet', 'tcpSocket', 'grpc', 'sleep'];

/** Finds the parts that take only one of several fields, where the live object has another one than the declared. */
export function clashesBetween(declared: unknown, live: unknown, path = '', field = ''): Clash[] {
  if (Array.isArray(declared) && Array.isArray(live)) {
    return live.flatMap((item, index) => {
      const namesakes = declared.filter((one) => valueAt(one, 'name') === valueAt(item, 'name'));
      return namesakes.length === 1 ? clashesBetween(namesakes[0], item, `${path}/${index}`, field) : [];
    });
  }
  if (!isObject(declared) || !isObject(live)) return [];
  const stray = strayIn(field, declared, live);
  if (stray) return [{ path, value: declared, isDefault: stray === 'rollingUpdate' }];
  return Object.keys(declared).flatMap((key) =>
    clashesBetween(declared[key], live[key], `${path}/${key.replaceAll('~', '~0').replaceAll('/', '~1')}`, key),
  );
}

function strayIn(field: string, declared: JsonObject, live: JsonObject): string | undefined {
  const undeclared = (names: readonly string[]): string | undefined =>
    names.find((name) => name in live && (declared[name] ?? undefined) === undefined);
  if (/^(strategy|updateStrategy)$/.test(field)) {
    return (declared.type ?? 'RollingUpdate') === 'RollingUpdate' ? undefined : undeclared(['rollingUpdate']);
  }
  if (/^(\w+Probe|postStart|preStop)$/.test(field)) return undeclared(HANDLERS);
  if (field === 'env') return undeclared(['value', 'valueFrom']);
  if (field === 'volumes') return Object.keys(declared).length > 1 ? undeclared(Object.keys(live)) : undefined;
  // A port is keyed by its number, so one whose number was edited would be there twice under one name.
  if (field !== 'ports' || (declared.name ?? declared.port) === undefined) return undefined;
  const key = { protocol: 'TCP', ...declared } as JsonObject;
  return ['port', 'containerPort', 'protocol'].find((name) => key[name] !== live[name]);
}

const IMMUTABLE = /immutable|cannot change|may not (be )?change|updates? to .* forbidden|may not be updated/i;

/** What the server refused to change, as `field: why`. It is empty for any other error. */
export function immutableChanges(error: unknown, live: AnyObject): string[] {
  if (!(error instanceof ApiError) || error.code !== 'INVALID') return [];
  return error.causes.flatMap(({ field = '', reason, message }) => {
    // What the server says of a Secret is withheld.
    if (message === undefined) {
      const isFixed = field === 'type' || (live.immutable === true && reason === 'FieldValueForbidden');
      return isFixed ? [`${field}: field is immutable`] : [];
    }
    const why = message.replace(/^(Invalid value: .*: |Forbidden: )/s, '').replace(/\n.*/s, '');
    return IMMUTABLE.test(why) ? [oneLine(`${field}: ${why}`)] : [];
  });
}
