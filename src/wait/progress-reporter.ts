import { callbackError, callSafely, warn, type KubeError } from '../base/errors/index.js';
import type { ObjectProgress, WaitProgress } from './progress.js';
import type { WaitContext } from './tracked-object.js';

/** A report lists every object. With more than this many, the changes that arrive together share one. */
const MOST_OBJECTS_REPORTED_AT_ONCE = 100;

interface ProgressReporter {
  /** Something may have changed. */
  update(lastError: KubeError | undefined): void;
  /** Makes the report that was put off, if there is one. */
  flush(): void;
}

/** Tells the wait's `onProgress`, if it has one, where the wait stands whenever that is news. */
export function progressReporter(context: WaitContext, read: () => ObjectProgress[]): ProgressReporter | undefined {
  const { cluster, goal, signal, options } = context;
  const { onProgress } = options;
  if (!onProgress) return undefined;
  const onThrow = (thrown: unknown): void =>
    warn(callbackError({ role: 'onProgress' }, thrown), context, cluster.clock);
  let reported: WaitProgress | undefined;
  let putOff: (() => void) | undefined;

  const report = (lastError: KubeError | undefined): void => {
    putOff = undefined;
    const objects = read();
    const isSame =
      reported?.objects.length === objects.length && reported.objects.every((one, at) => one === objects[at]);
    if (signal.aborted || (isSame && reported?.lastError?.message === lastError?.message)) return;
    const retrying = lastError ? ` (retrying: ${lastError.message})` : '';
    const progress = { message: summarize(objects, goal.wording) + retrying, objects, lastError };
    reported = progress;
    callSafely(() => onProgress(progress), onThrow);
  };
  const flush = (): void => putOff?.();
  return {
    flush,
    update(lastError) {
      if ((reported?.objects.length ?? 0) <= MOST_OBJECTS_REPORTED_AT_ONCE) report(lastError);
      else {
        if (!putOff) setImmediate(flush);
        putOff = () => report(lastError);
      }
    },
  };
}

function summarize(objects: readonly ObjectProgress[], wording: string): string {
  const [first] = objects;
  if (first && objects.length === 1) return `${first.label}: ${first.message}`;
  const done = objects.filter(({ state }) => state === 'done');
  const unproven = done.filter(({ withoutEvidence }) => withoutEvidence).length;
  return `${done.length} of ${objects.length} objects are ${wording}${unproven > 0 ? `, ${unproven} without evidence` : ''}`;
}
