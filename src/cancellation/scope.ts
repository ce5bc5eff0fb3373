import type { Clock } from '../time/index.js';
import { abortable, onAbort } from './signals.js';

/**
 * The lifetime of a piece of work: a signal that aborts with any of its parents, and the clean-up that goes with it.
 * Unlike `AbortSignal.any`, it leaves nothing behind on a long-lived parent.
 */
export class Scope implements Disposable {
  readonly #controller = new AbortController();
  readonly #cleanups: (() => void)[] = [];
  /** Aborts when a parent does, or when the scope is aborted or disposed of. */
  readonly signal: AbortSignal = this.#controller.signal;

  constructor(...parents: (AbortSignal | undefined)[]) {
    for (const parent of parents) this.defer(onAbort(parent, this.abort));
  }

  /** Runs `cleanup` when the scope ends, or now if it has. */
  defer(cleanup: () => void): void {
    if (this.signal.aborted) cleanup();
    else this.#cleanups.push(cleanup);
  }

  /** Aborts with `reason()` after `ms`. Without `ms` there is no deadline. */
  deadline(clock: Clock, ms: number | undefined, reason: () => unknown): void {
    if (ms === undefined) return;
    this.defer(
      clock.after(ms, () => {
        this.abort(reason());
      }),
    );
  }

  /** Ends the scope. Only the first reason counts. */
  readonly abort = (reason?: unknown): void => {
    this.#controller.abort(reason);
    for (const cleanup of this.#cleanups.splice(0).reverse()) cleanup();
  };

  [Symbol.dispose](): void {
    this.abort(SCOPE_ENDED);
  }
}

/** Shared, because capturing a stack for every scope that ends normally would be its main cost. */
const SCOPE_ENDED = new DOMException('The work has ended', 'AbortError');

/** Resolves after `ms`, or rejects with `signal.reason`. */
export async function sleep(clock: Clock, ms: number, signal?: AbortSignal): Promise<void> {
  using scope = new Scope(signal);
  const elapsed = new Promise<void>((resolve) => {
    scope.defer(clock.after(ms, resolve));
  });
  await abortable(elapsed, scope.signal);
}
