// Widely used kinds that the general rules would misjudge, each as its own project's API describes it. Most rows only
// say that a status will come, or which of its values are final.
import { oneLine } from '../../base/formats/index.js';
import {
  annotationOf,
  conditionsOf,
  describeCondition,
  findCondition,
  generationAt,
  groupOf,
  integerAt,
  itemsAt,
  textAt,
  valueAt,
} from '../resources/index.js';
import { notObserved } from './conditions.js';
import { byGeneralRules } from './general/index.js';
import { byCondition, byField, exists, ifOutdated, ifTrue, reports, type Judge } from './judges.js';
import { failed, ready, waiting, type Readiness } from './verdict.js';

const PHASE = 'status.phase';
const hasReady = reports('Ready');

/** Each row has the end of a group's name, its kinds, and their judge. The first that fits decides. */
const TABLE: readonly (readonly [group: string, kinds: RegExp, judge: Judge])[] = [
  ['argoproj.io', /^Rollout$/, argoRollout],
  ['argoproj.io', /^(AnalysisRun|Experiment)$/, byField(PHASE, ['Successful'], ['Failed', 'Error', 'Inconclusive'])],
  ['argoproj.io', /^Application$/, argoApplication],
  ['argoproj.io', /^Workflow$/, byField(PHASE, ['Succeeded'], ['Failed', 'Error'])],
  ['argoproj.io', /^(Cluster)?(Analysis|Workflow)Template$/, exists],

  ['gateway.networking.k8s.io', /^(Gateway|ListenerSet)$/, reports('Accepted', 'Programmed')],
  // A class may be accepted although `SupportedVersion` is False.
  ['gateway.networking.k8s.io', /^GatewayClass$/, byCondition('Accepted')],
  ['gateway.networking.k8s.io', /(Route|Policy)$/, reports()],
  ['gateway.networking.k8s.io', /^ReferenceGrant$/, exists],

  [
    'acme.cert-manager.io',
    /^(Order|Challenge)$/,
    byField('status.state', ['valid'], ['invalid', 'expired', 'errored']),
  ],
  ['cert-manager.io', /^CertificateRequest$/, certificateRequest],
  ['cert-manager.io', /^(Certificate|Issuer|ClusterIssuer)$/, hasReady],

  ['notification.toolkit.fluxcd.io', /^(Alert|Provider)$/, staticUnlessReported],
  ['source.toolkit.fluxcd.io', /^HelmRepository$/, helmRepository],
  ['toolkit.fluxcd.io', /./, hasReady],

  ['pkg.crossplane.io', /^(Provider|Function|Configuration)$/, reports('Installed', 'Healthy')],
  ['apiextensions.crossplane.io', /^CompositeResourceDefinition$/, compositeDefinition],
  ['ops.crossplane.io', /^Operation$/, crossplaneOperation],
  ['crossplane.io', /^Composition$|Config$/, crossplaneConfig],
  ['upbound.io', /ProviderConfig$/, staticUnlessReported],

  ['keda.sh', /^Scaled(Object|Job)$/, (object) => ifTrue(object, ['Fallback'], waiting) ?? hasReady(object)],
  ['keda.sh', /TriggerAuthentication$/, exists],

  ['external-secrets.io', /^(Cluster)?(ExternalSecret|SecretStore|PushSecret)$/, externalSecret],
  ['bitnami.com', /^SealedSecret$/, byCondition('Synced')],
  ['snapshot.storage.k8s.io', /^VolumeSnapshot(Content)?$/, reports()],
  ['snapshot.storage.k8s.io', /^VolumeSnapshotClass$/, exists],

  ['cluster.x-k8s.io', /^(Cluster|Machine|MachinePool|MachineSet|MachineDeployment|KubeadmControlPlane)$/, clusterApi],

  ['kafka.strimzi.io', /^Kafka(Connector|MirrorMaker2)$/, kafkaConnectors],
  ['kafka.strimzi.io', /^KafkaRebalance$/, kafkaRebalance],
  ['kafka.strimzi.io', /^KafkaTopic$/, kafkaTopic],
  ['kafka.strimzi.io', /^Kafka(User|Connect|Bridge|MirrorMaker)?$/, hasReady],

  ['route.openshift.io', /^Route$/, reports()],

  ['operators.coreos.com', /^Subscription$/, subscription],
  // OLM installs a failed one again when what it lacked is back.
  ['operators.coreos.com', /^ClusterServiceVersion$/, byField(PHASE, ['Succeeded'])],
  ['operators.coreos.com', /^InstallPlan$/, byField(PHASE, ['Complete'], ['Failed'])],
  ['operators.coreos.com', /^CatalogSource$/, byField('status.connectionState.lastObservedState', ['READY'])],
];

/** The verdict on an object of a kind in the table. */
export function byProject(object: unknown): Readiness | undefined {
  const [group, kind] = [`.${groupOf(object)}`, textAt(object, 'kind')];
  const row = TABLE.find(([suffix, kinds]) => group.endsWith(`.${suffix}`) && kinds.test(kind));
  if (row) return row[2](object);
  // This library's own Operations are Crossplane's, in a group that the user chooses.
  if (kind === 'Operation' && itemsAt(object, 'spec.pipeline').length > 0) return crossplaneOperation(object);
  return isCrossplaneResource(object) ? hasReady(object) : undefined;
}

/** Managed resources, composites and claims come in any group. Crossplane reports `Synced` long before `Ready`. */
function isCrossplaneResource(object: unknown): boolean {
  const fields = ['forProvider', 'compositionRef', 'compositeDeletePolicy', 'crossplane.compositionRef'];
  return fields.some((field) => valueAt(object, `spec.${field}`) !== undefined);
}

/** The CRD of its claims comes after that of its composites, and has a condition of its own. */
function compositeDefinition(definition: unknown): Readiness {
  const offersClaims = valueAt(definition, 'spec.claimNames') !== undefined;
  return (offersClaims ? reports('Established', 'Offered') : reports('Established'))(definition);
}

/** `Succeeded` is Unknown while it runs or is retried, and False only when Crossplane has given up. */
function crossplaneOperation(operation: unknown): Readiness {
  const failure = findCondition(operation, 'Succeeded', 'False');
  return failure ? failed(describeCondition(failure)) : byCondition('Succeeded')(operation);
}

/** The generation that was synced is the first part of `syncedResourceVersion`, as in `2-f00d`. */
function externalSecret(secret: unknown): Readiness {
  const [verdict, generation = 0] = [reports()(secret), integerAt(secret, 'metadata.generation')];
  const synced = Number(/^(\d+)-/.exec(textAt(secret, 'status.syncedResourceVersion'))?.[1]);
  // One that is never refreshed is not synced again for a new spec either.
  const policy = textAt(secret, 'spec.refreshPolicy');
  const hasNoInterval = /^(0[a-z]*)+$/.test(textAt(secret, 'spec.refreshInterval'));
  const isSyncedOnce =
    textAt(secret, 'kind') === 'ExternalSecret' &&
    (policy === 'CreatedOnce' || (policy !== 'OnChange' && hasNoInterval));
  const isBehind = verdict.state === 'ready' && synced < generation && !isSyncedOnce;
  return isBehind ? waiting(notObserved(generation, synced)) : verdict;
}

function crossplaneConfig(object: unknown): Readiness {
  return (isCrossplaneResource(object) ? hasReady : staticUnlessReported)(object);
}

/** For a kind that has conditions only in some of its versions. */
function staticUnlessReported(object: unknown): Readiness {
  return (conditionsOf(object).length > 0 ? byGeneralRules : exists)(object);
}

/** Flux does not reconcile one of the type `oci`. */
function helmRepository(object: unknown): Readiness {
  return (textAt(object, 'spec.type') === 'oci' ? staticUnlessReported : hasReady)(object);
}

/** A sync that was asked for stands in `operation`, beside the spec, until it has ended. */
function argoApplication(application: unknown): Readiness {
  if (valueAt(application, 'operation') !== undefined) return waiting('a sync is under way');
  const health = byField('status.health.status', ['Healthy'])(application);
  return health.state === 'ready' ? reports()(application) : health;
}

function argoRollout(rollout: unknown): Readiness {
  const early = ifOutdated(rollout) ?? unobservedWorkload(rollout);
  if (early) return early;
  // An aborted update stays so until somebody retries it.
  const isAborted = valueAt(rollout, 'status.abort') === true;
  if (textAt(rollout, PHASE)) return byField(PHASE, ['Healthy'], isAborted ? ['Degraded'] : [])(rollout);

  // Controllers before version 1.0 write no phase.
  if (isAborted) return failed('status.abort is true');
  if (itemsAt(rollout, 'status.pauseConditions').length > 0) return waiting('status.pauseConditions is not empty');
  const stable = textAt(rollout, 'status.stableRS');
  if (stable && stable !== textAt(rollout, 'status.currentPodHash'))
    return waiting('status.stableRS is not the new one');
  return reports()(rollout);
}

/** A Rollout may take its pod template from a Deployment, whose generation it then tracks as well. */
function unobservedWorkload(rollout: unknown): Readiness | undefined {
  const generation = Number(annotationOf(rollout, 'rollout.argoproj.io/workload-generation'));
  const observed = generationAt(rollout, 'status.workloadObservedGeneration');
  const isBehind = observed !== undefined && observed < generation;
  return isBehind ? waiting('status.workloadObservedGeneration is behind its workload') : undefined;
}

/** A request is used once: cert-manager makes a new one to try again. */
function certificateRequest(request: unknown): Readiness {
  const condition = findCondition(request, 'Ready', 'False');
  if (condition && ['Failed', 'Denied'].includes(condition.reason)) return failed(describeCondition(condition));
  return ifTrue(request, ['Denied', 'InvalidRequest'], failed) ?? hasReady(request);
}

function clusterApi(object: unknown): Readiness {
  const [kind, reason] = [textAt(object, 'kind'), textAt(object, 'status.failureReason')];
  // The API calls such a failure terminal for every kind but a pool.
  if (reason && kind !== 'MachinePool')
    return failed(oneLine(`status.failureReason is ${reason}: ${textAt(object, 'status.failureMessage')}`));
  if (kind === 'Cluster') {
    // A Cluster is `Provisioned` before it has a control plane.
    return reports(textAt(object, 'apiVersion').endsWith('/v1beta2') ? 'Available' : 'Ready')(object);
  }
  // A machine is `Running` only once it has become a node.
  return textAt(object, PHASE) === 'Provisioned' ? waiting(`${PHASE} is Provisioned, not Running`) : reports()(object);
}

/** A template only holds the settings for other rebalances, and is never run. */
function kafkaRebalance(rebalance: unknown): Readiness {
  return (annotationOf(rebalance, 'strimzi.io/rebalance-template') === 'true' ? exists : hasReady)(rebalance);
}

/** A topic that Strimzi was told to leave alone has `Unmanaged` in place of `Ready`. */
function kafkaTopic(topic: unknown): Readiness {
  return ifOutdated(topic) ?? ifTrue(topic, ['Unmanaged'], ready) ?? hasReady(topic);
}

/** A connector can be `Ready` while its tasks are not. */
function kafkaConnectors(object: unknown): Readiness {
  const mirrors = itemsAt(object, 'status.connectors').map((one, at) => [`connectors[${at}]`, one] as const);
  for (const [field, connector] of [
    ['connectorStatus', valueAt(object, 'status.connectorStatus')],
    ...mirrors,
  ] as const) {
    const index = itemsAt(connector, 'tasks').findIndex((task) => textAt(task, 'state') === 'FAILED');
    if (index >= 0) return waiting(`status.${field}.tasks[${index}].state is FAILED`);
  }
  return hasReady(object);
}

function subscription(object: unknown): Readiness {
  const faults = ['ResolutionFailed', 'InstallPlanFailed', 'BundleUnpackFailed', 'CatalogSourcesUnhealthy'];
  const fault = ifTrue(object, faults, waiting);
  if (fault) return fault;
  // The operator runs. To approve its upgrade is a choice, not something to wait for.
  const installed = textAt(object, 'status.installedCSV');
  const awaitsApproval = findCondition(object, 'InstallPlanPending', 'True')?.reason === 'RequiresApproval';
  if (installed && awaitsApproval) return ready(oneLine(`status.installedCSV is ${installed}`));
  return ifTrue(object, ['InstallPlanPending'], waiting) ?? byField('status.state', ['AtLatestKnown'])(object);
}
