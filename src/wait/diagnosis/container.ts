// Why one container is not ready, read from the reasons and messages that the kubelet writes.
import type { Event, Pod } from '../../resources/index.js';
import { CONFIRM_MS, type CauseCode, type Finding } from './cause.js';
import { countOf, timeOf, type Warnings } from './events.js';

type ContainerStatus = NonNullable<NonNullable<Pod['status']>['containerStatuses']>[number];
type Exit = NonNullable<NonNullable<ContainerStatus['state']>['terminated']>;

/** The reasons for an image that could not be had, with what each adds to "cannot pull". */
const PULL_FAILURES = new Map([
  ['ErrImagePull', ''],
  ['ImagePullBackOff', ''],
  ['ErrImageNeverPull', ''],
  ['InvalidImageName', ''],
  ['ImageInspectError', ''],
  ['RegistryUnavailable', ' because the registry is unavailable'],
  ['SignatureValidationFailed', ' because the signature validation failed'],
]);
/** How the kubelet and the runtimes word trouble that says nothing about the image. */
const PASSING_PULL_TROUBLE =
  /unavailable|timeout|deadline exceeded|connection (refused|reset)|too ?many ?requests|QPS exceeded|\b50[0234] /i;
/** By then the kubelet has tried again, since it first backs off for 10 s. */
const SECOND_PULL_MS = 30_000;
/** The reasons of a container that is on its way to a first run, or to another. */
const BETWEEN_RUNS = ['', 'ContainerCreating', 'PodInitializing', 'CrashLoopBackOff'];
/** The exit codes of SIGKILL and SIGTERM. */
const KILLED = [137, 143];

/** What keeps one of a pod's containers from being ready. */
export function examineContainer(pod: Pod, status: ContainerStatus, warnings: Warnings): Finding | undefined {
  const finding = status.ready ? undefined : findFailure(pod, status, warnings);
  const isInit = pod.spec?.initContainers?.some(({ name }) => name === status.name);
  const subject = `${isInit ? 'init ' : ''}container "${status.name}"`;
  return finding && { ...finding, container: status.name, message: `${subject} ${finding.message}` };
}

function findFailure(pod: Pod, status: ContainerStatus, warnings: Warnings): Finding | undefined {
  const { reason = '', message = '' } = status.state?.waiting ?? {};
  if (PULL_FAILURES.has(reason)) return pullFailure(pod, status, warnings);
  return BETWEEN_RUNS.includes(reason) ? runFailure(pod, status, warnings ?? []) : startFailure(reason, message);
}

function pullFailure(pod: Pod, status: ContainerStatus, warnings: Warnings): Finding {
  const { reason = '', message = '' } = status.state?.waiting ?? {};
  const { initContainers = [], containers = [], volumes = [] } = pod.spec ?? {};
  const spec = [...initContainers, ...containers].find(({ name }) => name === status.name);
  // The kubelet reports an image volume's pull on the container that mounts it. Only the message tells them apart.
  const own = { image: spec?.image ?? status.image, purpose: '' };
  const mounted = volumes.flatMap(({ name, image }) =>
    image?.reference && spec?.volumeMounts?.some((mount) => mount.name === name)
      ? { image: image.reference, purpose: ` for volume "${name}"` }
      : [],
  );
  const named = [own, ...mounted].filter(({ image }) => message.includes(image));
  const { image, purpose } = named.sort((a, b) => b.image.length - a.image.length)[0] ?? own;
  return {
    code: 'IMAGE_PULL',
    message: `cannot pull ${image}${purpose}${PULL_FAILURES.get(reason) ?? ''} (${reason})`,
    reason,
    image,
    certainAfterMs: pullCertainty(reason, message, image, warnings),
  };
}

/** One failed pull proves nothing. The status looks the same after one and after ten, but the events count them. */
function pullCertainty(reason: string, message: string, image: string, warnings: Warnings): number {
  if (reason === 'InvalidImageName' || reason === 'ErrImageNeverPull') return 0;
  const failures = warnings?.filter((event) => event.message?.startsWith(`Failed to pull image "${image}"`));
  const explanation = `${reason} ${message} ${failures?.[0]?.message ?? ''}`.replaceAll(image, '');
  if (PASSING_PULL_TROUBLE.test(explanation)) return Infinity;
  if (!failures) return SECOND_PULL_MS;
  if (failures.length > 0) return countOf(failures) > 1 ? 0 : Infinity;
  // The events have expired, so it has been failing for long, or they have not been written yet.
  return reason === 'ErrImagePull' ? SECOND_PULL_MS : CONFIRM_MS;
}

function startFailure(reason: string, message: string): Finding {
  const isVolume = `${reason} ${message}`.includes('ImageVolumeMountFailed');
  const code = missing(message) ?? (isVolume ? 'VOLUME' : 'CONTAINER_FAILED');
  // The runtime's own errors may pass. Those in the container's configuration do not, nor a command that cannot be run.
  const isInSpec =
    reason === 'CreateContainerConfigError' ? !message.includes('failed to sync') : message.includes('exec: "');
  const certainAfterMs = code !== 'CONTAINER_FAILED' || isInSpec ? CONFIRM_MS : Infinity;
  return { code, reason, message: joined(`cannot start (${reason})`, message), certainAfterMs };
}

function runFailure(pod: Pod, status: ContainerStatus, warnings: readonly Event[]): Finding | undefined {
  const { name: container, restartCount, state: { waiting, running, terminated } = {}, lastState } = status;
  // A loop passes through waiting, running and terminated, and is the same cause in each.
  const isBackingOff = waiting?.reason === 'CrashLoopBackOff';
  const isLooping = isBackingOff || restartCount > 0;
  const exit = terminated ?? lastState?.terminated;
  const run = exit && { pod: pod.metadata.name, container, isPrevious: !terminated, terminationMessage: exit.message };
  // One restart proves nothing, and a container that runs may be on its way to being ready.
  const isCertain = restartCount > 1 && (isBackingOff || Boolean(terminated?.exitCode));
  const ended = { certainAfterMs: isCertain ? 0 : Infinity, ...(run && { run }) };
  const details = { ...ended, ...(exit && { exitCode: exit.exitCode, reason: exit.reason ?? 'Error' }) };
  const probes = warnings.filter(
    (event) => event.reason === 'Unhealthy' && event.involvedObject.fieldPath?.endsWith(`{${container}}`),
  );
  const unhealthy = (probe: Event): Finding => ({
    code: 'PROBE_FAILED',
    reason: 'Unhealthy',
    message: joined('is unhealthy', withoutAddress(pod, probe.message)),
  });

  if (exit?.reason === 'OOMKilled') {
    return { code: 'OOM_KILLED', message: `ran out of memory (OOMKilled, exit code ${exit.exitCode})`, ...details };
  }
  const fatalProbe = isLooping ? probes.find((probe) => hasEndedRun(probe, exit)) : undefined;
  if (fatalProbe) return { ...unhealthy(fatalProbe), ...ended };
  if (isBackingOff || (isLooping && exit?.exitCode)) {
    return {
      code: 'CRASH_LOOP',
      message: `keeps crashing${exit ? ` with exit code ${exit.exitCode}` : ''}`,
      ...details,
    };
  }
  if (terminated?.exitCode) {
    return { code: 'CONTAINER_FAILED', message: `ended with exit code ${terminated.exitCode}`, ...details };
  }
  if (!running) return undefined;
  const slow: Finding = probes[0] ? unhealthy(probes[0]) : { code: 'NOT_READY', message: 'is running, but not ready' };
  return { ...slow, certainAfterMs: Infinity };
}

/** Whether a failed probe is why the kubelet ended the container. Then it says more than the exit code does. */
function hasEndedRun(probe: Event, exit: Exit | undefined): boolean {
  const { message = '' } = probe;
  if (message.startsWith('Readiness')) return false;
  if (!exit || KILLED.includes(exit.exitCode)) return true;
  // A program that handles SIGTERM chooses its own exit code. An event outlives its run by an hour.
  const isBefore = timeOf(probe) < Date.parse(exit.startedAt ?? '');
  if (exit.exitCode === 0) return !isBefore;
  // A startup probe also fails on a program that is about to crash by itself.
  return message.startsWith('Liveness') && !isBefore && timeOf(probe) <= Date.parse(exit.finishedAt ?? '');
}

/** Whether the kubelet's message is about a ConfigMap or a Secret, or a key of one, that does not exist. */
export function missing(message: string): CauseCode | undefined {
  const isSecret = /\bsecrets? "[^"]*" not found|non-existent secret key|find key \S+ in Secret/.test(message);
  const isConfigMap = /\bconfigmaps? "[^"]*" not found|non-existent config key|find key \S+ in ConfigMap/.test(message);
  return isSecret ? 'MISSING_SECRET' : isConfigMap ? 'MISSING_CONFIG_MAP' : undefined;
}

/** A probe's failure names the pod's own address, which would keep equal causes apart. */
function withoutAddress({ status }: Pod, message = ''): string {
  return status?.podIP ? message.replaceAll(status.podIP, '<pod>') : message;
}

/** `words: detail`, or only the words. */
export const joined = (words: string, detail: string | undefined): string => (detail ? `${words}: ${detail}` : words);
