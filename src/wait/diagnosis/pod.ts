import { findCondition, type Event, type Pod } from '../../objects/resources/index.js';
import { joined, type Finding } from './cause.js';
import { examineContainer } from './container.js';
import { timeOf, WARNINGS, type Warnings } from './events.js';
import { certaintyOfLack, missing } from './missing.js';
import type { Reader } from './reader.js';

const VOLUME_FAILURES = ['FailedMount', 'FailedAttachVolume', 'FailedMapVolume'];
/** The other warnings that keep a pod from starting. Many, such as `MissingClusterDNS`, do not. */
const SANDBOX_FAILURES = ['FailedCreatePodSandBox', 'FailedCreatePodContainer', 'NetworkNotReady', 'Failed'];

const isVolumeFailure = ({ reason = '' }: Event): boolean => VOLUME_FAILURES.includes(reason);

/** What keeps a pod from being ready. */
export async function examinePod(pod: Pod, read: Reader): Promise<Finding[]> {
  if (pod.status?.phase === 'Succeeded' || findCondition(pod, 'Ready', 'True')) return [];
  const warnings = await currentWarnings(pod, read);
  const { initContainerStatuses = [], containerStatuses = [] } = pod.status ?? {};
  const inContainers = [...initContainerStatuses, ...containerStatuses].flatMap(
    (status) => examineContainer(pod, status, warnings) ?? [],
  );
  const whole = eviction(pod) ?? scheduling(pod);
  const findings = whole ? [whole] : inContainers.length > 0 ? inContainers : [setUp(pod, warnings ?? [])];
  const { name } = pod.metadata;
  const complete = async (finding: Finding): Promise<Finding> => {
    // A message that names its pod would never equal another pod's.
    const message = finding.message.replaceAll(`"${name}"`, '<pod>');
    const certain = finding.code.startsWith('MISSING_')
      ? await certaintyOfLack(finding.message, warnings, (...lacking) => read.exists(pod, ...lacking))
      : finding.certain;
    return { ...finding, message, certain, pod: name };
  };
  return Promise.all(findings.map(complete));
}

/**
 * A pod's warnings, without those about volumes that have been mounted since. The kubelet pulls images only after
 * that, and may not write the pod's status again until the pull has ended.
 */
async function currentWarnings(pod: Pod, read: Reader): Promise<Warnings> {
  const warnings = await read.eventsAbout(pod, WARNINGS);
  if (!warnings?.some(isVolumeFailure)) return warnings;
  const [pull] = (await read.eventsAbout(pod, 'reason=Pulling')) ?? [];
  return pull ? warnings.filter((one) => !isVolumeFailure(one) || timeOf(one) > timeOf(pull)) : warnings;
}

function eviction({ status }: Pod): Finding | undefined {
  if (status?.phase !== 'Failed' || !status.reason) return undefined;
  return { code: 'POD_FAILED', reason: status.reason, message: joined(`failed (${status.reason})`, status.message) };
}

function scheduling(pod: Pod): Finding | undefined {
  const condition = findCondition(pod, 'PodScheduled', 'False');
  if (!condition) return undefined;
  const { reason } = condition;
  // The scheduler goes on to say that evicting other pods would not help either.
  const why = condition.message.replace(/ (no new claims to deallocate, )?preemption: .*/s, '');
  const code = /persistentvolumeclaim/i.test(why) ? 'VOLUME' : 'UNSCHEDULABLE';
  return { code, reason, message: joined('cannot be scheduled', why || reason) };
}

/** What happens before any container exists shows only in events. */
function setUp(pod: Pod, warnings: readonly Event[]): Finding {
  if (pod.status?.phase === 'Failed') return { code: 'POD_FAILED', message: 'failed' };
  if (pod.status?.phase === 'Running') {
    const gate = pod.spec?.readinessGates?.find(({ conditionType }) => !findCondition(pod, conditionType, 'True'));
    return { code: 'NOT_READY', message: gate ? `readiness gate "${gate.conditionType}" is not met` : 'not ready' };
  }
  // Its sandbox is made only after its volumes are mounted, so the warnings about either are old by then.
  if (findCondition(pod, 'PodReadyToStartContainers', 'True')) return { code: 'NOT_READY', message: 'not started yet' };
  const mounts = warnings.filter(isVolumeFailure);
  // The kubelet follows the precise failure with a summary that only says that it timed out.
  const event =
    mounts.find(({ message = '' }) => missing(message)) ??
    mounts[0] ??
    warnings.find(({ reason = '' }) => SANDBOX_FAILURES.includes(reason));
  if (!event) return { code: 'NOT_READY', message: pod.spec?.nodeName ? 'not started yet' : 'not scheduled yet' };
  const { reason = 'Warning', message = '' } = event;
  const code = missing(message) ?? (mounts.length > 0 ? 'VOLUME' : 'NOT_READY');
  return { code, reason, message: joined(`cannot start (${reason})`, message) };
}
