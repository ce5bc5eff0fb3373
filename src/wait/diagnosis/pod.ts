import type { Event, Pod } from '../../resources/index.js';
import { findCondition } from '../../readiness/index.js';
import type { Finding } from './cause.js';
import { examineContainer, joined, missing } from './container.js';
import type { Warnings } from './events.js';

const VOLUME_FAILURES = ['FailedMount', 'FailedAttachVolume', 'FailedMapVolume'];

/** Whether a warning is about a volume that could not be set up. */
export const isVolumeFailure = ({ reason = '' }: Event): boolean => VOLUME_FAILURES.includes(reason);

/** What keeps a pod from being ready. */
export function examinePod(pod: Pod, warnings: Warnings): Finding[] {
  if (pod.status?.phase === 'Succeeded' || findCondition(pod, 'Ready', 'True')) return [];
  const { initContainerStatuses = [], containerStatuses = [] } = pod.status ?? {};
  const inContainers = [...initContainerStatuses, ...containerStatuses].flatMap(
    (status) => examineContainer(pod, status, warnings) ?? [],
  );
  const whole = eviction(pod) ?? scheduling(pod);
  const findings = whole ? [whole] : inContainers.length > 0 ? inContainers : [setUp(pod, warnings ?? [])];
  const { name } = pod.metadata;
  // A message that names its pod would never equal another pod's.
  return findings.map((one) => ({ ...one, message: one.message.replaceAll(`"${name}"`, '<pod>'), pod: name }));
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
  const event = mounts.find(({ message = '' }) => missing(message)) ?? mounts[0] ?? warnings[0];
  if (!event) return { code: 'NOT_READY', message: pod.spec?.nodeName ? 'not started yet' : 'not scheduled yet' };
  const { reason = 'Warning', message = '' } = event;
  const code = missing(message) ?? (mounts.length > 0 ? 'VOLUME' : 'NOT_READY');
  return { code, reason, message: joined(`cannot start (${reason})`, message) };
}
