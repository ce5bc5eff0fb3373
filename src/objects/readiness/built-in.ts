// The kinds of Kubernetes itself. kstatus and kubectl decide, but for where a script would take their word the wrong way.
import { messageOf } from '../../base/errors/index.js';
import { isObject, oneLine, outOf } from '../../base/formats/index.js';
import {
  describeCondition,
  findCondition,
  groupKind,
  groupOf,
  integerAt,
  itemsAt,
  statusCount,
  textAt,
  valueAt,
} from '../resources/index.js';
import { byCondition, byField, exists, ifOutdated, ifTrue, type Judge } from './judges.js';
import { kstatusVerdict } from './upstream/resource-status.js';
import { deploymentCounts, rolloutStatus } from './upstream/rollout-status.js';
import { failed, ready, unknown, waiting, type Readiness } from './verdict.js';

const BUILT_IN_GROUP = new RegExp(
  '^(apps|batch|policy|autoscaling|(admissionregistration|apiextensions|apiregistration|certificates|coordination|' +
    'discovery|events|flowcontrol\\.apiserver|networking|node|rbac\\.authorization|resource|scheduling|storage)\\.k8s\\.io)$',
);

const KINDS = new Map<string, Judge>([
  ['Pod', pod],
  ['Deployment.apps', deployment],
  ['StatefulSet.apps', statefulSet],
  ['DaemonSet.apps', daemonSet],
  ['ReplicaSet.apps', byKstatus],
  [
    'ReplicationController',
    (object) => byKstatus({ ...(object as object), apiVersion: 'apps/v1', kind: 'ReplicaSet' }),
  ],
  ['Job.batch', (object) => jobOutcome(object) ?? runningJob(object)],
  ['CronJob.batch', exists],
  ['Service', service],
  ['Ingress.networking.k8s.io', ingress],
  ['ServiceCIDR.networking.k8s.io', byCondition('Ready')],
  ['Namespace', byField('status.phase', ['Active'])],
  ['Node', byCondition('Ready')],
  ['PersistentVolume', byField('status.phase', ['Available', 'Bound'], ['Failed'])],
  ['PersistentVolumeClaim', byField('status.phase', ['Bound'], ['Lost'])],
  ['VolumeAttachment.storage.k8s.io', volumeAttachment],
  ['ResourceClaim.resource.k8s.io', resourceClaim],
  ['ResourceQuota', resourceQuota],
  ['PodDisruptionBudget.policy', disruptionBudget],
  ['HorizontalPodAutoscaler.autoscaling', autoscaler],
  ['CustomResourceDefinition.apiextensions.k8s.io', byKstatus],
  ['APIService.apiregistration.k8s.io', byCondition('Available')],
  ['CertificateSigningRequest.certificates.k8s.io', signingRequest],
  ['PodCertificateRequest.certificates.k8s.io', signingRequest],
  ['FlowSchema.flowcontrol.apiserver.k8s.io', (object) => ifTrue(object, ['Dangling'], waiting) ?? exists(object)],
  // Their status holds only remarks. They are in force without it.
  ['PriorityLevelConfiguration.flowcontrol.apiserver.k8s.io', exists],
  ['ValidatingAdmissionPolicy.admissionregistration.k8s.io', exists],
]);

/** The verdict on an object of a built-in kind. One without a status, such as a ConfigMap, is ready once it exists. */
export function byBuiltInKind(object: unknown): Readiness | undefined {
  const judge = KINDS.get(groupKind(object));
  if (judge) return judge(object);
  return isBuiltIn(object) && valueAt(object, 'status') === undefined ? exists(object) : undefined;
}

/** Whether the object is of one of Kubernetes' own API groups. */
export function isBuiltIn(object: unknown): boolean {
  return textAt(object, 'apiVersion') === 'v1' || BUILT_IN_GROUP.test(groupOf(object));
}

/** The verdict on a Job that has come to its end. `FailureTarget` precedes `Failed` while its pods are stopped. */
export function jobOutcome(object: unknown): Readiness | undefined {
  if (groupKind(object) !== 'Job.batch') return undefined;
  if (findCondition(object, 'Complete', 'True')) return ready('complete');
  const failure = findCondition(object, 'Failed', 'True') ?? findCondition(object, 'FailureTarget', 'True');
  return failure && failed(oneLine(`${failure.message || 'no reason given'} (${failure.reason || failure.type})`));
}

function runningJob(job: unknown): Readiness {
  const [active, failures] = [statusCount(job, 'active'), statusCount(job, 'failed')];
  const completions = outOf(statusCount(job, 'succeeded'), integerAt(job, 'spec.completions') ?? 1, 'completion');
  return waiting(`${completions}, ${active} active${failures > 0 ? `, ${failures} failed` : ''}`);
}

function byKstatus(object: unknown): Readiness {
  try {
    return kstatusVerdict(object as object);
  } catch (error) {
    // The next version may be readable, as when a Pod's node comes back.
    return waiting(messageOf(error));
  }
}

function pod(object: unknown): Readiness {
  if (textAt(object, 'status.phase') === 'Failed') return failed('ended in failure');
  // A crash loop can end, and an autoscaler can add a node. kstatus' own verdict on the latter also reads the clock.
  if (findCondition(object, 'PodScheduled', 'False')?.reason === 'Unschedulable') return waiting('cannot be scheduled');
  const verdict = byKstatus(object);
  return verdict.state === 'failed' ? waiting(verdict.message) : verdict;
}

function deployment(object: unknown): Readiness {
  const { state, message } = rolloutStatus(object as object);
  if (state === 'done' && valueAt(object, 'status') === undefined) return waiting('it has no status yet');
  if (state !== 'error') return (state === 'done' ? ready : waiting)(message);
  // After a rollback, the missed deadline can outlast the rollout that mended it.
  const counts = deploymentCounts(object);
  return counts.state === 'done' ? ready(counts.message) : failed(message);
}

/** kstatus asks nothing of one that is updated by hand, and does not heed `minReadySeconds`. */
function statefulSet(set: unknown): Readiness {
  const verdict = byKstatus(set);
  if (verdict.state !== 'ready') return verdict;
  const word = integerAt(set, 'spec.minReadySeconds') ? 'available' : 'ready';
  const [count, wanted] = [statusCount(set, `${word}Replicas`), integerAt(set, 'spec.replicas') ?? 1];
  return count < wanted ? waiting(`${outOf(count, wanted, 'pod')} ${word}`) : verdict;
}

/** kstatus would wait for pods to be updated that only a person's deletion updates. */
function daemonSet(set: unknown): Readiness {
  const wanted = integerAt(set, 'status.desiredNumberScheduled');
  if (textAt(set, 'spec.updateStrategy.type') !== 'OnDelete' || !wanted) return byKstatus(set);
  const available = statusCount(set, 'numberAvailable');
  return ifOutdated(set) ?? (available < wanted ? waiting : ready)(`${outOf(available, wanted, 'pod')} available`);
}

const ADDRESSES = 'status.loadBalancer.ingress';

function service(object: unknown): Readiness {
  if (textAt(object, 'spec.type') !== 'LoadBalancer') return exists(object);
  const hasAddress = itemsAt(object, ADDRESSES).length + itemsAt(object, 'spec.externalIPs').length > 0;
  return hasAddress ? ready('has an external address') : waiting(`${ADDRESSES} has no address yet`);
}

/** Some ingress controllers serve an Ingress without ever publishing an address. */
function ingress(object: unknown): Readiness {
  return itemsAt(object, ADDRESSES).length > 0 ? ready('has an address') : unknown(`${ADDRESSES} has no address`);
}

function volumeAttachment(object: unknown): Readiness {
  if (valueAt(object, 'status.attached') === true) return ready('attached');
  return waiting(
    oneLine(`not attached: ${textAt(object, 'status.attachError.message') || 'status.attached is false'}`),
  );
}

function resourceClaim(claim: unknown): Readiness {
  return valueAt(claim, 'status.allocation') ? ready('allocated') : unknown('not allocated until a pod uses it');
}

/** The server enforces `status.hard`, which the controller copies from the spec. */
function resourceQuota(quota: unknown): Readiness {
  const [wanted, enforced] = [valueAt(quota, 'spec.hard'), valueAt(quota, 'status.hard')];
  const behind = Object.entries(isObject(wanted) ? wanted : {}).find(
    ([name, limit]) => !isObject(enforced) || enforced[name] !== limit,
  );
  return behind ? waiting(oneLine(`status.hard does not have the limit on ${behind[0]} yet`)) : ready('enforced');
}

/** A budget that allows no disruption just now is doing its job. */
function disruptionBudget(budget: unknown): Readiness {
  const condition = findCondition(budget, 'DisruptionAllowed', 'False');
  if (condition?.reason === 'SyncFailed') return waiting(describeCondition(condition));
  if (integerAt(budget, 'status.observedGeneration') === undefined)
    return waiting('its controller has not observed it');
  return ifOutdated(budget) ?? ready('in force');
}

function autoscaler(object: unknown): Readiness {
  // autoscaling/v1 has no conditions in its status.
  if (textAt(object, 'apiVersion') === 'autoscaling/v1') return unknown('only autoscaling/v2 tells whether it works');
  const ability = byCondition('AbleToScale')(object);
  if (ability.state !== 'ready') return ability;
  const idle = findCondition(object, 'ScalingActive', 'False');
  if (!idle) return ability;
  // It is idle on purpose while its target is scaled to zero. Metrics come minutes after the pods, or only with traffic,
  // and the workload runs without them. Any other reason is a mistake in its spec.
  return (/^ScalingDisabled$|^FailedGet\w+Metric$/.test(idle.reason) ? ready : waiting)(describeCondition(idle));
}

function signingRequest(request: unknown): Readiness {
  const isIssued = textAt(request, 'status.certificate') || textAt(request, 'status.certificateChain');
  return ifTrue(request, ['Denied', 'Failed'], failed) ?? (isIssued ? ready('issued') : waiting('not issued yet'));
}
