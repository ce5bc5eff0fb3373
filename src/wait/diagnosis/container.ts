// Why one container is not ready, read from the reasons and messages that the kubelet writes.
import type { Event, Pod } from '../../objects/resources/index.js';
import { AT_ONCE, joined, NEVER, SOON, type Certainty, type ContainerStatus, type Finding } from './cause.js';
import { timeOf, type Warnings } from './events.js';
import { missing } from './missing.js';
import { PULL_FAILURES, pullFailure } from './pull.js';

type Exit = NonNullable<NonNullable<ContainerStatus['state']>['terminated']>;

/** The reasons of a container that is on its way to a first run, or to another. */
const BETWEEN_RUNS = ['', 'ContainerCreating', 'PodInitializing', 'CrashLoopBackOff'];
/** The exit codes of SIGKILL and SIGTERM. */
const KILLED = [137, 143];
/** The reasons of a run whose process was never started, and of one that was lost, as in a reboot. */
const NEVER_STARTED = ['StartError', 'ContainerCannotRun'];
const LOST = ['Unknown', 'ContainerStatusUnknown'];
/** Failures to start that lie in the pod's spec. Others may pass, such as those of a node that is starting. */
const IN_SPEC = /runAsNonRoot|non-root policy|exec: "/;
/** The kubelet forgets a container's crashes when it has run for so long. */
const CRASHES_COUNT_FOR_MS = 10 * 60_000;
/** The kubelet restarts a container at once, then after 10 s, and after the third crash in a row waits this long. */
const THIRD_BACKOFF = /back-off (\d+m|[2-5]\ds)/;

/** What keeps one of a pod's containers from being ready. */
export function examineContainer(pod: Pod, status: ContainerStatus, warnings: Warnings): Finding | undefined {
  const init = pod.spec?.initContainers?.find(({ name }) => name === status.name);
  // A sidecar cannot make its pod fail. It is stopped afterwards, with whatever exit code.
  const wasStopped = init?.restartPolicy === 'Always' && pod.status?.phase === 'Failed';
  const finding = status.ready || wasStopped ? undefined : findFailure(pod, status, warnings);
  const subject = `${init ? 'init ' : ''}container "${status.name}"`;
  return finding && { ...finding, container: status.name, message: `${subject} ${finding.message}` };
}

function findFailure(pod: Pod, status: ContainerStatus, warnings: Warnings): Finding | undefined {
  const { reason = '', message = '' } = status.state?.waiting ?? {};
  if (PULL_FAILURES.includes(reason)) return pullFailure(pod, status, warnings);
  return BETWEEN_RUNS.includes(reason) ? runFailure(pod, status, warnings ?? []) : startFailure(reason, message);
}

function startFailure(reason: string, message: string): Finding {
  const isVolume = `${reason} ${message}`.includes('ImageVolumeMountFailed');
  const code = missing(message) ?? (isVolume ? 'VOLUME' : 'CONTAINER_FAILED');
  const certain = IN_SPEC.test(message) ? SOON : NEVER;
  return { code, reason, message: joined(`cannot start (${reason})`, message), certain };
}

function runFailure(pod: Pod, status: ContainerStatus, warnings: readonly Event[]): Finding | undefined {
  const { name: container, restartCount, state: { waiting, running, terminated } = {}, lastState } = status;
  const probes = warnings.filter(
    (event) => event.reason === 'Unhealthy' && event.involvedObject.fieldPath?.endsWith(`{${container}}`),
  );
  // A loop passes through waiting, running and terminated, and is the same cause in each.
  const isBackingOff = waiting?.reason === 'CrashLoopBackOff';
  const isRecovered = hasRecovered(status, probes[0]);
  const isLooping = isBackingOff || (restartCount > 0 && !isRecovered);
  const exit = isRecovered ? undefined : (terminated ?? lastState?.terminated);
  const run = exit && { pod: pod.metadata.name, container, isPrevious: !terminated, terminationMessage: exit.message };
  const ended = { certain: hasCrashedThrice(pod, status) ? AT_ONCE : NEVER, ...(run && { run }) };
  const details = { ...ended, ...(exit && { exitCode: exit.exitCode, reason: exit.reason ?? 'Error' }) };
  const unhealthy = (probe: Event): Finding => ({
    code: 'PROBE_FAILED',
    reason: 'Unhealthy',
    message: joined('is unhealthy', withoutAddress(pod, probe.message)),
  });

  if (!running && exit?.reason && NEVER_STARTED.includes(exit.reason))
    return startFailure(exit.reason, exit.message ?? '');
  if (exit?.reason === 'OOMKilled') {
    return { code: 'OOM_KILLED', message: `ran out of memory (OOMKilled, exit code ${exit.exitCode})`, ...details };
  }
  const fatalProbe = isLooping ? probes.find((probe) => hasEndedRun(probe, exit)) : undefined;
  if (fatalProbe) return { ...unhealthy(fatalProbe), ...ended, certain: certaintyOfKills(pod, status) };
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
  return { ...slow, certain: NEVER };
}

/** Whether a container runs, and its last end is no sign of a loop: that was a reboot, or long before its latest probe. */
function hasRecovered({ state: { running } = {}, lastState }: ContainerStatus, probe: Event | undefined): boolean {
  if (!running) return false;
  const upMs = probe ? timeOf(probe) - Date.parse(running.startedAt ?? '') : 0;
  return upMs > CRASHES_COUNT_FOR_MS || LOST.includes(lastState?.terminated?.reason ?? '');
}

/**
 * The kubelet replaces a container that a probe has ended in one step, and counts the backoff from the end of the run
 * before. So such a container is not seen down until the backoff is longer than a whole run. Its restarts tell instead.
 */
function certaintyOfKills(pod: Pod, status: ContainerStatus): Certainty {
  if (hasCrashedThrice(pod, status)) return AT_ONCE;
  const { restartCount, state, lastState } = status;
  const restartedAt = state?.running?.startedAt ?? lastState?.terminated?.finishedAt;
  return restartCount >= 2 && wasYoung(pod, restartedAt) ? { afterMs: 0, failures: restartCount } : NEVER;
}

/** Whether a container is down after three recent crashes. Its `restartCount` also counts those of last month. */
function hasCrashedThrice(
  pod: Pod,
  { restartCount, state: { waiting, terminated } = {}, lastState }: ContainerStatus,
): boolean {
  const isDown = waiting?.reason === 'CrashLoopBackOff' || Boolean(terminated?.exitCode);
  const exits = [terminated, lastState?.terminated].flatMap((exit) => exit ?? []);
  if (!isDown || restartCount < 2 || exits.some(({ reason = '' }) => LOST.includes(reason))) return false;
  // The backoff counts crashes in a row, and starts anew with the kubelet.
  if (waiting?.message?.startsWith('back-off')) return THIRD_BACKOFF.test(waiting.message);
  // It is told only some time after a crash. Until then the count will do for a young pod.
  return wasYoung(pod, exits[0]?.finishedAt);
}

/** Whether all of a pod's restarts were recent at that time of its node's clock. */
function wasYoung({ status }: Pod, time: string | null | undefined): boolean {
  return !(Date.parse(time ?? '') - Date.parse(status?.startTime ?? '') > CRASHES_COUNT_FOR_MS);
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

/** A probe's failure names the pod's own address, which would keep equal causes apart. */
function withoutAddress({ status }: Pod, message = ''): string {
  return status?.podIP ? message.replaceAll(status.podIP, '<pod>') : message;
}
