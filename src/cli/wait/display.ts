import { formatDuration } from '../../time/index.js';
import type { WaitProgress } from '../../wait/index.js';

/** Shows a wait to a person. Disposing of it leaves the last state on the screen. */
export interface Display extends Disposable {
  readonly show: (progress: WaitProgress) => void;
}

/** The colour of each state of an object. */
export const STATE_STYLES = { waiting: 'yellow', done: 'green', failed: 'red' } as const;

/** A running time, in whole seconds. */
export function stopwatch(ms: number): string {
  return ms < 1000 ? '0s' : formatDuration(ms - (ms % 1000));
}
