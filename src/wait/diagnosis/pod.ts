import type { Event, Pod } from '../../resources/index.js';
import { findCondition } from '../../readiness/index.js';
import type { CauseCode, Finding } from './cause.js';

type ContainerStatus = NonNullable<NonNullable<Pod['status']>['containerStatuses']>[number];

const PULL_FAILURES = [
  'ErrImagePull',
  'ImagePullBackOff',
  'ErrImageNeverPull',
  'InvalidImageName',
  'ImageInspectError',
];
/** The reasons of a container that is merely on its way. */
const STARTING = ['', 'ContainerCreating', 'PodInitializing'];
const VOLUME_FAILURES = ['FailedMount', 'FailedAttachVolume', 'FailedMapVolume'];

/** What keeps a pod from being ready. `warnings` are its own, the latest first. */
export function examinePod(pod: Pod, warnings: readonly Event[]): Finding[] {
  if (pod.status?.phase === 'Succeeded' || findCondition(pod, 'Ready', 'True')) return [];
  const { initContainerStatuses = [], containerStatuses = [] } = pod.status ?? {};
  const inContainers = [...initContainerStatuses, ...containerStatuses].flatMap(
    (status) => examineContainer(pod, status, warnings) ?? [],
  );
  const whole = eviction(pod) ?? scheduling(pod);
  const findings = whole ? [whole] : inContainers.length > 0 ? inContainers : [setUp(pod, warnings)];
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

function examineContainer(pod: Pod, status: ContainerStatus, warnings: readonly Event[]): Finding | undefined {
  const { name: container, ready, state: { waiting, running, terminated } = {}, lastState } = status;
  if (ready) return undefined;
  const { initContainers = [], containers = [] } = pod.spec ?? {};
  const subject = `${initContainers.some(({ name }) => name === container) ? 'init ' : ''}container "${container}"`;
  const found = (code: CauseCode, words: string, details?: Partial<Finding>): Finding => ({
    code,
    message: `${subject} ${words}`,
    container,
    ...details,
  });

  const { reason = '', message = '' } = waiting ?? {};
  if (PULL_FAILURES.includes(reason)) {
    const { image = status.image } = [...initContainers, ...containers].find(({ name }) => name === container) ?? {};
    return found('IMAGE_PULL', `cannot pull ${image} (${reason})`, { reason, image });
  }
  if (!STARTING.includes(reason) && reason !== 'CrashLoopBackOff') {
    return found(missing(message) ?? 'CONTAINER_FAILED', joined(`cannot start (${reason})`, message), { reason });
  }

  // A loop passes through waiting, running and terminated, and is the same cause in each.
  const isLooping = reason === 'CrashLoopBackOff' || status.restartCount > 0;
  // The termination message stays out: it can be the end of the container's log.
  const exit = terminated ?? lastState?.terminated;
  const details = exit && { exitCode: exit.exitCode, reason: exit.reason ?? 'Error' };
  const probes = warnings.filter(
    (event) => event.reason === 'Unhealthy' && event.involvedObject.fieldPath?.endsWith(`{${container}}`),
  );
  const unhealthy = (probe: Event): Finding =>
    found('PROBE_FAILED', joined('is unhealthy', withoutAddress(pod, probe.message)), { reason: 'Unhealthy' });

  if (exit?.reason === 'OOMKilled') {
    return found('OOM_KILLED', `ran out of memory (OOMKilled, exit code ${exit.exitCode})`, details);
  }
  // A failing liveness or startup probe is what ends the container, so it says more than the exit code does.
  const fatalProbe = probes.find((probe) => !probe.message?.startsWith('Readiness'));
  if (isLooping && fatalProbe) return unhealthy(fatalProbe);
  if (reason === 'CrashLoopBackOff' || (isLooping && exit?.exitCode)) {
    return found('CRASH_LOOP', `keeps crashing${exit ? ` with exit code ${exit.exitCode}` : ''}`, details);
  }
  if (terminated?.exitCode) return found('CONTAINER_FAILED', `ended with exit code ${terminated.exitCode}`, details);
  return running && (probes[0] ? unhealthy(probes[0]) : found('NOT_READY', 'is running, but not ready'));
}

/** What happens before any container exists shows only in events. */
function setUp(pod: Pod, warnings: readonly Event[]): Finding {
  if (pod.status?.phase === 'Failed') return { code: 'POD_FAILED', message: 'failed' };
  if (pod.status?.phase === 'Running') {
    const gate = pod.spec?.readinessGates?.find(({ conditionType }) => !findCondition(pod, conditionType, 'True'));
    return { code: 'NOT_READY', message: gate ? `readiness gate "${gate.conditionType}" is not met` : 'not ready' };
  }
  const mounts = warnings.filter(({ reason = '' }) => VOLUME_FAILURES.includes(reason));
  // The kubelet follows the precise failure with a summary that only says that it timed out.
  const event = mounts.find(({ message = '' }) => missing(message)) ?? mounts[0] ?? warnings[0];
  if (!event) return { code: 'NOT_READY', message: pod.spec?.nodeName ? 'not started yet' : 'not scheduled yet' };
  const { reason = 'Warning', message = '' } = event;
  const code = missing(message) ?? (mounts.length > 0 ? 'VOLUME' : 'NOT_READY');
  return { code, reason, message: joined(`cannot start (${reason})`, message) };
}

/** Whether the kubelet's message is about a ConfigMap or a Secret, or a key of one, that does not exist. */
function missing(message: string): CauseCode | undefined {
  const match =
    /\b(configmap|secret)s? ("[^"]*" not found|references non-existent)|find key \S+ in (ConfigMap|Secret)/.exec(
      message,
    );
  if (!match) return undefined;
  return (match[1] ?? match[3])?.toLowerCase() === 'secret' ? 'MISSING_SECRET' : 'MISSING_CONFIG_MAP';
}

/** A probe's failure names the pod's own address, which would keep equal causes apart. */
function withoutAddress({ status }: Pod, message = ''): string {
  return status?.podIP ? message.replaceAll(status.podIP, '<pod>') : message;
}

const joined = (words: string, detail: string | undefined): string => (detail ? `${words}: ${detail}` : words);
