// A workload's status does not change when its pod's image turns out to be wrong. So while somebody wants to know, for
// progress or for `failOn`, the objects that a wait is waiting for are diagnosed every few seconds.
import { sleep } from '../base/cancellation/index.js';
import { diagnose, type CauseCode, type Diagnosis } from './diagnosis/index.js';
import type { TargetTracker } from './target-tracker.js';
import type { TrackedObject, WaitContext } from './tracked-object.js';
import { MOST_OBJECTS_SHOWN } from './wait-error.js';

const FIRST_LOOK_MS = 1000;
const FAIL_ON_PERIOD_MS = 2000;
const PROGRESS_PERIOD_MS = 5000;
/** What `failOn: true` stands for. The others may be cured by an autoscaler, or by the pods that a rollout ends. */
const NEEDS_A_PERSON: readonly CauseCode[] = [
  'IMAGE_PULL',
  'CRASH_LOOP',
  'OOM_KILLED',
  'CONTAINER_FAILED',
  'PROBE_FAILED',
  'MISSING_CONFIG_MAP',
  'MISSING_SECRET',
];

interface History {
  /** When the cause was first seen. */
  readonly since: number;
  /** How often the kubelet had failed on it before the time that it is given was up. */
  readonly earlyFailures: number | undefined;
}

/** Tells each waiting object of its causes until the wait ends, and then rejects with `signal.reason`. */
export async function monitorCauses(context: WaitContext, tracker: TargetTracker): Promise<never> {
  const { cluster, signal, options } = context;
  const fatalCodes = options.failOn === true ? NEEDS_A_PERSON : options.failOn || [];
  const isFailingFast = fatalCodes.length > 0;
  /** For each object, the causes that it has had without a break. */
  const histories = new WeakMap<TrackedObject, Map<string, History>>();

  const isHopeless = (tracked: TrackedObject, diagnoses: readonly Diagnosis[]): boolean => {
    const now = cluster.clock.now();
    const [before, after] = [histories.get(tracked), new Map<string, History>()];
    histories.set(tracked, after);
    const certainOnes = diagnoses.filter(({ key, certain: { afterMs, failures } }) => {
      const { since = now, earlyFailures } = before?.get(key) ?? {};
      const isEarly = now - since < afterMs;
      after.set(key, { since, earlyFailures: isEarly ? failures : (earlyFailures ?? failures) });
      return !isEarly && (failures === undefined || failures > (earlyFailures ?? failures));
    });
    return certainOnes.some(({ cause }) => fatalCodes.includes(cause.code));
  };

  for (let pauseMs = FIRST_LOOK_MS; ; pauseMs = isFailingFast ? FAIL_ON_PERIOD_MS : PROGRESS_PERIOD_MS) {
    await sleep(cluster.clock, pauseMs, signal);
    if (tracker.lag()) continue;
    const suspects = tracker
      .waiting()
      .flatMap((tracked) => (tracked.suspect ? { tracked, object: tracked.suspect } : []))
      .slice(0, isFailingFast ? undefined : MOST_OBJECTS_SHOWN);
    const objects = suspects.map(({ object }) => object);
    const found = await diagnose(cluster, objects, { signal });
    context.update(() => {
      for (const { tracked, object } of suspects.filter(({ tracked }) => tracked.verdict.state === 'waiting')) {
        // What was found is about the spec that it had then.
        const isSameSpec = tracked.object?.metadata.generation === object.metadata.generation;
        const diagnoses = isSameSpec ? (found.get(object) ?? []) : [];
        const causes = diagnoses.map(({ cause }) => cause);
        tracked.seeCauses(causes, isHopeless(tracked, diagnoses));
      }
    });
  }
}
