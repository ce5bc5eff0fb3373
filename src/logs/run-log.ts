import type { ContainerLog } from './container-log.js';
import type { Cursor } from './cursor.js';
import { isUnavailable, Retries } from './retries.js';
import { RunReader, type Reading } from './run-reader.js';
import type { Run } from './runs.js';

/**
 * Asks for one run's log until it is read, or gone.
 *
 * A stream's clean end proves little: it also comes when the kubelet stops, and it can leave out the newest file of a
 * container that has exited. So a log is read only when a request that was made after the run's end brings nothing new.
 */
export class RunLog {
  readonly #log: ContainerLog;
  readonly #reader: RunReader;
  readonly #retries: Retries;
  /** The run as it was when the last request was made, if that came to a clean end. */
  #cleanlyRead: Run | undefined;

  constructor(log: ContainerLog, run: Run, cursor: Cursor, tailLines: number | undefined) {
    this.#log = log;
    this.#reader = new RunReader(log, run, cursor, tailLines);
    this.#retries = new Retries(log);
  }

  async follow(): Promise<void> {
    const { session, pod } = this.#log;
    while (this.#reader.latest()) {
      const [seen, wasFinishing] = [pod.object, session.isFinishing];
      const hasNews = (): boolean => pod.object !== seen || pod.isGone || session.isFinishing !== wasFinishing;
      let pauseMs: number | 'done';
      try {
        pauseMs = await this.#readOnce(this.#reader.run, wasFinishing);
      } catch (error) {
        if (!isUnavailable(error)) this.#cleanlyRead = undefined;
        const failure = this.#retries.afterFailure(error);
        if (failure.isLasting && (this.#reader.run.hasEnded || wasFinishing)) return this.#giveUp(failure.message);
        pauseMs = failure.pauseMs;
      }
      if (pauseMs === 'done') return this.#reader.flush();
      if (pauseMs > 0) await session.until(hasNews, pauseMs);
    }
    await this.#giveUp(pod.isGone ? 'the pod is gone' : 'the node no longer has that run');
  }

  /** Resolves to the pause before the next request, which news of the pod cuts short. */
  async #readOnce(run: Run, isFinishing: boolean): Promise<number | 'done'> {
    const reader = this.#reader;
    const { isPrevious: previous, hasEnded } = run;
    const reading = await reader.read({ previous, follow: !hasEnded && !isFinishing });
    if (reading === 'displaced') {
      // The log of a run that has ended is not rotated, so this is a later run's.
      if (this.#cleanlyRead?.hasEnded || (!previous && (await this.#finishAsPrevious()))) return 'done';
      await reader.flush();
      await this.#log.gap('the node has rotated or removed the log');
      reader.isAnchored = false;
    }
    this.#cleanlyRead = reading === 'displaced' || reading === 'interrupted' ? undefined : run;
    if (!this.#cleanlyRead) return 0;
    if (!hasEnded) return isFinishing ? 'done' : this.#retries.afterEnd(reading === 'new lines');
    if (reading === 'new lines') return 0;

    await reader.flush();
    if (reader.isAnchored) return 'done';
    // An empty answer may be that of a next run, which we have yet to hear of.
    if (!previous && !run.isFinal && !isFinishing) return Infinity;
    await reader.checkPause(run.finishedAt, previous);
    return 'done';
  }

  /** The kubelet knows of a restart before we do. Says whether the place was in the previous log, which is then read. */
  async #finishAsPrevious(): Promise<boolean> {
    let reading: Reading;
    try {
      do reading = await this.#reader.read({ previous: true, follow: false });
      while (reading === 'new lines');
    } catch (error) {
      if (isUnavailable(error)) return false;
      throw error;
    }
    return reading === 'nothing new';
  }

  /** The log is gone, as after each rolling update. Nothing is missing if a stream carried on up to the run's end. */
  async #giveUp(why: string): Promise<void> {
    await this.#reader.flush();
    const read = this.#cleanlyRead;
    const isWhole = read && (read.hasEnded || this.#reader.hasListenedUntil(this.#reader.run.finishedAt));
    if (!isWhole) await this.#log.gap(why);
  }
}
