import type { KubeError } from '../errors/index.js';
import { summarize, type ObjectProgress, type WaitProgress } from './progress.js';

/** A report lists every object. With more than this many, the changes that arrive together share one. */
const MOST_OBJECTS_REPORTED_AT_ONCE = 100;

/** Tells a listener where a wait stands, if that is news. */
export class Reporter {
  readonly #wording: string;
  readonly #read: () => ObjectProgress[];
  readonly #listener: (progress: WaitProgress) => void;
  #reported: WaitProgress | undefined;
  #lastError: KubeError | undefined;
  #pending: NodeJS.Immediate | undefined;

  constructor(wording: string, read: () => ObjectProgress[], listener: (progress: WaitProgress) => void) {
    this.#wording = wording;
    this.#read = read;
    this.#listener = listener;
  }

  /** Something may have changed. */
  update(lastError: KubeError | undefined): void {
    this.#lastError = lastError;
    if ((this.#reported?.objects.length ?? 0) <= MOST_OBJECTS_REPORTED_AT_ONCE) this.#report();
    else this.#pending ??= setImmediate(() => this.#report());
  }

  /** Makes the report that was put off, if there is one. */
  flush(): void {
    if (this.#pending) this.#report();
  }

  /** Drops the report that was put off, if there is one. */
  cancel(): void {
    clearImmediate(this.#pending);
    this.#pending = undefined;
  }

  #report(): void {
    this.cancel();
    const [objects, lastError, last] = [this.#read(), this.#lastError, this.#reported];
    const isSame = last?.objects.length === objects.length && last.objects.every((one, at) => one === objects[at]);
    if (isSame && last.lastError?.message === lastError?.message) return;
    this.#reported = { message: summarize(objects, this.#wording, lastError), objects, lastError };
    this.#listener(this.#reported);
  }
}
