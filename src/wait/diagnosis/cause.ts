import { oneLine } from '../../readiness/index.js';

/** The sort of a {@link Cause}. Codes are stable: branch on them, never on a message. */
export type CauseCode =
  | 'IMAGE_PULL'
  | 'CRASH_LOOP'
  | 'OOM_KILLED'
  | 'CONTAINER_FAILED'
  | 'PROBE_FAILED'
  | 'MISSING_CONFIG_MAP'
  | 'MISSING_SECRET'
  | 'VOLUME'
  | 'UNSCHEDULABLE'
  | 'POD_FAILED'
  | 'NOT_READY'
  | 'QUOTA'
  | 'CREATE_REFUSED'
  | 'PAUSED';

/** Every {@link CauseCode}. */
export const CAUSE_CODES: readonly CauseCode[] = [
  'IMAGE_PULL',
  'CRASH_LOOP',
  'OOM_KILLED',
  'CONTAINER_FAILED',
  'PROBE_FAILED',
  'MISSING_CONFIG_MAP',
  'MISSING_SECRET',
  'VOLUME',
  'UNSCHEDULABLE',
  'POD_FAILED',
  'NOT_READY',
  'QUOTA',
  'CREATE_REFUSED',
  'PAUSED',
];

/** One reason why a workload is not ready. */
export interface Cause {
  readonly code: CauseCode;
  /** For people: `container "app" cannot pull registry.example.com/web:v9 (ImagePullBackOff)`. */
  readonly message: string;
  /** The names of the pods that have it. None if it lies with the workload itself. */
  readonly pods: readonly string[];
  /** Kubernetes' own word for it, such as `ImagePullBackOff`. */
  readonly reason?: string;
  readonly container?: string;
  readonly image?: string;
  readonly exitCode?: number;
  /** With `logLines`: what the container left as its termination message, escaped. */
  readonly terminationMessage?: string;
  /** With `logLines`: the last lines that the container wrote before it ended, escaped. They are of the first pod. */
  readonly log?: readonly string[];
}

/** A run of a container that has ended. What it said may hold secrets, and so is read only on request. */
export interface EndedRun {
  readonly pod: string;
  readonly container: string;
  /** Whether the container has been started again, or waits to be. */
  readonly isPrevious: boolean;
  readonly terminationMessage: string | undefined;
}

/** A cause as it shows in one pod, or in the workload. */
export interface Finding extends Omit<Cause, 'pods'> {
  readonly pod?: string;
  /** How long it must be seen before it is taken to stay. Default: 5 s. `Infinity` if it may well pass. */
  readonly certainAfterMs?: number;
  readonly run?: EndedRun;
}

/** A cause, with what only the library needs to know of it. */
export interface Diagnosis {
  readonly cause: Cause;
  /** Equal for the same cause at another time. */
  readonly key: string;
  readonly certainAfterMs: number;
  readonly run: EndedRun | undefined;
}

/** Long enough for a Secret that is applied just after its Deployment, and short enough to fail within 10 s. */
export const CONFIRM_MS = 5000;

/** Merges equal findings into causes, the most widespread first. */
export function groupFindings(findings: readonly Finding[]): Diagnosis[] {
  const groups = new Map<string, Diagnosis & { readonly cause: { readonly pods: string[] } }>();
  for (const { pod, certainAfterMs = CONFIRM_MS, run, ...finding } of findings) {
    const message = oneLine(finding.message);
    // The kubelet reports a failing pull as ErrImagePull and ImagePullBackOff by turns.
    const key = finding.code === 'IMAGE_PULL' ? JSON.stringify([finding.container, finding.image]) : message;
    const group = groups.get(key) ?? { cause: { ...finding, message, pods: [] as string[] }, key, certainAfterMs, run };
    groups.set(key, { ...group, certainAfterMs: Math.min(group.certainAfterMs, certainAfterMs) });
    if (pod !== undefined && group.cause.pods.at(-1) !== pod) group.cause.pods.push(pod);
  }
  // What is wrong with the workload itself affects all of its pods.
  const spread = ({ cause }: Diagnosis): number => cause.pods.length || Number.MAX_SAFE_INTEGER;
  return [...groups.values()].sort((a, b) => spread(b) - spread(a));
}
