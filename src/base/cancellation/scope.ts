import type { Clock } from '../time/index.js';
import { onAbort } from './signals.js';

/**
 * The lifetime of a piece of work: a signal that aborts with any of its parents, and the clean-up that goes with it.
 * Unlike `AbortSignal.any`, it leaves nothing behind on a long-lived parent.
 */
export class Scope implements Disposable {
  readonly #cleanups: (() => void)[] = [];
  #controller: AbortController | undefined;
  #end: { readonly reason: unknown } | undefined;

  constructor(...parents: (AbortSignal | undefined)[]) {
    for (const parent of parents) if (parent) this.defer(onAbort(parent, this.abort));
  }

  /**
   * Aborts when a parent does, or when the scope is aborted or disposed of. It is made on first use, since making and
   * aborting a signal is a tenth of what a request costs.
   */
  get signal(): AbortSignal {
    this.#controller ??= new AbortController();
    if (this.#end) this.#controller.abort(this.#end.reason);
    return this.#controller.signal;
  }

  /** Throws the signal's reason, if the scope has ended. */
  throwIfEnded(): void {
    if (this.#end) this.signal.throwIfAborted();
  }

  /** Runs `cleanup` when the scope ends, or now if it has. */
  defer(cleanup: () => void): void {
    if (this.#end) cleanup();
    else this.#cleanups.push(cleanup);
  }

  /** Settles as `promise` does, or rejects with the signal's reason when the scope ends. For a scope that ends soon. */
  race<T>(promise: Promise<T>): Promise<T> {
    return new Promise<T>((resolve, reject) => {
      promise.then(resolve, reject);
      // Only a scope that was aborted without a reason needs its signal, which makes one up.
      this.defer(() => reject((this.#end?.reason ?? this.signal.reason) as Error));
    });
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
    this.#end ??= { reason };
    this.#controller?.abort(reason);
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
  await scope.race(elapsed);
}
