// From a pod to its containers, and from each container to its runs.
import { counted } from '../base/formats/index.js';
import type { Pod } from '../objects/resources/index.js';
import { hasPodEnded } from '../wait/index.js';
import { ContainerLog } from './container-log.js';
import { Cursor } from './cursor.js';
import { RunLog } from './run-log.js';
import { containersOf } from './runs.js';
import type { LogSession } from './session.js';
import type { Tracked } from './track.js';

/** Resolves when no more lines are to come. `tailLines` is for the runs that are under way by now. */
export async function followPod(session: LogSession, pod: Tracked<Pod>, tailLines: number | undefined): Promise<void> {
  const logs = new Map<string, ContainerLog>();
  const work: Promise<unknown>[] = [];
  // Ephemeral containers can be added for as long as the pod runs.
  for (let tail = tailLines; ; tail = undefined) {
    const { object } = pod;
    for (const container of containersOf(object)) {
      if (logs.has(container.name) || session.options.containers?.includes(container.name) === false) continue;
      const log = new ContainerLog(session, pod, container);
      const steps = [...logs.values()].filter((earlier) => earlier.container.isStep);
      const done = followContainer(log, session.cursors.get(log.label), steps, tail);
      done.catch(session.abort);
      session.cursors.set(log.label, done);
      work.push(done);
      logs.set(container.name, log);
    }
    if (isLastStatus(session, pod)) break;
    await session.until(() => pod.object !== object || isLastStatus(session, pod));
  }
  await Promise.all(work);
}

/** Reads run after run, each only when the init containers in `steps` are read. Resolves to where it has left the log. */
async function followContainer(
  log: ContainerLog,
  leftAt: Promise<Cursor> | undefined,
  steps: readonly ContainerLog[],
  tailLines: number | undefined,
): Promise<Cursor> {
  const { session, pod } = log;
  const sinceMs = session.options.since?.getTime() ?? -Infinity;
  const newest = log.runs.at(-1);
  let tail = newest && tailLines;
  if (newest && tail !== undefined) log.nextRun = newest.number;
  const cursor = (await leftAt) ?? new Cursor();

  for (;;) {
    await session.until(() => log.unread !== undefined || isLastStatus(session, pod));
    await session.until(() => !steps.some(({ unread }) => unread));
    const run = log.unread;
    if (!run) break;
    if (run.number > log.nextRun && !(run.startedAt < sinceMs)) {
      await log.gap(`the node no longer has ${counted(run.number - log.nextRun, 'earlier run')}`);
    }
    const hasWantedLines = !(run.finishedAt + 1000 < sinceMs);
    if (hasWantedLines) await new RunLog(log, run, cursor, tail).follow();
    tail = undefined;
    log.nextRun = run.number + 1;
    session.changed();
  }
  // No later container is to wait for this one.
  log.nextRun = Infinity;
  // A pod that is deleted in the usual way gets a last status first. Without one, the container may have run unseen.
  const mayHaveRun = pod.object.spec?.nodeName && !hasPodEnded(pod.object) && !log.runs.at(-1)?.isFinal;
  if (pod.isGone && mayHaveRun) await log.gap('the pod is gone');
  return cursor;
}

/** Whether no later status of the pod is to be waited for. */
function isLastStatus(session: LogSession, { object, isGone }: Tracked<Pod>): boolean {
  return isGone || hasPodEnded(object) || session.isFinishing;
}
