import { oneLine } from '../../base/formats/index.js';
import type { Pod } from '../../objects/resources/index.js';

/** Every {@link CauseCode}. */
export const CAUSE_CODES = [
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
] as const;

/**
 * The sort of a {@link WaitCause}. Codes are stable: branch on them, never on a message.
 * @useDeclaredType
 */
export type CauseCode = (typeof CAUSE_CODES)[number];

/** One reason why a workload is not ready. */
export interface WaitCause {
  readonly code: CauseCode;
  /** For people: `container "app" cannot pull registry.example.com/web:v9 (ErrImagePull): not found`. */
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

/** What the kubelet reports of one container. */
export type ContainerStatus = NonNullable<NonNullable<Pod['status']>['containerStatuses']>[number];

/** When a cause is certain to stay. */
export interface Certainty {
  /** Once it has been seen for so long. `Infinity` if it may well pass. */
  readonly afterMs: number;
  /** How often the kubelet has failed on it. If given, the kubelet must also fail once more after that time. */
  readonly failures?: number;
}

/** Long enough for a Secret that is applied just after its Deployment, and short enough to fail within 10 s. */
export const SOON: Certainty = { afterMs: 5000 };
/** For a cause that another try cannot end. */
export const AT_ONCE: Certainty = { afterMs: 0 };
/** For a cause that may pass, however long it has stood. */
export const NEVER: Certainty = { afterMs: Infinity };

/** A cause as it shows in one pod, or in the workload. */
export interface Finding extends Omit<WaitCause, 'pods'> {
  readonly pod?: string;
  /** Default: {@link SOON}. */
  readonly certain?: Certainty | undefined;
  readonly run?: EndedRun;
}

/** A cause, with what only the library needs to know of it. */
export interface Diagnosis {
  readonly cause: WaitCause;
  /** Equal for the same cause at another time. */
  readonly key: string;
  readonly certain: Certainty;
  readonly run: EndedRun | undefined;
}

/** `words: detail`, or only the words. */
export const joined = (words: string, detail: string | undefined): string => (detail ? `${words}: ${detail}` : words);

/** Merges equal findings into causes, the most widespread first. */
export function groupFindings(findings: readonly Finding[]): Diagnosis[] {
  const groups = new Map<string, Diagnosis & { readonly cause: { readonly pods: string[] } }>();
  for (const { pod, certain = SOON, run, ...finding } of findings) {
    const message = oneLine(finding.message);
    // The kubelet reports a failing pull as ErrImagePull and ImagePullBackOff by turns.
    const key = finding.code === 'IMAGE_PULL' ? JSON.stringify([finding.container, finding.image]) : message;
    const group = groups.get(key) ?? { cause: { ...finding, message, pods: [] as string[] }, key, certain, run };
    groups.set(key, certain.afterMs < group.certain.afterMs ? { ...group, certain } : group);
    if (pod !== undefined && group.cause.pods.at(-1) !== pod) group.cause.pods.push(pod);
  }
  // What is wrong with the workload itself affects all of its pods.
  const spread = ({ cause }: Diagnosis): number => cause.pods.length || Number.MAX_SAFE_INTEGER;
  return [...groups.values()].sort((a, b) => spread(b) - spread(a));
}
