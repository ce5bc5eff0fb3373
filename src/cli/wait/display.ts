import { formatDuration } from '../../base/time/index.js';
import type { ObjectProgress, WaitProgress } from '../../wait/index.js';

/** Shows a wait to a person. Disposing of it leaves the last state on the screen. */
export interface Display extends Disposable {
  readonly show: (progress: WaitProgress) => void;
}

const STATE_STYLES = { waiting: 'yellow', done: 'green', failed: 'red' } as const;

/** The colour of an object's state. One that passed without evidence does not get green. */
export function styleOf({ state, withoutEvidence }: ObjectProgress): 'yellow' | 'green' | 'red' {
  return withoutEvidence ? 'yellow' : STATE_STYLES[state];
}

/** A running time, in whole seconds. */
export function stopwatch(ms: number): string {
  return ms < 1000 ? '0s' : formatDuration(ms - (ms % 1000));
}
