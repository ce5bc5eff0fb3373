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

/** A cause as it shows in one pod, or in the workload. */
export type Finding = Omit<Cause, 'pods'> & { readonly pod?: string };

/** Merges equal findings into causes, the most widespread first. */
export function groupFindings(findings: readonly Finding[]): Cause[] {
  const causes = new Map<string, Cause & { readonly pods: string[] }>();
  for (const { pod, ...finding } of findings) {
    const message = oneLine(finding.message);
    // The kubelet reports a failing pull as ErrImagePull and ImagePullBackOff by turns.
    const key = finding.code === 'IMAGE_PULL' ? JSON.stringify([finding.container, finding.image]) : message;
    const cause = causes.get(key) ?? { ...finding, message, pods: [] };
    causes.set(key, cause);
    if (pod !== undefined && cause.pods.at(-1) !== pod) cause.pods.push(pod);
  }
  // What is wrong with the workload itself affects all of its pods.
  const spread = ({ pods }: Cause): number => pods.length || Number.MAX_SAFE_INTEGER;
  return [...causes.values()].sort((a, b) => spread(b) - spread(a));
}
